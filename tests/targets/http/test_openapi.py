"""From a document to operations, and from an input to their requests."""

import json

import pytest
from nexusrpc import HandlerError

from nexusgw.protocol.content import json_payload
from nexusgw.registry.targets import HttpSpec
from nexusgw.targets.http.documents import pack
from nexusgw.targets.http.offer import offer_of
from nexusgw.targets.http.requests import request_for

DOCUMENT = """\
openapi: 3.0.3
paths:
  /pets/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    put:
      operationId: save
      tags: [pets, other]
      requestBody: {$ref: "#/components/requestBodies/pet"}
      responses:
        200: {content: {application/json: {schema: {$ref: "#/components/schemas/Pet"}}}}
    get: {summary: It has no name.}
  /search:
    get:
      operationId: search
      parameters:
        - {name: ids, in: query, explode: false, schema: {type: array}}
        - {name: at, in: query, style: deepObject, schema: {type: object}}
        - {name: day, in: query, schema: {enum: [2030-01-02, no]}}
  /photos:
    post: {operationId: upload, requestBody: {content: {multipart/form-data: {}}}}
    put: {operationId: far, requestBody: {$ref: "other.yaml#/body"}}
    patch: {operationId: lost, parameters: [{$ref: "#/nowhere"}]}
    delete: {operationId: odd, parameters: 7}
    get: {operationId: search}
components:
  parameters:
    id: {name: id, in: path, required: true, schema: {type: integer}}
  requestBodies:
    pet:
      required: true
      content: {application/json: {schema: {$ref: "#/components/schemas/Pet"}}}
  schemas:
    Pet:
      required: [name, born]
      properties:
        name: {type: string, maxLength: 3.0}
        born: {type: string, readOnly: true}
        kilos: {type: number, minimum: 0, maximum: .inf, exclusiveMinimum: true, nullable: true}
        mother: {$ref: "#/components/schemas/Pet"}
"""


def offer(text=DOCUMENT, **operations):
    return offer_of(
        HttpSpec(url="https://pets.test", document=pack(text.encode()), operations=operations)
    )


OFFER = offer()


def request(name, /, **input):
    return request_for(OFFER.resources[name], json_payload(input))


def test_what_cannot_be_mapped_is_named_and_the_rest_is_offered():
    assert set(OFFER.resources) == {"pets/save", "api/search"}
    assert OFFER.left_out == {
        "GET /pets/{id}": "it has no operationId",
        "GET /photos": "another operation is already named api/search",
        "api/upload": "its body is multipart/form-data, and not JSON or a form",
        "api/far": "it refers to 'other.yaml#/body', which is outside the document",
        "api/lost": "the reference '#/nowhere' leads nowhere",
        "api/odd": "its description is not valid OpenAPI",
    }
    with pytest.raises(HandlerError, match="left out, because its body is multipart"):
        OFFER.named("api", "upload")


def test_a_declaration_names_an_operation_that_has_no_name():
    named = offer(**{"pets/get": {"method": "get", "path": "/pets/{id}"}})
    assert named.resources["pets/get"].input["properties"] == {"id": {"type": "integer"}}
    assert "GET /pets/{id}" not in named.left_out


def test_references_are_followed_in_parameters_bodies_and_replies():
    pet = {"name": "Rex", "kilos": None, "mother": {"name": "Bo", "kilos": 0.5}}
    made = request("pets/save", id=7, **pet)
    assert (made.path, json.loads(made.content.data)) == ("/pets/7", pet)
    assert "kilos" in json.dumps(OFFER.resources["pets/save"].output, allow_nan=False)


@pytest.mark.parametrize(
    ("wrong", "said"),
    [
        ({"id": "x"}, "id"),
        ({"name": "Rexy"}, "name"),
        ({"kilos": 0}, "kilos"),
        ({"mother": {}}, "mother"),
    ],
)
def test_a_wrong_field_is_named(wrong, said):
    with pytest.raises(HandlerError, match=said):
        request("pets/save", **{"id": 7, "name": "Rex"} | wrong)


def test_a_query_follows_the_styles_of_its_parameters():
    made = request("api/search", ids=[1, 2], at={"gt": 3}, day="2030-01-02")
    assert made.path == "/search?ids=1%2C2&at%5Bgt%5D=3&day=2030-01-02"
    assert request("api/search", day="no", ids=None).path == "/search?day=no"
    with pytest.raises(HandlerError, match="would split"):
        request("api/search", ids=["1,2"])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_document_is_the_same_however_it_was_saved(encoding):
    assert pack(DOCUMENT.replace("\n", "\r\n").encode(encoding)) == pack(DOCUMENT.encode())


_NESTED = "a0: &a0 " + "x" * 9999 + "\n"
_NESTED += "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(30))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('{"swagger": "2.0"}', "Convert it"),
        ("<html>", "OpenAPI 3.0 or 3.1"),
        ("paths: [", "line 1"),
        ('{"openapi": ', "line 1"),
        pytest.param(_NESTED, "at most 32 MiB", id="aliases"),
    ],
)
def test_a_document_that_is_of_no_use_says_why(text, said):
    with pytest.raises(HandlerError, match=said):
        offer(text)
