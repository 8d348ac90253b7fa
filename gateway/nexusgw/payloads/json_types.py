"""JSON values against type hints: the SDK's conversion, with the path of what is wrong.

It is stricter than the SDK, which reads `1.5` or `true` as the integer 1, and `"ab"` as a list of
two letters: an amount of money must not be cut short in silence. It is more lenient in one way:
bytes may be base64, as other languages write them.
"""

import base64
import dataclasses
from collections import deque
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from functools import lru_cache
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

from pydantic import BaseModel, ValidationError
from temporalio.converter import JSONTypeConverter, value_to_type
from typing_extensions import is_typeddict

from nexusgw.protocol.errors import describe_invalid

_KINDS = {
    int: "an integer",
    float: "a number",
    str: "a string",
    bool: "true or false",
    list: "an array",
    dict: "an object",
    NoneType: "null",
    bytes: "base64",
}
_ARRAYS = (list, set, frozenset, tuple, deque, Sequence, Set, Collection, Iterable)
_EXACT = 2**53  # From here on, one float stands for several integers.


class WrongField(TypeError):
    def __init__(self, problem: str, path: tuple[object, ...] = ()) -> None:
        where = ".".join(map(str, path))[:120]
        super().__init__(f"{where}: {problem}" if where else problem)
        self.problem, self.path = problem, path


class Checked(JSONTypeConverter):
    def to_typed_value(self, hint: Any, value: Any) -> Any:
        if isinstance(hint, type) and dataclasses.is_dataclass(hint):
            return _instance(hint, _fields(hint, _object(value)))
        origin, args = get_origin(hint), get_args(hint)
        if hint is int or hint is float:
            return _number(hint, value)
        if hint is bytes and not isinstance(value, list):
            return base64.b64decode(value, validate=True)
        if origin in (Union, UnionType) and len(args) == 2 and NoneType in args:
            return None if value is None else convert(args[args[0] is NoneType], value)
        if (origin or hint) in _ARRAYS and not isinstance(value, list):
            raise _expected(list, value)
        if origin is list and args:
            return [_at(index, args[0], item) for index, item in enumerate(value)]
        if origin is dict and args[:1] == (str,) and isinstance(value, dict):
            return {key: _at(key, args[1], item) for key, item in value.items()}
        if isinstance(hint, type) and issubclass(hint, BaseModel):
            return hint.model_validate(value)
        if is_typeddict(hint):
            return {**_object(value), **_fields(hint, value)}
        return JSONTypeConverter.Unhandled


_CHECKED = [Checked()]


def convert(hint: Any, value: Any) -> Any:
    try:
        return value_to_type(hint, value, _CHECKED)
    except WrongField:
        raise
    except ValidationError as error:
        raise WrongField(describe_invalid(error)) from None
    except (TypeError, ValueError, OverflowError) as error:
        # The SDK's own messages quote the value, which may be secret.
        if isinstance(error.__cause__, WrongField):
            raise error.__cause__ from None
        raise _expected(hint, value) from None


def _at(step: object, hint: Any, value: Any) -> Any:
    if type(value) is hint:
        return value
    try:
        return convert(hint, value)
    except WrongField as error:
        raise WrongField(error.problem, (step, *error.path)) from None


def _expected(hint: Any, value: Any) -> WrongField:
    plain = isinstance(hint, type) and get_origin(hint) is None
    name = f"a valid {hint.__name__}" if plain else str(hint).replace("typing.", "")[:120]
    return WrongField(
        f"expected {_KINDS.get(get_origin(hint) or hint, name)}, got {_KINDS.get(type(value))}"
    )


def _number(hint: type, value: Any) -> Any:
    whole = type(value) is float and value.is_integer() and abs(value) < _EXACT
    if type(value) in (int, hint) or whole:
        return hint(value)
    raise _expected(hint, value)


def _object(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise _expected(dict, value)
    return value


def _fields(record: type, value: Mapping[str, Any]) -> dict[str, Any]:
    """Names that the type does not have are ignored, as on a worker."""
    hints, required = _shape(record)
    if missing := [name for name in required if name not in value]:
        raise WrongField("required, but missing", (missing[0],))
    return {name: _at(name, hint, value[name]) for name, hint in hints.items() if name in value}


def _instance(record: type, fields: dict[str, Any]) -> Any:
    try:
        return record(**fields)
    except ValidationError:
        raise
    except ValueError as error:  # The type's own check, in `__post_init__`.
        raise WrongField(str(error)[:200]) from None


@lru_cache(maxsize=1024)
def _shape(record: Any) -> tuple[dict[str, Any], list[str]]:
    hints = get_type_hints(record)
    if is_typeddict(record):
        return hints, sorted(record.__required_keys__)
    fields = [field for field in dataclasses.fields(record) if field.init]
    required = [f.name for f in fields if f.default is f.default_factory is dataclasses.MISSING]
    return {field.name: hints[field.name] for field in fields}, required
