"""What an `http` target offers: its document's operations, with the declared ones laid over."""

from dataclasses import dataclass, replace
from typing import Any

from nexusgw.protocol.errors import bad_request, not_implemented, quoted, unknown_name
from nexusgw.protocol.templates import paths_in
from nexusgw.registry.http_operations import HttpOperation
from nexusgw.registry.targets import HttpSpec
from nexusgw.targets.http.documents import unpack
from nexusgw.targets.http.openapi import read_operations
from nexusgw.targets.http.resources import FORM_TYPE, JSON_TYPE, Body, Resource

_WITH_BODY = ("POST", "PUT", "PATCH")


@dataclass(frozen=True, slots=True)
class Offer:
    resources: dict[str, Resource]
    """By `service/operation`."""
    left_out: dict[str, str]

    def named(self, service: str, operation: str) -> Resource:
        name = f"{service}/{operation}"
        if resource := self.resources.get(name):
            return resource
        if reason := self.left_out.get(name):
            raise not_implemented(f"Operation {quoted(name)} is left out, because {reason}.")
        names = [known.partition("/") for known in self.resources]
        if siblings := [own for first, _, own in names if first == service]:
            raise unknown_name("operation", operation, siblings)
        raise unknown_name("service", service, {first for first, _, _ in names})


def offer_of(spec: HttpSpec) -> Offer:
    """A large document takes a second or two, so call it in a thread."""
    resources, by_line, left_out = dict[str, Resource](), dict[str, Resource](), dict[str, str]()
    for name, line, found in read_operations(unpack(spec.document)) if spec.document else ():
        if isinstance(found, str):
            left_out[line if name is None or name in resources else name] = found
            continue
        by_line[line] = found
        if name is None:
            left_out[line] = "it has no operationId"
        elif resources.setdefault(name, found) is not found:
            left_out[line] = f"another operation is already named {name}"

    for name, declared in spec.operations.items():
        line = f"{declared.method} {declared.path}"
        described = by_line.get(line) or resources.get(name)
        if described is None and not (declared.method and declared.path):
            why = left_out.get(name, "no operation of the document has this name")
            raise bad_request(f"Operation {name!r} needs a method and a path, because {why}.")
        resources[name] = _laid_over(described or _undescribed(declared), declared)
        left_out.pop(name, None)
        left_out.pop(line, None)
    return Offer(resources, left_out)


def _undescribed(declared: HttpOperation) -> Resource:
    assert declared.method is not None
    assert declared.path is not None
    in_path = [name for name in paths_in(declared.path) if "." not in name]
    fields: dict[str, Any] = {name: {"type": "string"} for name in (*in_path, *declared.query)}
    input = {"type": "object", "properties": fields, "required": in_path} if fields else {}
    body = Body() if declared.method in _WITH_BODY else None
    return Resource(declared.method, declared.path, {}, body, input=input)


def _laid_over(under: Resource, declared: HttpOperation) -> Resource:
    body, input = under.body, under.input
    if declared.body is not None:
        media_type = FORM_TYPE if declared.body == "form" else JSON_TYPE
        body = replace(body or Body(), media_type=media_type)
    if declared.callback is not None and input:  # The gateway fills that field in.
        ours = declared.callback.field
        input = input | {
            "properties": {n: field for n, field in input["properties"].items() if n != ours},
            "required": [name for name in input["required"] if name != ours],
        }
    return replace(
        under,
        method=declared.method or under.method,
        path=declared.path or under.path,
        query={**dict.fromkeys(declared.query, "repeat"), **under.query},
        body=body,
        description=declared.description or under.description,
        input=input,
        declared=declared,
    )
