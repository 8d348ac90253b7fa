"""What a developer waits for.

It times a saved edit until `dev --reload` gives the new answer, and the test kit from its start to
its first answer.
"""

import asyncio
import time
from itertools import count

import nexusgw
from harness.gateways import NEXUSGW
from harness.installs import Dev
from loadtest.bench.app import Bench, Order, app
from loadtest.bench.frame import Bound, Contender, WrongAnswers
from loadtest.bench.stage import Stage
from nexusgw.testing import gateway

BOUNDS = [
    Bound("seconds", "save to new answer", at_most=3),
    Bound("seconds", "test kit to first answer", at_most=0.5),
]

_SERVICE = """
from nexusrpc.handler import StartOperationContext, service_handler, sync_operation
from temporalio import workflow

import nexusgw


@workflow.defn
class Idle:
    @workflow.run
    async def run(self) -> None: ...


@service_handler(name="edited")
class Edited:
    @sync_operation
    async def version(self, ctx: StartOperationContext, input: None) -> int:
        return {version}


app = nexusgw.App(handlers=[Edited()], workflows=[Idle])
"""


async def contenders(stage: Stage) -> dict[str, Contender]:
    source, versions = stage.folder / "edited.py", count()
    source.write_text(_SERVICE.format(version=next(versions)))
    dev = await stage.keep(Dev(NEXUSGW, stage.folder, "edited:app", "--reload"))
    client = await stage.keep(nexusgw.Client(dev.http.url))

    async def reload(seconds: int) -> dict[str, float]:
        version, began = next(versions), time.monotonic()
        source.write_text(_SERVICE.format(version=version))
        while await client.call("edited/version") != version:
            if time.monotonic() - began > 60:
                raise WrongAnswers("The edit was never served.")
            await asyncio.sleep(0.02)
        waited = time.monotonic() - began
        await asyncio.sleep(1)  # Its workers are still starting, which would slow the next round.
        return {"seconds": waited}

    return {"save to new answer": reload, "test kit to first answer": _kit}


async def _kit(seconds: int) -> dict[str, float]:
    order, began = Order(1250, "EUR", "A-1001"), time.monotonic()
    async with gateway(app) as local:
        if await local.client().call(Bench.echo, order) != order:
            raise WrongAnswers("An echo came back changed.")
        return {"seconds": time.monotonic() - began}
