"""Filters: trees of `and`, `or`, `not` and `check`."""

import json
import operator
from collections.abc import Callable, Iterator
from typing import Any

from nexusgw.extension.protocol import quoted
from nexusgw_services.pipeline.language.paths import Path
from nexusgw_services.pipeline.language.values import (
    Data,
    NodeError,
    compile_pattern,
    kind_of,
    to_bytes,
)

Filter = Callable[[Data], bool]
_Test = Callable[[Any, Any], bool]


def _ordering(compare: _Test) -> _Test:
    return lambda left, right: left is not None and right is not None and compare(left, right)


def _contains(whole: Any, part: Any) -> bool:
    if isinstance(whole, str):
        return isinstance(part, str) and part in whole
    return isinstance(whole, list) and part in whole


def _matches(found: Any, pattern: Any) -> bool:
    return isinstance(found, str) and bool(pattern.search(to_bytes(found)))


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
    "matches": _matches,
}
_SIGNS = {"et": "=", "ne": "≠", "gt": ">", "gte": "≥", "lt": "<", "lte": "≤"}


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


def paths_in(tree: Any) -> Iterator[Path]:
    """Those of a filter that compiles."""
    for word, inner in (tree or {}).items():
        if word == "check":
            yield from filter(None, _paths_of(inner))
        else:
            for branch in [inner] if word == "not" else inner:
                yield from paths_in(branch)


def _paths_of(check: Data) -> tuple[Path, Path | None]:
    """Its key, and its value if that is a path."""
    name, key, value = str(check.get("operator")), Path.of(check.get("key")), check.get("value")
    is_path = isinstance(value, str) and value.startswith(("$.", "$['", '$["'))
    other = Path.of(value).singular() if is_path and name != "matches" else None
    return key if name.endswith("exists") else key.singular(), other


def _compile_check(check: Data) -> Filter:
    if unknown := check.keys() - {"key", "operator", "value"}:
        raise ValueError(f"a check has key, operator and value, and no {quoted(min(unknown))}")
    name, (path, other), value = str(check.get("operator")), _paths_of(check), check.get("value")
    if (test := _OPERATORS.get(name)) is None:
        raise ValueError(f"unknown operator {quoted(name)}. Known: {', '.join(_OPERATORS)}")
    if "value" not in check and not name.endswith("exists"):
        raise ValueError(f"operator {name} needs a value")

    if name == "matches":
        value = compile_pattern(value)
    elif name == "in" and other is None and not isinstance(value, list):
        raise ValueError("operator in needs an array, or the path of one")

    def matches(data: Data) -> bool:
        left, right = path.read(data), other.read(data) if other else value
        try:
            return test(left, right)
        except TypeError:
            raise NodeError(
                f"{path} is {kind_of(left)}, which {name} cannot compare with {kind_of(right)}."
            ) from None

    return matches


def in_words(tree: Any, *, nested: bool = False) -> str:
    """A filter that compiles, as a person would write it."""
    match list((tree or {}).items()):
        case [("check", check)]:
            name = check["operator"]
            value = (
                "" if name.endswith("exists") else json.dumps(check["value"], ensure_ascii=False)
            )
            return f"{check['key']} {_SIGNS.get(name, name)} {value}".rstrip()
        case [("not", branch)]:
            return f"not ({in_words(branch)})"
        case [(word, branches)]:
            text = f" {word} ".join(in_words(branch, nested=True) for branch in branches)
            return f"({text})" if nested and len(branches) > 1 else text or "always"
    return "never"
