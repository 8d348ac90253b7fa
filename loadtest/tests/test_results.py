"""`make results`: from the benchmark's files to the table and the chart."""

import json
from xml.etree import ElementTree

import pytest

from loadtest.bench.publish import BEGIN, END, PAGE, Unusable, publish

TEXT = f"Before\n{BEGIN}Stale\n{END}After\n"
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


def test_several_files_make_one_table_and_the_later_one_counts(page, tmp_path):
    replays = {"SQLite": [100, 300, 200], "bare aiohttp": [400] * 3, "PostgreSQL": [150] * 3}
    files = [
        written(tmp_path / "a", "replays", "calls/s", replays | {"SQLite": [7] * 3}),
        written(tmp_path / "b", "keys", "calls/s", {"with a key": [5], "without": [10]}),
        written(tmp_path / "c", "replays", "calls/s", replays),
    ]
    publish(files, page)
    text = page.read_text()

    assert "SQLite / bare aiohttp | 0.5 (0.25 to 0.75) | 200 / 400 | ≥ 0.25 | 0.45 |" in text
    assert "| `keys` | calls/s: with a key / without | 0.5 **missed** | 5 / 10 |" in text
    assert "| `latency` | p50 ms: SQLite / Temporal's route | not measured |" in text
    assert "| `replays` | PostgreSQL | calls/s 150 |" in text
    assert 'make bench ARGS="replays keys --rounds 3 --seconds 1"' in text
    assert text.startswith(f"Before\n{BEGIN}")
    assert text.endswith(f"{END}After\n")
    assert "Stale" not in text

    _, *bars = ElementTree.parse(page.with_suffix(".svg")).findall("{*}rect")
    assert [int(bar.get("width")) for bar in bars] == [245, 490, 184]
    publish(files, page)
    assert page.read_text() == text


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
    assert "not measured" in page.read_text()
