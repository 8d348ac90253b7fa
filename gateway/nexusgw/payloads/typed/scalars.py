"""Schemas for types that hold no others.

They are stricter than the SDK, which reads `1.5` or `true` as the integer 1: an amount of money
must not be cut short in silence.
"""

import base64
import inspect
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum, Flag
from functools import partial
from pathlib import PurePath
from types import NoneType
from typing import Any, get_origin
from uuid import UUID

from pydantic import SecretBytes, SecretStr, TypeAdapter
from pydantic_core import CoreSchema, core_schema

from nexusgw.payloads.typed.hints import class_of, is_a, name_of
from nexusgw.payloads.typed.leaves import BASES, adapter_of
from nexusgw.payloads.typed.writing import AS_SDK

EXACT = 2**53  # From here on, one float stands for several integers.

by_function = core_schema.no_info_plain_validator_function

_JSON_KINDS = {
    bool: "true or false",
    int: "an integer",
    float: "a number",
    str: "a string",
    list: "an array",
    dict: "an object",
    NoneType: "null",
}
_CONTAINERS = ("builtins", "collections", "collections.abc")
_WHOLE_FLOAT: list[CoreSchema] = [
    core_schema.float_schema(strict=True, gt=-EXACT, lt=EXACT),
    core_schema.int_schema(),
]
_OWN: dict[Any, CoreSchema] = {
    Any: core_schema.any_schema(),
    NoneType: core_schema.none_schema(),
    bool: core_schema.bool_schema(strict=True),
    str: core_schema.str_schema(strict=True),
    float: core_schema.float_schema(strict=True),
    int: core_schema.union_schema(
        [core_schema.int_schema(strict=True), core_schema.chain_schema(_WHOLE_FLOAT)],
        mode="left_to_right",
        custom_error_type="int_type",
    ),
}


def then(schema: CoreSchema, make: Callable[[Any], Any]) -> CoreSchema:
    return core_schema.no_info_after_validator_function(make, schema)


def expected(wanted: str, value: Any) -> ValueError:
    """The value itself stays out of the message, since it may be secret."""
    given = next((name for kind, name in _JSON_KINDS.items() if isinstance(value, kind)), "another")
    return ValueError(f"expected {wanted}, got {given}")


def scalar_schema(kind: Any) -> CoreSchema | None:
    if not is_a(kind, object) or class_of(kind) in (type, Callable):
        return None
    if get_origin(kind) is None and kind in _OWN:
        return _OWN[kind]
    if kind is bytes:
        return by_function(_bytes)
    if is_a(kind, bytearray | SecretBytes):
        return then(by_function(_bytes), kind)
    if is_a(kind, Flag):
        return then(_OWN[int], partial(_parsed, kind, kind, int))
    if is_a(kind, Enum):
        return one_among(kind, kind)
    if is_a(kind, date | time):
        return by_function(partial(_parsed, kind, kind.fromisoformat, str))
    if isinstance(inspect.getattr_static(kind, "parse_obj", None), classmethod | staticmethod):
        return by_function(partial(_parsed, kind, kind.parse_obj, dict))
    if is_a(kind, Iterable) and (get_origin(kind) or kind.__module__ in _CONTAINERS):
        return None
    if (adapter := adapter_of(kind)) is not None:
        return by_function(partial(_adapted, kind, adapter))
    base = next((base for base in BASES if is_a(kind, base)), None)
    if base is None or (schema := scalar_schema(base)) is None:
        return None
    return then(schema, (lambda value: kind(str(value))) if base is UUID else kind)


def is_beyond_sdk(kind: Any) -> bool:
    """Whether it is one of the usual types that the SDK's default converter cannot read."""
    if is_a(kind, Enum):
        return not is_a(kind, str | int)
    is_other = is_a(kind, Decimal | date | time | timedelta | PurePath | SecretStr | str)
    return is_other and kind not in (datetime, str)


def one_among(options: Iterable[Any], hint: Any) -> CoreSchema:
    """An enum or a `Literal`, by how each option is written. `true` is not the option 1."""
    written = [(_written(option), option) for option in options]

    def choose(value: Any) -> Any:
        for plain, option in written:
            if plain == value and isinstance(plain, bool) == isinstance(value, bool):
                return option
        if is_a(hint, Enum) and not isinstance(value, bool):  # It may have a `_missing_`.
            return _parsed(hint, hint, object, value)
        raise expected(name_of(hint), value)

    return by_function(choose)


def _written(option: Any) -> Any:
    try:
        return AS_SDK.plain(option)
    except (TypeError, ValueError):
        return option


def _bytes(value: Any) -> bytes:
    """Python's SDK writes an array of numbers, and other languages write base64."""
    try:
        return bytes(value) if isinstance(value, list) else base64.b64decode(value, validate=True)
    except (TypeError, ValueError):
        raise expected("base64", value) from None


def _parsed(kind: Any, parse: Callable[[Any], Any], given: type, value: Any) -> Any:
    with suppress(TypeError, ValueError):
        if isinstance(value, given):
            return parse(value)
    raise expected(f"a valid {name_of(kind)}", value)


def _adapted(kind: Any, adapter: TypeAdapter[Any], value: Any) -> Any:
    if kind is Decimal and value in ("NaN", "Infinity", "-Infinity"):
        return Decimal(value)
    if isinstance(value, bool) and is_a(kind, timedelta):
        raise expected("a valid timedelta", value)
    return _parsed(kind, adapter.validate_python, object, value)
