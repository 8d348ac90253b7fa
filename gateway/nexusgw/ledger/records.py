"""The ledger's records. They are stored as JSON, so a field's name is part of the stored format.

Times are milliseconds since the epoch on the database's clock.
"""

from enum import Enum, auto
from typing import Literal, Self

from msgspec import Struct
from nexusrpc import Link
from temporalio.api.common.v1 import Payload
from temporalio.api.failure.v1 import Failure

from nexusgw.app.caller import Caller
from nexusgw.base.policy import Idempotency, OnDeadline, Policy
from nexusgw.protocol.callbacks import Callback
from nexusgw.protocol.links import WorkflowRun

ClosedState = Literal["succeeded", "failed", "canceled"]
Category = Literal[
    "callback", "unknown_outcome", "late_result", "undeliverable_result", "failed_event"
]


class Record(Struct, frozen=True, omit_defaults=True):
    pass


class Route(Record, frozen=True, cache_hash=True):
    endpoint_id: str
    endpoint: str
    """The endpoint's name when the operation began. Codecs may derive keys from it."""
    service: str
    operation: str
    called_as: str | None = None
    """Temporal's name for the endpoint, which a polled call brings. Handlers and codecs get it."""


class Terms(Record, frozen=True):
    """The policy that held when the operation began. Later edits do not reach it."""

    idempotency: Idempotency
    on_deadline: OnDeadline
    handler_timeout: int
    retention: int
    max_open_time: int
    subject: str | None = None
    """The template, and not what it made of the input."""

    @classmethod
    def of(cls, policy: Policy) -> Self:
        return cls(
            policy.idempotency,
            policy.on_deadline,
            round(policy.handler_timeout * 1000),
            round(policy.retention * 1000),
            round(policy.max_open_time * 1000),
            policy.subject,
        )


class Input(Record, frozen=True):
    """All that is needed to run the handler without its caller."""

    payload: bytes
    headers: dict[str, str]
    links: tuple[Link, ...]


class Outcome(Record, frozen=True):
    state: ClosedState
    body: bytes
    """A `Payload` for a success, else a `Failure`, as the app's codec left it."""

    @classmethod
    def success(cls, payload: Payload) -> Self:
        return cls("succeeded", payload.SerializeToString())

    @classmethod
    def of_failure(cls, failure: Failure, state: ClosedState = "failed") -> Self:
        return cls(state, failure.SerializeToString())

    @property
    def payload(self) -> Payload:
        return Payload.FromString(self.body)

    @property
    def failure(self) -> Failure:
        return Failure.FromString(self.body)


class Note(Record, frozen=True, array_like=True):
    at: int
    text: str


class Lease(Record, frozen=True):
    owner: str
    until: int
    handed_back: bool = False
    """Its owner has stopped, and said so."""


class Workflow(Record, frozen=True):
    """The workflow that backs an operation. It is recorded before Temporal is asked to start it."""

    namespace: str
    id: str
    intended_at: int
    run_id: str | None = None
    first_run_id: str | None = None
    started_here: bool = False
    """False if the operation joined a run that was already there."""
    messaged: bool = False
    """The operation only sends it a signal or an update, and does not wait for its end."""


class Started(Record, frozen=True):
    """A target's word that the work goes on asynchronously."""

    token: str
    links: tuple[Link, ...] = ()
    workflow: Workflow | None = None
    look_up_every: int | None = None
    """For work that does not report its end: the longest pause between asking about it."""


class LookUp(Record, frozen=True):
    """When the target is next asked about work that does not report its end."""

    due_at: int
    longest_pause: int
    tries: int = 0
    missed: tuple[int, ...] = ()
    """The numbers of the latest tries in a row that did not find the work."""


class Cancel(Record, frozen=True):
    requested_at: int
    headers: dict[str, str]
    due_at: int | None
    """When to pass it on to the target. None once the target has answered."""
    tries: int = 0
    refusal: str | None = None
    error: str | None = None
    """Why the latest try did not get through."""


class Turn(Record, frozen=True):
    """An operation's place in its line. Only one that is delayed, paused or limited has any."""

    stage: Literal["delayed", "waiting", "held", "over"]
    since: int
    """When it last joined the line or, while it is delayed, when it will."""
    key: bytes | None = None
    """Operations with equal keys run one at a time."""
    ticket: int = 0
    """Raised each time that it joins again, so that the line can tell which time it knows of."""
    kept: bool = False
    """It waits to make a further attempt, and keeps its key and its slot meanwhile."""
    waited: bool = False
    """It could not begin at once, so its caller is never given a retryable error."""
    began_at: int | None = None
    """When its first attempt began, plus any time that it has waited since."""

    @property
    def is_held(self) -> bool:
        return self.stage == "held"

    @property
    def is_awaited(self) -> bool:
        return self.stage in ("delayed", "waiting")


class Phase(Enum):
    WAITING = auto()
    """It is delayed, or in its line. No attempt begins until it is given its turn."""
    CLAIMED = auto()
    """An attempt holds the lease, or held it and died."""
    RELEASED = auto()
    """The last attempt ended in a retryable error."""
    STARTED = auto()
    """The target works on it asynchronously."""
    CLOSED = auto()


class Operation(Record, frozen=True, kw_only=True):
    id: int
    revision: int = 0
    key: bytes
    token: str
    inbox: str
    """The secret in the URL at which the target reports the outcome."""
    route: Route
    caller: Caller
    request_id: str
    fingerprint: bytes
    terms: Terms
    created_at: int
    other_request_id: str | None = None
    """A `Nexus-Request-Id` that `Idempotency-Key` overrode. It only serves a search."""
    form: str | None = None
    """How its first caller, unless that is Temporal, wanted results. A poll defaults to it."""
    origin: WorkflowRun | None = None
    """The workflow that first called, by its own account."""
    rerun_of: str | None = None
    """The token of the operation whose dead letter this one was merged from."""
    reruns: int = 0
    trace: dict[str, str] | None = None
    """The W3C headers of the span that opened it, if tracing was on."""

    has_input: bool = False
    turn: Turn | None = None

    lease: Lease | None = None
    attempts: int = 1
    notes: tuple[Note, ...] = ()
    """The latest of what befell its attempts, beyond the beginning of the first."""
    interruptions: int = 0
    in_doubt: bool = False
    """An owner died in the handler, and no attempt has reported since."""
    maybe_done: bool = False
    """An attempt reached another server, and never learned how far the work got."""
    broke_off: bool = False
    """A handler in the gateway timed out or raised unexpectedly, perhaps after doing its work."""
    unreached: int = 0
    """How many of its attempts are known to have ended before the handler began."""
    error: bytes | None = None
    """The retryable `Failure` that ended the last attempt."""
    retry_at: int | None = None
    not_before: int | None = None
    """The target asked for a pause until then, which a caller's retry does not cut short."""

    workflow: Workflow | None = None
    target_token: str | None = None
    look_up: LookUp | None = None
    completed: bool = False
    """The asynchronous work has been seen to end, in time or not."""
    links: tuple[Link, ...] = ()

    accepted_at: int | None = None
    """When the first 201 was promised. From then on the gateway owes an outcome."""
    callbacks: tuple[Callback, ...] = ()
    deadline: int | None = None
    cancel: Cancel | None = None

    outcome: Outcome | None = None
    closed_at: int | None = None
    closed_by: str | None = None
    """The owner token of the attempt that gave the outcome, if one did."""
    refused: bool = False
    """The outcome is a final handler error that no 201 came before."""
    erased_at: int | None = None

    @property
    def phase(self) -> Phase:
        if self.outcome is not None:
            return Phase.CLOSED
        if self.target_token is not None:
            return Phase.STARTED
        if self.lease is not None:
            return Phase.CLAIMED
        return Phase.WAITING if self.turn and self.turn.is_awaited else Phase.RELEASED

    @property
    def is_owed(self) -> bool:
        """Whether the gateway carries it on by itself. Until then, retries are its caller's."""
        in_line = self.turn is not None and self.turn.stage != "over" and self.has_input
        return self.accepted_at is not None or in_line

    @property
    def has_waited(self) -> bool:
        return self.turn is not None and self.turn.waited

    @property
    def began_at(self) -> int:
        """Time spent waiting for a turn counts towards none of the limits on its work."""
        return (self.turn and self.turn.began_at) or self.created_at

    @property
    def state(self) -> str:
        return "running" if self.outcome is None else self.outcome.state

    @property
    def asynchronous(self) -> bool:
        return self.target_token is not None or self.completed

    @property
    def never_began(self) -> bool:
        return self.unreached == self.attempts and not self.asynchronous

    @property
    def may_have_worked(self) -> bool:
        """Whether an attempt has ended that left open how far its handler got."""
        return self.in_doubt or self.maybe_done or self.broke_off or self.interruptions > 0

    @property
    def timed_out(self) -> bool:
        deadline, closed_at = self.deadline, self.closed_at
        return deadline is not None and closed_at is not None and deadline <= closed_at

    @property
    def at_most_once(self) -> bool:
        return self.terms.idempotency == "at_most_once"

    @property
    def outcome_workflow(self) -> Workflow | None:
        """The workflow that wrote the outcome, unless a handler did. A codec may need to know."""
        return self.workflow if self.closed_by is None else None

    def held_by(self, owner: str) -> bool:
        return self.lease is not None and self.lease.owner == owner


class Delivery(Record, frozen=True, kw_only=True, tag="callback"):
    """One callback in the outbox."""

    operation_id: int
    position: int
    revision: int = 0
    """Raised by each claim, so that it serves as the sender's owner token."""
    callback: Callback
    created_at: int
    due_at: int | None
    state: Literal["pending", "delivered", "caller_gone", "dead"] = "pending"
    tries: int = 0
    answers: tuple[Note, ...] = ()
    """What came of each try."""
    undeliverable: str | None = None
    """Why Temporal cannot take the outcome. If set, a failure is sent in its place."""
    failures: int = 0
    """How often it has been a dead letter."""
    operation: Operation | None = None
    """Set when it is sent again, which may be after the operation's retention."""

    @property
    def answer(self) -> str | None:
        return self.answers[-1].text if self.answers else None

    @property
    def ref(self) -> str:
        return f"{self.operation_id}/{self.position}/{self.created_at}"

    @property
    def destination(self) -> str:
        return self.callback.destination


# Its tag is older than its name, and is stored.
class Message(Record, frozen=True, kw_only=True, tag="errand"):
    """An outbox entry that is handed to a built-in service, until the service has handled it."""

    ref: str
    revision: int = 0
    kind: str
    destination: str
    body: bytes
    due_at: int | None
    tries: int = 0


class DeadLetter(Record, frozen=True, kw_only=True):
    """Something that needs a person. It outlives its operation, so it stands alone."""

    ref: str
    """Names the event, so that reporting it twice makes one letter."""
    category: str
    source: str
    target: str
    reason: str
    created_at: int
    failures: int = 1
    operation: Operation | None = None
    callback: Callback | None = None
    result: Outcome | None = None
    body: str | None = None
    """A service's own JSON."""


LineNotice = Literal["delayed", "due", "joins", "returns", "leaves"]


class Change(Record, frozen=True):
    """An operation's next revision, with all that must commit together with it."""

    operation: Operation
    input: Input | None = None
    deliveries: tuple[Delivery, ...] = ()
    letters: tuple[DeadLetter, ...] = ()
    closes: bool = False
    subjects: tuple[bytes, ...] = ()
    """The digests under which the operation is to be indexed."""
    notice: LineNotice | None = None
    queued: int = 0
    """What it adds to the length of its line."""
