"""A caller in any of JSON, msgpack and protobuf reaches a handler in any other."""

import json
import math
from datetime import UTC, datetime

import pytest
from google.protobuf.json_format import MessageToDict, ParseDict
from google.protobuf.struct_pb2 import Struct, Value
from google.type.money_pb2 import Money
from msgspec.msgpack import Ext, decode, encode
from temporalio.api.common.v1 import Payload

from harness.shop import gates

JSON, MSGPACK, PROTO = "application/json", "application/msgpack", "application/x-protobuf"
ODD = 2**60 + 1  # No float holds it.
PRICE = {"currency_code": "EUR", "units": ODD}
SENT = {
    JSON: json.dumps(PRICE).encode(),
    MSGPACK: encode(PRICE),
    f'{PROTO}; message-type="google.type.Money"': Money(**PRICE).SerializeToString(),
}


def send(gateway, operation, data, content_type=MSGPACK, id=None, **headers):
    headers = {"Content-Type": content_type, **headers}
    return gateway.start(f"shop/{operation}", data=data, id=id, headers=headers)


@pytest.mark.parametrize("content_type", SENT)
@pytest.mark.parametrize("operation", ["double", "double_price"])
async def test_64_bit_integers_stay_exact_between_any_two(gateway, operation, content_type):
    reply = await send(gateway, operation, SENT[content_type], content_type, Accept=MSGPACK)
    assert reply.headers["Content-Type"] == MSGPACK
    assert int(decode(reply.body)["units"]) == 2 * ODD


async def test_a_replay_may_come_and_be_answered_in_another_encoding(gateway):
    first = await send(gateway, "double", SENT[MSGPACK], "application/x-msgpack", "id")
    assert decode(first.body) == {"currencyCode": "EUR", "units": str(2 * ODD)}
    as_json = await send(gateway, "double", SENT[JSON], JSON, "id")
    as_proto = await send(gateway, "double", SENT[JSON], JSON, "id", Accept=PROTO)
    assert (as_json.replayed, as_json.json) == (True, decode(first.body))
    assert (as_proto.replayed, Money.FromString(as_proto.body).units) == (True, 2 * ODD)
    assert (await gateway.result(first.token)).body == first.body


async def test_a_message_is_stored_as_binary_for_a_caller_who_wants_it_so(gateway):
    first = await send(gateway, "double", Money(**PRICE).SerializeToString(), PROTO)
    result = f"/operations/{first.token}/result"

    stored = await gateway.get(result, headers={"Accept": "application/x-temporal-payload"})
    as_json = await gateway.get(result, headers={"Accept": JSON})

    assert Payload.FromString(stored.body).data == first.body
    assert Money.FromString(first.body).units == 2 * ODD
    assert as_json.json == {"currencyCode": "EUR", "units": str(2 * ODD)}


async def test_a_protobuf_caller_needs_no_type_of_the_handlers(gateway):
    order = ParseDict({"customer": "a", "lines": [{"sku": "s", "cents": 5}]}, Struct())
    content_type = f"{PROTO}; message-type=google.protobuf.Struct"
    reply = await send(gateway, "order", order.SerializeToString(), content_type)
    assert reply.headers["Content-Type"] == f'{PROTO}; message-type="google.protobuf.Value"'
    assert MessageToDict(Value.FromString(reply.body))["lines"] == [{"sku": "s", "cents": 5}]


async def test_a_message_of_unknown_type_is_refused_with_what_to_send(gateway):
    reply = await send(gateway, "order", b"\x08\x01", f"{PROTO}; message-type=acme.Order")
    assert reply.status == 400
    assert "'acme.Order' is unknown here. Send JSON" in reply.message


@pytest.mark.parametrize(("accept", "value"), [(PROTO, ODD), (MSGPACK, 2**64), (PROTO, "\ud800")])
async def test_a_result_that_the_encoding_would_change_stays_json(gateway, accept, value):
    reply = await gateway.start("shop/echo", [value], headers={"Accept": accept})
    assert (reply.headers["Content-Type"], reply.json) == (JSON, [value])


@pytest.mark.parametrize(
    ("operation", "value", "result"),
    [
        ("echo", None, None),
        ("blob", b"\0\xff", b"\xff\0"),
        ("echo", {"image": b"\0\xff"}, {"image": "AP8="}),
        ("echo", [datetime(2030, 1, 2, 3, 4, 5, 6, UTC)], ["2030-01-02T03:04:05.000006Z"]),
        (
            "scan",
            {"image": b"\0\xff", "at": datetime(2030, 1, 2, tzinfo=UTC)},
            ["00ff", "2030-01-02T00:00:00+00:00"],
        ),
    ],
)
async def test_bytes_and_timestamps_convert_by_rule(gateway, operation, value, result):
    assert decode((await send(gateway, operation, encode(value))).body) == result


@pytest.mark.parametrize(
    ("data", "problem"),
    [
        (encode({"a": [0, math.nan]}), "a.1: NaN"),
        (encode(-math.inf), "the top level: NaN or an infinity"),
        (encode({"a": {"b": {1: 2}}}), "a.b: a key that is not a string"),
        (encode([{b"k": 1}]), "0: a key that is not a string"),
        (encode({"a": Ext(1, b"x")}), "a: a msgpack extension"),
        (b"\x91" * 101 + b"\x01", "more than 100 levels"),
        (b"\x91" * 100_000, "more than 100 levels"),
        (b"\xdd\xff\xff\xff\xff", "not valid msgpack"),
        (b'{"customer": "a"}', "not valid msgpack"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_what_json_cannot_hold_is_a_400_that_names_the_path(gateway, data, problem):
    reply = await send(gateway, "echo", data)
    assert reply.status == 400
    assert problem in reply.message


async def test_a_callback_gets_the_callers_encoding(gateway, receiver):
    headers = {"Content-Type": MSGPACK, "Request-Timeout": "0s"}
    reply = await gateway.start(
        "shop/echo_late", data=encode(ODD), headers=headers, callback=f"{receiver.url}/done"
    )
    assert reply.status == 201
    gates[ODD].set()
    [sent] = await receiver.got("/done")
    assert (sent.headers["Content-Type"], decode(sent.body)) == (MSGPACK, ODD)
