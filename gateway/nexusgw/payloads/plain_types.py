"""Plain types: JSON's own, and dataclasses of them that run no code of their own when made.

msgspec reads these many times faster than `json_types`, and what it accepts it reads alike. What
it refuses goes to `json_types`, which is more lenient and words the refusal.
"""

import dataclasses
from collections.abc import Callable
from contextlib import suppress
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import msgspec

_SCALARS = (int, float, str, bool, NoneType, Any)


def quick_reader(hint: Any) -> Callable[[bytes], Any] | None:
    """None unless the type is plain."""
    with suppress(NameError, TypeError):  # Hints that cannot be resolved.
        if _is_plain(hint, within=()):
            return msgspec.json.Decoder(hint).decode
    return None


def _is_plain(hint: Any, within: tuple[type, ...]) -> bool:
    origin, args = get_origin(hint), get_args(hint)
    if origin is None and isinstance(hint, type) and _is_bare_dataclass(hint):
        fields = () if hint in within else get_type_hints(hint, include_extras=True).values()
        return all(_is_plain(field, (*within, hint)) for field in fields)
    optional = origin in (Union, UnionType) and len(args) == 2 and NoneType in args
    if optional or origin is list or (origin is dict and args[:1] == (str,)):
        return all(_is_plain(arg, within) for arg in args)
    return hint in _SCALARS


def _is_bare_dataclass(kind: type) -> bool:
    """msgspec sets the fields itself, and calls no `__init__`."""
    if not dataclasses.is_dataclass(kind) or hasattr(kind, "__post_init__"):
        return False
    code = getattr(vars(kind).get("__init__"), "__code__", None)
    generated = code is not None and code.co_filename == "<string>"
    hooked = type(kind).__call__ is not type.__call__ or any(
        "__new__" in vars(base) or ("__setattr__" in vars(base) and not _is_frozen(base))
        for base in kind.__mro__[:-1]
    )
    return generated and not hooked and all(field.init for field in dataclasses.fields(kind))


def _is_frozen(kind: type) -> bool:
    return bool(getattr(vars(kind).get("__dataclass_params__"), "frozen", False))
