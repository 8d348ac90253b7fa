"""The servers that a suite asks for. All of them end with the suite."""

import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Any

from loadtest.bench.wrk import BODY, Calls
from tests.harness.children import Child
from tests.harness.client import Http
from tests.harness.gateways import ROOT, GatewayProcess
from tests.harness.names import accepts, free_port, unique
from tests.harness.postgres import new_database, shared_postgres
from tests.harness.temporal import shared_cluster
from tests.harness.waiting import eventually

APP = "loadtest.bench.app:app"
ECHO = "bench/echo"


class Stage:
    def __init__(self, folder: Path, stack: AsyncExitStack) -> None:
        self.folder = folder
        self.keep = stack.enter_async_context
        """Enter a context that lasts as long as the suite."""

    def new_gateway(self, app: str = APP, **settings: Any) -> GatewayProcess:
        """Not yet started. Unless told otherwise, it has an empty SQLite file."""
        return GatewayProcess(app, self.folder / unique("gateway"), **settings)

    async def gateway(self, app: str = APP, **settings: Any) -> GatewayProcess:
        return await self.keep(self.new_gateway(app, **settings))

    async def postgres(self) -> str:
        """The URL of an empty database."""
        return await self.keep(new_database(await self.keep(shared_postgres())))

    async def temporal_route(self, **options: Any) -> Calls:
        """The echo handler on a stock worker, behind Temporal's own HTTP route."""
        cluster, queue = await self.keep(shared_cluster(self.folder)), unique("stock")
        await self.peer("stock_worker", cluster.address, cluster.handlers.namespace, queue)
        route = cluster.own_route(await self.keep(cluster.endpoint(task_queue=queue)))

        async def answers() -> bool:
            headers = {"Content-Type": "application/json"}
            return (await Http(route).post(f"/{ECHO}", data=BODY, headers=headers)).status == 200

        await eventually(answers)
        return Calls(f"{route}/{ECHO}", **options)

    async def bare_aiohttp(self, **options: Any) -> Calls:
        port = free_port()
        await self.peer("bare_echo", port)
        await eventually(lambda: accepts(port))
        return Calls(f"http://127.0.0.1:{port}/{ECHO}", **options)

    async def peer(self, name: str, *arguments: object) -> None:
        command = [sys.executable, "-m", "loadtest.bench.peers", name, *arguments]
        await self.keep(Child(command, self.folder / f"{name}.log", cwd=ROOT))


def calls_to(gateway: GatewayProcess, operation: str = ECHO, **options: Any) -> Calls:
    url = f"{gateway.http.url}/nexus/endpoints/main/services/{operation}"
    return Calls(url, watch=gateway, **options)


@asynccontextmanager
async def staged() -> AsyncIterator[Stage]:
    with tempfile.TemporaryDirectory(prefix="nexusgw-bench-") as folder:
        async with AsyncExitStack() as stack:
            yield Stage(Path(folder), stack)
