"""The guide's example, with an issuer on loopback in the place of the company's."""

import pytest

from harness.gateways import ROOT
from harness.issuer import issuing
from harness.pages import run_page


@pytest.mark.slow
async def test_each_command_prints_what_the_page_says(tmp_path, monkeypatch):
    text, page = (ROOT / "docs/guides/single-sign-on.md").read_text(), tmp_path / "page.md"
    async with issuing() as issuer:
        page.write_text(text.replace("https://login.example.com", issuer.url))
        monkeypatch.setenv("JWT", issuer.jwt(sub="shop"))

        assert await run_page(page, tmp_path)
