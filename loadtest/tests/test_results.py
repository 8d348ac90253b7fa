"""`make results`: from the benchmark's files to the tables and the chart."""

import json
from xml.etree import ElementTree

import pytest

from loadtest.bench.publish import BEGIN, END, PAGE, Unusable, publish
from loadtest.bench.suites import floods

TEXT = f"Before\n{BEGIN}Stale\n{END}Between\n{BEGIN}Stale\n{END}After\n"
CONDITIONS = {"machine": "2 cores", "rounds": 3, "seconds": 1}


@pytest.fixture
def page(tmp_path):
    (tmp_path / "page.md").write_text(TEXT)
    return tmp_path / "page.md"


def written(file, suite, metric, figures):
    samples = {name: {metric: rounds} for name, rounds in figures.items()}
    run = CONDITIONS | {"suites": {suite: {"samples": samples}}}
    file.write_text(json.dumps(run))
    return file


def test_several_files_make_one_page_and_the_later_one_counts(page, tmp_path):
    replays = {"SQLite": [100, 300, 200], "bare aiohttp": [400] * 3, "PostgreSQL": [150] * 3}
    files = [
        written(tmp_path / "a", "replays", "calls/s", replays | {"SQLite": [7] * 3}),
        written(tmp_path / "b", "keys", "calls/s", {"with a key": [5], "without": [10]}),
        written(tmp_path / "c", "replays", "calls/s", replays),
    ]
    publish(files, page)
    text = page.read_text()

    assert "SQLite / bare aiohttp | 0.5 (0.25 to 0.75) | 200 / 400 | ≥ 0.25 | 0.45 |" in text
    assert "| calls/s: with a key / without | 0.5 **missed** | 5 / 10 | ≥ 0.95 |\n" in text
    assert "**`latency`.** The echo on one connection" in text
    assert "shares a commit with another.\n\nNot measured." in text
    assert 'make bench ARGS="replays keys --rounds 3 --seconds 1"' in text
    assert text.startswith(f"Before\n{BEGIN}")
    assert text.endswith(f"{END}After\n")
    assert "Stale" not in text

    _, *bars = ElementTree.parse(page.with_suffix(".svg")).findall("{*}rect")
    assert [int(bar.get("width")) for bar in bars] == [245, 490, 184]
    publish(files, page)
    assert page.read_text() == text


def test_contenders_with_the_same_limits_get_a_row_each(page, tmp_path):
    figures = {"p99 ms": [300], "recovery s": [1], "peak MB": [200]}
    samples = {bound.contender: figures for bound in floods.BOUNDS}
    (tmp_path / "a").write_text(
        json.dumps(CONDITIONS | {"suites": {"floods": {"samples": samples}}})
    )
    publish([tmp_path / "a"], page)

    assert "| Contender | p99 ms (must be ≤ 250) | recovery s (must be ≤ 5) |" in page.read_text()
    assert "| threads | 300 **missed** | 1 | 200 |" in page.read_text()


def test_the_sums_follow_from_the_cost_of_a_call(page, tmp_path):
    each = {"calls/CPU second": [3000], "WAL bytes/call": [2000], "stored bytes/call": [1000]}
    run = CONDITIONS | {"suites": {"cost": {"samples": {"PostgreSQL": each}}}}
    (tmp_path / "a").write_text(json.dumps(run))
    publish([tmp_path / "a"], page)

    rows = page.read_text().partition("Between")[2].splitlines()
    results = [row.split(" | ")[-1] for row in rows if " | " in row][1:]
    assert results[:2] == ["50 |", "400 |"]
    assert results[-2:] == ["200 MB a second |", "360 GB |"]


@pytest.mark.parametrize(
    "content",
    [None, "", "[]", '{"suites": {}}']
    + [json.dumps(CONDITIONS | {"suites": s}) for s in ([], {"gone": {}}, {"keys": {}})],
)
def test_an_unusable_file_is_named_and_changes_nothing(page, tmp_path, content):
    if content is not None:
        (tmp_path / "bad.json").write_text(content)
    with pytest.raises(Unusable, match=r"bad\.json"):
        publish([tmp_path / "bad.json"], page)
    assert page.read_text() == TEXT


def test_the_real_page_has_a_place_for_the_results(page):
    page.write_bytes(PAGE.read_bytes())
    publish([], page)
    assert "Not measured." in page.read_text()
