"""Schemas that stand alone, and the definitions of several gathered into one document."""

from itertools import count
from typing import Any

Schema = dict[str, Any]
"""JSON Schema 2020-12. Named types are under its own `$defs`."""

DEFS = "#/$defs/"
NOTHING: Schema = {"type": "null"}
BINARY: Schema = {"type": "string", "contentMediaType": "application/octet-stream"}
MESSAGE = "x-protobuf-message"
ONEOF = "x-protobuf-oneof"


def resolve(node: Schema, root: Schema) -> Schema:
    """The definition that a reference stands for, or the node itself if it is none."""
    if "$ref" not in node:
        return node
    beside = {key: value for key, value in node.items() if key != "$ref"}
    return {**root["$defs"][node["$ref"].removeprefix(DEFS)], **beside}


class Definitions:
    def __init__(self, prefix: str = DEFS) -> None:
        self._prefix = prefix
        self.by_name: dict[str, Schema] = {}

    def add(self, schema: Schema) -> Schema:
        """Take over a schema's definitions. If another type has one of the names, number them."""
        for number in count(1):
            names = {
                name: f"{name}{number if number > 1 else ''}" for name in schema.get("$defs", ())
            }
            moved: Schema = _with_references(
                schema, {DEFS + a: self._prefix + b for a, b in names.items()}
            )
            own = {names[name]: body for name, body in moved.pop("$defs", {}).items()}
            if all(self.by_name.get(name, body) == body for name, body in own.items()):
                break
        self.by_name |= own
        return moved


def _with_references(node: Any, new: dict[str, str]) -> Any:
    if isinstance(node, dict):
        return {key: _with_references(value, new) for key, value in node.items()}
    if isinstance(node, list):
        return [_with_references(item, new) for item in node]
    return new.get(node, node) if isinstance(node, str) else node
