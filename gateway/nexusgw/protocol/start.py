"""A start request: what it asks for, and how long its caller may be held."""

import math
import re
from urllib.parse import parse_qsl

from msgspec import Struct
from nexusrpc import Link
from temporalio.api.common.v1 import Payload

from nexusgw.protocol import limits
from nexusgw.protocol.callbacks import TEMPORAL_TOKEN, Callback, Reader
from nexusgw.protocol.content import (
    JSON,
    Content,
    encoding_of,
    parse_media_type,
    preferred_form,
    to_payload,
)
from nexusgw.protocol.delays import Delay, read_delay
from nexusgw.protocol.durations import parse_duration
from nexusgw.protocol.errors import bad_request, quoted
from nexusgw.protocol.headers import Headers, for_callback, for_handler
from nexusgw.protocol.json_text import refuse_nan
from nexusgw.protocol.links import parse_links
from nexusgw.protocol.subjects import subject_of

# Each held call takes one of Temporal's 100 slots for the endpoint, so holds are short.
_HOLD_SECONDS = 2
# Most of Temporal's 10 s: only a 201 that waits for the workflow can carry the link to it.
_WORKFLOW_HOLD_SECONDS = 8
_PREFER_WAIT = re.compile(r'(?:^|[,;])\s*wait\s*=\s*"?([0-9]{1,9}(?:\.[0-9]+)?)', re.IGNORECASE)
_PREFER_ASYNC = re.compile(r"(?:^|,)\s*respond-async\s*(?:$|[,;])", re.IGNORECASE)


class StartRequest(Struct, frozen=True):
    request_id: str | None
    payload: Payload
    headers: dict[str, str]
    links: tuple[Link, ...]
    callback: Callback | None
    reader: Reader
    request_timeout: float
    """Seconds, or infinity."""
    operation_timeout: float | None
    wait: float
    """Seconds that the caller would wait for an outcome rather than get a 201."""
    called_as: str | None
    """Temporal's name for the endpoint, if the call came with it."""
    respond_async: bool = False
    other_request_id: str | None = None
    """A `Nexus-Request-Id` that `Idempotency-Key` overrode."""
    delay: Delay | None = None
    subject: str | None = None

    @property
    def takes_token(self) -> bool:
        """Whether a handler that is slow is answered for with a 201, and not with a 408."""
        return self.callback is not None or self.respond_async

    def hold(self, *, starts_workflow: bool) -> float:
        """Seconds to wait for the handler before answering 201 or 408."""
        if not self.takes_token:
            return self.request_timeout
        if self.respond_async and self.wait:  # Together they name the moment for the token.
            return self.wait
        if starts_workflow:
            return max(self.wait, min(_WORKFLOW_HOLD_SECONDS, self.request_timeout * 0.8))
        return max(self.wait, min(_HOLD_SECONDS, self.request_timeout / 2))


def parse_start(
    headers: Headers, body: bytes, callback_url: str | None, *, from_temporal: bool
) -> StartRequest:
    content = Content(headers.get("content-type"), body)
    payload = to_payload(content)
    if from_temporal:
        old_failures = headers.get("temporal-nexus-failure-support") != "true"
        reader = Reader(temporal=True, form=encoding_of(payload), old_failures=old_failures)
    else:
        if encoding_of(payload) == JSON:
            refuse_nan(payload.data)
        sent = parse_media_type(content.type or "").form
        reader = Reader(form=preferred_form(headers.get("accept", "")) or sent)

    links = parse_links(headers.get("nexus-link", ""))
    callback = _callback(callback_url, headers, reader) if callback_url else None
    return start_request(headers, payload, links, callback, reader)


def start_request(
    headers: Headers,
    payload: Payload,
    links: tuple[Link, ...],
    callback: Callback | None,
    reader: Reader,
    called_as: str | None = None,
) -> StartRequest:
    """The headers mean the same, whichever way a call came."""
    request_timeout = parse_timeout(headers.get("request-timeout"), "Request-Timeout")
    if request_timeout is None:
        request_timeout = math.inf
    prefer, subject = headers.get("prefer"), headers.get("nexusgw-subject")
    wait = _PREFER_WAIT.search(prefer) if prefer else None
    # A wait of 0 was asked for too, so it must differ from none.
    seconds = min(max(float(wait[1]), 0.001), limits.WAIT_SECONDS) if wait else 0
    request_id = _request_id(headers)
    other = headers.get("nexus-request-id", "").strip()[: limits.REQUEST_ID_BYTES]
    return StartRequest(
        request_id=request_id,
        other_request_id=other if other and other != request_id else None,
        payload=payload,
        headers=for_handler(headers),
        links=links,
        callback=callback,
        reader=reader,
        request_timeout=request_timeout,
        operation_timeout=parse_timeout(headers.get("operation-timeout"), "Operation-Timeout"),
        wait=min(seconds, request_timeout * 0.9),
        called_as=called_as,
        respond_async=bool(prefer and _PREFER_ASYNC.search(prefer)),
        delay=read_delay(headers),
        subject=subject_of(subject) if subject else None,
    )


def callback_in(query: str) -> str | None:
    if not query:
        return None
    return next((value for name, value in parse_qsl(query) if name == "callback"), None)


def parse_timeout(text: str | None, name: str) -> float | None:
    try:
        return parse_duration(text) if text else None
    except ValueError as error:
        raise bad_request(f"{name} is {quoted(text or '')}: {error}.") from None


def check_name(name: str, kind: str) -> str:
    if len(name.encode(errors="replace")) > limits.NAME_BYTES or "\0" in name:
        raise bad_request(
            f"The {kind} name must be at most {limits.NAME_BYTES} bytes, with no NUL."
        )
    return name


def _request_id(headers: Headers) -> str | None:
    # The standard for Idempotency-Key quotes the value; most clients do not.
    key = headers.get("idempotency-key", "").strip()
    if len(key) >= 2 and key[0] == key[-1] == '"':
        key = key[1:-1]
    request_id = key or headers.get("nexus-request-id", "").strip()
    if len(request_id.encode()) > limits.REQUEST_ID_BYTES:
        raise bad_request(f"A request ID may take at most {limits.REQUEST_ID_BYTES} bytes.")
    return request_id or None


def _callback(url: str, headers: Headers, reader: Reader) -> Callback:
    if len(url) > limits.CALLBACK_URL_BYTES or not url.isprintable():
        raise bad_request(
            f"A callback URL must be printable and at most {limits.CALLBACK_URL_BYTES} characters."
        )
    attached = for_callback(headers)
    if reader.temporal:
        # This callback is sent with the gateway's credentials, so a workflow adds nothing to it.
        attached = {name: value for name, value in attached.items() if name == TEMPORAL_TOKEN}
    return Callback(url, attached, reader)
