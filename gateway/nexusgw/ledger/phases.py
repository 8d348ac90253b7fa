"""What an operation does next. Nothing else in the gateway decides that.

Three parties ask. The sweeper asks which step is due, an attempt asks whether it may call the
handler, and a start request asks what its caller is owed.
"""

from collections.abc import Callable
from enum import Enum, auto

from msgspec.structs import replace

from nexusgw.ledger.records import Operation, Phase

# A handler that kills its process must not take down replica after replica.
_MAX_INTERRUPTIONS = 3


class Step(Enum):
    """What the gateway does for an operation by itself, with no caller asking."""

    TIME_OUT = auto()
    """Close it, since its deadline has passed."""
    GIVE_UP = auto()
    """Stop waiting for a replica to take it up, or for its work to report."""
    ATTEMPT = auto()
    """Begin the next attempt. It may only close the operation, or account for one that died."""
    PASS_CANCEL = auto()
    """Ask the target to stop its work. Until that work has started, attempts see to a cancel."""
    LOOK_UP = auto()
    """Ask the target whether its work has ended."""
    ADVANCE = auto()
    """Join the line at the end of a delay, or give up a turn that only a dead owner still holds."""


def _deadline(operation: Operation) -> int | None:
    return operation.deadline


def _attempt_at(operation: Operation) -> int | None:
    if operation.lease is not None:
        return operation.lease.until
    # Before a 201 the input may not be stored. Only an attempt that skips the handler needs none.
    skips_handler = operation.cancel is not None or why_unknown(operation) is not None
    return operation.retry_at if operation.is_owed or skips_handler else None


def _unattended_at(operation: Operation) -> int | None:
    since = _attempt_at(operation)
    return None if since is None else since + operation.terms.max_open_time


def _unserved_at(operation: Operation) -> int | None:
    return operation.turn.since + operation.terms.max_open_time if operation.turn else None


def _delay_ends_at(operation: Operation) -> int | None:
    return operation.turn.since if operation.turn and operation.turn.stage == "delayed" else None


def _turn_lapses_at(operation: Operation) -> int | None:
    """Its work ended before its attempt had reported. No later attempt will end that lease."""
    is_held = operation.turn is not None and operation.turn.is_held
    return operation.lease.until if is_held and operation.lease and operation.asynchronous else None


def _unreported_at(operation: Operation) -> int | None:
    """A workflow can be asked how it is doing, so it may take as long as it likes."""
    return None if operation.workflow else operation.began_at + operation.terms.max_open_time


def _orphaned_at(operation: Operation) -> int | None:
    """A deadline closed it under a handler. If that one's owner dies, somebody must say so."""
    return operation.lease.until if operation.lease and not operation.asynchronous else None


def _forgotten_at(operation: Operation) -> int | None:
    """When work that outlived the deadline has had its last chance to report a late success."""
    if (since := _orphaned_at(operation)) is not None:
        return since + operation.terms.max_open_time
    unreported = operation.target_token is not None and not operation.completed
    if unreported and operation.timed_out and _cancel_at(operation) is None:
        assert operation.closed_at is not None
        return operation.closed_at + operation.terms.retention
    return None


def _cancel_at(operation: Operation) -> int | None:
    return operation.cancel.due_at if operation.cancel else None


def _look_up_at(operation: Operation) -> int | None:
    """Work that outlives the deadline is still asked about, since it may yet succeed."""
    wanted = not operation.completed and (operation.outcome is None or operation.timed_out)
    return operation.look_up.due_at if operation.look_up and wanted else None


Timers = dict[Step, Callable[[Operation], int | None]]

_BEFORE_WORK: Timers = {
    Step.TIME_OUT: _deadline,
    Step.GIVE_UP: _unattended_at,
    Step.ATTEMPT: _attempt_at,
}

_STEPS: dict[Phase, Timers] = {
    Phase.WAITING: {
        Step.TIME_OUT: _deadline,
        Step.GIVE_UP: _unserved_at,
        Step.ADVANCE: _delay_ends_at,
    },
    Phase.CLAIMED: _BEFORE_WORK,
    Phase.RELEASED: _BEFORE_WORK,
    Phase.STARTED: {
        Step.TIME_OUT: _deadline,
        Step.GIVE_UP: _unreported_at,
        Step.PASS_CANCEL: _cancel_at,
        Step.LOOK_UP: _look_up_at,
    },
    Phase.CLOSED: {
        Step.ADVANCE: _turn_lapses_at,
        Step.PASS_CANCEL: _cancel_at,
        Step.GIVE_UP: _forgotten_at,
        Step.ATTEMPT: _orphaned_at,
        Step.LOOK_UP: _look_up_at,
    },
}
"""The steps of each phase, most urgent first, and when each is due. None means never."""


def next_step(operation: Operation, now: int) -> Step | None:
    for step, timer in _STEPS[operation.phase].items():
        if (at := timer(operation)) is not None and at <= now:
            return step
    return None


def due_at(operation: Operation) -> int | None:
    """When its first step is due. The table indexes this, so a restart forgets no timer."""
    if _is_over(operation):
        return None
    earliest = None
    for timer in _STEPS[operation.phase].values():
        if (at := timer(operation)) is not None and (earliest is None or at < earliest):
            earliest = at
    return earliest


def _is_over(operation: Operation) -> bool:
    """Its handler gave the outcome, and nothing else was ever asked of it. Most end so."""
    return (
        operation.outcome is not None
        and operation.lease is None
        and operation.target_token is None
        and operation.cancel is None
        and operation.look_up is None
    )


def expires_at(operation: Operation) -> int | None:
    """When the row may be deleted: never while anything is still to be done for it."""
    if due_at(operation) is not None or operation.phase is Phase.STARTED:
        return None
    idle_since = operation.closed_at or operation.retry_at or operation.created_at
    if operation.lease is not None:  # A handler is still running, and may yet succeed.
        idle_since = max(idle_since, operation.lease.until)
    return idle_since + operation.terms.retention


def awaits_workflow(operation: Operation) -> bool:
    """Whether the reconciler asks about it. A closed one counts: its work may yet succeed."""
    started = operation.target_token is not None and operation.workflow is not None
    return started and not operation.completed


def is_claimable(operation: Operation, now: int) -> bool:
    """Whether a new attempt may begin, for the sweeper or for a caller that asks again."""
    if operation.phase is Phase.RELEASED:
        return not pause_left(operation, now)
    lease = operation.lease
    return lease is not None and lease.until <= now and not operation.asynchronous


def pause_left(operation: Operation, now: int) -> int:
    """How much longer the target wants to be left alone. A cancel does not wait for that."""
    if operation.not_before is None or operation.cancel or operation.phase is not Phase.RELEASED:
        return 0
    return max(operation.not_before - now, 0)


def why_unknown(operation: Operation) -> str | None:
    """Why an attempt must say that the outcome is unknown, and not call the handler."""
    if operation.in_doubt:
        if operation.at_most_once or operation.outcome is not None:
            return "its handler was interrupted"
        if operation.interruptions > _MAX_INTERRUPTIONS:
            return f"its handler was interrupted {operation.interruptions} times"
        # With the input, the handler would run again to find the work's real ending.
        if operation.cancel is not None and not operation.has_input:
            return "it was canceled after its handler was interrupted"
    if operation.maybe_done and is_canceled_unstarted(operation):
        return "it was canceled after an attempt that may have done the work"
    return None


def is_canceled_unstarted(operation: Operation) -> bool:
    """Whether an attempt must close it as canceled, and not call the handler."""
    return operation.cancel is not None and not operation.in_doubt


def calls_handler_next(operation: Operation) -> bool:
    """Whether its next attempt would do more than close it. Only such a one needs a turn."""
    if operation.lease is not None:
        operation = replace(operation, in_doubt=True, interruptions=operation.interruptions + 1)
    return not (operation.outcome or why_unknown(operation) or is_canceled_unstarted(operation))


def why_not_begin(operation: Operation, owner: str) -> str | None:
    """Why an attempt's handler must no longer begin, if it has not yet."""
    if not operation.held_by(owner):
        return "the claim was lost"
    if operation.outcome is not None:
        return "the operation closed"
    return "the operation was canceled" if is_canceled_unstarted(operation) else None


def owes_token(operation: Operation) -> bool:
    """Whether a caller who asks now is given the token, and the outcome later."""
    promised = operation.accepted_at is not None or _delay_ends_at(operation) is not None
    return operation.asynchronous or (promised and not operation.outcome)
