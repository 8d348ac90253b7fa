"""The rules by which an operation waits for a turn, and what it tells its line.

               advance               begin
    delayed ────────────> waiting ──────────> held ──────> over
                           ^   ^     join      │  step_out  │
                           │   └───────────────┘            │
                           └───────────── join ─────────────┘

These rules know one operation. Which of several goes next is decided in `engine/lines.py`.
"""

from msgspec.structs import replace

from nexusgw.ledger import phases, rules
from nexusgw.ledger.line_limits import LineLimits
from nexusgw.ledger.phases import Step
from nexusgw.ledger.records import Change, Input, LineNotice, Operation, Phase, Turn


def must_join(operation: Operation, limits: LineLimits) -> bool:
    """Whether its next attempt begins from its line."""
    turn = operation.turn
    if turn is not None and turn.is_held:
        is_limited = bool(limits.rate or limits.paused)
    else:
        is_limited = limits.take_turns or (turn is not None and turn.key is not None)
    return is_limited and phases.calls_handler_next(operation)


def join(operation: Operation, now: int, input: Input | None = None) -> Change | None:
    """Ask for another attempt. One that still has its turn waits only for a rate or a pause."""
    if not phases.is_claimable(operation, now) or not phases.calls_handler_next(operation):
        return None
    turn = operation.turn or Turn("over", now)
    turn = replace(turn, stage="waiting", since=now, ticket=turn.ticket + 1, kept=turn.is_held)
    input = None if operation.has_input else input
    joined = replace(
        rules.interrupted(operation, now),
        turn=turn,
        has_input=operation.has_input or input is not None,
        error=None,
        retry_at=None,
        not_before=None,
    )
    return Change(joined, input=input)


def has_joined_since(before: Operation, after: Operation) -> bool:
    return after.turn is not None and after.turn.ticket > (before.turn.ticket if before.turn else 0)


def step_out(operation: Operation, now: int) -> Change | None:
    """Its caller is about to be given a retryable error, and may never return."""
    turn = operation.turn
    if turn is None or not turn.is_held or turn.waited or operation.accepted_at is not None:
        return None
    if operation.phase is not Phase.RELEASED or not phases.calls_handler_next(operation):
        return None
    return Change(replace(operation, turn=replace(turn, stage="over")))


def advance(operation: Operation, now: int) -> Change | None:
    """Join the line when a delay is over, or leave it when the last attempt's owner has died."""
    turn = operation.turn
    if turn is None or phases.next_step(operation, now) is not Step.ADVANCE:
        return None
    if operation.phase is Phase.CLOSED:
        return Change(replace(operation, turn=replace(turn, stage="over")))
    return Change(replace(operation, turn=replace(turn, stage="waiting", ticket=turn.ticket + 1)))


def is_waiting_with(operation: Operation, ticket: int) -> bool:
    """False if it has left, or has joined again since its line last heard from it."""
    return _is_queued(operation) and operation.turn is not None and operation.turn.ticket == ticket


def begin(operation: Operation, now: int, owner: str, lease_ms: int, *, waited: bool) -> Change:
    """Its turn has come, and with it an attempt."""
    turn = operation.turn
    assert turn is not None
    assert _is_queued(operation)
    began_at = now if turn.began_at is None else turn.began_at + now - turn.since
    waited = (turn.waited or waited) and operation.has_input
    turn = replace(turn, stage="held", kept=False, waited=waited, began_at=began_at)
    return Change(rules.attempted(replace(operation, turn=turn), now, owner, lease_ms))


def with_notice(before: Operation | None, change: Change) -> Change:
    """Add what the line must learn. It follows from the two revisions, so no rule can forget it."""
    after = change.operation
    had, has = _place(before) if before else None, _place(after)
    notice: LineNotice | None = None
    if has is None:
        notice = "leaves" if had else None
    elif had is None or had.ticket != has.ticket:
        notice = _arrival(had, has)
    queued = _is_queued(after) - (before is not None and _is_queued(before))
    return replace(change, notice=notice, queued=queued)


def _arrival(had: Turn | None, has: Turn) -> LineNotice:
    if has.stage == "delayed":
        return "delayed"
    if had is not None and had.stage == "delayed":
        return "due"
    return "returns" if has.kept else "joins"


def _place(operation: Operation) -> Turn | None:
    """A turn lasts until its operation has closed, and no attempt can still be running."""
    turn = operation.turn
    is_done = operation.outcome is not None and operation.lease is None
    return None if turn is None or turn.stage == "over" or is_done else turn


def _is_queued(operation: Operation) -> bool:
    turn = operation.turn
    return turn is not None and turn.stage == "waiting" and operation.outcome is None
