"""A catalogue as an OpenAPI 3.1 document."""

from typing import Any
from urllib.parse import quote

from nexusgw.protocol import limits
from nexusgw.protocol.content import MSGPACK_TYPE
from nexusgw.server.catalogue.documents import BINARY, DEFS, MESSAGE, NOTHING, Definitions, Schema

Json = dict[str, Any]

_RESULT = "The result. No result, or null, is an empty body."
_TEXT = {"type": "string"}
_DURATION = {"type": "string", "pattern": "^[0-9]+(ms|s|m)$", "examples": ["30s"]}
_FAILURE = {
    "$ref": DEFS + "nexus.Failure",
    "$defs": {
        "nexus.Failure": {
            "type": "object",
            "required": ["message"],
            "properties": {
                "message": _TEXT,
                "metadata": {"type": "object", "additionalProperties": _TEXT},
                "details": {},
                "cause": {"$ref": DEFS + "nexus.Failure"},
            },
        }
    },
}
_STATE = {
    "type": "object",
    "required": ["token", "state"],
    "properties": {
        "token": _TEXT,
        "state": {"type": "string", "enum": ["running", "succeeded", "failed", "canceled"]},
    },
}
_START_PARAMETERS = (
    (
        "Idempotency-Key",
        "header",
        {"type": "string", "maxLength": limits.REQUEST_ID_BYTES},
        "A repeat under the same key gets the first outcome.",
    ),
    ("Request-Timeout", "header", _DURATION, "How long this request may be held."),
    ("Operation-Timeout", "header", _DURATION, "After this the operation fails."),
    ("Prefer", "header", _TEXT, "wait=N waits N seconds for an outcome instead of a 201."),
    ("callback", "query", {"type": "string", "format": "uri"}, "Where to send the outcome."),
)


def openapi(catalogue: Json, *, server: str, keys_required: bool) -> Json:
    """`server` is the gateway's URL, which may be relative to the document's."""
    endpoint, definitions = catalogue["endpoint"], Definitions("#/components/schemas/")
    failure = definitions.add(_FAILURE)
    paths = _polling(failure)
    for service in catalogue["services"]:
        for operation in service["operations"]:
            name = "/".join(quote(part["name"], safe="") for part in (service, operation))
            path = f"/nexus/endpoints/{endpoint['name']}/services/{name}"
            tags = {"tags": [service["name"]]}
            paths[path] = {"post": _start(name, operation, definitions, failure) | tags}
            paths[f"{path}/cancel"] = {"post": _cancel(name, failure) | tags}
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
            "schemas": definitions.by_name,
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
        },
    }


def _start(name: str, operation: Json, definitions: Definitions, failure: Schema) -> Json:
    takes, gives = operation["input"], operation["output"]
    described = {
        "operationId": name,
        "summary": operation["description"].partition("\n")[0] or operation["name"],
        "description": operation["description"],
        "parameters": [_parameter(*parameter) for parameter in _START_PARAMETERS],
        "responses": {
            "200": {"description": _RESULT, "content": _content(gives, definitions)},
            "201": _response("Running. Poll /operations/{token}/result.", _STATE),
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
        "operationId": f"{name}/cancel",
        "summary": "Ask for the operation to be canceled. It may still succeed.",
        "parameters": [token | {"required": True}],
        "responses": {"202": {"description": "The request is recorded."}, **_refusals(failure)},
    }


def _polling(failure: Schema) -> Json:
    token = _parameter("token", "path", _TEXT, "From the reply to the start.") | {"required": True}
    state = {
        "operationId": "state",
        "summary": "An operation's state, times, links and callbacks.",
        "parameters": [token],
        "responses": {"200": _response("The operation.", _STATE), **_refusals(failure)},
    }
    result = {
        "operationId": "result",
        "summary": "An operation's outcome, as its start would give it.",
        "parameters": [token, _parameter("wait", "query", _DURATION, "How long to wait for it.")],
        "responses": {
            "200": {"description": _RESULT, "content": {"*/*": {}}},
            "202": _response("Still running.", _STATE),
            "424": _response("The operation failed or was canceled.", failure),
            **_refusals(failure),
        },
    }
    return {"/operations/{token}": {"get": state}, "/operations/{token}/result": {"get": result}}


def _content(schema: Schema, definitions: Definitions) -> Json:
    if schema == NOTHING:
        return {}
    if schema == BINARY:
        return {BINARY["contentMediaType"]: {}}
    shared = definitions.add(schema)
    content: Json = {"application/json": {"schema": shared}, MSGPACK_TYPE: {"schema": shared}}
    return content | {"application/x-protobuf": {}} if MESSAGE in schema else content


def _parameter(name: str, place: str, schema: Schema, description: str) -> Json:
    return {"name": name, "in": place, "description": description, "schema": schema}


def _response(description: str, schema: Schema) -> Json:
    return {"description": description, "content": {"application/json": {"schema": schema}}}


def _refusals(failure: Schema) -> Json:
    text = "Not handled. Nexus-Request-Retryable says whether to send it again."
    return {"default": _response(text, failure)}
