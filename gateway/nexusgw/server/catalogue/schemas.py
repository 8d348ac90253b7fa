"""The JSON Schema of an operation's input or output."""

from functools import lru_cache
from types import NoneType
from typing import Any

import msgspec
from google.protobuf.descriptor import Descriptor
from google.protobuf.message import Message
from pydantic import PydanticUndefinedAnnotation, PydanticUserError, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode
from pydantic_core import core_schema

from nexusgw.server.catalogue.documents import BINARY, NOTHING, Schema
from nexusgw.server.catalogue.messages import message_schema


@lru_cache(maxsize=1024)
def schema_of(kind: Any, mode: JsonSchemaMode) -> Schema:
    """A type that no schema describes allows anything. The result is shared: do not change it."""
    if kind is Any or kind is None:
        return {}
    if kind is NoneType:
        return NOTHING
    if kind is bytes:
        return BINARY
    if isinstance(kind, type) and issubclass(kind, Message):
        kind = kind.DESCRIPTOR
    if isinstance(kind, Descriptor):
        return message_schema(kind)
    try:
        roots, definitions = TypeAdapter.json_schemas(
            [("root", mode, TypeAdapter(kind))],
            by_alias=mode == "validation",  # Temporal's converters write a model's own names.
            schema_generator=_Generator,
        )
    except (PydanticUserError, PydanticUndefinedAnnotation):
        return _without_pydantic(kind)
    return {**roots["root", mode], **definitions}


def _without_pydantic(kind: Any) -> Schema:
    """Before Python 3.12, pydantic refuses `typing.TypedDict`."""
    try:
        return msgspec.json.schema(kind)
    except (TypeError, NameError):
        return {}


class _Generator(GenerateJsonSchema):
    _in_model = False

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def model_schema(self, schema: core_schema.ModelSchema) -> Schema:
        outer, self._in_model = self._in_model, True
        described = super().model_schema(schema)
        self._in_model = outer
        return described

    def bytes_schema(self, schema: core_schema.BytesSchema) -> Schema:
        if self._in_model:
            return super().bytes_schema(schema)
        if self.mode == "validation":
            return {"type": "string", "contentEncoding": "base64"}
        return {"type": "array", "items": {"type": "integer"}}  # As Temporal's converter writes it.
