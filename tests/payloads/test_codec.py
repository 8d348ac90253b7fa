"""The app's data converter and codec."""

import dataclasses
import os
from datetime import date
from decimal import Decimal

import pytest
import temporalio.converter
from nexusrpc.handler import StartOperationContext, service_handler, sync_operation
from pydantic import BaseModel
from temporalio.api.common.v1 import Payload
from temporalio.client import Client
from temporalio.contrib.pydantic import pydantic_data_converter
from temporalio.converter import DataConverter, PayloadCodec, WithSerializationContext

from harness.callers import calling, nexus_events
from harness.gateways import in_process
from harness.shop import Shop
from harness.temporal import both_routes
from harness.waiting import eventually
from nexusgw import App
from nexusgw.protocol.content import json_payload

ENVELOPE = {"Content-Type": "application/x-temporal-payload"}


def seal(payload):
    """Like real encryption, it never gives the same bytes twice."""
    data = os.urandom(8) + payload.SerializeToString()[::-1]
    return Payload(metadata={"encoding": b"binary/sealed"}, data=data)


def unseal(payload):
    assert payload.metadata["encoding"] == b"binary/sealed"
    return Payload.FromString(payload.data[8:][::-1])


@dataclasses.dataclass
class KeyService:
    down: set[str] = dataclasses.field(default_factory=set)
    asked: list = dataclasses.field(default_factory=list)


@dataclasses.dataclass
class StrictCodec(PayloadCodec, WithSerializationContext):
    keys: KeyService
    context: object = None

    def with_context(self, context):
        return StrictCodec(self.keys, context)

    async def encode(self, payloads):
        self._ask("encode")
        return [seal(payload) for payload in payloads]

    async def decode(self, payloads):
        self._ask("decode")
        return [unseal(payload) for payload in payloads]

    def _ask(self, action):
        self.keys.asked.append((action, self.context))
        if action in self.keys.down:
            raise ConnectionError("vault.internal is down")


def converter(keys):
    return dataclasses.replace(DataConverter.default, payload_codec=StrictCodec(keys))


@pytest.fixture
def keys():
    return KeyService()


@pytest.fixture
async def gateway(keys, sqlite, cluster):
    app = App(handlers=[Shop()], data_converter=converter(keys))
    policies = {"shop/*": {"idempotency": "at_most_once"}}
    async with in_process(app, sqlite, policies=policies, **cluster.settings) as gateway:
        yield gateway


def send(gateway, value, id=None, **headers):
    data = seal(json_payload(value)).SerializeToString()
    return gateway.start("shop/echo", data=data, id=id, headers=ENVELOPE | headers)


@both_routes
async def test_a_workflow_with_the_codec_leaves_no_plain_text_behind(gateway, cluster):
    client = Client(**cluster.callers.config() | {"data_converter": converter(KeyService())})
    async with (
        cluster.endpoint_for(gateway) as endpoint,
        calling(client) as callers,
    ):
        call = await callers.start(endpoint.spec.name, "shop/echo", "swordfish")
        assert await call.result() == "swordfish"
        assert await callers.call(endpoint.spec.name, "shop/echo", None) is None
    result = (await nexus_events(call))["COMPLETED"].nexus_operation_completed_event_attributes
    assert unseal(result.result).data == b'"swordfish"'
    token = (await gateway.get("/admin/operations")).json["items"][-1]["token"]
    stored = await gateway.parts.ledger.by_token(token)
    assert stored.outcome.payload == result.result


async def test_a_replay_is_recognised_under_fresh_ciphertext(gateway):
    first, again = await send(gateway, 1, "id"), await send(gateway, 1, "id")
    assert (again.replayed, again.body) == (True, first.body)
    assert unseal(Payload.FromString(first.body)).data == b"1"
    assert (await send(gateway, 1, "id", Accept="application/json")).body == b"1"
    assert (await send(gateway, 2, "id")).status == 409


async def test_an_absent_input_is_none_even_with_a_strict_codec(gateway):
    reply = await gateway.start("shop/echo")
    assert (reply.status, reply.body) == (200, b"")


async def test_a_codec_that_is_down_is_retryable_and_counts_as_no_dispatch(gateway, keys):
    keys.down = {"decode"}
    reply = await send(gateway, 1, "id")
    assert (reply.status, reply.headers["Nexus-Request-Retryable"]) == (503, "true")
    assert b"vault" not in reply.body
    keys.down = set()
    reply = await send(gateway, 1, "id")
    assert (reply.status, reply.replayed) == (200, False)
    assert (await gateway.operation(reply.token))["attempts"] == 1


async def test_a_result_waits_for_the_codec_and_the_handler_runs_once(gateway, keys):
    keys.down = {"encode"}
    reply = await send(gateway, 1, "id", **{"Request-Timeout": "10ms"})
    await eventually(lambda: "encode" in dict(keys.asked))
    keys.down = set()
    assert (await gateway.result(reply.token, {"Accept": "application/json"})).json == 1
    assert (await gateway.operation(reply.token))["attempts"] == 1


@pytest.mark.skipif(
    not hasattr(temporalio.converter, "NexusSerializationContext"),
    reason="Before SDK 1.33, a worker does not tell a codec the operation either",
)
async def test_a_codec_sees_the_endpoint_service_and_operation(gateway, keys):
    await send(gateway, 1)
    seen = {(action, c.endpoint, c.service, c.operation) for action, c in keys.asked}
    assert seen == {("decode", "main", "shop", "echo"), ("encode", "main", "shop", "echo")}


class Invoice(BaseModel):
    due: date
    total: Decimal


@service_handler(name="invoices")
class Invoices:
    @sync_operation
    async def halve(self, ctx: StartOperationContext, invoice: Invoice) -> Invoice:
        return Invoice(due=invoice.due, total=invoice.total / 2)


async def test_the_apps_own_converter_reads_and_writes(sqlite):
    app = App(handlers=[Invoices()], data_converter=pydantic_data_converter)
    async with in_process(app, sqlite) as gateway:
        good = await gateway.start("invoices/halve", {"due": "2030-01-31", "total": "0.30"})
        bad = await gateway.start("invoices/halve", {"due": "31/01/2030", "total": "1"})
    assert good.json == {"due": "2030-01-31", "total": "0.15"}
    assert (bad.status, bad.message[:19]) == (400, "Invalid input: due:")
