"""PostgreSQL, Temporal, two gateways behind a proxy, and two workers: each a real process."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from harness.gateways import GatewayProcess, WorkerProcess
from harness.names import free_port
from harness.postgres import PostgresServer
from harness.proxy import Proxy
from harness.temporal import Cluster, TemporalServer, new_cluster
from tests.chaos.journal import PATH_VARIABLE
from tests.chaos.plan import LEASE_SECONDS, SERVICE


@dataclass
class Stack:
    postgres: PostgresServer
    temporal: TemporalServer
    cluster: Cluster
    gateways: list[GatewayProcess]
    workers: list[WorkerProcess]
    endpoint: str
    """Its name in Temporal's registry."""


@asynccontextmanager
async def running_stack(app, folder, journal):
    async with AsyncExitStack() as exits:
        keep = exits.enter_async_context
        postgres = await keep(await PostgresServer.create())
        temporal = await keep(await TemporalServer.create(folder))
        cluster = await new_cluster(temporal.address, temporal.http_url)
        proxy_port, ports = free_port(), [free_port(), free_port()]
        once = {"idempotency": "at_most_once"}
        settings = cluster.settings | {
            "env": {PATH_VARIABLE: str(journal.path)},
            "database": postgres.url,
            "public_url": f"http://127.0.0.1:{proxy_port}",
            "lease": f"{LEASE_SECONDS}s",
            "policies": {f"{SERVICE}/inline_once": once, f"{SERVICE}/backed_once": once},
        }
        gateways = [GatewayProcess(app, folder, port=p, workers=False, **settings) for p in ports]
        workers = [WorkerProcess(app, folder, **settings) for _ in range(2)]
        await asyncio.gather(*map(keep, gateways + workers))
        await keep(await Proxy.create(folder, proxy_port, ports))
        endpoint = await keep(cluster.endpoint(url=await gateways[0].http.services_url()))
        yield Stack(postgres, temporal, cluster, gateways, workers, endpoint.spec.name)
