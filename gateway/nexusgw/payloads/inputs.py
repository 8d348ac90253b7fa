"""A decoded payload to the value that a handler asks for."""

import dataclasses
from types import NoneType
from typing import Any

from google.protobuf import json_format
from google.protobuf.message import Message
from pydantic import BaseModel, ValidationError
from temporalio.api.common.v1 import Payload
from temporalio.common import RawValue
from temporalio.converter import (
    CompositePayloadConverter,
    DataConverter,
    DefaultPayloadConverter,
    JSONPlainPayloadConverter,
    JSONProtoPayloadConverter,
    PayloadConverter,
)

from nexusgw.base.log import log_fault
from nexusgw.payloads import protobuf
from nexusgw.payloads.codec import error_text, is_validation_error
from nexusgw.payloads.typed.hints import alternatives, class_of, is_a
from nexusgw.payloads.typed.reading import TypedReader, WrongField, reader_of
from nexusgw.payloads.typed.writing import AS_SDK
from nexusgw.protocol.content import (
    BYTES,
    JSON,
    NULL,
    PROTO,
    PROTO_JSON,
    STANDARD,
    encoding_of,
    json_payload,
    make_payload,
    message_type_of,
)
from nexusgw.protocol.errors import bad_request, describe_invalid, quoted


def write_json(value: Any) -> Payload:
    return make_payload(JSON, AS_SDK.write(value))


class _CheckedJSON(JSONPlainPayloadConverter):
    def to_payload(self, value: Any) -> Payload:
        return write_json(value)

    def from_payload(self, payload: Payload, type_hint: type | None = None) -> Any:
        return reader_of(type_hint or Any).read(payload.data)


class _CheckedConverter(CompositePayloadConverter):
    def __init__(self) -> None:
        defaults = DefaultPayloadConverter.default_encoding_payload_converters
        super().__init__(*(_CheckedJSON() if c.encoding == JSON else c for c in defaults))


class _ProtoWithLists(JSONProtoPayloadConverter):
    """Protobuf leaves an empty list out, and a script that reads `queues` fails on a good day."""

    def to_payload(self, value: Any) -> Payload | None:
        if not isinstance(value, Message):
            return None
        lists = {
            field.json_name: list[Any]()
            for field in value.DESCRIPTOR.fields
            if protobuf.is_repeated(field)
        }
        data = AS_SDK.write(lists | json_format.MessageToDict(value))
        return make_payload(PROTO_JSON, data, value.DESCRIPTOR.full_name)


class BuiltInConverter(CompositePayloadConverter):
    def __init__(self) -> None:
        checked = _CheckedConverter().converters.values()
        super().__init__(*(_ProtoWithLists() if c.encoding == PROTO_JSON else c for c in checked))


def with_checks(converter: DataConverter) -> DataConverter:
    """The SDK's default converter cannot say which field is wrong. An app's own is left alone."""
    if converter.payload_converter_class is not DefaultPayloadConverter:
        return converter
    return dataclasses.replace(converter, payload_converter_class=_CheckedConverter)


def has_checks(converter: DataConverter) -> bool:
    return converter.payload_converter_class in (_CheckedConverter, BuiltInConverter)


def read_input(converter: PayloadConverter, payload: Payload, hint: Any) -> Any:
    """Raises a 400 that names what is wrong. An absent input is None, whatever the hint."""
    encoding = encoding_of(payload)
    if encoding == NULL:
        return None
    kinds = [kind for kind in alternatives(hint) if kind is not NoneType] or [hint]
    if encoding in STANDARD and len(kinds) == 1 and is_a(kinds[0], Message):
        return protobuf.read_message(payload, kinds[0].DESCRIPTOR)
    # Converters hand bytes and messages over without a look at the hint.
    if encoding in (BYTES, PROTO, PROTO_JSON) and all(map(_wants_json, kinds)):
        payload = _as_json(payload)
    try:
        return converter.from_payload(payload, hint)
    except Exception as error:
        raise bad_request(f"Invalid input: {_explain(error, encoding)}.") from None


def read_json(reader: TypedReader, data: bytes) -> Any:
    """What `read_input` does with JSON, less the search for a converter."""
    try:
        return reader.read(data)
    except Exception as error:
        raise bad_request(f"Invalid input: {_explain(error, JSON)}.") from None


def is_json_type(hint: Any) -> bool:
    """False for a type that has an encoding of its own."""
    return not any(is_a(kind, Message | RawValue) for kind in alternatives(hint))


def require_input(hint: Any) -> None:
    """A body that was left out by mistake is a 400 that names a field, not a crash on None."""
    if dataclasses.is_dataclass(class_of(hint)) or is_a(hint, BaseModel):
        try:
            reader_of(hint).convert({})
        except WrongField as error:
            raise bad_request(f"This operation needs an input. {error}.") from None


def _as_json(payload: Payload) -> Payload:
    encoding = encoding_of(payload)
    if encoding == BYTES:
        raise bad_request("Invalid input: expected JSON, got bytes. Check Content-Type.")
    if descriptor := protobuf.descriptor_of(payload, protobuf.DEFAULT_POOL):
        message = protobuf.read_message(payload, descriptor)
        try:
            return json_payload(protobuf.to_plain(message))
        except (TypeError, ValueError, json_format.Error) as error:
            raise bad_request(f"The input has no form in JSON: {error_text(error)}") from None
    if encoding == PROTO_JSON:
        return make_payload(JSON, payload.data)
    raise bad_request(
        f"The message-type {quoted(message_type_of(payload))} is unknown here. "
        "Send JSON, a google.protobuf.Struct, or a type whose module the app imports."
    )


def _wants_json(hint: Any) -> bool:
    is_plain = is_a(hint, str | int | float | list | dict | BaseModel)
    return is_plain or dataclasses.is_dataclass(class_of(hint))


def _explain(error: BaseException, encoding: str) -> str:
    cause: BaseException | None = error
    while cause is not None:
        if isinstance(cause, ValidationError):
            return describe_invalid(cause)
        if isinstance(cause, WrongField) or is_validation_error(cause):
            return error_text(cause).rstrip(".")
        cause = cause.__cause__
    reference = log_fault("The payload converter could not read an input", error)
    return f"the payload converter cannot read this {quoted(encoding)} payload ({reference})"
