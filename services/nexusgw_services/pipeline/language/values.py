"""Events, and places in them. An event is never changed in place, so branches can share one."""

import json
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import re

Data = dict[str, Any]
Location = tuple[str | int, ...]
"""The keys and indexes that lead to one value."""

MISSING: Any = object()

to_json = json.JSONEncoder(separators=(",", ":"), allow_nan=False, check_circular=False).encode
"""In ASCII, so that whatever an event holds can be stored. Integers of any size stay exact."""


class NodeError(Exception):
    """A node cannot handle an event. The message never quotes a value, which may be secret."""


class NoObject(Exception):
    """A key was to be set inside this value."""


def read(data: Any, location: Location, default: Any = None) -> Any:
    for step in location:
        if (data := _child(data, step)) is MISSING:
            return default
    return data


def edited(data: Any, locations: Collection[Location], change: Callable[[Any], Any]) -> Any:
    """A copy with each location's value changed, or removed if `change` gives `MISSING`.

    Of two locations that hold one another, the outer counts. Missing or null parents are made.
    """
    if () in locations:
        return change(data)
    below = _by_first_step(locations)
    if isinstance(data, list) and all(isinstance(step, int) for step in below):
        items = (edited(v, below[n], change) if n in below else v for n, v in enumerate(data))
        return [item for item in items if item is not MISSING]
    if not (isinstance(data, dict) or data is None or data is MISSING):
        raise NoObject(kind_of(data))
    copy: dict[Any, Any] = dict(data) if isinstance(data, dict) else {}
    for step, rest in below.items():
        copy[step] = edited(copy.get(step, MISSING), rest, change)
        if copy[step] is MISSING:
            del copy[step]
    return copy


def picked(data: Any, locations: Collection[Location]) -> Any:
    """Only the values at locations that exist. The items of an array keep their order."""
    if () in locations:
        return data
    below = _by_first_step(locations)
    if isinstance(data, list):
        return [picked(item, below[n]) for n, item in enumerate(data) if n in below]
    return {step: picked(data[step], rest) for step, rest in below.items()}


def _child(data: Any, step: str | int) -> Any:
    if isinstance(data, dict):
        return data.get(step, MISSING)
    is_item = isinstance(data, list) and isinstance(step, int) and step < len(data)
    return data[step] if is_item else MISSING


def _by_first_step(locations: Collection[Location]) -> dict[str | int, list[Location]]:
    below: dict[str | int, list[Location]] = {}
    for location in locations:
        below.setdefault(location[0], []).append(location[1:])
    return below


def as_string(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def to_bytes(text: str) -> bytes:
    """UTF-8 that also holds half an emoji, as JSON does when text was cut inside one."""
    return text.encode(errors="surrogatepass")


def kind_of(value: Any) -> str:
    kinds = {str: "a string", bool: "a boolean", list: "an array", dict: "an object"}
    return "null" if value is None else kinds.get(type(value), "a number")


def compile_pattern(text: object) -> "re.Pattern[bytes]":
    """For text from `to_bytes`. RE2 takes time in proportion to the text, whatever the pattern."""
    import re2  # Most pipelines never need it.

    if not isinstance(text, str):
        raise ValueError("a pattern must be a string")
    options = re2.Options()
    options.log_errors = False
    try:
        pattern: re.Pattern[bytes] = re2.compile(text.encode(), options)  # type: ignore[no-untyped-call]
    except re2.error as error:
        raise ValueError(f"not an RE2 pattern: {error.args[0].decode()[:100]}") from None
    return pattern
