"""An app whose gateway kills itself at the step that a test names in the file `die-at`."""

import os
import signal
import uuid
from pathlib import Path

from nexusrpc.handler import StartOperationContext, service_handler, sync_operation
from temporalio import nexus

import nexusgw
from nexusgw.engine import outbox
from nexusgw.ledger.tables.operations import OperationTable
from nexusgw.outbound.client import OutboundClient

FOLDER = Path(os.environ["CRASH_FOLDER"])


def reach(side, steps):
    order = FOLDER / "die-at"
    if order.exists() and order.read_text() in [f"{side} {step}" for step in steps]:
        order.unlink()
        os.kill(os.getpid(), signal.SIGKILL)


def around(cls, name, steps_of):
    method = getattr(cls, name)

    async def mortal(self, *args, **options):
        steps = steps_of(*args)
        reach("before", steps)
        result = await method(self, *args, **options)
        if result:
            reach("after", steps)
        return result

    setattr(cls, name, mortal)


def steps_of_update(change):
    """A step is the first commit that records it."""
    operation = change.operation
    steps = {
        "outcome": operation.outcome,
        "201": operation.accepted_at,
        "recording the workflow": operation.target_token,
        "naming the workflow": operation.workflow,
    }
    return [step for step, done in steps.items() if done]


around(OperationTable, "insert", lambda change: ["claim"])
around(OperationTable, "update", steps_of_update)
around(OutboundClient, "post", lambda *_: ["callback"])
outbox._CLAIM_MS = 1000  # How long a dead sender's callback waits for the next.


def note_dispatch(name):
    dispatch = f"{name}-{uuid.uuid4()}"
    with (FOLDER / name).open("a") as dispatches:
        print(dispatch, file=dispatches)
    return dispatch


@service_handler(name="crashing")
class Crashing:
    @sync_operation
    async def sync(self, ctx: StartOperationContext, name: str) -> str:
        note_dispatch(name)
        return "done"

    @nexus.workflow_run_operation
    async def backed(
        self, ctx: nexus.WorkflowRunOperationContext, name: str
    ) -> nexus.WorkflowHandle[str]:
        # A new ID on each dispatch, so that Temporal's own deduplication is no help.
        return await ctx.start_workflow(
            "Obedient", "wait", id=note_dispatch(name), task_queue=os.environ["CRASH_QUEUE"]
        )


app = nexusgw.App(handlers=[Crashing()])
