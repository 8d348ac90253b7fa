"""A result in the form that a caller other than Temporal asked for."""

import msgspec
from google.protobuf import json_format
from google.protobuf.descriptor_pool import DescriptorPool
from nexusrpc import HandlerError
from temporalio.api.common.v1 import Payload

from nexusgw.payloads import protobuf
from nexusgw.protocol.content import (
    BYTES,
    JSON,
    MSGPACK,
    MSGPACK_TYPE,
    NULL,
    PROTO,
    PROTO_JSON,
    STANDARD,
    Content,
    encoding_of,
    make_payload,
    message_type_of,
    to_content,
)
from nexusgw.protocol.msgpack import json_to_msgpack


def transcode(payload: Payload, form: str | None, pool: DescriptorPool) -> Content:
    """A result that has no such form is sent as it is, under a content type that says so.

    The work is done by now, so refusing the caller's `Accept` would only hide its outcome.
    """
    encoding = encoding_of(payload)
    if encoding == JSON and form in (JSON, None):
        return Content("application/json", payload.data)
    if encoding not in STANDARD:
        return to_content(payload)
    if encoding in (PROTO, PROTO_JSON):
        payload = _recast(payload, form if form in (PROTO, PROTO_JSON) else JSON, pool)
    elif encoding == JSON and form in (PROTO, PROTO_JSON):
        value = protobuf.exact_value(payload.data)
        payload = payload if value is None else protobuf.write_message(value, form)
    if form == MSGPACK and (packed := _packed(payload)):
        return Content(MSGPACK_TYPE, packed)
    return to_content(make_payload(encoding_of(payload), payload.data, message_type_of(payload)))


def _recast(payload: Payload, wanted: str, pool: DescriptorPool) -> Payload:
    encoding = encoding_of(payload)
    if encoding == PROTO_JSON and wanted == JSON:
        return make_payload(JSON, payload.data)
    if encoding == wanted or (descriptor := protobuf.descriptor_of(payload, pool)) is None:
        return payload
    try:
        return protobuf.write_message(protobuf.read_message(payload, descriptor), wanted)
    except (HandlerError, TypeError, ValueError, json_format.Error):
        return payload  # From a newer version of the type, or with an `Any` that is unknown here.


def _packed(payload: Payload) -> bytes | None:
    encoding = encoding_of(payload)
    if encoding in (NULL, BYTES):
        return msgspec.msgpack.encode(None if encoding == NULL else payload.data)
    return json_to_msgpack(payload.data) if encoding == JSON else None
