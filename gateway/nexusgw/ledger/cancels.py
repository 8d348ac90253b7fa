"""The rules of a cancel: a caller asks for it, and the gateway passes it on to the target."""

from msgspec.structs import replace

from nexusgw.ledger import notes, outcomes, phases
from nexusgw.ledger.backoff import backoff_ms
from nexusgw.ledger.phases import Step
from nexusgw.ledger.records import Cancel, Change, Operation, Phase


def request_cancel(operation: Operation, now: int, headers: dict[str, str]) -> Change | None:
    """A cancel only asks. The operation stays open and takes the work's real ending."""
    if operation.outcome is not None:
        return None
    if (cancel := operation.cancel) is not None:
        return cancel_again(operation, now, cancel.requested_at) if cancel.refusal else None
    if operation.phase is Phase.WAITING:
        return _cancel_waiting(operation, now, headers)
    retry_at = now if operation.phase is Phase.RELEASED else None
    return Change(replace(operation, cancel=Cancel(now, headers, due_at=now), retry_at=retry_at))


def cancel_again(operation: Operation, now: int, after: int) -> Change | None:
    """The target has answered the cancel that was asked for at `after`, and the work goes on."""
    cancel = operation.cancel
    if operation.outcome or not cancel or cancel.due_at is not None or cancel.requested_at != after:
        return None
    again = Cancel(now, cancel.headers, due_at=now)
    return Change(replace(operation, cancel=again, notes=notes.canceled_before(operation, cancel)))


def try_cancel(operation: Operation, now: int) -> Change | None:
    """Count a try and schedule the next one first, so that a crash cannot lose the cancel."""
    cancel = operation.cancel
    if cancel is None or phases.next_step(operation, now) is not Step.PASS_CANCEL:
        return None
    cancel = replace(cancel, tries=cancel.tries + 1, due_at=now + backoff_ms(cancel.tries + 1))
    return Change(replace(operation, cancel=cancel))


def fail_cancel(operation: Operation, now: int, error: str) -> Change | None:
    """A try failed in a way that may pass. The next is scheduled already."""
    cancel = operation.cancel
    if cancel is None or cancel.due_at is None or cancel.error == error:
        return None
    return Change(replace(operation, cancel=replace(cancel, error=error)))


def settle_cancel(operation: Operation, now: int, refusal: str | None = None) -> Change | None:
    if operation.cancel is None or operation.cancel.due_at is None:
        return None
    return Change(
        replace(operation, cancel=replace(operation.cancel, due_at=None, refusal=refusal))
    )


def detach(operation: Operation, now: int) -> Change | None:
    """The work is not this operation's to cancel, so the operation alone ends."""
    change = settle_cancel(operation, now)
    if change is None or operation.outcome is not None:
        return change
    message = "Operation canceled. Its workflow is shared, and was left running."
    return outcomes.close(change.operation, now, outcomes.canceled(message))


def _cancel_waiting(operation: Operation, now: int, headers: dict[str, str]) -> Change:
    """It closes with no attempt, unless an earlier one has left something to find out."""
    turn = operation.turn
    assert turn is not None
    if not operation.may_have_worked and operation.workflow is None:
        asked = replace(operation, cancel=Cancel(now, headers, due_at=None))
        return outcomes.close(asked, now, outcomes.canceled("Operation canceled."))
    turn = replace(turn, stage="held" if turn.kept else "over", kept=False)
    cancel = Cancel(now, headers, due_at=now)
    return Change(replace(operation, turn=turn, cancel=cancel, retry_at=now))
