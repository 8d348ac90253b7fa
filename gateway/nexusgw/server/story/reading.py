"""Gathering an operation's story."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from nexusrpc import HandlerError

from nexusgw.ledger.ledger import Ledger
from nexusgw.ledger.records import Operation
from nexusgw.ledger.tables.history import HistoryRow
from nexusgw.server.console.formats import span
from nexusgw.server.gateway import Gateway
from nexusgw.server.story.answers import Story
from nexusgw.temporal.workflows import Workflows

_ASK_SECONDS = 2
_UNTAKEN_MS = 3000  # A worker that is there takes a task much sooner.


async def read_story(gateway: Gateway, operation: Operation) -> Story:
    ledger = gateway.ledger
    # Letters before history: one that is deleted in between has left its entry by then.
    letters = await ledger.dead_letters.about(operation.id)
    history = await ledger.history.of(operation.id, [letter.record for letter in letters])
    reruns = await _reruns(ledger, operation) if history else []
    return Story(
        operation,
        ledger.now(),
        await ledger.outbox.of(operation.id),
        await ledger.replays.of(operation.id),
        history,
        letters,
        reruns,
        [entry for rerun in reruns for entry in await _history_of(ledger, rerun)],
        await _workflow_trouble(gateway, operation),
    )


async def _history_of(ledger: Ledger, operation: Operation) -> Sequence[HistoryRow]:
    letters = await ledger.dead_letters.about(operation.id)
    return await ledger.history.of(operation.id, [letter.record for letter in letters])


async def _reruns(ledger: Ledger, operation: Operation) -> list[Operation]:
    tokens = [
        entry.token for entry in await ledger.history.of(operation.id) if entry.kind == "rerun"
    ]
    rerun = await ledger.by_token(tokens[-1]) if tokens else None
    return [rerun, *await _reruns(ledger, rerun)] if rerun else []


async def _workflow_trouble(gateway: Gateway, operation: Operation) -> str:
    """Temporal accepts a cancel whether or not any worker is there to act on it."""
    if operation.outcome or not operation.cancel or not operation.workflow:
        return ""
    run = None
    with suppress(HandlerError, TimeoutError):
        async with asyncio.timeout(_ASK_SECONDS):
            run = await Workflows(gateway.temporal).describe(operation.workflow)
    if run is None or not run.HasField("pending_workflow_task"):
        return ""
    task, queue = run.pending_workflow_task, run.execution_config.task_queue.name
    if task.attempt > 1:
        return "The workflow's task keeps failing. Its history in Temporal says why."
    waited = gateway.ledger.now() - task.scheduled_time.ToMilliseconds()
    if task.HasField("started_time") or waited < _UNTAKEN_MS:
        return ""
    return f"For {span(waited)}, no worker has taken the workflow from task queue {queue!r}."
