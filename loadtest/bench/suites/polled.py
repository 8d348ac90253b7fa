"""Calls from workflows through a task queue, which the gateway or a stock worker polls.

32 workflows at a time each make ten calls in a row.
"""

from harness.names import unique
from loadtest.bench.calling import workflows_calling
from loadtest.bench.frame import Bound, Contender
from loadtest.bench.stage import LASTING, Stage

BOUNDS = [
    Bound("calls/s", "synchronous", "synchronous, stock worker", at_least=0.85, aim=1),
    Bound("calls/s", "workflow-backed", "workflow-backed, stock worker", at_least=0.45, aim=0.9),
    Bound("peak MB", "workflow-backed", at_most=250),
]


async def contenders(stage: Stage) -> dict[str, Contender]:
    cluster = await stage.cluster()
    gateway = await stage.gateway(LASTING, poll=unique("nexus"), **cluster.settings)
    ours = (await stage.keep(cluster.endpoint_for(gateway.http))).spec.name
    stock = (await stage.worker_target("lasting_worker")).spec.name
    found = {}
    for kind, service in {"synchronous": "bench", "workflow-backed": "lasting"}.items():
        found[kind] = await workflows_calling(stage, ours, service, gateway)
        found[f"{kind}, stock worker"] = await workflows_calling(stage, stock, service)
    return found
