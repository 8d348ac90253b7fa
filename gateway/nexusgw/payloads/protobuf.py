"""Protobuf messages to and from payloads, by protobuf's own JSON mapping."""

import json
from typing import Any, cast

from google.protobuf import descriptor_pool, json_format, message_factory
from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message import DecodeError, Message
from google.protobuf.struct_pb2 import Value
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
LONG = (FieldDescriptor.CPPTYPE_INT64, FieldDescriptor.CPPTYPE_UINT64)


def is_repeated(field: Any) -> bool:
    """Protobuf 5 has only `label`, and protobuf 7 only `is_repeated`."""
    if hasattr(field, "is_repeated"):
        return bool(field.is_repeated)
    return bool(field.label == FieldDescriptor.LABEL_REPEATED)


def is_imported_message(value: object) -> bool:
    """Whether it is a message whose type can be found again by its name."""
    return isinstance(value, Message) and value.DESCRIPTOR.file.pool is DEFAULT_POOL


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
            if not has_own_json(descriptor) and not payload.data.lstrip().startswith(b"{"):
                raise json_format.ParseError("expected an object.")  # Protobuf reads [] as {}.
            json_format.Parse(payload.data, message, descriptor_pool=descriptor.file.pool)
        elif encoding == PROTO:
            message.ParseFromString(payload.data)
        elif encoding != NULL:
            raise bad_request(f"The input must be a {expected}, as JSON or protobuf.")
    except (DecodeError, json_format.ParseError) as error:
        raise bad_request(f"The input is not a valid {expected}: {error_text(error)}") from None
    return message


def has_own_json(descriptor: Descriptor) -> bool:
    """A well-known type such as `Timestamp`, whose JSON is not an object of its fields."""
    files = ("any", "duration", "field_mask", "struct", "timestamp", "wrappers")
    return descriptor.file.name in (f"google/protobuf/{name}.proto" for name in files)


def to_plain(message: Message) -> Any:
    """For a handler that knows no protobuf: fields as declared, none left out, integers whole."""
    value = json_format.MessageToDict(
        message, preserving_proto_field_name=True, always_print_fields_with_no_presence=True
    )
    return _with_integers(cast(Descriptor, message.DESCRIPTOR), value)


def _with_integers(descriptor: Descriptor, value: Any) -> Any:
    if descriptor.full_name in ("google.protobuf.Int64Value", "google.protobuf.UInt64Value"):
        return int(value)
    if has_own_json(descriptor):
        return value
    for field in descriptor.fields:
        if (found := value.get(field.name)) is None:
            continue
        if field.message_type and field.message_type.GetOptions().map_entry:
            entry = field.message_type.fields_by_name["value"]
            value[field.name] = {key: _element(entry, item) for key, item in found.items()}
        elif is_repeated(field):
            value[field.name] = [_element(field, item) for item in found]
        else:
            value[field.name] = _element(field, found)
    return value


def _element(field: FieldDescriptor, value: Any) -> Any:
    if field.message_type:
        return _with_integers(field.message_type, value)
    return int(value) if field.cpp_type in LONG else value


def exact_value(data: bytes) -> Value | None:
    """JSON as a `google.protobuf.Value`, unless that would change it: its numbers are doubles."""
    try:
        value = json.loads(data)
        read_back = Value.FromString(json_format.ParseDict(value, Value()).SerializeToString())
        return read_back if json_format.MessageToDict(read_back) == value else None
    except (ValueError, OverflowError, RecursionError, DecodeError, json_format.Error):
        return None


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
