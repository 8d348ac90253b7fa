"""The examples in the docs work. To have a page run, add it to `PAGES`."""

import re

import pytest

from harness.gateways import ROOT
from harness.pages import prints, run_page

PAGES = [
    "README.md",
    "docs/quickstart.md",
    "docs/guides/connect-by-url.md",
    "docs/guides/connect-temporal.md",
    "docs/guides/dead-letters.md",
    "docs/guides/erasure.md",
    "docs/guides/keys.md",
    "docs/guides/move-a-worker.md",
    "docs/guides/observe.md",
    "docs/guides/pipelines.md",
    "docs/guides/rest.md",
    "docs/guides/roles.md",
    "docs/guides/runs.md",
    "docs/guides/take-turns.md",
    "docs/guides/targets.md",
    "docs/guides/webhooks.md",
    "docs/reference/payloads.md",
]


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES)
async def test_each_command_prints_what_the_page_says(page, tmp_path):
    assert await run_page(page, tmp_path)


def test_every_link_between_pages_leads_to_a_file_and_its_heading():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings}

    pages, reached = {ROOT / "README.md", *ROOT.glob("docs/**/*.md")}, set()
    for page in pages:
        prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
            target = (page.parent / path).resolve() if path else page
            assert target.exists(), f"{page.name}: {path}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {path}#{anchor}"
            if page.name == "README.md":
                reached.add(target)
    assert pages - reached == {ROOT / "README.md"}


def test_only_spacing_and_what_is_left_out_may_differ():
    assert prints('{"token": "...", "n": 1}', '{"token":"abc","n":1}\n')
    assert not prints('{"token": "...", "n": 1}', '{"token":"abc","n":2}')
    assert not prints("", "a warning")
