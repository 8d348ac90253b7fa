import asyncio
import json

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from jsonschema import ValidationError, validate
from openapi_spec_validator import OpenAPIV31SpecValidator
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance

from nexusgw.server.catalogue.openapi import openapi

SERVICES, OPENAPI = "/nexus/endpoints/main/services", "/nexus/endpoints/main/openapi.json"


async def key_for(gateway, name, *grants):
    created = await gateway.post("/admin/keys", {"name": name, "allow": grants})
    return gateway.using(created.json["secret"])


async def operations_of(client):
    services = (await client.get(SERVICES)).json["services"]
    return {f"{s['name']}/{o['name']}": o for s in services for o in s["operations"]}


async def test_an_operation_has_its_docstring_and_schemas(gateway):
    order = (await operations_of(gateway))["shop/order"]
    assert order["description"] == "Place an order.\n\nIt is returned as it was understood."
    validate({"customer": "a"}, order["input"])
    with pytest.raises(ValidationError, match="'cents' is a required property"):
        validate({"customer": "a", "lines": [{"sku": "s"}]}, order["input"])


@pytest.mark.parametrize("name", ["order", "refund", "double", "double_price", "scan", "headers"])
async def test_the_example_input_works_and_the_result_fits_its_schema(gateway, name):
    operation = (await operations_of(gateway))[f"shop/{name}"]
    reply = await gateway.start(f"shop/{name}", operation["example"])
    assert reply.status == 200
    validate(reply.json, operation["output"])


async def test_a_key_sees_only_what_it_may_call(gateway):
    await gateway.post("/admin/endpoints", {"name": "other"})
    narrow = await key_for(gateway, "narrow", "main/shop/refund", "main/trouble/fail")
    assert set(await operations_of(narrow)) == {"shop/refund", "trouble/fail"}
    document = (await narrow.get(OPENAPI)).json
    assert set(document["components"]["schemas"]) == {
        "Refund",
        "nexus.Failure",
        "nexus.OperationInfo",
    }
    assert "shop/order" not in json.dumps(document)
    for route in ("services", "openapi.json"):
        assert (await narrow.get(f"/nexus/endpoints/other/{route}")).status == 403
        assert "other" not in (await narrow.get(f"/nexus/endpoints/x/{route}")).message


async def test_the_document_is_valid_openapi(gateway):
    document = (await gateway.get(OPENAPI)).json
    assert list(OpenAPIV31SpecValidator(document).iter_errors()) == []
    assert f"{SERVICES}/shop/order" in document["paths"]


def test_operation_ids_are_words_that_stay_distinct_in_any_case():
    plain = {"description": "", "input": {}, "output": {}, "example": None}
    names = ["get order", "getOrder", "get_order/cancel", "注文"]
    service = {"name": "my.shop", "operations": [{"name": name, **plain} for name in names]}
    endpoint = {"name": "main", "description": "", "version": 1}
    paths = openapi({"endpoint": endpoint, "services": [service]}, server="/", keys_required=True)
    assert [item["post"]["operationId"] for item in paths["paths"].values() if "post" in item] == [
        *("my_shop_get_order", "my_shop_get_order_cancel"),
        *("my_shop_getOrder_2", "my_shop_getOrder_cancel_2"),
        *("my_shop_get_order_cancel_3", "my_shop_get_order_cancel_cancel"),
        *("my_shop", "my_shop_cancel"),
    ]


@pytest.mark.parametrize("mode", GenerationMode)
@pytest.mark.slow
async def test_schemathesis_finds_no_500_and_no_reply_that_breaks_the_document(gateway, mode):
    client = await key_for(gateway, mode.name, "main/shop/*", "main/trouble/fail")
    document, statuses = (await client.get(OPENAPI)).json, set()
    for path, item in list(document["paths"].items()):
        if "echo_late" in path or (path.endswith("/cancel") and "order" not in path):
            del document["paths"][path]
        for described in item.values():  # A made-up callback URL might be somebody's.
            described["parameters"] = [
                p for p in described["parameters"] if p["name"] != "callback"
            ]

    def fuzz(operation):
        @settings(max_examples=12, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
        @given(operation.as_strategy(generation_mode=mode))
        def check(case):
            response = case.call(base_url=gateway.url)
            statuses.add(response.status_code)
            if response.content or response.status_code != 200:  # Else it is a null result.
                case.validate_response(response, [not_a_server_error, response_schema_conformance])

        check()

    for found in schemathesis.openapi.from_dict(document).get_all_operations():
        if mode is GenerationMode.POSITIVE or found.ok().body:  # Any text is a well-formed token.
            await asyncio.to_thread(fuzz, found.ok())
    assert ({200, 404, 424} if mode is GenerationMode.POSITIVE else {400}) <= statuses
