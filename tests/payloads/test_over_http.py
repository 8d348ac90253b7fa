"""Types through a whole gateway, and what it says of those that cannot cross."""

from dataclasses import dataclass

import pytest
from nexusrpc.handler import StartOperationContext, service_handler, sync_operation
from temporalio.contrib.pydantic import pydantic_data_converter

import nexusgw
from harness.gateways import in_process
from tests.payloads.kinds import Item, Price, Sku


class Opaque:
    pass


@dataclass
class Product:
    sku: Sku
    item: Item
    price: Price
    cache: Opaque | None = None


@service_handler(name="stock")
class Stock:
    @sync_operation
    async def echo(self, ctx: StartOperationContext, product: Product) -> Product:
        return product


async def restock(run, payload: Opaque):
    pass


async def type_findings(gateway):
    found = (await gateway.get("/admin/doctor")).json["findings"]
    return [finding["message"] for finding in found if finding["code"] == "TYPE_CANNOT_CROSS"]


async def test_values_cross_and_a_type_that_cannot_is_named_by_the_log_and_the_doctor(
    cluster, sqlite, caplog
):
    app = nexusgw.App(handlers=[Stock()], runs={"restock": restock})
    price = {"amount": "19.99", "on": "2030-01-31"}
    product = {"sku": "AB1", "item": {"sku": "a"}, "price": price, "cache": None}
    async with in_process(app, sqlite, **cluster.settings) as gateway:
        assert (await gateway.start("stock/echo", product)).json == product
        found = await type_findings(gateway)
    assert [message.partition(" has no form")[0] for message in found] == [
        "In the input of stock/echo: Opaque, the type of cache,",
        "In the result of stock/echo: Opaque, the type of cache,",
        "In the payload of run restock: Opaque",
    ]
    assert all(message in caplog.text for message in found)


@pytest.mark.parametrize("handlers", [[], [Stock()]])
async def test_nothing_is_said_of_the_built_in_types_or_an_apps_own_converter(sqlite, handlers):
    converter = pydantic_data_converter if handlers else None
    app = nexusgw.App(handlers=handlers, data_converter=converter)
    async with in_process(app, sqlite) as gateway:
        assert await type_findings(gateway) == []
