"""Protobuf messages to and from payloads, by protobuf's own JSON mapping."""

import json
from typing import cast

from google.protobuf import descriptor_pool, json_format, message_factory
from google.protobuf.descriptor import Descriptor
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message import DecodeError, Message
from temporalio.api.common.v1 import Payload

from nexusgw.payloads.codec import error_text
from nexusgw.protocol.content import (
    JSON,
    NULL,
    PROTO,
    PROTO_JSON,
    encoding_of,
    make_payload,
    message_type_of,
)
from nexusgw.protocol.errors import bad_request, quoted

DEFAULT_POOL: DescriptorPool = descriptor_pool.Default()


def descriptor_of(payload: Payload, pool: DescriptorPool) -> Descriptor | None:
    try:
        descriptor: Descriptor = pool.FindMessageTypeByName(message_type_of(payload))
    except (KeyError, TypeError):
        return None
    return descriptor


def read_message(payload: Payload, descriptor: Descriptor) -> Message:
    """Read JSON or either protobuf encoding as a message of the given type."""
    encoding, named, expected = encoding_of(payload), message_type_of(payload), descriptor.full_name
    if named not in ("", expected):
        raise bad_request(f"The input must be a {expected}, not a {quoted(named)}.")
    message = message_factory.GetMessageClass(descriptor)()
    try:
        if encoding in (JSON, PROTO_JSON):
            json_format.Parse(payload.data, message, descriptor_pool=descriptor.file.pool)
        elif encoding == PROTO:
            message.ParseFromString(payload.data)
        elif encoding != NULL:
            raise bad_request(f"The input must be a {expected}, as JSON or protobuf.")
    except (DecodeError, json_format.ParseError) as error:
        raise bad_request(f"The input is not a valid {expected}: {error_text(error)}") from None
    return message


def write_message(message: Message, encoding: str, *, proto_names: bool = False) -> Payload:
    descriptor = message.DESCRIPTOR
    if encoding == PROTO:
        data = message.SerializeToString(deterministic=True)
    else:
        pool = cast(DescriptorPool, descriptor.file.pool)
        value = json_format.MessageToDict(
            message, preserving_proto_field_name=proto_names, descriptor_pool=pool
        )
        data = json.dumps(value, sort_keys=True, separators=(",", ":")).encode()
    return make_payload(encoding, data, None if encoding == JSON else descriptor.full_name)
