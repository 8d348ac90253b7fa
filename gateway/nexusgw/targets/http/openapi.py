"""The operations of an OpenAPI 3.0 or 3.1 document."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from nexusgw.protocol.content import JSON, parse_media_type
from nexusgw.protocol.templates import paths_in
from nexusgw.targets.http.resources import BODY_FIELD, FORM_TYPE, JSON_TYPE, Body, Resource, Style
from nexusgw.targets.http.schemas import Schema, Schemas, Unmappable

_METHODS = ("get", "put", "post", "delete", "options", "head", "patch")
_SEPARATORS: dict[str, Style] = {"form": ",", "spaceDelimited": " ", "pipeDelimited": "|"}
_ALL, _ANY = ("allOf",), ("allOf", "anyOf")
_MALFORMED = (AttributeError, LookupError, TypeError, RecursionError)

Found = tuple[str | None, str, Resource | str]
"""An operation's name if it has one, its `METHOD path`, and the resource or why there is none."""


def read_operations(document: Any) -> Iterator[Found]:
    schemas = Schemas(document)
    for path, item in document["paths"].items():
        if not path.startswith("/"):
            continue  # An extension.
        try:
            item = schemas.follow(item) or {}
            described = {m.upper(): dict(item[m]) for m in _METHODS if m in item}
        except (Unmappable, ValueError, *_MALFORMED) as error:
            yield None, path, _reason(error)
            continue
        for method, operation in described.items():
            name, line = None, f"{method} {path}"
            try:
                name = _name(operation)
                yield name, line, _resource(schemas, method, path, item, operation)
            except (Unmappable, *_MALFORMED) as error:
                yield name, line, _reason(error)


def _reason(error: Exception) -> str:
    return str(error) if isinstance(error, Unmappable) else "its description is not valid OpenAPI"


def _name(operation: Any) -> str | None:
    service = str(next(iter(operation.get("tags") or ()), "") or "api").replace("/", "-")
    return f"{service}/{operation['operationId']}" if operation.get("operationId") else None


def _resource(schemas: Schemas, method: str, path: str, item: Any, operation: Any) -> Resource:
    given = map(schemas.follow, [*item.get("parameters", ()), *operation.get("parameters", ())])
    parameters = {(parameter["in"], parameter["name"]): parameter for parameter in given}
    fields: dict[str, Schema] = {name: {} for name in paths_in(path)}
    required, query = [*fields], dict[str, Style]()
    for (place, name), parameter in parameters.items():
        if place == "path" and parameter.get("style", "simple") != "simple":
            raise Unmappable(f"its path parameter {name!r} has the style {parameter['style']}")
        if place == "query" or (place == "path" and name in fields):
            holder = next(iter(parameter.get("content", {}).values()), parameter)
            said = {key: parameter[key] for key in ("description",) if key in parameter}
            fields[name] = schemas.read(holder.get("schema")) | said
        if place == "query":
            query[name] = _style(parameter, _is_object(schemas, fields[name]))
            required += [name] if parameter.get("required") and name not in required else []

    checked: Schema = {"type": "object", "properties": fields, "required": required}
    body, body_schema = _body(schemas, schemas.follow(operation.get("requestBody")))
    if body is not None and body.in_field:
        if BODY_FIELD in fields:
            raise Unmappable(
                f"it has a parameter named {BODY_FIELD!r}, and a body that is no object"
            )
        fields[BODY_FIELD] = body_schema
        required += [BODY_FIELD] if body.required else []
    if body is None or body.in_field:
        shown = checked = checked | {"additionalProperties": False}
    else:
        needed = (
            n for part in schemas.branches(body_schema, _ALL) for n in part.get("required", ())
        )
        shown = checked | {
            "properties": _fields(schemas, body_schema) | fields,
            "required": [*dict.fromkeys([*required, *(needed if body.required else ())])],
        }
    return Resource(
        method,
        path.partition("#")[0],
        query,
        body,
        schemas.check(checked),
        description=str(operation.get("summary") or operation.get("description") or ""),
        input=schemas.shown(shown),
        output=_output(schemas, operation),
    )


def _body(schemas: Schemas, described: Any) -> tuple[Body | None, Schema]:
    if not described or not (content := described.get("content")):
        return None, {}
    forms = [name for name in content if parse_media_type(name).name == FORM_TYPE]
    if not (usable := [*filter(_is_json, content), *forms]):
        raise Unmappable(f"its body is {' or '.join(content)}, and not JSON or a form")
    media = content[usable[0]] or {}
    schema = schemas.read(media.get("schema"))
    if schema.get("properties") == {} and schema.get("additionalProperties") is False:
        return None, {}
    typed = any("type" in part for part in schemas.branches(schema, _ANY))
    in_field = typed and not _is_object(schemas, schema)
    if in_field and not _is_json(usable[0]):
        raise Unmappable("its form is not an object")
    body = Body(
        parse_media_type(usable[0]).name if "*" not in usable[0] else JSON_TYPE,
        required=bool(described.get("required")),
        in_field=in_field,
        fields=frozenset(_fields(schemas, schema)),
        styles={name: _style(how) for name, how in media.get("encoding", {}).items()},
        check=None if in_field else schemas.check(schema),
    )
    return body, schema


def _output(schemas: Schemas, operation: Any) -> Schema:
    """Nothing is checked against it, so one that cannot be read costs the operation nothing."""
    with suppress(Unmappable, *_MALFORMED):
        for status, reply in sorted(operation["responses"].items()):
            content = schemas.follow(reply).get("content", {}) if status.startswith("2") else {}
            for name in filter(_is_json, content):
                return schemas.shown(schemas.read(content[name].get("schema")))
    return {}


def _style(parameter: Any, is_object: bool = False) -> Style:
    style = parameter.get("style", "form")
    if "content" in parameter or _is_json(parameter.get("contentType", "")):
        return "json"
    if style == "deepObject":
        return "brackets"
    if parameter.get("explode", style == "form"):
        return "spread" if is_object else "repeat"
    return _SEPARATORS[style]


def _fields(schemas: Schemas, schema: Schema) -> dict[str, Schema]:
    parts = schemas.branches(schema, _ANY)
    return {name: field for part in parts for name, field in part.get("properties", {}).items()}


def _is_object(schemas: Schemas, schema: Schema) -> bool:
    parts = schemas.branches(schema, _ANY)
    return any("object" in part.get("type", ()) or "properties" in part for part in parts)


def _is_json(media_type: str) -> bool:
    media = parse_media_type(media_type)
    return media.name == "*/*" or (media.form == JSON and media.name.endswith(("/json", "+json")))
