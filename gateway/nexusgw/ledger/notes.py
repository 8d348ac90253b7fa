"""What the rules write down about attempts, for the timeline.

An attempt that never reaches the handler gets no number, since people count the handler's runs.
"""

from temporalio.api.failure.v1 import Failure

from nexusgw.ledger.records import Cancel, Note, Operation
from nexusgw.protocol.failures import explained

Notes = tuple[Note, ...]

_KEPT = 20


def began(operation: Operation, now: int) -> Notes:
    return _with(operation, now, f"{_attempt(operation)} began.")


def not_begun(operation: Operation) -> Notes:
    taken_back = f"{_attempt(operation)} began."
    return tuple(note for note in operation.notes if note.text != taken_back)


def interrupted(operation: Operation, now: int) -> Notes:
    why = "Its process stopped or lost its lease. The handler may have done its work."
    return _with(operation, now, f"{_attempt(operation)} was interrupted: {why}")


def released(operation: Operation, now: int, *, reached: bool) -> Notes:
    if operation.error is None:
        return operation.notes
    what = (
        f"{_attempt(operation)} ended with no outcome" if reached else "The handler was not reached"
    )
    return _with(operation, now, f"{what}: {explained(Failure.FromString(operation.error))[:200]}")


def canceled_before(operation: Operation, cancel: Cancel) -> Notes:
    answer = f"refused: {cancel.refusal[:200]}" if cancel.refusal else "accepted."
    return _with(operation, cancel.requested_at, f"Cancel requested: The target {answer}")


def _attempt(operation: Operation) -> str:
    return f"Attempt {operation.attempts - operation.unreached}"


def _with(operation: Operation, at: int, text: str) -> Notes:
    return (*operation.notes, Note(at, text))[-_KEPT:]
