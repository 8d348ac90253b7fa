"""What identifies a pipeline and an event. Users choose the IDs, so each may hold anything."""

import hashlib
import secrets
from typing import NamedTuple, Self
from urllib.parse import quote

from nexusgw_services.pipeline.language.values import Data, to_json

ID_FIELDS = ("organisationId", "projectId", "pipelineId")
ID_LENGTH = 128

_SHARED = "shared-"
_WORKFLOW_ID_LENGTH = 230  # With `-transform` it fits the 255 of Temporal's SQL stores.


def digest(*parts: object) -> str:
    return hashlib.sha256(to_json(parts).encode()).hexdigest()[:32]


def batch_id(operation_id: int) -> str:
    """Of the events that a call brought."""
    return f"{operation_id:x}"


def shared_batch_id() -> str:
    return _SHARED + secrets.token_hex(16)


def is_shared(batch: str) -> bool:
    """Whether each of its events came with an operation of its own."""
    return batch.startswith(_SHARED)


class Address(NamedTuple):
    organisation: str
    project: str
    pipeline: str

    @classmethod
    def of(cls, fields: Data) -> Self:
        return cls(*(fields.get(name) or "" for name in ID_FIELDS))

    @property
    def fields(self) -> Data:
        return dict(zip(ID_FIELDS, self, strict=True))

    def __str__(self) -> str:
        return "/".join(quote(part, safe=" ") for part in self)


def outbox_workflow_id(batch: str) -> str:
    """For a batch whose workflow no handler starts: a shared one, or a dead letter's."""
    return f"log_batch-{batch}" if is_shared(batch) else f"log_merge-{batch}"


def workflow_id(address: Address, message_id: str) -> str:
    """Data Nadhi's form, escaped so that no two events, and no event and child, share an ID."""
    parts = [quote(part, safe="").replace("-", "%2D") for part in address]
    parts.append(quote(message_id, safe="").replace("transform", "%74ransform"))
    name = "-".join(["log_process", *parts])
    return name if len(name) <= _WORKFLOW_ID_LENGTH else f"log_process-{digest(*parts)}"
