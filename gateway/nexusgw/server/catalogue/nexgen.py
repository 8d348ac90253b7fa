"""A catalogue as the definition file from which Temporal's `nexgen` generates typed clients.

`nexgen` reads a strict subset of JSON Schema, and refuses a whole file over one type outside it.
So a check that it cannot express is dropped, since the gateway still makes it, and an operation
with a shape that it cannot express is left out and named.
"""

import keyword
import re
from collections.abc import Container, Iterable
from typing import Any

from nexusgw.server.catalogue.documents import (
    BINARY,
    DEFS,
    MESSAGE,
    NOTHING,
    Definitions,
    Schema,
    resolve,
)

_KEPT = (
    *("type", "description", "required", "contentEncoding", "minLength", "maxLength"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minItems", "maxItems"),
)
_FORMATS = ("date", "date-time", "duration", "email", "ipv4", "ipv6", "time", "uri", "uuid")
_WORD = re.compile(r"[A-Za-z][A-Za-z0-9_-]*")
# Keywords of Python, Java and TypeScript (Go and C# capitalise), then the Java code's own locals.
_TAKEN = """
    abstract boolean byte case catch char const debugger default delete do double enum export
    extends false final float function goto implements instanceof int interface let long native new
    null package private protected public short static strictfp super switch synchronized this
    throw throws transient true typeof var void volatile
    context element field index items length node parsed parser path violation violations
"""
_RESERVED = frozenset([*keyword.kwlist, *_TAKEN.split()])


class _Outside(Exception):
    def __init__(self, where: str, what: str) -> None:
        super().__init__(f"{where} is {what}")


def export(services: Iterable[dict[str, Any]]) -> tuple[dict[str, Any], list[str]]:
    """The file's content, and a line about each operation that is not in it."""
    definitions, left_out = Definitions(), []
    exported: dict[str, Any] = {}
    for service in services:
        operations: dict[str, Any] = {}
        for operation in service["operations"]:
            try:
                sides = {side: _side(side, operation[side]) for side in ("input", "output")}
            except _Outside as outside:
                left_out.append(f"{service['name']}/{operation['name']}: {outside}")
                continue
            entry = _named(operation) | {k: definitions.add(v) for k, v in sides.items() if v}
            name = _identifier(operation["name"], "Call")
            name = name[0].lower() + name[1:]
            operations[_unused(name + "Operation" * (name in _RESERVED), operations)] = entry
        if operations:
            name = _identifier(service["name"], "Nexus").removesuffix("Service") + "Service"
            exported[_unused(name, exported)] = _named(service) | {"operations": operations}
    document = {
        "nexusrpc": "1.0.0",
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "services": exported,
    }
    return document | ({"$defs": definitions.by_name} if definitions.by_name else {}), left_out


def _side(side: str, schema: Schema) -> Schema | None:
    if schema == NOTHING:
        return None
    if MESSAGE in schema:
        raise _Outside(f"the {side}", f"the protobuf message {schema[MESSAGE]}")
    if schema == BINARY or resolve(schema, schema).get("type") != "object":
        raise _Outside(f"the {side}", "not an object" if schema else "of any type")
    lowering = _Lowering(schema)
    return {**lowering.lower(schema, f"the {side}"), "$defs": lowering.definitions}


class _Lowering:
    def __init__(self, root: Schema) -> None:
        self._root = root
        self.definitions: dict[str, Schema] = {}

    def lower(self, node: Schema, where: str) -> Schema:
        if "$ref" in node:
            return self._reference(node, where)
        lowered = {key: node[key] for key in _KEPT if key in node}
        if choices := node.get("anyOf") or node.get("oneOf"):
            branches = [self.lower(choice, where) for choice in choices]
            kinds = [b.get("type", "object").replace("integer", "number") for b in branches]
            if len(set(kinds)) < len(kinds):
                raise _Outside(where, "a union of types that look alike in JSON")
            return lowered | {"oneOf": branches}
        if "type" not in node:
            raise _Outside(where, "of any type")
        if "prefixItems" in node:
            raise _Outside(where, "a tuple")
        if node["type"] == "array":
            lowered["items"] = self.lower(node.get("items", {}), f"an item of {where}")
        elif node["type"] == "object":
            lowered |= self._members(node, where)
        if node.get("format") in _FORMATS:
            lowered["format"] = node["format"]
        values = node.get("enum", [node["const"]] if "const" in node else [])
        if values and all(isinstance(value, str) and _WORD.fullmatch(value) for value in values):
            lowered["enum"] = values
        return lowered

    def _reference(self, node: Schema, where: str) -> Schema:
        """Only objects may have names: an enumeration is written where it is used."""
        name = node["$ref"].removeprefix(DEFS)
        target = self._root["$defs"][name]
        if target.get("type") != "object":
            return self.lower(resolve(node, self._root), where)
        if name not in self.definitions:
            self.definitions[name] = {}  # Before its members, one of which may lead back here.
            self.definitions[name] = self.lower(target, name)
        return {key: node[key] for key in ("$ref", "description") if key in node}

    def _members(self, node: Schema, where: str) -> Schema:
        if "properties" not in node:
            values = node.get("additionalProperties", True)
            if isinstance(values, dict):
                values = self.lower(values, f"a value of {where}") if values else True
            return {"additionalProperties": values}
        members = {}
        for name, member in node["properties"].items():
            members[name] = self.lower(member, f"{where}.{name}")
            if name in _RESERVED:
                members[name] |= {f"x-{tool}-name": f"{name}_" for tool in ("py", "java", "ts")}
        return {"properties": members}


def _named(described: dict[str, Any]) -> dict[str, str]:
    text = described.get("description")
    return {"fqn": described["name"]} | ({"description": text} if text else {})


def _identifier(name: str, prefix: str) -> str:
    """`nexgen` wants two or more letters and digits. The real name goes in `fqn`."""
    words = "".join(word[0].upper() + word[1:] for word in re.findall("[A-Za-z0-9]+", name))
    return words if len(words) > 1 and words[0].isalpha() else prefix + words


def _unused(name: str, taken: Container[str]) -> str:
    return _unused(f"{name}2", taken) if name in taken else name
