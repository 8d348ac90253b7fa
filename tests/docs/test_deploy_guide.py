"""The guide's two replicas, on a database of the test's own. `tests/deploy` runs `compose.yaml`."""

import pytest

from harness.gateways import ROOT
from harness.pages import run_page


@pytest.mark.slow
async def test_each_command_prints_what_the_page_says(tmp_path, postgres):
    text, page = (ROOT / "docs/guides/deploy.md").read_text(), tmp_path / "page.md"
    page.write_text(text.replace("postgresql://gateway@localhost/gateway", postgres))

    assert await run_page(page, tmp_path)
