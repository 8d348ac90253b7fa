"""The schemas of an OpenAPI document, as JSON Schema 2020-12.

Where a document is unclear the result allows more, never less: the service checks its input too,
and a call that the gateway refuses by mistake cannot be made at all.
"""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any
from urllib.parse import unquote

import msgspec
import re2
from jsonschema import Draft202012Validator, ValidationError, validators  # type: ignore[import-untyped]

from nexusgw.payloads.json_schema import first_fault
from nexusgw.protocol.errors import bad_request, quoted

Schema = dict[str, Any]

_DEFS = "#/$defs/"
_SHOWN_BYTES = 32 * 1024  # In some large APIs nearly every type leads to every other.
_TYPES = ("object", "array", "string", "integer", "number", "boolean", "null")
_COUNTS = ("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties")
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
_KEPT: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(("title", "description", "format", "pattern"), (str,)),
    **dict.fromkeys(("enum", "required", "examples"), (list,)),
    **dict.fromkeys(("const", "default"), (str, int, float, bool)),
    **dict.fromkeys(_COUNTS, (int,)),
    **dict.fromkeys(_BOUNDS, (int, float)),
}
_QUIET = re2.Options()
_QUIET.log_errors = False


class Unmappable(Exception):
    """An operation cannot be offered. The message says why, as a clause."""


class Schemas:
    def __init__(self, document: Any) -> None:
        self._document = document
        self._names: dict[str, str] = {}
        """By reference."""
        self._definitions: dict[str, Schema] = {}
        self._uses: dict[str, set[str]] = {}
        self._sizes: dict[str, int] = {}

    def follow(self, node: Any) -> Any:
        """The part of the document that a node stands for."""
        seen = set()
        while isinstance(node, dict) and "$ref" in node:
            if (reference := node["$ref"]) in seen:
                raise Unmappable(f"the reference {quoted(reference)} leads to itself")
            seen.add(reference)
            node = self._at(reference)
        return node

    def read(self, node: Any) -> Schema:
        """Its references point into definitions that all schemas of the document share."""
        schema = self._convert(node)
        self._reached_from(schema)
        return schema

    def branches(self, schema: Schema, keys: tuple[str, ...]) -> Iterator[Schema]:
        """A schema, with all that it refers to or combines under these keywords."""
        yield schema
        if "$ref" in schema:
            yield from self.branches(self._definitions[_name_in(schema)], keys)
        for key in keys:
            for branch in schema.get(key, ()):
                yield from self.branches(branch, keys)

    def check(self, schema: Schema) -> "Check":
        return Check({**schema, "$defs": self._definitions})

    def shown(self, schema: Schema) -> Schema:
        """One that stands alone. If its types are too many, it only names them."""
        reached = self._reached_from(schema)
        if sum(self._sizes[name] for name in reached) > _SHOWN_BYTES:
            top: Schema = _named_only(self._definitions.get(_name_in(schema), schema))
            return top
        own = {name: self._definitions[name] for name in sorted(reached)}
        return {**schema, "$defs": own} if own else schema

    def _reached_from(self, schema: Schema) -> set[str]:
        """Converts each definition on the way, in a loop since their chains can be long."""
        reached, ahead = set[str](), set(_names_in(schema))
        while ahead:
            reached.add(name := ahead.pop())
            if name not in self._definitions:
                reference = next(r for r, known in self._names.items() if known == name)
                definition = self._definitions[name] = self._convert(self._at(reference))
                self._uses[name] = set(_names_in(definition))
                self._sizes[name] = len(msgspec.json.encode(definition))
            ahead |= self._uses[name] - reached
        return reached

    def _at(self, reference: str) -> Any:
        if not reference.startswith("#/"):
            raise Unmappable(f"it refers to {quoted(reference)}, which is outside the document")
        node = self._document
        try:
            for step in unquote(reference[2:]).split("/"):
                key = step.replace("~1", "/").replace("~0", "~")
                node = node[int(key) if isinstance(node, list) else key]
        except (LookupError, TypeError, ValueError):
            raise Unmappable(f"the reference {quoted(reference)} leads nowhere") from None
        return node

    def _name(self, reference: str) -> str:
        if reference not in self._names:
            name = re.sub(r"[^\w.-]", "_", reference.rpartition("/")[2], flags=re.ASCII)
            while name in self._names.values():
                name += "_"
            self._names[reference] = name
        return self._names[reference]

    def _convert(self, node: Any) -> Schema:
        if not isinstance(node, dict):
            return {}
        given = ((key, _plain(value)) for key, value in node.items())
        schema = {key: value for key, value in given if type(value) in _KEPT.get(key, ())}
        if "$ref" in node:
            schema["$ref"] = _DEFS + self._name(node["$ref"])
        if "example" in node:
            schema["examples"] = [node["example"]]
        for bound, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
            if node.get(exclusive) is True and bound in schema:  # As OpenAPI 3.0 says it.
                schema[exclusive] = schema.pop(bound)
        schema |= self._parts(node)

        kinds = node["type"] if isinstance(node.get("type"), list) else [node.get("type")]
        if known := [kind for kind in kinds if kind in _TYPES and kind != "null"]:
            schema["type"] = known if len(known) > 1 else known[0]
        if kinds == ["null"]:
            return {"type": "null"}
        nullable = node.get("nullable") is True or "null" in kinds
        return {"anyOf": [schema, {"type": "null"}]} if nullable else schema

    def _parts(self, node: Schema) -> Schema:
        parts: Schema = {}
        if isinstance(fields := node.get("properties"), dict):
            parts["properties"] = {name: self._convert(field) for name, field in fields.items()}
            if isinstance(required := node.get("required"), list):
                parts["required"] = [
                    name for name in required if not self._is_read_only(fields, name)
                ]
        if "additionalProperties" in node and "patternProperties" not in node:
            others = node["additionalProperties"]
            parts["additionalProperties"] = others is not False and self._convert(others)
        if "items" in node:
            parts["items"] = self._convert(node["items"])
        for key in ("allOf", "anyOf", "oneOf", "prefixItems"):
            if isinstance(node.get(key), list) and node[key]:
                # The branches of a `oneOf` often overlap, and are told apart by a discriminator.
                becomes = "anyOf" if key == "oneOf" else key
                parts[becomes] = [self._convert(branch) for branch in node[key]]
        return parts

    def _is_read_only(self, fields: Schema, name: str) -> bool:
        """A field that only the service writes is required only in its replies."""
        field = fields.get(name)
        return any(isinstance(f, dict) and f.get("readOnly") for f in (field, self.follow(field)))


class Check:
    def __init__(self, schema: Schema) -> None:
        self._schema = schema

    def __call__(self, value: Any) -> None:
        """Raises a 400 that names the field."""
        if fault := first_fault(self._validator, value):
            raise bad_request(f"Invalid input: {fault}.")

    @cached_property
    def _validator(self) -> Any:
        return _Validator(self._schema)


def _pattern(_: Any, pattern: str, value: Any, schema: Schema) -> Iterator[ValidationError]:
    """RE2 takes linear time, whatever a caller sends. The service checks what it cannot."""
    if isinstance(value, str) and (compiled := _compiled(pattern)) and not compiled.search(value):
        yield ValidationError("does not match")


@lru_cache(maxsize=1024)
def _compiled(pattern: str) -> Any:
    # In RE2 these classes hold only ASCII. In some services' languages they hold more.
    if not re.search(r"\\[wWbB]", pattern):
        with suppress(re2.error):
            return re2.compile(pattern, _QUIET)  # type: ignore[no-untyped-call]
    return None


_Validator = validators.extend(Draft202012Validator, {"pattern": _pattern})


def _plain(value: Any) -> Any:
    """Generators write a count as `20.0`, and the lack of a bound as an infinity."""
    if not isinstance(value, float):
        return value
    return int(value) if value.is_integer() else value if math.isfinite(value) else None


def _name_in(schema: Schema) -> str:
    return str(schema.get("$ref", "")).removeprefix(_DEFS)


def _is_reference(node: Any) -> bool:
    return isinstance(node, dict) and str(node.get("$ref")).startswith(_DEFS)


def _names_in(node: Any) -> Iterator[str]:
    if _is_reference(node):
        yield _name_in(node)
    if isinstance(node, dict | list):
        for part in node.values() if isinstance(node, dict) else node:
            yield from _names_in(part)


def _named_only(node: Any) -> Any:
    if _is_reference(node):
        return {"title": _name_in(node)}
    if isinstance(node, dict):
        return {key: _named_only(part) for key, part in node.items()}
    return [_named_only(part) for part in node] if isinstance(node, list) else node
