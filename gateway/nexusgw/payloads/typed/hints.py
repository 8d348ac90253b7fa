"""What a type hint says, whichever way it is spelled."""

import dataclasses
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from types import NoneType, UnionType
from typing import (
    Annotated,
    Any,
    Final,
    LiteralString,
    NotRequired,
    Required,
    TypeVar,
    Union,
    get_args,
    get_origin,
)

from pydantic import BaseModel, JsonValue
from typing_extensions import ReadOnly, get_type_hints, is_typeddict

_WRAPPERS = (Annotated, Final, NotRequired, ReadOnly, Required)


@dataclasses.dataclass(frozen=True, slots=True)
class Member:
    """One field of a dataclass, a `TypedDict` or a `NamedTuple`."""

    hint: Any
    required: bool


@dataclasses.dataclass(frozen=True, slots=True)
class Part:
    hint: Any
    path: str
    """The names of the fields that lead to it."""
    certain: bool
    """Whether every value of the whole holds one."""
    in_model: bool
    beside_str: bool = False
    """Whether it shares a union with `str`."""


def bare(hint: Any) -> Any:
    """The type itself, without what only names it or comments on it."""
    if hint is object or hint is JsonValue:
        return Any
    origin = get_origin(hint)
    if origin in _WRAPPERS:
        return bare(get_args(hint)[0])
    if hasattr(hint, "__supertype__"):  # A NewType.
        return bare(hint.__supertype__)
    if type(origin or hint).__name__ == "TypeAliasType":
        with suppress(NameError):  # It is evaluated only now.
            return bare(_filled(hint.__value__, _arguments(hint, hint.__type_params__)))
    if isinstance(hint, TypeVar):
        return bare(hint.__bound__ or Any)
    return NoneType if hint is None else str if hint is LiteralString else hint


def class_of(hint: Any) -> Any:
    """`list` for `list[int]`."""
    return get_origin(hint) or hint


def is_a(hint: Any, kind: Any) -> bool:
    plain = class_of(hint)
    return isinstance(plain, type) and issubclass(plain, kind)


def alternatives(hint: Any) -> list[Any]:
    """The members of a union, or else the type alone."""
    hint = bare(hint)
    if get_origin(hint) in (Union, UnionType):
        return [kind for member in get_args(hint) for kind in alternatives(member)]
    return [hint]


def is_record(hint: Any) -> bool:
    kind = class_of(hint)
    is_named_tuple = is_a(kind, tuple) and hasattr(kind, "_fields")
    return dataclasses.is_dataclass(kind) or is_typeddict(kind) or is_named_tuple


def members(record: Any) -> dict[str, Member]:
    """Raises `NameError` if an annotation names something that its module does not have."""
    kind = class_of(record)
    hints = get_type_hints(kind, include_extras=True)
    if dataclasses.is_dataclass(kind):
        required = {
            field.name: field.init and field.default is field.default_factory is dataclasses.MISSING
            for field in dataclasses.fields(kind)
        }
    elif is_typeddict(kind):
        required = {
            name: _is_required(h, name in kind.__required_keys__) for name, h in hints.items()
        }
    else:
        required = {name: name not in kind._field_defaults for name in kind._fields}
    arguments = _arguments(record, getattr(kind, "__parameters__", ()))
    return {
        name: Member(_filled(hints.get(name, Any), arguments), needed)
        for name, needed in required.items()
    }


def parts(hint: Any) -> Iterator[Part]:
    """Every type that a value of this type may hold, itself first, and each of them once."""
    seen, pending = [], deque([Part(hint, "", certain=True, in_model=False)])
    while pending:
        whole = pending.popleft()
        kinds = alternatives(whole.hint)
        for kind in kinds:
            certain = whole.certain and len(kinds) == 1
            part = Part(kind, whole.path, certain, whole.in_model, beside_str=str in kinds)
            if (key := dataclasses.replace(part, path="")) not in seen:
                seen.append(key)
                yield part
                pending.extend(_inside(part))


def _inside(part: Part) -> Iterator[Part]:
    fields: dict[str, Member] = {}
    if is_model := is_a(part.hint, BaseModel):
        fields = {
            n: Member(f.annotation, f.is_required()) for n, f in part.hint.model_fields.items()
        }
    elif is_record(part.hint):
        with suppress(NameError, TypeError):
            fields = members(part.hint)
    elif is_a(part.hint, Iterable):
        for item in item_types(part.hint):
            if item is not Ellipsis:
                yield Part(item, part.path, False, part.in_model)
    for name, member in fields.items():
        path = f"{part.path}.{name}".removeprefix(".")
        yield Part(member.hint, path, part.certain and member.required, part.in_model or is_model)


def item_types(container: Any) -> tuple[Any, ...]:
    """Also of a class such as `class Lines(list[Line])`."""
    spellings = (container, *getattr(class_of(container), "__orig_bases__", ()))
    return next((get_args(s) for s in spellings if is_a(s, Iterable) and get_args(s)), ())


def name_of(hint: Any) -> str:
    if len(kinds := alternatives(hint)) > 1:
        return " | ".join(map(name_of, kinds))
    [kind] = kinds
    if kind is NoneType:
        return "None"
    return kind.__name__ if isinstance(kind, type) else str(kind).replace("typing.", "")[:120]


def _is_required(hint: Any, otherwise: bool) -> bool:
    """Under `from __future__ import annotations`, a `TypedDict` cannot see `NotRequired` itself."""
    while (origin := get_origin(hint)) in _WRAPPERS:
        if origin in (Required, NotRequired):
            return origin is Required
        hint = get_args(hint)[0]
    return otherwise


def _arguments(hint: Any, parameters: tuple[Any, ...]) -> dict[Any, Any]:
    """What each type variable stands for, such as `T` for `int` in `Page[int]`."""
    arguments = dict(zip(parameters, get_args(hint), strict=False))
    for base in getattr(class_of(hint), "__orig_bases__", ()):
        if is_record(base):
            inherited = getattr(class_of(base), "__parameters__", ())
            arguments = _arguments(_filled(base, arguments), inherited) | arguments
    return arguments


def _filled(hint: Any, arguments: dict[Any, Any]) -> Any:
    if isinstance(hint, TypeVar):
        return arguments.get(hint, hint)
    if arguments and get_origin(hint) and (parameters := getattr(hint, "__parameters__", ())):
        return hint[tuple(arguments.get(parameter, parameter) for parameter in parameters)]
    return hint
