"""A type hint as a schema for pydantic's validator.

pydantic's own schemas would not read as the SDK does: they never call a dataclass's `__init__`,
take `"1"` and `true` for an integer, and refuse `typing.TypedDict` before Python 3.12. So these
are put together here, and pydantic's are used for models and for types such as `Decimal`.
"""

import dataclasses
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Set
from contextlib import suppress
from enum import Enum
from functools import lru_cache, partial
from types import NoneType
from typing import Any, Literal, get_args
from typing import Literal as ExtensionsLiteral

from pydantic import BaseModel, ValidationError
from pydantic_core import CoreSchema, SchemaValidator, core_schema
from typing_extensions import is_typeddict

from nexusgw.payloads.typed import scalars
from nexusgw.payloads.typed.hints import (
    alternatives,
    bare,
    class_of,
    is_a,
    is_record,
    item_types,
    members,
    name_of,
)
from nexusgw.payloads.typed.models import read_model
from nexusgw.payloads.typed.scalars import by_function, expected, then


def validator_of(hint: Any) -> SchemaValidator:
    return SchemaValidator(_schema(hint, ()))


def is_known(hint: Any) -> bool:
    """Whether the type itself can be read, whatever is true of the types inside it."""
    return _known(bare(hint), ()) is not None


def _schema(hint: Any, within: tuple[Any, ...]) -> CoreSchema:
    """A type that cannot be read refuses every value, so a field that is left out does no harm."""
    if (hint := bare(hint)) in within:
        return _later(hint)
    kinds, within = alternatives(hint), (*within, hint)
    if NoneType in kinds and len(kinds) > 1:
        kinds = [kind for kind in kinds if kind is not NoneType]
        return core_schema.nullable_schema(_one_of(kinds, within))
    return _one_of(kinds, within)


def _later(hint: Any) -> CoreSchema:
    """For a type that holds itself."""
    return by_function(lambda value: _shared(hint).validate_python(value))


_shared = lru_cache(maxsize=1024)(validator_of)


def _one_of(kinds: list[Any], within: tuple[Any, ...]) -> CoreSchema:
    if len(kinds) > 1:
        return by_function(_Union(kinds, within).read)
    return _known(kinds[0], within) or by_function(partial(_refuse, kinds[0]))


def _known(hint: Any, within: tuple[Any, ...]) -> CoreSchema | None:
    kind, args = class_of(hint), get_args(hint)
    if kind in (Literal, ExtensionsLiteral):
        return scalars.one_among(args, hint)
    if is_a(hint, BaseModel):
        return by_function(partial(read_model, hint))
    if is_record(hint):
        with suppress(NameError, TypeError):
            return _record(hint, within)
        return None
    if scalar := scalars.scalar_schema(hint):
        return scalar
    if is_a(hint, Mapping):
        return _mapping(kind, item_types(hint), within)
    if is_a(hint, Iterable) and not is_a(hint, Enum):
        return _array(kind, item_types(hint), within)
    return None


def _record(hint: Any, within: tuple[Any, ...]) -> CoreSchema:
    kind = class_of(hint)
    fields = {
        name: core_schema.typed_dict_field(_schema(member.hint, within), required=member.required)
        for name, member in members(hint).items()
    }
    if is_typeddict(kind):
        return core_schema.typed_dict_schema(fields, extra_behavior="allow")
    named = core_schema.typed_dict_schema(fields)  # Unknown names are ignored, as on a worker.
    if not dataclasses.is_dataclass(kind):
        items = core_schema.list_schema(max_length=len(fields))
        by_name = then(items, lambda values: dict(zip(fields, values, strict=False)))
        return then(core_schema.chain_schema([by_name, named]), lambda values: kind(**values))
    late = [field.name for field in dataclasses.fields(kind) if not field.init]
    return then(named, partial(_instance, kind, late))


def _instance(kind: Any, late: list[str], values: dict[str, Any]) -> Any:
    if not late:
        return kind(**values)
    instance = kind(**{name: value for name, value in values.items() if name not in late})
    for name in values.keys() & late:
        object.__setattr__(instance, name, values[name])
    return instance


def _mapping(kind: Any, args: tuple[Any, ...], within: tuple[Any, ...]) -> CoreSchema:
    key, value, *_ = (*args, Any, Any)  # A `Counter` names only its keys.
    keys = _schema(key, within)
    if bare(key) not in (str, Any):
        keys = by_function(partial(_key, SchemaValidator(keys)))
    return _as(kind, dict, core_schema.dict_schema(keys, _schema(value, within)))


def _key(validator: SchemaValidator, text: str) -> Any:
    """A key is always a string, so any other value is there as its JSON."""
    try:
        return validator.validate_python(text)
    except ValidationError:
        for parse in (json.loads, int, float):
            with suppress(ValueError):
                return validator.validate_python(parse(text))
        raise


def _array(kind: Any, args: tuple[Any, ...], within: tuple[Any, ...]) -> CoreSchema:
    if issubclass(kind, tuple) and args and args[-1] is not Ellipsis:
        return _as(kind, tuple, core_schema.tuple_schema([_schema(arg, within) for arg in args]))
    items = _schema(args[0] if args else Any, within)
    return _as(kind, list, core_schema.list_schema(items, fail_fast=True))


def _as(kind: Any, read: type, schema: CoreSchema) -> CoreSchema:
    """From the list or dict that was read to the class that was asked for."""
    if issubclass(read, kind) or issubclass(kind, Iterator):
        return schema
    return then(schema, partial(_container, kind))


def _container(kind: Any, items: Any) -> Any:
    if kind is defaultdict:
        return defaultdict(None, items)
    with suppress(TypeError):
        return kind(items)
    if issubclass(kind, Set):
        return set(items)
    return items  # An abstract class, or one that is made otherwise. The SDK gives this too.


def _refuse(hint: Any, value: Any) -> Any:
    raise ValueError(f"the type {name_of(hint)} cannot be read from JSON")


class _Union:
    """The first member that takes the value, as on a worker, unless another keeps more fields."""

    def __init__(self, kinds: list[Any], within: tuple[Any, ...]) -> None:
        self._name = " | ".join(map(name_of, kinds))
        self._exact = [kind for kind in kinds if kind in (int, str)]
        self._members = [
            (kind, _names(kind), SchemaValidator(_one_of([kind], within)))
            for kind in sorted(kinds, key=scalars.is_beyond_sdk)
        ]

    def read(self, value: Any) -> Any:
        read, kept, refusal = None, -1, None
        for kind, names, validator in self._members:
            keeps = len(value.keys() & names) if names and isinstance(value, dict) else 0
            if kept >= 0 and keeps <= kept:
                continue
            if kind in (float, bytes) and type(value) in self._exact:
                continue  # An integer need not be rounded, nor text taken for base64.
            try:
                read, kept = validator.validate_python(value), keeps
            except ValidationError as error:
                refusal = error if keeps else refusal
            except (TypeError, ArithmeticError):
                continue
            else:
                if not names:
                    break
        if kept < 0:
            raise refusal or expected(self._name, value)
        return read


def _names(kind: Any) -> frozenset[str]:
    if is_a(kind, BaseModel):
        aliases = (field.alias for field in kind.model_fields.values() if field.alias)
        return frozenset((*kind.model_fields, *aliases))
    with suppress(NameError, TypeError):
        return frozenset(members(kind) if is_record(kind) else ())
    return frozenset()
