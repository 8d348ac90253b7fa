"""The service's records, and the rule for what follows a try.

They are stored as JSON, so a field's name is part of the stored format. An event inside one is
JSON text, which no library on the way can round or refuse.
"""

import traceback
from typing import Literal, NamedTuple, Self

from msgspec.structs import replace

from nexusgw.extension.service import backoff_ms
from nexusgw.extension.storage import Record
from nexusgw_services.pipeline.names import Address, digest

_LONGEST_RETRY_AFTER_MS = 3600 * 1000


class Problem(Record, frozen=True):
    type: str
    message: str
    stack: str = ""
    where: str = ""
    """The workflow and the activity, as in `MainWorkflow-fetch_pipeline_config`."""
    node: str | None = None

    @classmethod
    def of(cls, error: BaseException, where: str, node: str | None = None) -> Self:
        stack = "".join(traceback.format_exception(error))
        return cls(type(error).__name__, _storable(str(error))[:500], _storable(stack), where, node)


class Event(Record, frozen=True):
    message_id: str
    ref: str
    """Two events with the same `ref` are one, and are delivered once."""
    json: str
    operation_id: int | None = None
    """The call that brought it. Erasure finds by this whatever comes of the event."""
    # The rest is for an event, or one branch of it, that has been a dead letter.
    node: str | None = None
    original: str | None = None
    failures: int = 0

    @classmethod
    def of(
        cls, address: Address, message_id: str, json: str, operation_id: int | None = None
    ) -> Self:
        return cls(message_id, digest(*address, message_id), json, operation_id)


class Plan(Record, frozen=True):
    """What became of a batch's events, by position, up to the point of sending."""

    version: str | None
    message_ids: list[str]
    problems: dict[int, list[Problem]]
    repeats: dict[int, str]
    """The `ref` of each event that an earlier one had claimed."""


class EventDelivery(Record, frozen=True):
    position: int
    ordinal: int
    """Among the deliveries of its event."""
    message_id: str
    node: str
    key: str
    json: str


class Parcel(Record, frozen=True, kw_only=True):
    """One request to a destination. Its deliveries are fixed, so each try is the same request."""

    address: Address
    version: str
    target: str
    deliveries: list[EventDelivery]
    operation_id: int | None = None
    revision: int = 0
    state: Literal["pending", "delivered", "dead_lettered"] = "pending"
    due_at: int = 0
    booked: bool = False
    """`due_at` is its turn under the target's rate."""
    tries: int = 0
    in_doubt: bool = False
    """The destination may have acted on some try."""
    refused: bool = False
    """It certainly has not, and it may remember its refusal under this key."""
    problem: Problem | None = None
    failures: int = 0
    """How often it has been a dead letter."""

    @property
    def key(self) -> str:
        keys = [delivery.key for delivery in self.deliveries]
        return keys[0] if len(keys) == 1 else digest(*keys)


class Setback(NamedTuple):
    """A try that did not succeed."""

    problem: Problem
    final: bool = False
    maybe_done: bool = False
    refused: bool = False
    retry_after: float = 0
    ends_doubt: bool = False


def after_try(parcel: Parcel, setback: Setback | None, retries: int, now: int) -> Parcel:
    parcel = replace(parcel, tries=parcel.tries + 1, booked=False)
    if setback is None:
        return replace(parcel, state="delivered", problem=None)
    in_doubt = (parcel.in_doubt or setback.maybe_done) and not setback.ends_doubt
    parcel = replace(parcel, problem=setback.problem, in_doubt=in_doubt)
    if setback.final or parcel.tries > retries:
        return replace(parcel, state="dead_lettered", refused=setback.refused and not in_doubt)
    asked = min(round(setback.retry_after * 1000), _LONGEST_RETRY_AFTER_MS)
    return replace(parcel, due_at=now + max(backoff_ms(parcel.tries), asked))


def _storable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()
