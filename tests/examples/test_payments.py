"""`examples/payments`, copied out of the checkout and installed as its README says."""

import json
import shutil
import venv

import pytest

from harness.gateways import ROOT
from harness.installs import PIP, Dev, run

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]


@pytest.fixture(scope="module")
async def project(tmp_path_factory):
    project = tmp_path_factory.mktemp("user") / "payments"
    shutil.copytree(ROOT / "examples/payments", project, ignore=shutil.ignore_patterns(".*"))
    venv.create(project / ".venv", symlinks=True)
    install = [*PIP, "--python", project / ".venv/bin/python", "install", "--no-compile"]
    locked = ["--constraint", ROOT / "requirements.lock"]
    await run(*install, *locked, ROOT, "--editable", ".[test]", cwd=project)
    return project


@pytest.fixture(autouse=True)
def _database(postgres, monkeypatch):
    monkeypatch.setenv("PAYMENTS_DATABASE", postgres)


async def test_its_own_tests_pass(project):
    assert " passed in " in await run(project / ".venv/bin/pytest", "-W", "error", cwd=project)


async def test_its_client_pays_for_an_order_once(project):
    nexusgw, python = project / ".venv/bin/nexusgw", project / ".venv/bin/python"
    async with Dev([nexusgw], project, "payments.app:app", "--reload") as dev:
        url = f"NEXUSGW_URL={dev.http.url}"
        create = ["key", "create", "shop", "--allow", "main/payments/*", "--json"]
        key = "NEXUSGW_KEY=" + json.loads(await run("env", url, nexusgw, *create))["secret"]
        for _ in range(2):
            paid = await run("env", url, key, python, "checkout.py", "order-1", "400", cwd=project)
            assert paid == "order-1: 400 cents captured\n"
        operations = (await dev.http.get("/admin/operations")).json["items"]
        assert [operation["operation"] for operation in operations] == ["capture", "authorize"]
