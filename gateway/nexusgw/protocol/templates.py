"""Paths and templates: how a setting names a part of a JSON value.

A path is dotted, as in `order.id`. A template holds paths in braces, as in `ship-{order.id}`.
"""

import re
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import AfterValidator, Field
from temporalio.api.common.v1 import Payload

from nexusgw.protocol import limits
from nexusgw.protocol.content import JSON, PROTO_JSON, encoding_of
from nexusgw.protocol.errors import bad_request
from nexusgw.protocol.json_text import parse_json

_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")


def check_path(path: str) -> str:
    if re.search("[{}]", path) or not all(path.split(".")):
        raise ValueError("expected the names of fields with dots between them, as in order.id")
    return path


def _check_template(template: str) -> str:
    if re.search("[{}]", _PLACEHOLDER.sub("", template)):
        raise ValueError("braces must hold the name of an input field, as in order-{order.id}")
    return template


_Text = Annotated[str, Field(min_length=1, max_length=limits.NAME_BYTES)]
FieldPath = Annotated[_Text, AfterValidator(check_path)]
Template = Annotated[_Text, AfterValidator(_check_template)]


def paths_in(template: str) -> list[str]:
    return _PLACEHOLDER.findall(template)


def substitute(template: str, text_for: Callable[[str], str]) -> str:
    """The template, with each path replaced by what `text_for` makes of it."""
    return _PLACEHOLDER.sub(lambda placeholder: text_for(placeholder[1]), template)


def value_at(value: Any, path: str) -> Any:
    """None if there is nothing at the path."""
    for name in path.split("."):
        value = value.get(name) if isinstance(value, dict) else None
    return value


def text_at(value: Any, path: str) -> str | None:
    """None unless the path holds printable text or an integer, which can name something."""
    found = value_at(value, path)
    text = str(found) if type(found) in (str, int) else ""
    return text if text and text.isprintable() else None


def fill_in(template: str, input: Payload, purpose: str) -> str:
    """The name that a template makes of an input. Raises a 400 if the input lacks a path.

    `purpose` says what the name is for, as in "the workflow ID".
    """
    is_json = encoding_of(input) in (JSON, PROTO_JSON)
    value = parse_json(input.data) if is_json and _PLACEHOLDER.search(template) else None

    def text_for(path: str) -> str:
        if (text := text_at(value, path)) is None:
            raise bad_request(
                f"Invalid input: {path}: {purpose} is made from this field, "
                "so the input must be JSON with printable text or an integer there."
            )
        return text

    name = substitute(template, text_for)
    if len(name.encode(errors="replace")) > limits.NAME_BYTES:
        raise bad_request(f"The input makes {purpose} longer than {limits.NAME_BYTES} bytes.")
    return name
