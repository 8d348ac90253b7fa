import json
from typing import Any

from google.protobuf.json_format import MessageToDict
from google.protobuf.struct_pb2 import Value
from google.type.money_pb2 import Money
from hypothesis import example, given
from hypothesis import strategies as st
from msgspec.msgpack import decode, encode
from nexusrpc import HandlerError
from temporalio.api.common.v1 import Payload
from temporalio.api.history.v1 import History
from temporalio.converter import DataConverter

from harness.values import json_values
from nexusgw.payloads.fingerprint import fingerprint
from nexusgw.payloads.inputs import read_input
from nexusgw.payloads.protobuf import DEFAULT_POOL, to_plain
from nexusgw.payloads.transcode import transcode
from nexusgw.protocol import content
from nexusgw.protocol.content import MSGPACK, MSGPACK_TYPE, PROTO, Content, json_payload, to_payload


@given(json_values | st.binary())
def test_msgpack_comes_back_as_it_was_sent(value):
    sent = Content(MSGPACK_TYPE, encode(value))
    assert transcode(to_payload(sent), MSGPACK, DEFAULT_POOL) == sent


@given(json_values)
def test_msgpack_and_json_of_one_value_are_one_input(value):
    packed = to_payload(Content(MSGPACK_TYPE, encode(value)))
    assert fingerprint(packed) == fingerprint(json_payload(value))


@given(st.binary(min_size=1, max_size=12))
def test_any_bytes_are_read_as_msgpack_or_refused(data):
    try:
        payload = to_payload(Content(MSGPACK_TYPE, data))
    except HandlerError as error:
        refusal = error.type.name
    else:
        refusal = None
        decode(transcode(payload, MSGPACK, DEFAULT_POOL).data)
    assert refusal in (None, "BAD_REQUEST")


@given(json_values)
@example(json.loads("[" * 90 + "]" * 90))
@example(10**400)
def test_a_protobuf_reader_never_gets_a_changed_value(value):
    told = transcode(json_payload(value), PROTO, DEFAULT_POOL)
    if told.type == "application/json":
        assert json.loads(told.data) == value
    else:
        assert MessageToDict(Value.FromString(told.data)) == value


@given(st.integers(-(2**63), 2**63 - 1))
def test_a_messages_integers_are_integers_at_any_depth(number):
    history = History()
    event = history.events.add(event_id=number)
    signal = event.workflow_execution_signaled_event_attributes
    signal.header.fields["f"].external_payloads.add(size_bytes=number)
    [plain] = to_plain(history)["events"]
    header = plain["workflow_execution_signaled_event_attributes"]["header"]
    assert plain["event_id"] == number
    assert header["fields"]["f"]["external_payloads"] == [{"size_bytes": number}]


def test_optional_and_generic_hints_are_reached_from_the_other_encoding():
    converter = DataConverter.default.payload_converter
    assert read_input(converter, json_payload({"units": 5}), Money | None) == Money(units=5)
    plain = read_input(converter, converter.to_payload(Money(units=5)), dict[str, Any] | None)
    assert plain == {"currency_code": "", "units": 5, "nanos": 0}


def test_a_result_that_cannot_be_converted_is_sent_as_it_is():
    newer = content.make_payload(content.PROTO_JSON, b'{"new": 1}', "google.protobuf.Empty")
    unknown = content.make_payload(PROTO, b"\x08\x01", "acme.Unknown")
    sealed = Payload(metadata={"encoding": b"binary/sealed"}, data=b"x")
    for payload, form in [(newer, PROTO), (unknown, MSGPACK), (sealed, MSGPACK)]:
        assert to_payload(transcode(payload, form, DEFAULT_POOL)) == payload
