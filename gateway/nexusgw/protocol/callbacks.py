"""Callbacks: where a caller wants the outcome sent, and whether that caller is Temporal."""

import base64
import json
import re
from datetime import UTC, datetime
from email.utils import format_datetime
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet
from msgspec import Struct
from yarl import URL

from nexusgw.protocol.times import format_time

TEMPORAL_TOKEN = "temporal-callback-token"

_NAMESPACE = "(?P<namespace>[^/?#@:\\\\]+)"
_ON_LOOPBACK = r"https?://(?:127(?:\.[0-9]{1,3}){3}|localhost|\[::1\])(?::[0-9]+)?"
_WORKFLOW_ID_FIELD, _REQUEST_ID_FIELD = 2, 5  # Of the protobuf message in Temporal's token.


class Reader(Struct, frozen=True):
    """How one caller wants to be told an outcome."""

    temporal: bool = False
    form: str | None = None
    """For Temporal, the encoding of its input. For others, what they accept, or else sent."""
    old_failures: bool = False


class Callback(Struct, frozen=True):
    url: str
    headers: dict[str, str]
    reader: Reader

    @property
    def destination(self) -> str:
        """The URL without its query or credentials: safe to show, and the unit of fairness."""
        return _destination(self.url)

    @property
    def identity(self) -> object:
        """What stays the same when a caller retries. Temporal's token as a whole does not."""
        stable = self.reader.temporal and _stable_part(self.headers.get(TEMPORAL_TOKEN, ""))
        return self.url, stable or self.headers


class TemporalCallbackURL:
    """Recognises the callback URL that a Temporal cluster sends with every call.

    It is the only part of a request that the calling workflow cannot set.
    """

    def __init__(self, template: str | None, *, on_loopback: bool) -> None:
        pattern = "(?!)"
        if template:
            pattern = _NAMESPACE.join(map(re.escape, template.split("{namespace}")))
        elif on_loopback:
            pattern = f"{_ON_LOOPBACK}/namespaces/{_NAMESPACE}/nexus/callback"
        self._pattern = re.compile(pattern)

    def namespace_in(self, url: str) -> str | None:
        match = self._pattern.fullmatch(url)
        namespace = unquote(match["namespace"]) if match else None
        return None if namespace in (".", "..") else namespace


def completion_headers(token: str, state: str, started_ms: int, closed_ms: int) -> dict[str, str]:
    """Temporal takes these two time formats and no others."""
    started = datetime.fromtimestamp(started_ms / 1000, UTC)
    return {
        "Nexus-Operation-Token": token,
        "Nexus-Operation-State": state,
        "Nexus-Operation-Start-Time": format_datetime(started, usegmt=True),
        "Nexus-Operation-Close-Time": format_time(closed_ms),
    }


@lru_cache(maxsize=256)
def _destination(url: str) -> str:
    return str(URL(url).with_user(None).with_query(None).with_fragment(None))


def _stable_part(token: str) -> tuple[object, object] | None:
    try:
        message = Empty.FromString(base64.urlsafe_b64decode(json.loads(token)["d"]))
    except (DecodeError, KeyError, TypeError, ValueError, RecursionError):
        return None
    unknown: Any = UnknownFieldSet(message)  # Its stubs do not say that it can be iterated.
    fields = {field.field_number: field.data for field in unknown}
    if _REQUEST_ID_FIELD not in fields:
        return None
    return fields.get(_WORKFLOW_ID_FIELD), fields[_REQUEST_ID_FIELD]
