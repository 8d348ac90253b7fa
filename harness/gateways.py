"""Gateways: on the test's own event loop, or as the real command in a process of their own."""

import asyncio
import json
import os
import sys
from contextlib import asynccontextmanager
from pathlib import Path

from harness.children import Child
from harness.client import Http
from harness.names import free_port, unique
from harness.waiting import eventually
from nexusgw.base.settings import all_settings
from nexusgw.runtime.serve import serve
from nexusgw.server.http.server import bind

ROOT = Path(__file__).parents[1]
NEXUSGW = [sys.executable, "-m", "nexusgw"]


class InProcess(Http):
    """A client, with the gateway's parts beside it so that a test can call a loop's pass."""

    parts = None

    async def dead_letters(self):
        return [letter for _, letter in await self.parts.ledger.dead_letters.read(limit=1000)]


@asynccontextmanager
async def in_process(app, database, **settings):
    defaults = {"port": free_port(), "task_queue": unique("queue"), "shutdown_grace": "0s"}
    given = defaults | settings
    if given["task_queue"] is None:  # The gateway's own default is wanted.
        del given["task_queue"]
    settings = all_settings()(database=database, **given)
    gateway, stop = InProcess(f"http://127.0.0.1:{settings.port}"), asyncio.Event()
    gateway.stop = stop.set

    async def prepare(parts):
        gateway.parts = parts

    with bind(settings) as listener:
        started = asyncio.Event()
        serving = asyncio.create_task(
            serve(settings, app, listener, stop, prepare, lambda _: started.set())
        )
        try:
            await eventually(lambda: started.is_set() or serving.done())
            if not serving.done():
                yield gateway
        finally:
            stop.set()
            await serving


def environment(**settings):
    """This process's environment, with these settings in place of any others."""
    inherited = {name: v for name, v in os.environ.items() if not name.startswith("NEXUSGW_")}
    return inherited | {
        f"NEXUSGW_{name.upper()}": value if isinstance(value, str) else json.dumps(value)
        for name, value in settings.items()
    }


class GatewayProcess(Child):
    """`nexusgw serve APP`, with `APP` imported from the repository's root."""

    def __init__(self, app, folder, *, env=None, **settings):
        settings = {"port": free_port(), "database": f"sqlite:///{folder}/gateway.db"} | settings
        command = [*NEXUSGW, "serve", *filter(None, [app])]
        log = folder / f"gateway-{settings['port']}.log"
        super().__init__(command, log, cwd=ROOT, env=environment(**settings) | (env or {}))
        self.http = Http(f"http://127.0.0.1:{settings['port']}")

    async def ready(self):
        return await self.http.is_ready()


class WorkerProcess(Child):
    """`nexusgw worker APP`."""

    def __init__(self, app, folder, *, env=None, **settings):
        settings = {"database": f"sqlite:///{folder}/gateway.db"} | settings
        command = [*NEXUSGW, "worker", *filter(None, [app])]
        log = folder / f"{unique('worker')}.log"
        super().__init__(command, log, cwd=ROOT, env=environment(**settings) | (env or {}))

    def spawn(self):
        self.log.unlink(missing_ok=True)
        super().spawn()

    async def ready(self):
        return "Polling" in self.output


class Ran:
    def __init__(self, status, out, err):
        self.status, self.out, self.err = status, out.decode(), err.decode()

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    def __repr__(self):
        return f"<exit {self.status}: {self.out!r} {self.err!r}>"


async def nexusgw(*args, stdin=b"", cwd=ROOT, **variables):
    """Run a command to its end. `url=` sets `NEXUSGW_URL`, and so on."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), asyncio.subprocess.PIPE)
    process = await asyncio.create_subprocess_exec(
        *NEXUSGW, *map(str, args), cwd=cwd, env=environment(**variables), **pipes
    )
    out, err = await process.communicate(stdin)
    return Ran(process.returncode, out, err)
