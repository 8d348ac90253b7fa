"""A run's records. They are stored as JSON, so a field's name is part of the stored format.

Times are milliseconds on the database's clock. A `body` is as the app's codec left it.
"""

import hashlib
from typing import Literal

import msgspec

from nexusgw import Caller
from nexusgw.extension.service import ClosedState, DeadLetter
from nexusgw.extension.storage import Record

State = Literal["queued", "running", "waiting", "succeeded", "failed", "canceled"]
Kind = Literal[
    "payload",
    "step",
    "wait",
    "sleep",
    "event",
    "checkpoint",
    "progress",
    "log",
    "artifact",
    "error",
    "result",
    "cancel",
    "merge",
]

Fence = tuple[int, int]
"""The coordinator's transition, and Temporal's try of it. A higher one supersedes a lower."""


def digest(*parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()[:32]


class RetrySchedule(Record, frozen=True):
    max_attempts: int
    initial_delay: int
    max_delay: int
    multiplier: float

    def delay(self, failures: int) -> int:
        return round(min(self.initial_delay * self.multiplier ** (failures - 1), self.max_delay))


class Artifact(Record, frozen=True):
    size: int
    sha256: str
    content_type: str
    is_text: bool


class Entry(Record, frozen=True, kw_only=True):
    """A line of a run's history. It replaces an earlier one with the same key."""

    kind: Kind
    key: str = ""
    """Empty if nothing ever looks it up."""
    name: str | None = None
    occurrence: int | None = None
    body: bytes | None = None
    began_at: int | None = None
    until: int | None = None
    outcome: Literal["event", "timeout", "elapsed"] | None = None
    """How a wait or a sleep ended."""
    event_id: str | None = None
    fraction: float | None = None
    artifact: Artifact | None = None

    # For a step or a wait: what a resume needs to show it to the function as the first time did.
    branch: str | None = None
    """A digest that tells it from the calls of other tasks under the same name."""
    after: int | None = None
    """The position of the latest ending that the function had seen when it made the call."""
    late: int | None = None
    """How long the function had run, if it did not make or cancel the call straight away."""
    setback: Literal["failed", "canceled"] | None = None
    exception: bytes | None = None
    """What a step that failed raised. Like `body`, it has passed through the codec."""

    # Set when it is written.
    position: int = 0
    at: int = 0
    attempt: int = 0

    @property
    def is_open_wait(self) -> bool:
        return self.kind != "step" and self.outcome is None and self.setback is None


class RunRecord(Record, frozen=True, kw_only=True):
    number: int
    """The ID of its first operation."""
    id: str
    revision: int = 0
    handler: str
    caller: Caller
    retry: RetrySchedule
    timeout: int
    retention: int
    tags: dict[str, str]
    concurrency_key: str | None = None
    lined_up: int | None = None
    """The operation under which it has joined the line for that key."""
    created_at: int
    updated_at: int

    operation_id: int
    """A merge gives the run a new operation, and with it a new coordinator."""
    token: str
    rerun_of: str | None = None

    state: State = "queued"
    not_before: int = 0
    """Its start time, or the end of the pause before a retry."""
    attempts: int = 0
    failures: int = 0
    fence: Fence = (0, 0)
    interruptions: int = 0
    """How many workers in a row were lost in the function."""
    waits: tuple[Entry, ...] = ()
    stirred: bool = False
    """The coordinator knows, or is being told, that an event may end one of the waits."""
    resumes_at: str | None = None
    """The key of the wait that ended last. What comes before it has all been run already."""
    cancel_requested: bool = False

    entries: int = 0
    unread_events: int = 0
    progress: float | None = None
    has_objects: bool = False

    closed_at: int | None = None
    expires_at: int | None = None
    erased_at: int | None = None

    @property
    def is_closed(self) -> bool:
        return self.closed_at is not None

    def held_by(self, fence: Fence) -> bool:
        return self.state == "running" and self.fence == fence


class RunMessage(Record, frozen=True):
    """An outbox message about a run. `end` is for its operation, the rest for its coordinator."""

    kind: Literal["start", "event", "cancel", "end"]
    operation_id: int
    event: str | None = None
    """A digest of the event's ID."""
    state: ClosedState | None = None
    body: bytes | None = None
    concurrency_key: str | None = None


class RunChange(Record, frozen=True):
    """A run's next revision, with all that must commit together with it."""

    run: RunRecord
    entries: tuple[Entry, ...] = ()
    read: tuple[Entry, ...] = ()
    """The events that waits have taken."""
    message: RunMessage | None = None
    forgotten: tuple[Entry, ...] = ()
    """The setbacks whose steps the next attempt is to try again."""
    letter: DeadLetter | None = None
