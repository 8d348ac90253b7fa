"""Each encoding, sent by a real caller workflow and by curl."""

import asyncio

import pytest
from google.type.money_pb2 import Money
from temporalio.api.common.v1 import Payload
from temporalio.common import RawValue
from temporalio.converter import BinaryProtoPayloadConverter

from harness.callers import failure_of, nexus_events
from harness.gateways import in_process
from harness.shop import app
from harness.temporal import both_routes

ONE, TWO = (Money(currency_code="EUR", units=units) for units in (2**60 + 1, 2**61 + 2))
ONE_AS_JSON = b'{"currencyCode":"EUR","units":"1152921504606846977"}'
TWO_AS_JSON = b'{"currencyCode":"EUR","units":"2305843009213693954"}'
PROTO = 'application/x-protobuf; message-type="google.type.Money"'
PROTO_JSON = 'application/json; format=protobuf; message-type="google.type.Money"'

pytestmark = both_routes


@pytest.fixture(scope="module")
async def gateway(cluster, tmp_path_factory):
    database = f"sqlite:///{tmp_path_factory.mktemp('shop')}/db"
    async with (
        in_process(app, database, **cluster.settings) as gateway,
        cluster.endpoint_for(gateway) as endpoint,
    ):
        gateway.name = endpoint.spec.name
        yield gateway


async def test_a_workflow_sends_and_reads_every_standard_encoding(gateway, callers):
    in_an_envelope = Payload(metadata={"encoding": b"binary/plain", "note": b"x"}, data=b"ab")
    cases = [
        ("echo", {"é": [2**64 - 1, 0.1, None]}, {"é": [2**64 - 1, 0.1, None]}),
        ("echo", None, None),
        ("echo", float("inf"), float("inf")),
        ("blob", b"\0\xff", b"\xff\0"),
        ("blob", b"", b""),
        ("blob", RawValue(in_an_envelope), b"ba"),
        ("double", ONE, TWO),
        ("double", RawValue(BinaryProtoPayloadConverter().to_payload(ONE)), TWO),
        ("double", {"currency_code": "EUR", "units": ONE.units}, TWO),
        ("refund", {"order": "abc", "cents": 5}, 5),
    ]
    calls = (callers.call(gateway.name, f"shop/{name}", value) for name, value, _ in cases)
    assert await asyncio.gather(*calls) == [result for *_, result in cases]


@pytest.mark.parametrize(
    ("operation", "content_type", "sent", "received"),
    [
        ("echo", None, b"", b""),
        ("echo", "application/json", b"18446744073709551615", b"18446744073709551615"),
        ("blob", "application/octet-stream", b"\0\xff", b"\xff\0"),
        ("blob", "application/octet-stream", b"", b""),
        ("double", "application/json", ONE_AS_JSON, TWO_AS_JSON),
        ("double", PROTO_JSON, ONE_AS_JSON, TWO_AS_JSON),
        ("double", PROTO, ONE.SerializeToString(), TWO.SerializeToString()),
    ],
)
async def test_curl_is_answered_in_the_encoding_that_it_sent(
    gateway, operation, content_type, sent, received
):
    headers = {"Content-Type": content_type} if content_type else {}
    reply = await gateway.start(f"shop/{operation}", data=sent, headers=headers)
    assert (reply.headers.get("Content-Type"), reply.body) == (content_type, received)


async def test_an_input_that_the_converter_cannot_read_fails_the_call_at_once(gateway, callers):
    cases = [
        ("order", {"customer": 7}, "customer: expected a string"),
        ("order", b"bytes", "expected JSON"),
        ("refund", {"order": "abc"}, "cents: Field required"),
        ("double", Payload(), "must be a google.type.Money"),
        ("echo", RawValue(Payload(metadata={"encoding": b"text/runes"})), "'text/runes'"),
    ]
    calls = [await callers.start(gateway.name, f"shop/{name}", value) for name, value, _ in cases]
    for call, (*_, problem) in zip(calls, cases, strict=True):
        error = await failure_of(call)
        assert (error.type.name, error.retryable) == ("BAD_REQUEST", False)
        assert problem in error.message


async def test_a_workflows_headers_arrive_without_its_credentials(gateway, callers):
    headers = {"x-tenant": "Zoë", "authorization": "Bearer swordfish", "cookie": "swordfish"}
    seen = await callers.call(gateway.name, "shop/headers", headers=headers)
    assert seen["x-tenant"] == "Zoë"
    assert "swordfish" not in str(seen)
    assert not any("callback" in name for name in seen)


async def test_a_result_too_large_for_temporal_fails_its_caller_and_can_be_polled(gateway, callers):
    fits, too_large = (2 << 20) - 1024, 2 << 20
    call = await callers.start(gateway.name, "trouble/bloat", too_large)
    error = await failure_of(call)
    assert error.type == "ResultUndeliverable"
    assert "too large for Temporal" in error.message
    assert (await gateway.result(error.details[0]["token"])).body == b"x" * too_large

    call = await callers.start(gateway.name, "trouble/bloat", fits)
    assert len(await call.result()) == fits
    assert "COMPLETED" in await nexus_events(call)
