from google.protobuf import timestamp_pb2 as _timestamp_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Key(_message.Message):
    __slots__ = ("category", "source", "target")
    CATEGORY_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    category: str
    source: str
    target: str
    def __init__(self, category: _Optional[str] = ..., source: _Optional[str] = ..., target: _Optional[str] = ...) -> None: ...

class Filter(_message.Message):
    __slots__ = ("since", "until", "reason", "text", "same_reason")
    SINCE_FIELD_NUMBER: _ClassVar[int]
    UNTIL_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    SAME_REASON_FIELD_NUMBER: _ClassVar[int]
    since: _timestamp_pb2.Timestamp
    until: _timestamp_pb2.Timestamp
    reason: str
    text: str
    same_reason: str
    def __init__(self, since: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., until: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., reason: _Optional[str] = ..., text: _Optional[str] = ..., same_reason: _Optional[str] = ...) -> None: ...

class ListRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ListResponse(_message.Message):
    __slots__ = ("queues",)
    QUEUES_FIELD_NUMBER: _ClassVar[int]
    queues: _containers.RepeatedCompositeFieldContainer[Queue]
    def __init__(self, queues: _Optional[_Iterable[_Union[Queue, _Mapping]]] = ...) -> None: ...

class Queue(_message.Message):
    __slots__ = ("key", "count", "max_message_id", "oldest", "newest", "oldest_age_seconds", "job_token")
    KEY_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    MAX_MESSAGE_ID_FIELD_NUMBER: _ClassVar[int]
    OLDEST_FIELD_NUMBER: _ClassVar[int]
    NEWEST_FIELD_NUMBER: _ClassVar[int]
    OLDEST_AGE_SECONDS_FIELD_NUMBER: _ClassVar[int]
    JOB_TOKEN_FIELD_NUMBER: _ClassVar[int]
    key: Key
    count: int
    max_message_id: int
    oldest: _timestamp_pb2.Timestamp
    newest: _timestamp_pb2.Timestamp
    oldest_age_seconds: int
    job_token: str
    def __init__(self, key: _Optional[_Union[Key, _Mapping]] = ..., count: _Optional[int] = ..., max_message_id: _Optional[int] = ..., oldest: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., newest: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., oldest_age_seconds: _Optional[int] = ..., job_token: _Optional[str] = ...) -> None: ...

class ReadRequest(_message.Message):
    __slots__ = ("key", "filter", "max_message_id", "page_size", "page_token", "min_message_id", "with_summary")
    KEY_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    MAX_MESSAGE_ID_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    MIN_MESSAGE_ID_FIELD_NUMBER: _ClassVar[int]
    WITH_SUMMARY_FIELD_NUMBER: _ClassVar[int]
    key: Key
    filter: Filter
    max_message_id: int
    page_size: int
    page_token: str
    min_message_id: int
    with_summary: bool
    def __init__(self, key: _Optional[_Union[Key, _Mapping]] = ..., filter: _Optional[_Union[Filter, _Mapping]] = ..., max_message_id: _Optional[int] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ..., min_message_id: _Optional[int] = ..., with_summary: bool = ...) -> None: ...

class ReadResponse(_message.Message):
    __slots__ = ("messages", "next_page_token", "summary")
    MESSAGES_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    messages: _containers.RepeatedCompositeFieldContainer[Message]
    next_page_token: str
    summary: Summary
    def __init__(self, messages: _Optional[_Iterable[_Union[Message, _Mapping]]] = ..., next_page_token: _Optional[str] = ..., summary: _Optional[_Union[Summary, _Mapping]] = ...) -> None: ...

class Summary(_message.Message):
    __slots__ = ("count", "reasons", "job_token")
    COUNT_FIELD_NUMBER: _ClassVar[int]
    REASONS_FIELD_NUMBER: _ClassVar[int]
    JOB_TOKEN_FIELD_NUMBER: _ClassVar[int]
    count: int
    reasons: _containers.RepeatedCompositeFieldContainer[Reason]
    job_token: str
    def __init__(self, count: _Optional[int] = ..., reasons: _Optional[_Iterable[_Union[Reason, _Mapping]]] = ..., job_token: _Optional[str] = ...) -> None: ...

class Reason(_message.Message):
    __slots__ = ("reason", "count")
    REASON_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    reason: str
    count: int
    def __init__(self, reason: _Optional[str] = ..., count: _Optional[int] = ...) -> None: ...

class Message(_message.Message):
    __slots__ = ("id", "created", "error", "payload", "failures")
    ID_FIELD_NUMBER: _ClassVar[int]
    CREATED_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    PAYLOAD_FIELD_NUMBER: _ClassVar[int]
    FAILURES_FIELD_NUMBER: _ClassVar[int]
    id: int
    created: _timestamp_pb2.Timestamp
    error: str
    payload: str
    failures: int
    def __init__(self, id: _Optional[int] = ..., created: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., error: _Optional[str] = ..., payload: _Optional[str] = ..., failures: _Optional[int] = ...) -> None: ...

class JobRequest(_message.Message):
    __slots__ = ("key", "max_message_id", "batch_size", "filter", "dry_run", "rate", "rerun", "min_message_id")
    KEY_FIELD_NUMBER: _ClassVar[int]
    MAX_MESSAGE_ID_FIELD_NUMBER: _ClassVar[int]
    BATCH_SIZE_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    RATE_FIELD_NUMBER: _ClassVar[int]
    RERUN_FIELD_NUMBER: _ClassVar[int]
    MIN_MESSAGE_ID_FIELD_NUMBER: _ClassVar[int]
    key: Key
    max_message_id: int
    batch_size: int
    filter: Filter
    dry_run: bool
    rate: float
    rerun: bool
    min_message_id: int
    def __init__(self, key: _Optional[_Union[Key, _Mapping]] = ..., max_message_id: _Optional[int] = ..., batch_size: _Optional[int] = ..., filter: _Optional[_Union[Filter, _Mapping]] = ..., dry_run: bool = ..., rate: _Optional[float] = ..., rerun: bool = ..., min_message_id: _Optional[int] = ...) -> None: ...

class ProgressRequest(_message.Message):
    __slots__ = ("key", "run_id")
    KEY_FIELD_NUMBER: _ClassVar[int]
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    key: Key
    run_id: str
    def __init__(self, key: _Optional[_Union[Key, _Mapping]] = ..., run_id: _Optional[str] = ...) -> None: ...

class Progress(_message.Message):
    __slots__ = ("key", "job_type", "max_message_id", "last_processed_message_id", "processed", "skipped", "skip_reason", "total", "examined", "dry_run", "state", "token")
    KEY_FIELD_NUMBER: _ClassVar[int]
    JOB_TYPE_FIELD_NUMBER: _ClassVar[int]
    MAX_MESSAGE_ID_FIELD_NUMBER: _ClassVar[int]
    LAST_PROCESSED_MESSAGE_ID_FIELD_NUMBER: _ClassVar[int]
    PROCESSED_FIELD_NUMBER: _ClassVar[int]
    SKIPPED_FIELD_NUMBER: _ClassVar[int]
    SKIP_REASON_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    EXAMINED_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    key: Key
    job_type: str
    max_message_id: int
    last_processed_message_id: int
    processed: int
    skipped: int
    skip_reason: str
    total: int
    examined: int
    dry_run: bool
    state: str
    token: str
    def __init__(self, key: _Optional[_Union[Key, _Mapping]] = ..., job_type: _Optional[str] = ..., max_message_id: _Optional[int] = ..., last_processed_message_id: _Optional[int] = ..., processed: _Optional[int] = ..., skipped: _Optional[int] = ..., skip_reason: _Optional[str] = ..., total: _Optional[int] = ..., examined: _Optional[int] = ..., dry_run: bool = ..., state: _Optional[str] = ..., token: _Optional[str] = ...) -> None: ...

class Job(_message.Message):
    __slots__ = ("request", "progress")
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    request: JobRequest
    progress: Progress
    def __init__(self, request: _Optional[_Union[JobRequest, _Mapping]] = ..., progress: _Optional[_Union[Progress, _Mapping]] = ...) -> None: ...
