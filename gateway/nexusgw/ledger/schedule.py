"""When an operation next needs the gateway's attention. The store indexes these answers."""

from nexusgw.ledger.records import Operation, Phase


def due_at(operation: Operation) -> int | None:
    """The earliest of its timers."""
    if operation.outcome is not None:
        return cancel_at(operation)
    if operation.target_token is None:
        return _earlier(takeover_at(operation), operation.deadline)
    return _earlier(_earlier(give_up_at(operation), cancel_at(operation)), operation.deadline)


def takeover_at(operation: Operation) -> int | None:
    """When the gateway itself begins the next attempt, with no caller asking."""
    if operation.phase is Phase.CLAIMED and operation.lease:
        return operation.lease.until
    # With no 201 there may be no input. Only an attempt that closes it unhandled needs none.
    closes = operation.at_most_once if operation.in_doubt else operation.cancel is not None
    owed = operation.accepted_at is not None or closes
    return operation.retry_at if operation.phase is Phase.RELEASED and owed else None


def give_up_at(operation: Operation) -> int | None:
    """When to stop waiting for asynchronous work that nobody can be asked about."""
    if operation.phase is Phase.STARTED and operation.workflow is None:
        return operation.created_at + operation.terms.max_open_time
    return None


def cancel_at(operation: Operation) -> int | None:
    """When to pass a cancel to the target. Until the work has started, attempts see to it."""
    if operation.cancel and operation.phase in (Phase.STARTED, Phase.CLOSED):
        return operation.cancel.due_at
    return None


def expires_at(operation: Operation) -> int | None:
    """When the row may be deleted: never while anything is still to be done for it."""
    if due_at(operation) is not None or operation.phase is Phase.STARTED:
        return None
    idle_since = operation.closed_at or operation.retry_at or operation.created_at
    if operation.lease is not None:  # A handler is still running, and may yet succeed.
        idle_since = max(idle_since, operation.lease.until)
    return idle_since + operation.terms.retention


def is_followed(operation: Operation) -> bool:
    """Whether the reconciler asks about it. A closed one counts: its work may yet succeed."""
    started = operation.target_token is not None and operation.workflow is not None
    return started and not operation.completed


def _earlier(one: int | None, other: int | None) -> int | None:
    return other if one is None else one if other is None else min(one, other)
