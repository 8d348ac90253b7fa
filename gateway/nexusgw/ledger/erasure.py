"""The rules of erasure. An erased operation keeps its row, so that its request ID stays used."""

import dataclasses
from typing import NamedTuple

from msgspec.structs import replace

from nexusgw.ledger import phases
from nexusgw.ledger.records import Change, Operation, Outcome
from nexusgw.protocol.errors import conflict
from nexusgw.protocol.failures import application_failure

_UNKNOWN = "OutcomeUnknown"


class Holding(NamedTuple):
    """Some things of one kind that are stored for an operation."""

    operation_id: int
    kind: str
    """A plural, as a report counts it: `dead_letters`."""
    number: int
    in_use: str | None = None
    """Why nothing of the operation may be erased yet, as a clause."""
    kept: str | None = None
    """What stays after the operation has been erased, and why, as a clause."""


def why_in_use(operation: Operation) -> str | None:
    if operation.outcome is None:
        return "it is still running"
    if operation.lease or phases.due_at(operation) or phases.awaits_workflow(operation):
        return "it has closed, but its work has not ended"
    return None


def erase(operation: Operation, now: int) -> Change | None:
    if operation.erased_at is not None or why_in_use(operation):
        return None
    return Change(_remains(operation, now))


def refuse_if_erased(operation: Operation) -> None:
    if operation.erased_at is not None and (outcome := operation.outcome):
        how = "with an unknown outcome" if _is_unknown(outcome) else f"as {outcome.state}"
        raise conflict(
            f"The operation has been erased. It had ended {how}, and its request ID "
            "will not run it again."
        )


def kept_erased(change: Change, erased_at: int) -> Change:
    """Whatever a rule learns later stays out. A late success still leaves its letter, but bare."""
    if change.input is not None or change.deliveries:  # A caller came while it was being erased.
        refuse_if_erased(change.operation)
    remains = _remains(change.operation, erased_at)
    letters = (replace(letter, operation=remains, result=None) for letter in change.letters)
    return Change(remains, letters=tuple(letters))


def _remains(operation: Operation, erased_at: int) -> Operation:
    """It names what stays, so a field that is added to `Operation` is erased unless it is here."""
    assert operation.outcome is not None
    return Operation(
        id=operation.id,
        revision=operation.revision,
        key=operation.key,
        token=operation.token,
        inbox=operation.inbox,
        route=operation.route,
        caller=dataclasses.replace(operation.caller, claims={}),
        request_id=operation.request_id,
        fingerprint=b"",  # A short input could be guessed from it.
        terms=operation.terms,
        created_at=operation.created_at,
        rerun_of=operation.rerun_of,
        reruns=operation.reruns,
        attempts=operation.attempts,
        interruptions=operation.interruptions,
        in_doubt=operation.in_doubt,
        maybe_done=operation.maybe_done,
        broke_off=operation.broke_off,
        unreached=operation.unreached,
        completed=operation.completed,
        accepted_at=operation.accepted_at,
        outcome=_bare(operation.outcome),
        closed_at=operation.closed_at,
        closed_by=operation.closed_by,
        erased_at=erased_at,
    )


def _bare(outcome: Outcome) -> Outcome:
    if outcome.state == "succeeded":
        return Outcome("succeeded", b"")
    kind = _UNKNOWN if _is_unknown(outcome) else "Erased"
    failure = application_failure(kind, "The text of this failure has been erased.")
    return Outcome.of_failure(failure, outcome.state)


def _is_unknown(outcome: Outcome) -> bool:
    """It must never come to read as a plain failure, since the work may have been done."""
    return outcome.state == "failed" and outcome.failure.application_failure_info.type == _UNKNOWN
