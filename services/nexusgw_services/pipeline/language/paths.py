"""Paths into an event.

`$.a.b` walks objects, whatever the keys between its dots are made of. A path with more to it, such
as `$.users[*].email`, is a JSONPath query. Any other text is one top-level key.
"""

import re
from dataclasses import dataclass, replace
from typing import Annotated, Any, Self

from pydantic import PlainValidator

from nexusgw.extension import limits
from nexusgw.extension.protocol import quoted
from nexusgw_services.pipeline.language.queries import Query
from nexusgw_services.pipeline.language.values import MISSING, Data, Location, read

# No brackets, wildcards or backslashes, and no quote or space at either end.
_PLAIN_KEY = re.compile(r"(?![\s'\"])[^][*\\]+(?<![\s'\"])")
_MEANT_AS_A_QUERY = re.compile(r"\$$|\s*\$\s*[.[]|.*\[[*?'\"]")


@dataclass(frozen=True, slots=True)
class Path:
    text: str
    keys: Location
    """The text split at its dots, which is how release 0.1.0 read every path. An event that has
    these very keys, as a web form has `items[0]`, is still understood."""
    query: Query | None = None
    flaw: str | None = None
    """Why `put` refuses it. In a pipeline that was stored before, it goes by `keys` alone."""

    @classmethod
    def of(cls, text: object) -> Self:
        if not isinstance(text, str) or not text:
            raise ValueError("expected a key, or a path such as $.a.b")
        is_dotted = text.startswith("$.")
        keys = tuple(text[2:].split(".")) if is_dotted else (text,)
        if len(keys) > limits.JSON_DEPTH:
            raise ValueError(f"a path has at most {limits.JSON_DEPTH} steps")
        if all(map(_PLAIN_KEY.fullmatch, keys)) if is_dotted else not _MEANT_AS_A_QUERY.match(text):
            return cls(text, keys)
        try:
            return cls(text, keys, _compile(text))
        except ValueError as error:
            advice = "Put a key with unusual characters in brackets, as in $.a['b.c']"
            return cls(text, keys, flaw=f"{quoted(text)} cannot be followed: {error}. {advice}")

    def __str__(self) -> str:
        return self.text if self.text.startswith("$") else f"$.{self.text}"

    def singular(self) -> Self:
        """For a use that needs one value."""
        if self.query is None or self.query.is_singular:
            return self
        flaw = f"{quoted(self.text)} can select several values, and one is needed here"
        return replace(self, query=None, flaw=flaw)

    def places(self, data: Data) -> list[Location]:
        """Where it leads, including to keys that the event does not have yet."""
        if self.query is None:
            return [self.keys]
        literal = [] if read(data, self.keys, MISSING) is MISSING else [self.keys]
        return literal + [(*head, *self.query.last_names) for head in self.query.heads(data)]

    def find(self, data: Data) -> list[Location]:
        return [place for place in self.places(data) if read(data, place, MISSING) is not MISSING]

    def read(self, data: Data, default: Any = None) -> Any:
        """The first value that is not null."""
        if self.query is None:
            return read(data, self.keys, default)
        values = [read(data, place) for place in self.find(data)]
        return next((value for value in values if value is not None), None if values else default)


def _compile(text: str) -> Query:
    if not text.startswith("$"):
        raise ValueError("a path begins with $")
    query = Query(text)
    if not 0 < query.steps <= limits.JSON_DEPTH:
        raise ValueError(f"a path has 1 to {limits.JSON_DEPTH} steps, and $.* is every key")
    return query


AnyPath = Annotated[Path, PlainValidator(Path.of)]
SingularPath = Annotated[Path, PlainValidator(lambda text: Path.of(text).singular())]
