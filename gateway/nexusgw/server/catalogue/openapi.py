"""A catalogue as an OpenAPI 3.1 document.

It is written for generators of clients. They make a name of each `operationId` and of each schema,
and they do best with one media type for a body, so only JSON is listed.
"""

import re
from itertools import count
from typing import Any
from urllib.parse import quote

from nexusgw.protocol import limits
from nexusgw.server.catalogue.documents import BINARY, DEFS, NOTHING, Definitions, Schema

Json = dict[str, Any]

_RESULT = "The result. No result, or null, is an empty body."
_TEXT = {"type": "string"}
_DURATION = {"type": "string", "pattern": "^[0-9]+(ms|s|m)$", "examples": ["30s"]}
_CAUSE = {
    "type": "object",
    "required": ["type", "details"],
    "properties": {"type": _TEXT, "details": {"type": "array", "items": {}}},
}
_FAILURE = {
    "$ref": DEFS + "nexus.Failure",
    "$defs": {
        "nexus.Failure": {
            "type": "object",
            "required": ["message"],
            "properties": {
                "message": _TEXT,
                "metadata": {"type": "object", "additionalProperties": _TEXT},
                "details": {
                    "type": "object",
                    "properties": {
                        "state": _TEXT | {"description": "For an operation: failed or canceled."},
                        "type": _TEXT | {"description": "For a refusal, such as BAD_REQUEST."},
                        "causes": {"type": "array", "items": _CAUSE},
                    },
                },
                "cause": {"$ref": DEFS + "nexus.Failure"},
            },
        }
    },
}
_STATE = {
    "$ref": DEFS + "nexus.OperationInfo",
    "$defs": {
        "nexus.OperationInfo": {
            "type": "object",
            "required": ["token", "state"],
            "properties": {
                "token": _TEXT,
                "state": {"type": "string", "enum": ["running", "succeeded", "failed", "canceled"]},
            },
        }
    },
}
_START_PARAMETERS = (
    (
        "Idempotency-Key",
        "header",
        {"type": "string", "maxLength": limits.REQUEST_ID_BYTES},
        "A repeat with the same value gets the first outcome.",
    ),
    ("Request-Timeout", "header", _DURATION, "How long this request may be held."),
    ("Operation-Timeout", "header", _DURATION, "After this the operation fails."),
    ("Prefer", "header", _TEXT, "wait=N waits N seconds for an outcome instead of a 201."),
    ("callback", "query", {"type": "string", "format": "uri"}, "Where to send the outcome."),
)


def openapi(catalogue: Json, *, server: str, keys_required: bool) -> Json:
    """`server` is the gateway's URL, which may be relative to the document's."""
    endpoint, definitions = catalogue["endpoint"], Definitions("#/components/schemas/")
    failure, state = definitions.add(_FAILURE), definitions.add(_STATE)
    paths = _polling(failure, state)
    for service in catalogue["services"]:
        for operation in service["operations"]:
            route = "/".join(quote(part["name"], safe="") for part in (service, operation))
            path = f"/nexus/endpoints/{endpoint['name']}/services/{route}"
            name, tags = f"{service['name']}_{operation['name']}", {"tags": [service["name"]]}
            paths[path] = {"post": _start(name, operation, definitions, failure, state) | tags}
            paths[f"{path}/cancel"] = {"post": _cancel(name, failure) | tags}
    _make_identifiers([described for item in paths.values() for described in item.values()])
    return {
        "openapi": "3.1.0",
        "info": {
            "title": endpoint["name"],
            "description": endpoint["description"],
            "version": str(endpoint["version"]),
        },
        "servers": [{"url": server}],
        "security": [{"key": []}] if keys_required else [{"key": []}, {}],
        "paths": paths,
        "components": {
            # Generators name a class by its title, which two types may share.
            "schemas": {name: _untitled(schema) for name, schema in definitions.by_name.items()},
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
        },
    }


def _make_identifiers(operations: list[Json]) -> None:
    """Words joined by `_`, which stay distinct however a generator joins or capitalises them."""
    taken = set[str]()
    for operation in operations:
        words = re.findall(r"[A-Za-z0-9]+", operation["operationId"]) or ["operation"]
        numbered = ("_".join([*words, str(n)] if n > 1 else words) for n in count(1))
        name = next(name for name in numbered if name.replace("_", "").lower() not in taken)
        taken.add(name.replace("_", "").lower())
        operation["operationId"] = name


def _untitled(schema: Schema) -> Schema:
    return {keyword: value for keyword, value in schema.items() if keyword != "title"}


def _start(
    name: str, operation: Json, definitions: Definitions, failure: Schema, state: Schema
) -> Json:
    takes, gives = operation["input"], operation["output"]
    described = {
        "operationId": name,
        "summary": operation["description"].partition("\n")[0] or operation["name"],
        "description": operation["description"],
        "parameters": [_parameter(*parameter) for parameter in _START_PARAMETERS],
        "responses": {
            "200": {"description": _RESULT, "content": _content(gives, definitions)},
            "201": _response("Running. Poll /operations/{token}/result.", state),
            "424": _response("The operation failed or was canceled.", failure),
            **_refusals(failure),
        },
    }
    if content := _content(takes, definitions):
        if "application/json" in content and operation["example"] is not None:
            content["application/json"]["example"] = operation["example"]
        described["requestBody"] = {"required": bool(takes), "content": content}
    return described


def _cancel(name: str, failure: Schema) -> Json:
    token = _parameter("Nexus-Operation-Token", "header", _TEXT, "From the reply to the start.")
    return {
        "operationId": f"{name}_cancel",
        "summary": "Ask for the operation to be canceled. It may still succeed.",
        "parameters": [token | {"required": True}],
        "responses": {"202": {"description": "The request is recorded."}, **_refusals(failure)},
    }


def _polling(failure: Schema, state: Schema) -> Json:
    token = _parameter("token", "path", _TEXT, "From the reply to the start.") | {"required": True}
    show = {
        "operationId": "get_operation",
        "tags": ["operations"],
        "summary": "An operation's state, times, links and callbacks.",
        "parameters": [token],
        "responses": {"200": _response("The operation.", state), **_refusals(failure)},
    }
    result = {
        "operationId": "get_operation_result",
        "tags": ["operations"],
        "summary": "An operation's outcome, as its start would give it.",
        "parameters": [token, _parameter("wait", "query", _DURATION, "How long to wait for it.")],
        "responses": {
            "200": _response(_RESULT, {}),
            "202": _response("Still running.", state),
            "424": _response("The operation failed or was canceled.", failure),
            **_refusals(failure),
        },
    }
    return {"/operations/{token}": {"get": show}, "/operations/{token}/result": {"get": result}}


def _content(schema: Schema, definitions: Definitions) -> Json:
    if schema == NOTHING:
        return {}
    if schema == BINARY:
        return {BINARY["contentMediaType"]: {"schema": {"type": "string", "format": "binary"}}}
    return {"application/json": {"schema": definitions.add(schema)}}


def _parameter(name: str, place: str, schema: Schema, description: str) -> Json:
    return {"name": name, "in": place, "description": description, "schema": schema}


def _response(description: str, schema: Schema) -> Json:
    return {"description": description, "content": {"application/json": {"schema": schema}}}


def _refusals(failure: Schema) -> Json:
    text = "Not handled. Nexus-Request-Retryable says whether to send it again."
    return {"default": _response(text, failure)}
