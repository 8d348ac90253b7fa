"""Synchronous calls from workflows, to the gateway's URL and to a stock worker.

32 workflows at a time each make ten calls in a row.
"""

from loadtest.bench.calling import workflows_calling
from loadtest.bench.frame import Bound, Contender
from loadtest.bench.stage import Stage

BOUNDS = [Bound("calls/s", "SQLite", "worker target", at_least=1.1, aim=1.3)]


async def contenders(stage: Stage) -> dict[str, Contender]:
    cluster = await stage.cluster()
    gateway = await stage.gateway(workers=False, **cluster.settings)
    endpoints = {
        "SQLite": await stage.keep(cluster.endpoint_for(gateway.http)),
        "worker target": await stage.worker_target(),
    }
    return {
        name: await workflows_calling(stage, endpoint.spec.name, "bench")
        for name, endpoint in endpoints.items()
    }
