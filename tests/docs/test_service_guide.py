"""The commands of "Build and test a service" work. `test_excerpts.py` checks what it quotes."""

import pytest

from harness.pages import run_page


@pytest.mark.slow
async def test_each_command_prints_what_the_page_says(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTEST_ADDOPTS", "-p no:locust -p no:schemathesis")  # A user has neither.
    assert await run_page("docs/guides/build-and-test.md", tmp_path)
