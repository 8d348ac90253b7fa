"""From an input to a request: parameters are taken from it by name, and the rest is the body."""

from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any
from urllib.parse import parse_qs, quote, urlencode

import msgspec
from temporalio.api.common.v1 import Payload

from nexusgw.protocol.content import BYTES, JSON, NULL, PROTO_JSON, Content, encoding_of, to_content
from nexusgw.protocol.errors import bad_request, quoted
from nexusgw.protocol.json_text import parse_json
from nexusgw.protocol.templates import paths_in, substitute, value_at
from nexusgw.targets.http.resources import (
    BODY_FIELD,
    FORM_TYPE,
    NO_BODY,
    Resource,
    RestRequest,
    Style,
)

_URL_BYTES = 8000  # What HTTP asks every server to take.
_SCALARS = (str, int, Decimal, bool)

# A float would round an amount of money.
_decode = msgspec.json.Decoder(float_hook=Decimal).decode
_encode = msgspec.json.Encoder(decimal_format="number").encode


def request_for(resource: Resource, input: Payload, inbox_url: str | None = None) -> RestRequest:
    """Raises a 400 that names what is wrong. `inbox_url` is for a service that calls back."""
    encoding, body = encoding_of(input), resource.body
    if encoding not in (JSON, PROTO_JSON, NULL, BYTES):
        raise bad_request(f"A REST service takes JSON, and this input is {quoted(encoding)}.")
    takes_fields = resource.check or resource.query or "{" in resource.path or inbox_url
    if not takes_fields and body is not None and body.media_type != FORM_TYPE:
        content = Content(body.media_type, input.data) if encoding == PROTO_JSON else None
        return RestRequest(resource.path, content or to_content(input))

    fields = fields_of(input)
    if resource.declared.callback is not None:
        _put(fields, resource.declared.callback.field, inbox_url)
    for name in resource.query.keys() & fields.keys():
        if fields[name] is None and not (body and name in body.fields):
            del fields[name]  # A typed caller sends null for what it leaves out.
    if resource.check is not None:
        resource.check(_as_checked(fields))

    path = fill_path(resource.path, fields)
    taken = {*paths_in(resource.path), *resource.query} - (body.fields if body else set())
    rest = {name: value for name, value in fields.items() if name not in taken}
    in_query = {name: fields[name] for name in resource.query if name in fields}
    if query := _form(in_query if body else in_query | rest, resource.query):
        path = _with_query(path, query)
    if len(path) > _URL_BYTES:
        raise bad_request(f"The input makes a URL of over {_URL_BYTES} characters.")
    return RestRequest(path, _content(resource, rest))


def fields_of(input: Payload) -> dict[str, Any]:
    encoding = encoding_of(input)
    if encoding == NULL:
        return {}
    try:
        value = _decode(input.data) if encoding != BYTES else input.data
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise bad_request(f"Invalid input: {error}.") from None
    if not isinstance(value, dict | None):
        raise bad_request(
            "Invalid input: expected one JSON object, with parameters and body in it."
        )
    return value or {}


def fill_path(template: str, *sources: Any) -> str:
    """Each value comes from the first source that has it, and stays within its segment."""

    def text_for(name: str) -> str:
        candidates = (
            source[name] if isinstance(source, dict) and name in source else value_at(source, name)
            for source in sources
        )
        value = next((found for found in candidates if found is not None), None)
        items = value if isinstance(value, list) else [value]
        if items in ([], [""]) or not all(isinstance(item, _SCALARS) for item in items):
            raise bad_request(f"Invalid input: {name}: the path needs text or a number here.")
        return ",".join(quote(_text(item), safe="") for item in items)

    path = substitute(template, text_for)
    # No spelling of these two survives, since servers resolve them even when percent-encoded.
    if not {".", ".."}.isdisjoint(path.partition("?")[0].split("/")):
        raise bad_request("Invalid input: a value in the path cannot be '.' or '..'.")
    return path


def _with_query(path: str, query: str) -> str:
    """Of two parameters with one name, many servers take the last, which would be the caller's."""
    if "?" not in path:
        return f"{path}?{query}"
    declared = parse_qs(path.partition("?")[2], keep_blank_values=True)
    if twice := declared.keys() & parse_qs(query, keep_blank_values=True):
        raise bad_request(f"Invalid input: {min(twice)}: the operation's path sets this already.")
    return f"{path}&{query}"


def _content(resource: Resource, rest: dict[str, Any]) -> Content:
    body = resource.body
    if body is None or not (rest or body.required):
        return NO_BODY
    if body.check is not None:
        body.check(_as_checked(rest))
    if body.media_type == FORM_TYPE:
        return Content(FORM_TYPE, _form(rest, body.styles).encode())
    return Content(body.media_type, _encode(rest[BODY_FIELD] if body.in_field else rest))


def _as_checked(value: Any) -> Any:
    """With floats, which are what a schema's own numbers are."""
    return parse_json(_encode(value))


def _put(fields: dict[str, Any], path: str, value: Any) -> None:
    *parents, last = path.split(".")
    for name in parents:
        if not isinstance(fields.get(name), dict):
            fields[name] = {}
        fields = fields[name]
    fields[last] = value


def _form(fields: Mapping[str, Any], styles: Mapping[str, Style]) -> str:
    pairs = (_pairs(name, value, styles.get(name, "repeat")) for name, value in fields.items())
    return urlencode([pair for several in pairs for pair in several], quote_via=quote)


def _pairs(name: str, value: Any, style: Style) -> Iterator[tuple[str, str]]:
    if value is None:
        return
    if style == "json":
        yield name, _encode(value).decode()
    elif isinstance(value, _SCALARS):
        yield name, _text(value)
    elif style in (",", " ", "|"):
        parts = value if isinstance(value, list) else [x for pair in value.items() for x in pair]
        if any(style in _text(part) for part in parts):
            raise bad_request(
                f"Invalid input: {name}: the service would split an item at {style!r}."
            )
        yield name, style.join(map(_text, parts))
    elif isinstance(value, dict):
        for key, item in value.items():
            if style == "spread":
                yield from _pairs(key, item, "repeat")
            else:
                yield from _pairs(f"{name}[{key}]", item, "brackets")
    elif style != "brackets" and all(isinstance(item, _SCALARS) for item in value):
        yield from ((name, _text(item)) for item in value)
    else:
        for position, item in enumerate(value):
            yield from _pairs(f"{name}[{position}]", item, "brackets")


def _text(value: Any) -> str:
    return value if isinstance(value, str) else _encode(value).decode()
