"""Parts of the rules for what is learned too late to be the outcome, and so becomes a letter."""

from msgspec.structs import replace

from nexusgw.ledger import outcomes
from nexusgw.ledger.records import Change, DeadLetter, Operation, Outcome

# Temporal's own timer is never set less than a second ahead, and runs late on a busy cluster.
_LATE_TIMER_MS = 5000


def is_overdue(operation: Operation, now: int) -> bool:
    return operation.deadline is not None and operation.deadline <= now


def time_out(operation: Operation, now: int) -> Change:
    change = outcomes.close(operation, now, outcomes.timed_out(operation))
    deliveries = tuple(
        replace(d, due_at=now + _LATE_TIMER_MS) if d.callback.reader.temporal else d
        for d in change.deliveries
    )
    return replace(change, deliveries=deliveries)


def too_late(operation: Operation, now: int, outcome: Outcome, event: str) -> Change:
    """A deadline holds even if the work reports before the sweeper has come, as after an outage."""
    change = time_out(operation, now) if operation.outcome is None else Change(operation)
    letters = if_success(change.operation, now, outcome, "the operation had closed", event)
    return replace(change, letters=letters)


def if_success(
    operation: Operation, now: int, outcome: Outcome, why_late: str, event: str
) -> tuple[DeadLetter, ...]:
    """A success that no caller will hear of needs a person: money may have moved."""
    if outcome.state != "succeeded":
        return ()
    reason = f"the work succeeded after {why_late}"
    return (
        outcomes.dead_letter(operation, now, "late_result", reason, event=event, result=outcome),
    )


def unknown(operation: Operation, now: int, reason: str) -> Change:
    """The outcome says so. If the deadline has already given one, only a letter can."""
    if operation.outcome is None:
        return outcomes.close_unknown(operation, now, reason)
    return outcomes.with_doubt(Change(operation), now, f"it timed out, and {reason}")


def if_in_doubt(change: Change, now: int) -> Change:
    """For an operation that has timed out, once nobody is left who could report on its work."""
    operation = change.operation
    if operation.lease is not None or operation.asynchronous or not operation.may_have_worked:
        return change
    return outcomes.with_doubt(change, now, "it timed out, and an attempt may have done the work")
