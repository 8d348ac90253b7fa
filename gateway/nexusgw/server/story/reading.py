"""Gathering an operation's story."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from nexusrpc import HandlerError

from nexusgw.ledger.ledger import Ledger
from nexusgw.ledger.records import Operation
from nexusgw.ledger.tables.dead_letters import Letter
from nexusgw.ledger.tables.history import HistoryRow
from nexusgw.server.gateway import Gateway
from nexusgw.server.story.answers import Story
from nexusgw.server.wording import span
from nexusgw.temporal.workflows import Workflows

_ASK_SECONDS = 2
_UNTAKEN_MS = 3000  # A worker that is there takes a task much sooner.


async def read_story(gateway: Gateway, operation: Operation) -> Story:
    ledger = gateway.ledger
    letters, history = await _letters_and_history(ledger, operation)
    reruns: list[Operation] = []
    rerun_history: list[HistoryRow] = []
    latest = history
    while rerun := await _rerun_in(ledger, latest):
        _, latest = await _letters_and_history(ledger, rerun)
        reruns.append(rerun)
        rerun_history += latest
    return Story(
        operation,
        ledger.now(),
        await ledger.outbox.of(operation.id),
        await ledger.replays.of(operation.id),
        history,
        letters,
        reruns,
        rerun_history,
        await _workflow_trouble(gateway, operation),
    )


async def _letters_and_history(
    ledger: Ledger, operation: Operation
) -> tuple[Sequence[Letter], Sequence[HistoryRow]]:
    """In that order: a letter that is deleted in between has left its entry by then."""
    letters = await ledger.dead_letters.about(operation.id)
    return letters, await ledger.history.of(operation.id, [letter.record for letter in letters])


async def _rerun_in(ledger: Ledger, history: Sequence[HistoryRow]) -> Operation | None:
    tokens = [entry.token for entry in history if entry.kind == "rerun"]
    return await ledger.by_token(tokens[-1]) if tokens else None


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
