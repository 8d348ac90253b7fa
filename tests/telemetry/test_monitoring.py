"""The alert rules, the dashboard and the reference page, against what a gateway really serves."""

import json
import re
import shutil
import subprocess

import pytest
from ruamel.yaml import YAML

from harness.gateways import ROOT, in_process
from tests.telemetry.app import app
from tests.telemetry.reading import scrape

FOLDER = ROOT / "deploy/monitoring"
RULES = YAML().load(FOLDER / "alerts.yaml")["groups"][0]["rules"]
DASHBOARD = json.loads((FOLDER / "dashboard.json").read_text())
PANELS = [target["expr"] for panel in DASHBOARD["panels"] for target in panel["targets"]]
VARIABLES = [variable["query"] for variable in DASHBOARD["templating"]["list"]]
PAGE = (ROOT / "docs/reference/metrics.md").read_text()

needs_promtool = pytest.mark.skipif(
    not shutil.which("promtool"), reason="No promtool on PATH. Debian's `prometheus` has it."
)


@pytest.fixture(scope="module")
async def scraped(tmp_path_factory):
    async with in_process(app, f"sqlite:///{tmp_path_factory.mktemp('m')}/gateway.db") as gateway:
        await gateway.start("shop/echo", 1)
        return await scrape(gateway)


def promtool(*args, **options):
    ran = subprocess.run(["promtool", *args], cwd=FOLDER, capture_output=True, text=True, **options)
    assert ran.returncode == 0, ran.stdout + ran.stderr


@needs_promtool
def test_each_alert_is_valid_and_fires_only_when_it_should():
    promtool("check", "rules", "alerts.yaml")
    promtool("test", "rules", "alerts.test.yaml")
    cases = YAML().load(FOLDER / "alerts.test.yaml")["tests"]
    tested = {check["alertname"] for case in cases for check in case["alert_rule_test"]}
    assert tested == {rule["alert"] for rule in RULES}


@needs_promtool
def test_each_panel_has_a_valid_query(tmp_path):
    rules = [
        {"record": f"panel{n}", "expr": query.replace("$__rate_interval", "5m")}
        for n, query in enumerate(PANELS)
    ]
    (tmp_path / "panels").write_text(json.dumps({"groups": [{"name": "panels", "rules": rules}]}))
    promtool("check", "rules", tmp_path / "panels")


@needs_promtool
def test_a_scrape_keeps_to_prometheus_conventions(scraped):
    promtool("check", "metrics", input=scraped.text)


def test_each_query_uses_metrics_and_labels_that_exist(scraped):
    labels = {"up": set()} | {sample.name: set(sample.labels) for sample in scraped.samples}
    for query in [*PANELS, *VARIABLES[1:], *(rule["expr"] for rule in RULES)]:
        metrics = set(re.findall(r"\b(?:nexusgw_\w+|up)\b", query))
        assert metrics, query
        assert metrics <= labels.keys(), query
        grouped = re.findall(r"\w+", " ".join(re.findall(r"by \((.*?)\)", query)))
        for metric in metrics:
            assert {*grouped, *re.findall(r'(\w+)=~?"', query)} <= {"job", *labels[metric]}, query


def test_the_reference_lists_each_metric_and_alert(scraped):
    served = re.findall(r"^# TYPE (nexusgw_\w+) (\w+)", scraped.text, re.MULTILINE)
    assert set(re.findall(r"^\| `(nexusgw_\w+)` \| (\w+)", PAGE, re.MULTILINE)) == set(served)
    assert re.findall(r"^\| `(Nexusgw\w+)`", PAGE, re.MULTILINE) == [r["alert"] for r in RULES]
