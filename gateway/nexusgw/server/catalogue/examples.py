"""A value that fits a schema, for a person to start from. Patterns are not followed."""

import math
from contextlib import suppress
from copy import deepcopy
from typing import Any

from google.protobuf.descriptor import Descriptor

from nexusgw.payloads.inputs import is_json_type
from nexusgw.payloads.typed.reading import reader_of
from nexusgw.server.catalogue.documents import ONEOF, Schema, resolve
from nexusgw.targets.target import Described

_DEPTH = 3  # Named types deeper than this show only what they require.
_FORMATS = {
    "base64": "Ynl0ZXM=",
    "date": "2030-01-31",
    "date-time": "2030-01-31T12:00:00Z",
    "duration": "PT1S",
    "email": "someone@example.com",
    "ipv4": "192.0.2.1",
    "ipv4network": "192.0.2.0/24",
    "ipv6": "2001:db8::1",
    "time": "12:00:00Z",
    "uri": "https://example.com",
    "uuid": "00000000-0000-4000-8000-000000000000",
}


def example_of(schema: Schema) -> Any:
    return _example(schema, schema, ())


def accepted_example(hint: Any, schema: Schema) -> Any:
    """None if the type's patterns or checks refuse even an example of what it requires."""
    example = example_of(schema)
    if isinstance(hint, Descriptor) or not is_json_type(hint):
        return example
    required = resolve(schema, schema).get("required", ())
    least = {name: example.get(name) for name in required} if isinstance(example, dict) else example
    is_described = isinstance(hint, Described)  # It may have hundreds of optional fields.
    for candidate in (least,) if is_described else (example, least):
        with suppress(Exception):  # The type's own code may raise anything.
            (hint.check if is_described else reader_of(hint).convert)(deepcopy(candidate))
            return candidate
    return None


def _example(node: Schema, root: Schema, within: tuple[str, ...]) -> Any:
    if reference := node.get("$ref"):
        if within.count(reference) > 1:
            return None  # A type that requires itself has no value.
        within = (*within, reference)
    node, brief = resolve(node, root), len(within) > _DEPTH or len(set(within)) < len(within)
    if node.get("examples"):
        return node["examples"][0]
    for given in (node.get("default"), node.get("const"), *node.get("enum", ())):
        if given not in (None, [], {}):
            return given
    if choices := node.get("anyOf") or node.get("oneOf"):
        nullable = {"type": "null"} in choices
        return None if brief and nullable else _example(choices[0], root, within)
    if "allOf" in node:
        parts = [_example(part, root, within) for part in node["allOf"]]
        objects = [part for part in parts if isinstance(part, dict)]
        return {name: v for part in objects for name, v in part.items()} if objects else parts[0]
    match node.get("type", "object" if "properties" in node else None):
        case "object":
            fields = _shown(node, brief)
            return {name: _example(field, root, within) for name, field in fields.items()}
        case "array":
            length = min(node.get("minItems", 0 if brief else 1), node.get("maxItems", math.inf))
            items = node.get("prefixItems") or [node.get("items") or {}] * length
            return [_example(item, root, within) for item in items]
        case "string":
            form = node.get("format") or node.get("contentEncoding", "")
            text = "text".ljust(node.get("minLength", 0), "t")[: node.get("maxLength")]
            return _FORMATS.get(form, text)
        case "integer" | "number":
            return _number(node)
        case "boolean":
            return True
    return None


def _shown(node: Schema, brief: bool) -> dict[str, Schema]:
    """The fields to show: of a protobuf `oneof`, only the first."""
    shown, oneofs = {}, set()
    for name, field in node.get("properties", {}).items():
        if name in node.get("required", ()) or not (brief or field.get(ONEOF) in oneofs):
            shown[name] = field
        if ONEOF in field:
            oneofs.add(field[ONEOF])
    return shown


def _number(node: Schema) -> float:
    """The number nearest to 1 within the bounds."""
    above: float = node.get("exclusiveMinimum", -math.inf)
    below: float = node.get("exclusiveMaximum", math.inf)
    least: float = node.get("minimum", above)
    most: float = node.get("maximum", below)
    step: float = node.get("multipleOf", 1)
    number = min(max(step, least), most)
    number += step * ((number == above) - (number == below))
    return number if above < number < below and least <= number <= most else (least + most) / 2
