"""The examples in the docs work. To have a page run, add it to `PAGES`."""

import pytest

from tests.harness.pages import prints, run_page

PAGES = [
    "README.md",
    "docs/quickstart.md",
    "docs/guides/dead-letters.md",
    "docs/guides/observe.md",
    "docs/guides/runs.md",
    "docs/reference/payloads.md",
]


@pytest.mark.parametrize("page", PAGES)
async def test_each_command_prints_what_the_page_says(page, tmp_path):
    assert await run_page(page, tmp_path)


def test_only_spacing_and_what_is_left_out_may_differ():
    assert prints('{"token": "...", "n": 1}', '{"token":"abc","n":1}\n')
    assert not prints('{"token": "...", "n": 1}', '{"token":"abc","n":2}')
    assert not prints("", "a warning")
