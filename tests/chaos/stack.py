"""PostgreSQL, Temporal, two gateways and two workers: each a real process.

Gateways and workers reach both servers through a network that can be made bad.
"""

import asyncio
import shutil
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from harness.gateways import GatewayProcess, WorkerProcess
from harness.keyed import new_key
from harness.names import free_port
from harness.network import Network, bad_network
from harness.postgres import PostgresServer
from harness.proxy import Proxy
from harness.temporal import Cluster, TemporalServer, new_cluster
from tests.chaos.journal import BREAK_VARIABLE, PATH_VARIABLE
from tests.chaos.plan import CAP, LEASE_SECONDS, PLACES, SERVICE

ROUTES = ("url", "polled")
"""How Temporal's calls reach the gateways: at the URL of a load balancer, or on a task queue."""


@dataclass
class Stack:
    postgres: PostgresServer
    temporal: TemporalServer
    to_postgres: Network
    to_temporal: Network
    cluster: Cluster
    gateways: list[GatewayProcess]
    workers: list[WorkerProcess]
    endpoint: str
    """Its name in Temporal's registry."""
    neighbours_key: str


@asynccontextmanager
async def running_stack(broken, route, folder, journal):
    app = "tests.chaos.broken_app:app" if broken else "tests.chaos.app:app"
    async with AsyncExitStack() as exits:
        keep, polled = exits.enter_async_context, route == "polled"
        postgres = await keep(await PostgresServer.create())
        exits.callback(shutil.copy, postgres.log, folder)
        temporal = await keep(await TemporalServer.create(folder, bare=polled))
        to_postgres = await keep(bad_network(postgres.url))
        to_temporal = await keep(bad_network(temporal.address))
        cluster = await new_cluster(temporal.address, temporal.http_url, polled=polled)
        proxy_port, ports = free_port(), [free_port(), free_port()]
        once = {"idempotency": "at_most_once"}
        settings = cluster.settings | {
            "env": {PATH_VARIABLE: str(journal.path), BREAK_VARIABLE: " ".join(broken)},
            "database": to_postgres.url,
            "temporal": to_temporal.address,
            "lease": f"{LEASE_SECONDS}s",
            "limits": {"in_flight": PLACES},
            "policies": {
                f"{SERVICE}/inline_once": once,
                f"{SERVICE}/backed_once": once,
                f"{SERVICE}/in_turn": {"serialize_by": "{account}", "max_concurrency": CAP},
            },
        }
        if not polled:  # Without it there is no inbox.
            settings["public_url"] = f"http://127.0.0.1:{proxy_port}"
        gateways = [GatewayProcess(app, folder, port=p, workers=False, **settings) for p in ports]
        workers = [WorkerProcess(app, folder, **settings) for _ in range(2)]
        await asyncio.gather(*map(keep, gateways + workers))
        admin = gateways[0].http
        if polled:
            endpoint = await keep(cluster.endpoint(task_queue=settings["poll"]))
        else:
            await keep(await Proxy.create(folder, proxy_port, ports))
            endpoint = await keep(cluster.endpoint(url=await admin.services_url()))
        neighbour = await new_key(admin)
        yield Stack(
            postgres,
            temporal,
            to_postgres,
            to_temporal,
            cluster,
            gateways,
            workers,
            endpoint.spec.name,
            neighbour.key,
        )
