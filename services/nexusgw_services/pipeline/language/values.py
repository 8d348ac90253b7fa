"""Events, and paths into them. An event is never changed in place, so branches can share one."""

import json
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BeforeValidator

from nexusgw.extension import limits

if TYPE_CHECKING:
    import re

Data = dict[str, Any]

MISSING: Any = object()

to_json = json.JSONEncoder(separators=(",", ":"), allow_nan=False, check_circular=False).encode
"""In ASCII, so that whatever an event holds can be stored. Integers of any size stay exact."""


class NodeError(Exception):
    """A node cannot handle an event. The message never quotes a value, which may be secret."""


def parse_path(text: object) -> tuple[str, ...]:
    """`$.a.b` walks objects. Any other text is one top-level key."""
    if not isinstance(text, str) or not text:
        raise ValueError("expected a key, or a path such as $.a.b")
    steps = tuple(text[2:].split(".")) if text.startswith("$.") else (text,)
    if len(steps) > limits.JSON_DEPTH:
        raise ValueError(f"a path has at most {limits.JSON_DEPTH} steps")
    return steps


Path = Annotated[tuple[str, ...], BeforeValidator(parse_path)]


def shown(path: Path) -> str:
    return "$." + ".".join(path)


def read(data: Any, path: Path, default: Any = None) -> Any:
    for step in path:
        if not isinstance(data, dict) or step not in data:
            return default
        data = data[step]
    return data


def with_value(data: Any, path: Path, value: Any) -> Data:
    """A parent that is missing, or is no object, becomes one."""
    parent = data if isinstance(data, dict) else {}
    head, rest = path[0], path[1:]
    return {**parent, head: with_value(parent.get(head), rest, value) if rest else value}


def without(data: Data, path: Path) -> Data:
    head, rest = path[0], path[1:]
    if not rest:
        return {key: value for key, value in data.items() if key != head}
    return {**data, head: without(data[head], rest)} if isinstance(data.get(head), dict) else data


def as_string(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def kind_of(value: Any) -> str:
    kinds = {str: "a string", bool: "a boolean", list: "an array", dict: "an object"}
    return "null" if value is None else kinds.get(type(value), "a number")


def compile_pattern(text: object) -> "re.Pattern[str]":
    """RE2 takes time in proportion to the text, whatever the pattern."""
    import re2  # Most pipelines never need it.

    if not isinstance(text, str):
        raise ValueError("a pattern must be a string")
    options = re2.Options()
    options.log_errors = False
    try:
        pattern: re.Pattern[str] = re2.compile(text, options)  # type: ignore[no-untyped-call]
    except re2.error as error:
        raise ValueError(f"not an RE2 pattern: {error.args[0].decode()[:100]}") from None
    return pattern
