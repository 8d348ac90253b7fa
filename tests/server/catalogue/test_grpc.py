"""The catalogue of a target whose types the gateway learns by reflection."""

from jsonschema import validate
from msgspec.msgpack import decode, encode
from openapi_spec_validator import OpenAPIV31SpecValidator

from harness.gateways import in_process
from nexusgw import App
from tests.targets.bank import Bank


async def test_a_grpc_method_is_described_and_takes_msgpack(sqlite, tmp_path):
    async with Bank(tmp_path).serving() as address, in_process(App(), sqlite) as gateway:
        target = {"type": "grpc", "address": address}
        created = await gateway.post("/admin/endpoints", {"name": "bank", "target": target})
        assert created.status == 201, created
        document = (await gateway.get("/nexus/endpoints/bank/openapi.json")).json
        services = (await gateway.get("/nexus/endpoints/bank/services")).json["services"]
        [bank] = (service for service in services if service["name"] == "bank.v1.Bank")
        [transfer] = (found for found in bank["operations"] if found["name"] == "Transfer")
        order = {"amountCents": 2**63 - 1, "due": transfer["example"]["due"]}
        reply = await gateway.start(
            "bank.v1.Bank/Transfer",
            data=encode(order),
            headers={"Content-Type": "application/msgpack"},
            on="bank",
        )
    assert list(OpenAPIV31SpecValidator(document).iter_errors()) == []
    assert "bank.v1.Receipt" in document["components"]["schemas"]
    validate(receipt := decode(reply.body), transfer["output"])
    assert (receipt["amountCents"], receipt["due"]) == (str(2**63 - 1), order["due"])
