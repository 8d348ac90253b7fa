"""HTTP bodies to Temporal payloads and back: lenient in, exact out.

Temporal matches content types to the letter. A stray `charset` on a reply gives its caller a
payload that no converter reads, and the workflow is stuck for good.
"""

import json
import re
from email.message import Message
from functools import lru_cache

import msgspec
from google.protobuf.message import DecodeError
from msgspec import Struct
from temporalio.api.common.v1 import Payload

from nexusgw.protocol.errors import bad_request, quoted
from nexusgw.protocol.json_text import is_json_lines, lines_to_array, to_utf8
from nexusgw.protocol.msgpack import read_msgpack

NULL = "binary/null"
BYTES = "binary/plain"
JSON = "json/plain"
PROTO = "binary/protobuf"
PROTO_JSON = "json/protobuf"
STANDARD = frozenset({NULL, BYTES, JSON, PROTO, PROTO_JSON})

ENVELOPE = "envelope"
"""Not an encoding: the whole payload, with its metadata, as one protobuf message."""
MSGPACK = "msgpack"
"""Not an encoding either: it becomes JSON, or bytes, on the way in."""
MSGPACK_TYPE = "application/msgpack"

_FORMS = {
    "application/json": JSON,
    MSGPACK_TYPE: MSGPACK,
    "application/x-msgpack": MSGPACK,
    "application/vnd.msgpack": MSGPACK,
    "application/octet-stream": BYTES,
    "application/x-protobuf": PROTO,
    "application/protobuf": PROTO,
    "application/x-temporal-payload": ENVELOPE,
}
# What `curl -d`, `fetch` and bare clients put on a body that is JSON.
_TAKEN_AS_JSON = frozenset({"", "application/x-www-form-urlencoded", "text/plain", "text/json"})
_JSON_LINES = frozenset(
    f"application/{name}" for name in ("x-ndjson", "ndjson", "jsonl", "jsonlines", "x-jsonlines")
)

_CONTENT_TYPES = {
    BYTES: "application/octet-stream",
    JSON: "application/json",
    PROTO: 'application/x-protobuf; message-type="{}"',
    PROTO_JSON: 'application/json; format=protobuf; message-type="{}"',
}
_MESSAGE_TYPE = re.compile(r"[\w.]+", re.ASCII)


class Content(Struct, frozen=True):
    type: str | None
    data: bytes


class MediaType(Struct, frozen=True):
    name: str
    form: str | None
    """An encoding, `ENVELOPE` or `MSGPACK`. None if the gateway does not know the type."""
    parameters: dict[str, str]


@lru_cache(maxsize=256)
def parse_media_type(header: str) -> MediaType:
    message = Message()
    message["content-type"] = header
    (name, _), *pairs = message.get_params() or [("", "")]
    name = name.strip().lower()
    parameters = {key.lower(): value for key, value in pairs if isinstance(value, str)}
    form = JSON if name.endswith("+json") or name in _JSON_LINES else _FORMS.get(name)
    if form == JSON and parameters.get("format", "").lower() == "protobuf":
        form = PROTO_JSON
    return MediaType(name, form, parameters)


@lru_cache(maxsize=256)
def preferred_form(accept: str) -> str | None:
    """The known form that an `Accept` header ranks highest."""
    best, best_quality = None, 0.0
    for media in map(parse_media_type, accept.split(",")):
        try:
            quality = float(media.parameters.get("q", 1))
        except ValueError:
            continue
        if media.form and quality > best_quality:
            best, best_quality = media.form, quality
    return best


def to_payload(content: Content) -> Payload:
    media = parse_media_type(content.type or "")
    form, data = media.form, content.data
    if form is None and (media.name in _TAKEN_AS_JSON or not data):
        form = JSON
    if form is None:
        raise bad_request(
            f"Content-Type {quoted(media.name)} is not supported. Use one of: {', '.join(_FORMS)}."
        )
    if form == MSGPACK:
        return _msgpack_payload(read_msgpack(data) if data else None)
    if form in (JSON, PROTO_JSON):
        data = to_utf8(data, media.parameters.get("charset"))
        if not data.strip():
            return make_payload(NULL)
        if media.name in _JSON_LINES or (media.form is None and is_json_lines(data)):
            data = lines_to_array(data)
    if form != ENVELOPE:
        message_type = media.parameters.get("message-type") if form in (PROTO, PROTO_JSON) else None
        return make_payload(form, data, message_type)
    try:
        return Payload.FromString(data) if data else make_payload(NULL)
    except DecodeError:
        raise bad_request("The body is not a Temporal Payload message.") from None


def _msgpack_payload(value: object) -> Payload:
    if value is None:
        return make_payload(NULL)
    if isinstance(value, bytes):
        return make_payload(BYTES, value)
    return make_payload(JSON, msgspec.json.encode(value))


def to_content(payload: Payload) -> Content:
    """The plain form of a payload if that loses nothing, else the envelope."""
    encoding, metadata = encoding_of(payload), payload.metadata
    if payload.external_payloads:
        return to_envelope(payload)
    if encoding == NULL and len(metadata) == 1:
        return Content(None, b"")
    if encoding in (BYTES, JSON) and len(metadata) == 1:
        return Content(_CONTENT_TYPES[encoding], payload.data)
    name = message_type_of(payload)
    if encoding in (PROTO, PROTO_JSON) and len(metadata) == 2 and _MESSAGE_TYPE.fullmatch(name):
        return Content(_CONTENT_TYPES[encoding].format(name), payload.data)
    return to_envelope(payload)


def to_envelope(payload: Payload) -> Content:
    return Content("application/x-temporal-payload", payload.SerializeToString(deterministic=True))


def make_payload(encoding: str, data: bytes = b"", message_type: str | None = None) -> Payload:
    payload = Payload.FromString(_empty_payload(encoding))  # Far quicker than filling in its map.
    payload.data = data
    if message_type:
        payload.metadata["messageType"] = message_type.encode()
    return payload


@lru_cache(maxsize=16)
def _empty_payload(encoding: str) -> bytes:
    return Payload(metadata={"encoding": encoding.encode()}).SerializeToString()


def json_payload(value: object) -> Payload:
    return make_payload(JSON, json.dumps(value).encode())


def encoding_of(payload: Payload) -> str:
    return payload.metadata.get("encoding", b"").decode(errors="replace")


def message_type_of(payload: Payload) -> str:
    return payload.metadata.get("messageType", b"").decode(errors="replace")
