"""The guide's backups and restores, with the real `sqlite3`, `pg_dump` and `pg_restore`."""

import os
import subprocess
import sys

import pytest

from harness.gateways import ROOT, environment
from harness.pages import run_page
from harness.postgres import new_database
from nexusgw.base.programs import conda_prefix


@pytest.mark.slow
async def test_each_command_prints_what_the_page_says(
    tmp_path, monkeypatch, postgres_server, postgres
):
    for package in ("sqlite=3", "postgresql=18"):
        monkeypatch.setenv("PATH", str(await conda_prefix(package) / "bin"), prepend=os.pathsep)
    migrate = [sys.executable, "-m", "nexusgw", "migrate", "--database", postgres]
    subprocess.run(migrate, check=True, env=environment(), cwd=tmp_path)
    text, page = (ROOT / "docs/guides/back-up-and-upgrade.md").read_text(), tmp_path / "page.md"

    async with new_database(postgres_server) as restored:
        text = text.replace("postgresql://gateway@localhost/gateway", postgres)
        page.write_text(text.replace("postgresql://gateway@localhost/restored", restored))

        assert await run_page(page, tmp_path)
