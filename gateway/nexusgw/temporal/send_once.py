"""Sending an operation's signal or update at most once, whoever crashes or stalls.

Temporal knows a repeat by its request ID, but only within one run. Sent to a workflow's ID, a
repeat would reach a later run as something new. So:

1. The run is committed first, and every later attempt sends to that run.
2. A run that has closed still accepts a repeat. So if it answers NOT_FOUND it never had the
   original, and only then is another run chosen.
"""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from temporalio.service import RPCError, RPCStatusCode

from nexusgw.ledger.records import Operation, Workflow
from nexusgw.protocol.errors import NotReached, OutcomeUnknown, unavailable
from nexusgw.temporal.start_once import Intend
from nexusgw.temporal.workflows import Workflows

T = TypeVar("T")

_RUNS_TRIED = 5


async def send_once(
    workflows: Workflows,
    operation: Operation,
    intend: Intend,
    find_run: Callable[[], Awaitable[Workflow]],
    send: Callable[[Workflow], Awaitable[T]],
) -> T:
    inherited = operation.workflow if operation.workflow and operation.workflow.messaged else None
    for _ in range(_RUNS_TRIED):
        run = inherited or await find_run()
        await intend(run)
        try:
            return await send(run)
        except RPCError as error:
            if error.status != RPCStatusCode.NOT_FOUND:
                raise
        if inherited and await workflows.describe(run, run.run_id) is None:
            raise OutcomeUnknown("the workflow that it may have reached no longer exists")
        inherited = None
    raise NotReached(unavailable("Each run of the workflow ended before it was reached."))
