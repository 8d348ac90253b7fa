"""The types inside a message's `Any` fields, which its own file need not import."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from google.protobuf import message_factory
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message import DecodeError, Message
from temporalio.api.common.v1 import Payload

from nexusgw.protocol.content import JSON, PROTO, PROTO_JSON, encoding_of, message_type_of
from nexusgw.protocol.json_text import parse_json


def unknown_types(payload: Payload, pool: DescriptorPool) -> set[str]:
    """What is packed in a message of an unknown type shows only once that type is known."""
    encoding = encoding_of(payload)
    if encoding in (JSON, PROTO_JSON) and b"@type" in payload.data:
        return {name for name in _named_in(parse_json(payload.data)) if not _find(name, pool)}
    if encoding == PROTO:
        with suppress(RecursionError):
            return set(_unknown(message_type_of(payload), payload.data, pool))
    return set()


def _named_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        if isinstance(url := value.get("@type"), str) and url.isascii() and "/" in url:
            yield url.rpartition("/")[2]
        value = list(value.values())
    for item in value if isinstance(value, list) else ():
        yield from _named_in(item)


def _unknown(name: str, data: bytes, pool: DescriptorPool) -> Iterator[str]:
    if (kind := _find(name, pool)) is None:
        yield name
    elif b"/" in data:  # Every type's URL has one.
        with suppress(DecodeError):
            for packed in _packed_in(kind.FromString(data)):
                yield from _unknown(packed.type_url.rpartition("/")[2], packed.value, pool)


def _packed_in(message: Any) -> Iterator[Any]:
    if message.DESCRIPTOR.full_name == "google.protobuf.Any":
        yield from [message] if message.type_url else []
        return
    for field, value in message.ListFields():
        if field.message_type is None:
            continue
        if field.message_type.GetOptions().map_entry:
            value = value.values()
        for item in [value] if isinstance(value, Message) else value:
            if isinstance(item, Message):
                yield from _packed_in(item)


def _find(name: str, pool: DescriptorPool) -> type[Message] | None:
    try:
        return message_factory.GetMessageClass(pool.FindMessageTypeByName(name))
    except (KeyError, TypeError):
        return None
