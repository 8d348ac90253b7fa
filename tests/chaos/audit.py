"""The end of a run: wait for all that is owed, and copy into the journal what only servers know."""

import asyncio
from contextlib import suppress

from temporalio.client import WorkflowExecutionStatus
from temporalio.service import RPCError

from nexusgw.ledger.ledger import Ledger
from nexusgw.ledger.tables.search import Filter
from tests.chaos.evidence import Evidence
from tests.chaos.journal import DeadLettered, Ended
from tests.chaos.plan import CAP, LEASE_SECONDS
from tests.chaos.receivers import CALLBACK_HEADER

_PAGE = 100
_END_OF_TIME = 2**62
_STATES = {
    WorkflowExecutionStatus.COMPLETED: "succeeded",
    WorkflowExecutionStatus.FAILED: "failed",
    WorkflowExecutionStatus.CANCELED: "canceled",
}


async def audit(stack, journal, callers, patience):
    """Returns the evidence. What is still owed after `patience` seconds is left to the checker."""
    ledger = await Ledger.open(stack.postgres.url)
    try:
        with suppress(TimeoutError):
            async with asyncio.timeout(patience):
                while await _workflows_are_running(stack) or await _is_busy(ledger):
                    await asyncio.sleep(0.5)
        async for page in _operations(ledger, Filter()):
            closed = (operation for operation in page if operation.outcome)
            await asyncio.gather(*(callers.poll(op.request_id, op.token, "audit") for op in closed))
        await _copy_letters(ledger, journal)
    finally:
        await ledger.close()
    await _copy_endings(stack, journal)
    return Evidence(journal.from_start().new_entries(), LEASE_SECONDS, CAP)


async def _workflows_are_running(stack):
    """A second workflow would sign the journal only once a worker has run it."""
    try:
        return (await stack.cluster.handlers.count_workflows("ExecutionStatus='Running'")).count
    except RPCError:
        return True


async def _is_busy(ledger):
    async for page in _operations(ledger, Filter(state="running")):
        if page:
            return True
    # In this order, since a timer may add to the outbox.
    return await ledger.operations.count_due(_END_OF_TIME) or await ledger.database.fetch(
        "SELECT 1 FROM outbox WHERE due_at IS NOT NULL LIMIT 1"
    )


async def _operations(ledger, filter):
    before = None
    while page := await ledger.operations.search(filter, before, _PAGE):
        before = page[-1].id
        yield [operation for operation in page if _is_judged(operation)]


async def _copy_letters(ledger, journal):
    after = 0
    while page := await ledger.dead_letters.read(after, _PAGE):
        after = page[-1][0]
        for _, letter in page:
            if _is_judged(letter.operation):
                sent = letter.callback.headers if letter.callback else {}
                callback = {k.lower(): v for k, v in sent.items()}.get(CALLBACK_HEADER.lower())
                name, at = letter.operation.request_id, letter.created_at / 1000
                journal.write(DeadLettered(name, letter.category, callback, at))


async def _copy_endings(stack, journal):
    """A workflow cannot write its own: its last task may be thrown away, and run again."""
    async for run in stack.cluster.handlers.list_workflows("WorkflowType='Fulfil'"):
        if state := _STATES.get(run.status):
            journal.write(Ended(f"run-{run.run_id}", state))


def _is_judged(operation):
    """The neighbour has a key, and never comes back for an outcome."""
    return operation.caller.key is None
