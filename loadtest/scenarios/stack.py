"""`nexusgw dev` on free loopback ports, and locust's command line for it."""

import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from harness.children import Child
from harness.client import Http
from harness.gateways import NEXUSGW, environment
from harness.names import free_port

LOCUST = [sys.executable, "-m", "locust", "-f", str(Path(__file__).with_name("locustfile.py"))]


class Stack(Child):
    def __init__(self, folder: Path) -> None:
        port, temporal = free_port(), free_port(10, 1000)
        command = [*NEXUSGW, "dev", f"--port={port}", f"--temporal-port={temporal}"]
        super().__init__(command, folder / "dev.log", cwd=folder, env=environment())
        self.http = Http(f"http://127.0.0.1:{port}")
        where = [f"--host={self.http.url}", f"--temporal=127.0.0.1:{temporal}"]
        self.locust = [*LOCUST, *where, "--headless", "--only-summary", "--stop-timeout=70"]

    async def ready(self) -> bool:
        return await self.http.is_ready()


@asynccontextmanager
async def dev_stack(folder: Path) -> AsyncIterator[Stack]:
    async with Stack(folder) as stack:
        try:
            yield stack
        finally:
            await stack.stop()  # It stops its own Temporal.
