"""The JSON Schema of an operation's input or output."""

from collections.abc import Mapping
from datetime import date, datetime
from functools import lru_cache
from itertools import count
from types import NoneType
from typing import Any

from google.protobuf.descriptor import Descriptor
from google.protobuf.message import Message
from pydantic import ConfigDict, PydanticUndefinedAnnotation, PydanticUserError, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode
from pydantic_core import core_schema

from nexusgw.payloads.typed.hints import (
    alternatives,
    class_of,
    is_a,
    is_record,
    item_types,
    members,
)
from nexusgw.payloads.typed.leaves import BASES
from nexusgw.server.catalogue.documents import BINARY, DEFS, NOTHING, Definitions, Schema
from nexusgw.server.catalogue.messages import message_schema
from nexusgw.targets.target import Described

_ANY_CLASS = ConfigDict(arbitrary_types_allowed=True)


@lru_cache(maxsize=1024)
def schema_of(kind: Any, mode: JsonSchemaMode) -> Schema:
    """A type that no schema describes allows anything. The result is shared: do not change it."""
    if kind is Any or kind is None:
        return {}
    if isinstance(kind, Described):
        return kind.schema
    if kind is NoneType:
        return NOTHING
    if kind is bytes:
        return BINARY
    if isinstance(kind, type) and issubclass(kind, Message):
        kind = kind.DESCRIPTOR
    if isinstance(kind, Descriptor):
        return message_schema(kind)
    if (described := _by_pydantic(kind, mode)) is not None:
        return described
    try:
        return _ByParts(mode).whole(kind)
    except (NameError, TypeError):  # An annotation that cannot be resolved.
        return {}


def _by_pydantic(kind: Any, mode: JsonSchemaMode) -> Schema | None:
    try:
        # pydantic takes no configuration for a dataclass, only for what is around one.
        adapter: TypeAdapter[Any] = TypeAdapter(list[kind], config=_ANY_CLASS)
        roots, definitions = TypeAdapter.json_schemas(
            [("root", mode, adapter)],
            by_alias=mode == "validation",  # Temporal's converters write a model's own names.
            schema_generator=_Generator,
        )
    except (PydanticUserError, PydanticUndefinedAnnotation):
        return None
    return {**roots["root", mode]["items"], **definitions}


class _ByParts:
    """For a type with a part that pydantic refuses, such as `typing.TypedDict` before 3.12."""

    def __init__(self, mode: JsonSchemaMode) -> None:
        self._mode = mode
        self._definitions = Definitions()
        self._names: dict[Any, str] = {}

    def whole(self, hint: Any) -> Schema:
        root, definitions = self._part(hint), self._definitions.by_name
        return {**root, "$defs": definitions} if definitions else root

    def _part(self, hint: Any) -> Schema:
        if len(kinds := alternatives(hint)) > 1:
            return {"anyOf": [self._part(kind) for kind in kinds]}
        [kind] = kinds
        if (described := _by_pydantic(kind, self._mode)) is not None:
            return self._definitions.add(described)
        if is_record(kind):
            return self._record(kind)
        items = [self._part(item) for item in item_types(kind) if item is not Ellipsis]
        if is_a(kind, Mapping):
            return {"type": "object", "additionalProperties": items[-1] if items else {}}
        if len(items) > 1:
            return {"type": "array", "prefixItems": items}
        return {"type": "array", "items": items[0]} if items else {}

    def _record(self, kind: Any) -> Schema:
        if kind not in self._names:
            fields, title, known = members(kind), class_of(kind).__name__, self._definitions.by_name
            numbered = (f"{title}{number if number > 1 else ''}" for number in count(1))
            name = self._names[kind] = next(name for name in numbered if name not in known)
            known[name] = {"title": title, "type": "object"}  # First, for a type that holds itself.
            known[name]["properties"] = {key: self._part(f.hint) for key, f in fields.items()}
            known[name]["required"] = [key for key, field in fields.items() if field.required]
        return {"$ref": DEFS + self._names[kind]}


class _Generator(GenerateJsonSchema):
    _in_model = False

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def is_instance_schema(self, schema: core_schema.IsInstanceSchema) -> Schema:
        """A subclass of `str` or the like, which is written as its base is."""
        base = next((base for base in (*BASES, datetime, date) if is_a(schema["cls"], base)), None)
        if base is None:
            return super().is_instance_schema(schema)
        return self.generate_inner(TypeAdapter(base).core_schema)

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
