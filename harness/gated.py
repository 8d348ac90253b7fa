"""An app whose handlers a test can hold and release through files, from any process."""

import asyncio
import os
import uuid
from pathlib import Path

from nexusrpc.handler import StartOperationContext, service_handler, sync_operation
from temporalio import nexus, workflow

import nexusgw


@workflow.defn(sandboxed=False)
class AwaitSignal:
    def __init__(self):
        self.finished = False

    @workflow.signal
    def finish(self):
        self.finished = True

    @workflow.run
    async def run(self) -> str:
        await workflow.wait_condition(lambda: self.finished)
        return "finished"


@service_handler(name="shop")
class Shop:
    @sync_operation
    async def who(self, ctx: StartOperationContext, _: None) -> dict:
        """`run` differs each time that the handler runs."""
        caller = nexusgw.caller()
        return {
            "key": caller.key,
            "claims": getattr(caller, "claims", None),  # Release 0.1.0 serves this app too.
            "namespace": caller.namespace,
            "headers": dict(ctx.headers),
            "pid": os.getpid(),
            "run": str(uuid.uuid4()),
        }

    @sync_operation
    async def hold(self, ctx: StartOperationContext, gate: str) -> int:
        await Gate(gate).wait(Path(gate).exists)
        return os.getpid()

    @sync_operation
    async def until_shutdown(self, ctx: StartOperationContext, gate: str) -> str:
        await Gate(gate).wait(nexus.is_worker_shutdown)
        return "saw the shutdown"

    @nexus.workflow_run_operation
    async def later(
        self, ctx: nexus.WorkflowRunOperationContext, workflow_id: str
    ) -> nexus.WorkflowHandle[str]:
        return await ctx.start_workflow(AwaitSignal.run, id=workflow_id)


class Gate:
    def __init__(self, path):
        self.path = str(path)
        self._arrivals = Path(f"{path}.arrivals")

    def arrivals(self):
        return len(self._arrivals.read_text()) if self._arrivals.exists() else 0

    def open(self):
        Path(self.path).touch()

    async def wait(self, condition):
        with self._arrivals.open("a") as arrivals:
            arrivals.write(".")
        while not condition():
            await asyncio.sleep(0.02)


app = nexusgw.App(handlers=[Shop()], workflows=[AwaitSignal])
APP = "harness.gated:app"
