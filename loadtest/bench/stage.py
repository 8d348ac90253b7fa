"""The servers that a suite asks for. All of them end with the suite."""

import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Any

from temporalio.api.nexus.v1 import Endpoint

from harness.children import Child
from harness.client import Http
from harness.gateways import ROOT, GatewayProcess
from harness.names import accepts, free_port, unique
from harness.postgres import new_database, shared_postgres
from harness.release import export_release
from harness.temporal import Cluster, shared_cluster
from harness.waiting import eventually
from loadtest.bench.wrk import BODY, Calls

APP = "loadtest.bench.app:app"
LASTING = "loadtest.bench.lasting:app"
ECHO = "bench/echo"

# Temporal's default of 100 a second would hold a gateway and its peer to the same rate.
_UNTHROTTLED = {"history.outboundQueue.hostScheduler.maxTaskRPS": 100_000}


class Stage:
    def __init__(self, folder: Path, stack: AsyncExitStack) -> None:
        self.folder = folder
        self.keep = stack.enter_async_context
        """Enter a context that lasts as long as the suite."""
        self._cluster: Cluster | None = None

    def new_gateway(self, app: str = APP, **settings: Any) -> GatewayProcess:
        """Not yet started. Unless told otherwise, it has an empty SQLite file."""
        return GatewayProcess(app, self.folder / unique("gateway"), **settings)

    async def gateway(self, app: str = APP, **settings: Any) -> GatewayProcess:
        return await self.keep(self.new_gateway(app, **settings))

    async def release(self, **settings: Any) -> GatewayProcess:
        """The last release, with the same app."""
        return await self.gateway(env=export_release(self.folder / "release"), **settings)

    async def postgres(self) -> str:
        """The URL of an empty database."""
        return await self.keep(new_database(await self.keep(shared_postgres())))

    async def cluster(self) -> Cluster:
        """The suite's one Temporal."""
        self._cluster = self._cluster or await self.keep(shared_cluster(self.folder, _UNTHROTTLED))
        return self._cluster

    async def worker_target(self, peer: str = "stock_worker") -> Endpoint:
        """An endpoint in Temporal's registry for a stock worker, once that answers."""
        cluster, queue = await self.cluster(), unique("stock")
        await self.peer(peer, cluster.address, cluster.handlers.namespace, queue)
        endpoint = await self.keep(cluster.endpoint(task_queue=queue))
        route = cluster.own_route(endpoint)

        async def answers() -> bool:
            headers = {"Content-Type": "application/json"}
            return (await Http(route).post(f"/{ECHO}", data=BODY, headers=headers)).status == 200

        await eventually(answers)
        return endpoint

    async def temporal_route(self, **options: Any) -> Calls:
        """The echo handler on a stock worker, behind Temporal's own HTTP route."""
        route = (await self.cluster()).own_route(await self.worker_target())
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


def proxied_calls_to(gateway: GatewayProcess, operation: str = ECHO, **options: Any) -> Calls:
    """On connections that also carry probes."""
    return calls_to(gateway, operation, probe="/healthz", **options)


@asynccontextmanager
async def staged() -> AsyncIterator[Stage]:
    with tempfile.TemporaryDirectory(prefix="nexusgw-bench-") as folder:
        async with AsyncExitStack() as stack:
            yield Stage(Path(folder), stack)
