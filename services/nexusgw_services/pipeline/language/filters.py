"""Filters: trees of `and`, `or`, `not` and `check`."""

import operator
from collections.abc import Callable
from typing import Any

from nexusgw.extension.protocol import quoted
from nexusgw_services.pipeline.language.values import (
    Data,
    NodeError,
    compile_pattern,
    kind_of,
    parse_path,
    read,
    shown,
)

Filter = Callable[[Data], bool]
_Test = Callable[[Any, Any], bool]


def _ordering(compare: _Test) -> _Test:
    return lambda left, right: left is not None and right is not None and compare(left, right)


def _contains(whole: Any, part: Any) -> bool:
    if isinstance(whole, str):
        return isinstance(part, str) and part in whole
    return isinstance(whole, list) and part in whole


_OPERATORS: dict[str, _Test] = {
    "et": operator.eq,
    "ne": operator.ne,
    "gt": _ordering(operator.gt),
    "gte": _ordering(operator.ge),
    "lt": _ordering(operator.lt),
    "lte": _ordering(operator.le),
    "exists": lambda found, _: found is not None,
    "not_exists": lambda found, _: found is None,
    "in": lambda found, choices: isinstance(choices, list) and found in choices,
    "contains": _contains,
    "matches": lambda found, pattern: isinstance(found, str) and bool(pattern.search(found)),
}


def compile_filter(tree: Any) -> Filter:
    """A null or empty filter never matches. An empty `and` or `or` always does."""
    if tree is None or tree == {}:
        return lambda _: False
    match list(tree.items()) if isinstance(tree, dict) else None:
        case [("and" | "or" as word, list(branches))]:
            parts = [compile_filter(branch) for branch in branches]
            combine = any if word == "or" and parts else all
            return lambda data: combine(part(data) for part in parts)
        case [("not", dict(branch))]:
            inner = compile_filter(branch)
            return lambda data: not inner(data)
        case [("check", dict(check))]:
            return _compile_check(check)
    raise ValueError("a filter is one of {and: [...]}, {or: [...]}, {not: {...}}, {check: {...}}")


def _compile_check(check: Data) -> Filter:
    if unknown := check.keys() - {"key", "operator", "value"}:
        raise ValueError(f"a check has key, operator and value, and no {quoted(min(unknown))}")
    name, path, value = str(check.get("operator")), parse_path(check.get("key")), check.get("value")
    if (test := _OPERATORS.get(name)) is None:
        raise ValueError(f"unknown operator {quoted(name)}. Known: {', '.join(_OPERATORS)}")
    if "value" not in check and not name.endswith("exists"):
        raise ValueError(f"operator {name} needs a value")

    other = None
    if name == "matches":
        value = compile_pattern(value)
    elif isinstance(value, str) and value.startswith("$."):
        other = parse_path(value)
    elif name == "in" and not isinstance(value, list):
        raise ValueError("operator in needs an array, or the path of one")

    def matches(data: Data) -> bool:
        left, right = read(data, path), read(data, other) if other else value
        try:
            return test(left, right)
        except TypeError:
            raise NodeError(
                f"{shown(path)} is {kind_of(left)}, which {name} cannot compare "
                f"with {kind_of(right)}."
            ) from None

    return matches
