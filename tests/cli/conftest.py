import asyncio
import io
import sys
from contextlib import redirect_stderr, redirect_stdout

import pytest

from harness.gateways import Ran, in_process
from harness.shop import app
from nexusgw.cli.main import main


@pytest.fixture
async def gateway(sqlite):
    async with in_process(app, sqlite) as gateway:
        yield gateway


@pytest.fixture
def cli(gateway, monkeypatch):
    """Runs a command against the gateway, in a thread: a process for each would be slow."""
    monkeypatch.setenv("NEXUSGW_URL", gateway.url)
    monkeypatch.delenv("NEXUSGW_KEY", raising=False)

    async def run(*args, stdin=b""):
        monkeypatch.setattr(sys, "argv", ["nexusgw", *map(str, args)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
        with redirect_stdout(out), redirect_stderr(err):
            status = await asyncio.to_thread(_exit_status)
        return Ran(status, out.buffer.getvalue(), err.buffer.getvalue())

    return run


def _exit_status():
    with pytest.raises(SystemExit) as ended:
        main()
    return ended.value.code
