"""A step's exception as JSON, so that a resumed function can catch it as it did the first time.

A stored name imports nothing: only classes that are already loaded are found.
"""

import json
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from typing import Any

from nexusgw_services.runs import limits
from nexusgw_services.runs.bodies import from_json, to_json


def freeze(error: BaseException) -> bytes:
    return json.dumps(_frozen(error)).encode()


def thaw(data: bytes) -> Exception:
    return _thawed(json.loads(data))


def _frozen(error: BaseException) -> dict[str, Any]:
    args, members = error.args, None
    if isinstance(error, BaseExceptionGroup):
        args, members = (error.message,), [*map(_frozen, error.exceptions)]
    elif isinstance(error, OSError) and error.filename is not None:
        args = (error.errno, error.strerror, error.filename)
    return {
        "classes": [_name(cls) for cls in type(error).__mro__ if issubclass(cls, Exception)],
        "text": str(error)[: limits.ERROR_CHARACTERS],
        "args": [*map(_packed, args)],
        "members": members,
        "attributes": {name: _packed(value) for name, value in vars(error).items()},
    }


def _thawed(frozen: dict[str, Any]) -> Exception:
    """Of its own class or, if that is gone or cannot be made, of the nearest base class."""
    args = [frozen["text"]] if frozen["text"] else []
    with suppress(Exception):
        args = [*map(_unpacked, frozen["args"])] or args
    if frozen["members"]:
        args.append([*map(_thawed, frozen["members"])])
    loaded, error = {_name(cls): cls for cls in _descendants(Exception)}, Exception(*args)
    for cls in (loaded[name] for name in frozen["classes"] if name in loaded):
        # A class's own `__init__` need not take what it left in `args`.
        built_in: Any = next(base for base in cls.__mro__ if base.__module__ == "builtins")
        with suppress(TypeError):
            made = built_in.__new__(cls, *args)
            built_in.__init__(made, *args)
            error = made
            break
    for name, packed in frozen["attributes"].items():
        with suppress(Exception):
            vars(error)[name] = _unpacked(packed)
    return error


def _packed(value: object) -> Any:
    """Its class and its JSON, or None if those would not give it back as it is."""
    with suppress(Exception):
        name = None if value is None else _name(type(value))
        packed = [name, to_json("", value, limits.DETAILS_BYTES).decode()]
        if _unpacked(packed) == value:
            return packed
    return None


def _unpacked(packed: Any) -> Any:
    name, text = packed
    if name is None:
        return None
    module, _, path = name.partition(":")
    return from_json("", text.encode(), reduce(getattr, path.split("."), sys.modules[module]))


def _descendants(cls: type[Exception]) -> Iterator[type[Exception]]:
    for subclass in type.__subclasses__(cls):
        yield subclass
        yield from _descendants(subclass)


def _name(cls: type) -> str:
    return f"{cls.__module__}:{cls.__qualname__}"
