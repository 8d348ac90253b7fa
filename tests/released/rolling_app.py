"""An app that both the last release and this code can serve."""

from pathlib import Path

from nexusrpc.handler import StartOperationContext, service_handler, sync_operation

import nexusgw
from harness.gated import AwaitSignal, Shop


@service_handler(name="build")
class Build:
    @sync_operation
    async def source(self, ctx: StartOperationContext, _: None) -> str:
        """The folder that this process imported nexusgw from."""
        return str(Path(nexusgw.__file__).parent)


async def approve(run: nexusgw.Run, order: dict):
    hold = await run.step("hold", lambda: 1)
    await run.progress(0.5, "Held", order)
    return {"hold": hold, "decision": await run.wait_for_event("decision", timeout=3600)}


app = nexusgw.App(handlers=[Shop(), Build()], workflows=[AwaitSignal], runs={"approve": approve})
