"""Closing an operation, the outcomes that the gateway itself gives, and dead letters."""

from msgspec.structs import replace
from temporalio.api.failure.v1 import Failure

from nexusgw.app.caller import is_webhook
from nexusgw.ledger.records import Category, Change, DeadLetter, Delivery, Operation, Outcome
from nexusgw.protocol.callbacks import Callback
from nexusgw.protocol.failures import application_failure, canceled_failure


def close(operation: Operation, now: int, outcome: Outcome) -> Change:
    """The only place that sets an outcome. Every waiting callback enters the outbox with it."""
    assert operation.outcome is None
    closed = replace(operation, outcome=outcome, closed_at=now, error=None, retry_at=None)
    deliveries = tuple(delivery(closed, now, n) for n in range(len(closed.callbacks)))
    change = Change(closed, deliveries=deliveries, closes=True)
    if outcome.state != "failed" or not is_webhook(operation.caller):
        return change
    # The provider has been told that its event arrived, and nobody waits for the outcome.
    letter = dead_letter(closed, now, "failed_event", "the operation that it started failed")
    return replace(change, letters=(letter,))


def close_unknown(operation: Operation, now: int, reason: str) -> Change:
    message = (
        f"The outcome is unknown: {reason}. The work may or may not have been done. "
        f"Check before you send it again under a new request ID."
    )
    failure = application_failure("OutcomeUnknown", message, {"token": operation.token})
    return with_doubt(close(operation, now, Outcome.of_failure(failure)), now, reason)


def close_abandoned(operation: Operation, now: int, reason: str) -> Change:
    """The gateway stops trying. That is an unknown outcome only if a handler ever began."""
    if not operation.never_began:
        return close_unknown(operation, now, reason)
    message = (
        "The gateway gave up before the operation's handler could be reached, so nothing was done. "
        "Send it again under a new request ID."
    )
    if operation.error:
        message += f" The last error: {Failure.FromString(operation.error).message}"
    failure = application_failure("NotStarted", message, {"token": operation.token})
    return close(operation, now, Outcome.of_failure(failure))


def with_doubt(change: Change, now: int, reason: str) -> Change:
    """Add a letter to an outcome that does not itself say that the work may have been done."""
    letter = dead_letter(change.operation, now, "unknown_outcome", reason)
    # An event's own letter would let it be run again with no warning.
    others = (other for other in change.letters if other.category != "failed_event")
    return replace(change, letters=(*others, letter))


def delivery(operation: Operation, now: int, position: int) -> Delivery:
    return Delivery(
        operation_id=operation.id,
        position=position,
        callback=operation.callbacks[position],
        created_at=now,
        due_at=now,
    )


def redelivery(operation: Operation, now: int, position: int, failures: int = 0) -> Delivery:
    return replace(delivery(operation, now, position), operation=operation, failures=failures)


def canceled(message: str) -> Outcome:
    return Outcome.of_failure(canceled_failure(message), "canceled")


def timed_out(operation: Operation) -> Outcome:
    message = (
        "The operation did not finish within its Operation-Timeout. "
        "Work that had begun may still have been done."
    )
    failure = application_failure("OperationTimeout", message, {"token": operation.token})
    return Outcome.of_failure(failure)


def undeliverable(operation: Operation, reason: str) -> Outcome:
    """What Temporal is told in place of an outcome that it cannot take."""
    message = (
        f"The operation {operation.state}, but {reason}. "
        f"Read its outcome at /operations/{operation.token}/result."
    )
    failure = application_failure("ResultUndeliverable", message, {"token": operation.token})
    return Outcome.of_failure(failure)


def dead_letter(
    operation: Operation,
    now: int,
    category: Category,
    reason: str,
    *,
    event: str = "",
    failures: int | None = None,
    callback: Callback | None = None,
    result: Outcome | None = None,
) -> DeadLetter:
    """A letter about an operation. `event` tells apart several of one category."""
    route = operation.route
    return DeadLetter(
        ref=f"{operation.id}/{category}/{event}",
        category=category,
        source=f"{route.endpoint}/{route.service}/{route.operation}",
        target=callback.destination if callback else "",
        reason=reason,
        created_at=now,
        failures=failures or operation.reruns + 1,
        operation=operation,
        callback=callback,
        result=result,
    )
