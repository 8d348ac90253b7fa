"""What a receiver's answer means for a callback."""

from dataclasses import dataclass
from typing import Self

from msgspec.structs import replace

from nexusgw.ledger.backoff import RETRY_PERIOD_MS, backoff_ms
from nexusgw.ledger.outcomes import dead_letter
from nexusgw.ledger.records import DeadLetter, Delivery, Message, Note, Operation

_REFUSED_BY_TEMPORAL = "Temporal refused its outcome"


@dataclass(frozen=True, slots=True)
class TryResult:
    """What came of sending something once."""

    text: str
    status: int | None = None
    final: bool = False
    """Another try would get the same answer."""
    retry_after: float = 0
    caller_gone: bool = False
    """Temporal says that no workflow waits for the outcome any more."""

    @classmethod
    def of_status(cls, status: int, retry_after: float) -> Self:
        passing = status in (408, 425, 429) or (status >= 500 and status != 501)
        return cls(f"HTTP {status}", status, not passing, retry_after)

    @property
    def accepted(self) -> bool:
        return self.status is not None and 200 <= self.status < 300


def after_try(
    operation: Operation, delivery: Delivery, now: int, answer: TryResult
) -> tuple[Delivery, DeadLetter | None]:
    answers = (*delivery.answers, Note(now, answer.text))  # A day has under 200 tries.
    delivery = replace(delivery, tries=delivery.tries + 1, answers=answers, due_at=None)
    to_temporal = delivery.callback.reader.temporal
    if answer.accepted:
        return replace(delivery, state="delivered"), None
    if answer.caller_gone:
        return replace(delivery, state="caller_gone"), None
    if to_temporal and answer.status in (400, 413) and delivery.undeliverable is None:
        return undeliverable(operation, delivery, now, _REFUSED_BY_TEMPORAL)

    last_try_at = delivery.created_at + RETRY_PERIOD_MS
    if not answer.final and now < last_try_at:
        pause = max(backoff_ms(delivery.tries), round(answer.retry_after * 1000))
        return replace(delivery, due_at=min(now + pause, last_try_at)), None
    letter = dead_letter(
        operation,
        now,
        "callback",
        answer.text,
        event=delivery.ref,
        failures=delivery.failures + 1,
        callback=delivery.callback,
    )
    return replace(delivery, state="dead"), letter


def undeliverable(
    operation: Operation, delivery: Delivery, now: int, reason: str
) -> tuple[Delivery, DeadLetter]:
    """Temporal cannot take the outcome. Its caller would wait for ever, so a failure goes next."""
    letter = dead_letter(operation, now, "undeliverable_result", reason)
    return replace(delivery, undeliverable=reason, due_at=now), letter


def after_failed_message(message: Message, now: int) -> Message:
    """A message is never given up: what its handler waits for, such as Temporal, will be back."""
    return replace(message, tries=message.tries + 1, due_at=now + backoff_ms(message.tries + 1))
