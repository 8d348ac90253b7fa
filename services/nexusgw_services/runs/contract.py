"""The inputs and outputs of the `runs` service. Times are RFC 3339, and durations are as `30s`."""

from typing import Annotated, Any, Literal, NotRequired, TypedDict

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from nexusgw.extension.protocol import KeepsDigits
from nexusgw.extension.settings import Duration
from nexusgw_services.runs import limits
from nexusgw_services.runs.records import Kind, State

Name = Annotated[str, AfterValidator(limits.check_name)]
Tags = Annotated[dict[Name, Name], Field(max_length=limits.TAGS)]
PageSize = Annotated[int, Field(ge=1, le=1000)]
Position = Annotated[int, Field(ge=0, lt=2**63)]


class _Input(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, extra="forbid", frozen=True)


class RetryPolicy(_Input):
    max_attempts: int = Field(default=3, ge=1, le=limits.ATTEMPTS)
    initial_delay: Duration = 1
    max_delay: Duration = 60
    multiplier: float = Field(default=2, ge=1, le=100)


class ExecuteRequest(_Input, KeepsDigits):
    handler: Name
    payload: Any = None
    run_id: Name | None = None
    start_at: AwareDatetime | None = None
    retry: RetryPolicy | None = None
    tags: Tags | None = None
    concurrency_key: Name | None = None


class RunRequest(_Input):
    run_id: Name


class EventRequest(RunRequest, KeepsDigits):
    name: Name
    event_id: Name
    body: Any = None


class HistoryRequest(RunRequest):
    after: Position = 0
    before: Position | None = None
    """With this, the page goes backwards from that position."""
    page_size: PageSize = 100


class ArtifactRequest(RunRequest):
    name: Name
    offset: Position = 0


class RunsRequest(_Input):
    handler: Name | None = None
    state: State | None = None
    tags: Tags | None = None
    page_size: PageSize = 100
    page_token: Annotated[str, Field(pattern=r"^([0-7][0-9a-f]{15})?$")] | None = None


class EventReceipt(TypedDict):
    duplicate: bool


class Waiting(TypedDict):
    kind: Literal["event", "sleep", "retry", "start", "concurrencyKey"]
    name: str | None
    until: str | None


class RunSummary(TypedDict):
    runId: str
    handler: str
    state: State
    token: str
    rerunOf: str | None
    key: str | None
    attempts: int
    maxAttempts: int
    progress: float | None
    waitingFor: list[Waiting]
    cancelRequested: bool
    tags: dict[str, str]
    concurrencyKey: str | None
    workflowId: str
    createdAt: str
    updatedAt: str
    closedAt: str | None
    expiresAt: str | None


class RunDetail(RunSummary):
    progressMessage: str | None
    progressDetails: Any
    result: Any
    error: dict[str, Any] | None


class RunsPage(TypedDict):
    runs: list[RunSummary]
    nextPageToken: str | None


class HistoryEntry(TypedDict):
    position: int
    kind: Kind
    at: str
    attempt: int
    name: NotRequired[str]
    occurrence: NotRequired[int]
    beganAt: NotRequired[str]
    until: NotRequired[str]
    outcome: NotRequired[str]
    eventId: NotRequired[str]
    fraction: NotRequired[float]
    size: NotRequired[int]
    sha256: NotRequired[str]
    contentType: NotRequired[str]
    value: NotRequired[Any]


class HistoryPage(TypedDict):
    entries: list[HistoryEntry]
    hasMore: bool
    state: State


class ArtifactPart(TypedDict):
    name: str
    size: int
    sha256: str
    contentType: str
    text: str | None
    base64: str | None
    nextOffset: int | None
