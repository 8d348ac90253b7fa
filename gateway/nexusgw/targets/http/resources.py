"""One method at one path of a REST service, and what a request to it is made of."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from nexusgw.protocol.content import Content
from nexusgw.registry.http_operations import HttpOperation
from nexusgw.targets.http.schemas import Check

Style = Literal["repeat", "spread", "brackets", "json", ",", " ", "|"]
"""How a list or an object is written in a query or a form. The last three are separators."""

JSON_TYPE = "application/json"
FORM_TYPE = "application/x-www-form-urlencoded"
BODY_FIELD = "body"
NO_BODY = Content(None, b"")


@dataclass(frozen=True, slots=True)
class Body:
    media_type: str = JSON_TYPE
    required: bool = False
    in_field: bool = False
    """It is not an object, so the input holds it in the field `body`."""
    fields: frozenset[str] = frozenset()
    """A parameter with one of these names goes in the body as well."""
    styles: Mapping[str, Style] = field(default_factory=dict)
    check: Check | None = None


@dataclass(frozen=True, slots=True)
class Resource:
    method: str
    path: str
    query: Mapping[str, Style]
    body: Body | None
    """With none, whatever else the input holds goes in the query."""
    check: Check | None = None
    """Of the parameters."""
    description: str = ""
    input: dict[str, Any] = field(default_factory=dict)
    output: dict[str, Any] = field(default_factory=dict)
    declared: HttpOperation = field(default_factory=HttpOperation)

    @property
    def is_safe(self) -> bool:
        """Whether HTTP promises that a request changes nothing."""
        return self.method in ("GET", "HEAD", "OPTIONS")


@dataclass(frozen=True, slots=True)
class RestRequest:
    path: str
    """With its query, and percent-encoded."""
    content: Content
