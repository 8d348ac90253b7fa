"""JSONPath queries, as RFC 9535 defines them."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import takewhile
from typing import Any

from jsonpath import JSONPath, JSONPathEnvironment, JSONPathError
from jsonpath.function_extensions import ExpressionType, FilterFunction
from jsonpath.segments import JSONPathChildSegment, JSONPathSegment
from jsonpath.selectors import NameSelector

from nexusgw_services.pipeline.language.values import (
    Data,
    Location,
    NodeError,
    compile_pattern,
    to_bytes,
)

MATCHES = 100_000

_pattern = lru_cache(maxsize=128)(compile_pattern)


class _PatternFunction(FilterFunction):
    """`match` or `search` with RE2, so that no event can make a pattern take hours."""

    arg_types = (ExpressionType.VALUE, ExpressionType.VALUE)
    return_type = ExpressionType.LOGICAL

    def __init__(self, *, whole: bool) -> None:
        self._whole = whole

    def __call__(self, text: object, pattern: object) -> bool:
        if not (isinstance(text, str) and isinstance(pattern, str)):
            return False
        try:
            compiled = _pattern(pattern)
        except ValueError:  # The RFC says false, under which `redact` would hide nothing.
            raise NodeError("A path's match or search was given no RE2 pattern.") from None
        return bool((compiled.fullmatch if self._whole else compiled.search)(to_bytes(text)))


_ENVIRONMENT = JSONPathEnvironment(strict=True)
_ENVIRONMENT.function_extensions["match"] = _PatternFunction(whole=True)
_ENVIRONMENT.function_extensions["search"] = _PatternFunction(whole=False)


class Query:
    def __init__(self, text: str) -> None:
        try:
            compiled = _ENVIRONMENT.compile(text)
        except JSONPathError as error:
            raise ValueError(str(error.message)[:100]) from None
        except RecursionError:
            raise ValueError("it is nested too deep") from None
        assert isinstance(compiled, JSONPath)  # Unions are not in the RFC.
        segments = compiled.segments
        names = [*takewhile(lambda name: name is not None, map(_name, reversed(segments)))]
        self.is_singular = compiled.singular_query()
        self.steps = len(segments)
        self.last_names: Location = tuple(str(name) for name in reversed(names))
        """The plain keys that it ends with."""
        self._head = JSONPath(env=_ENVIRONMENT, segments=segments[: len(segments) - len(names)])

    def heads(self, data: Data) -> Iterator[Location]:
        """What the query selects before its `last_names`."""
        try:
            for count, match in enumerate(self._head.finditer(data)):
                if count == MATCHES:
                    raise NodeError(f"A path selects over {MATCHES} values.")
                yield match.parts
        except JSONPathError:
            raise NodeError("The event is nested too deep for a path with `..`.") from None


def _name(segment: JSONPathSegment) -> Any:
    match segment:
        case JSONPathChildSegment(selectors=[NameSelector(name=name)]):
            return name
    return None
