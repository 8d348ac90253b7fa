"""How a run changes. As in the ledger, a rule commits only on top of the revision that it saw.

               claim             succeed, fail, cancel
    queued ───────────> running ───────────────────────> closed
      ^                    │ suspend, fail                 │
      │      resolve       v                               │
      ├──────────────── waiting                            │
      └──────────────────────── merge ─────────────────────┘

An attempt's outcome is the state that it leaves. Only `resolve` moves a run on from there, so an
activity that Temporal delivers again finds the outcome and runs nothing.
"""

import dataclasses
import math
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from msgspec.structs import replace

from nexusgw.extension.protocol import conflict, quoted
from nexusgw.extension.service import ClosedState, DeadLetter, Operation
from nexusgw_services.runs import limits
from nexusgw_services.runs.records import Entry, Fence, RunChange, RunMessage, RunRecord

LETTER_CATEGORY = "run"

# What a caller does.


def raise_event(run: RunRecord, now: int, event: Entry) -> RunChange:
    """Only an event that the run is waiting for troubles Temporal. Any other is found later."""
    if run.is_closed:
        raise conflict(f"Run {quoted(run.id)} has ended ({run.state}), and takes no more events.")
    awaited = any(_takes(wait, event) for wait in run.waits)
    if run.unread_events >= limits.UNREAD_EVENTS and (run.stirred or not awaited):
        raise conflict(f"The run has {limits.UNREAD_EVENTS:,} unread events, which is the limit.")
    message = (
        RunMessage("event", run.operation_id, event.key) if awaited and not run.stirred else None
    )
    run = replace(run, unread_events=run.unread_events + 1, stirred=run.stirred or awaited)
    return RunChange(run, (event,), message=message)


def request_cancel(run: RunRecord, now: int) -> RunChange | None:
    if run.is_closed or run.cancel_requested:
        return None
    message = RunMessage("cancel", run.operation_id)
    return RunChange(replace(run, cancel_requested=True), (Entry(kind="cancel"),), message=message)


def merge(run: RunRecord, now: int, operation: Operation) -> RunChange | None:
    """A dead letter's run goes on under a new operation, with its history and its retries back."""
    if run.state != "failed" or run.token != operation.rerun_of or run.erased_at:
        return None
    reopened = replace(
        run,
        operation_id=operation.id,
        token=operation.token,
        rerun_of=operation.rerun_of,
        state="queued",
        attempts=0,
        failures=0,
        cancel_requested=False,
        closed_at=None,
        expires_at=None,
    )
    return RunChange(reopened, (Entry(kind="merge"),), message=RunMessage("start", operation.id))


# What an attempt does. After `claim`, each of these is applied only while its fence holds.


def is_claimable(run: RunRecord, now: int, fence: Fence) -> bool:
    return run.state in ("queued", "running") and run.not_before <= now and fence > run.fence


def claim(run: RunRecord, now: int, fence: Fence) -> RunChange | None:
    if not is_claimable(run, now, fence):
        return None
    lost = run.interruptions + 1 if run.state == "running" else 0
    return RunChange(
        replace(run, state="running", fence=fence, attempts=run.failures + 1, interruptions=lost)
    )


def note(run: RunRecord, now: int, entries: Sequence[Entry]) -> RunChange:
    for entry in entries:
        if entry.kind == "progress":
            run = replace(run, progress=entry.fraction)
    return RunChange(run, tuple(entries))


def suspend(run: RunRecord, now: int, waits: Sequence[Entry]) -> RunChange:
    stirred = run.unread_events > 0 and any(wait.kind == "wait" for wait in waits)
    waiting = replace(run, state="waiting", waits=tuple(waits), stirred=stirred)
    return RunChange(waiting, tuple(wait for wait in waits if not wait.position))


def succeed(run: RunRecord, now: int, result: bytes) -> RunChange:
    return _close(run, now, "succeeded", Entry(kind="result", key="result", body=result))


def fail(
    run: RunRecord, now: int, error: Entry, final: bool, operation: Operation | None
) -> RunChange:
    run = replace(run, failures=run.failures + 1, resumes_at=None)
    error = replace(error, key=error_key(run))
    if final:
        return _close(run, now, "failed", error)
    if run.attempts < run.retry.max_attempts:
        not_before = now + run.retry.delay(run.failures)
        return RunChange(replace(run, state="waiting", not_before=not_before), (error,))
    letter = DeadLetter(
        ref=f"{LETTER_CATEGORY}/{run.operation_id}",
        category=LETTER_CATEGORY,
        source="main/runs/execute",
        target=run.handler,
        reason=f"attempt {run.attempts} of {run.retry.max_attempts} failed with {error.name}",
        created_at=now,
        failures=operation.reruns + 1 if operation else 1,
        operation=operation,
    )
    return replace(_close(run, now, "failed", error), letter=letter)


def error_key(run: RunRecord) -> str:
    """Of its latest failure."""
    return f"error/{run.operation_id}/{run.failures}"


# What the coordinator records.


def wakes_at(run: RunRecord) -> int | None:
    """When time alone lets a run go on."""
    if not run.waits:
        return run.not_before
    return min((wait.until for wait in run.waits if wait.until is not None), default=None)


def resolve(run: RunRecord, now: int, unread: Sequence[Entry]) -> RunChange | None:
    """End waits, earliest first. An event counts if it came in time, however late we look.

    Only the first wait takes an event. It may win a race, and an event taken by a loser is lost.
    """
    if run.state != "waiting":
        return None
    if not run.waits:
        return RunChange(replace(run, state="queued")) if run.not_before <= now else None

    due = sorted(filter(None, (_due(wait, now, unread) for wait in run.waits)), key=_earliest)
    due[1:] = takewhile(lambda each: each.event is None, due[1:])
    ended = [each.ended for each in due]
    read = [each.event for each in due if each.event is not None]
    if not ended:
        return RunChange(replace(run, stirred=False)) if run.stirred else None
    resumed = replace(
        run,
        state="queued",
        waits=(),
        stirred=False,
        resumes_at=ended[0].key,
        unread_events=run.unread_events - len(read),
    )
    return RunChange(resumed, tuple(ended), tuple(read))


def cancel(run: RunRecord, now: int) -> RunChange | None:
    return None if run.is_closed else _close(run, now, "canceled")


def keep(run: RunRecord, now: int, at_least: int) -> RunChange | None:
    """Put a closed run's expiry off."""
    if run.expires_at is None:
        return None
    return RunChange(replace(run, expires_at=max(run.expires_at, now + at_least)))


def erase(run: RunRecord, now: int) -> RunChange | None:
    if not run.is_closed or run.erased_at is not None:
        return None
    bare = replace(run, tags={}, concurrency_key=None, resumes_at=None, has_objects=False)
    return RunChange(
        replace(bare, caller=dataclasses.replace(run.caller, claims={}), erased_at=now)
    )


class _Due(NamedTuple):
    at: int
    ended: Entry
    event: Entry | None = None


def _due(wait: Entry, now: int, unread: Sequence[Entry]) -> _Due | None:
    event = next((event for event in unread if _takes(wait, event)), None)
    if event is not None and (wait.until is None or event.at <= wait.until):
        ended = replace(wait, outcome="event", event_id=event.event_id, body=event.body)
        return _Due(event.at, ended, event)
    if wait.until is not None and wait.until <= now:
        outcome = "timeout" if wait.kind == "wait" else "elapsed"
        return _Due(wait.until, replace(wait, outcome=outcome))
    return None


def _earliest(due: _Due) -> tuple[int, float]:
    return due.at, due.event.position if due.event else math.inf


def _takes(wait: Entry, event: Entry) -> bool:
    return wait.kind == "wait" and wait.name == event.name


def _close(run: RunRecord, now: int, state: ClosedState, last: Entry | None = None) -> RunChange:
    closed = replace(
        run,
        state=state,
        waits=(),
        progress=1 if state == "succeeded" else run.progress,
        closed_at=now,
        expires_at=now + run.retention,
    )
    body = last.body if last else None
    message = RunMessage("end", run.operation_id, None, state, body, run.concurrency_key)
    return RunChange(closed, (last,) if last else (), message=message)
