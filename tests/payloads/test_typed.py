"""A value arrives equal, and whatever the SDK's converter gets right is read alike."""

import json
import warnings
from dataclasses import InitVar, dataclass, make_dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Annotated, Any, Literal
from uuid import UUID

import msgspec
import pytest
from google.protobuf.descriptor_pb2 import UninterpretedOption
from hypothesis import given, settings
from nexusrpc import HandlerError, OperationDefinition
from pydantic import BaseModel, ConfigDict, SecretStr
from temporalio.common import RawValue
from temporalio.converter import DataConverter, TransferTypeConverter, transfer_type_convertible

from nexusgw import Caller
from nexusgw.payloads.inputs import with_checks
from nexusgw.payloads.typed.obstacles import obstacles, result_obstacles, workflow_obstacles
from nexusgw.payloads.typed.reading import WrongField, reader_of
from nexusgw.payloads.typed.writing import AS_SDK, Writer
from nexusgw.protocol.content import BYTES, PROTO, json_payload, make_payload
from nexusgw.targets.python.hosted import Hosted
from tests.payloads import kinds
from tests.payloads.kinds import Card, ExpiringCard, Line, Page, Price, Renamed, Sku

CHECKED = with_checks(DataConverter.default)
SDK = DataConverter.default.payload_converter
KEPT = Writer(typed=True)


class CentsAsText(TransferTypeConverter):
    transfer_type = str

    def to_transfer_type(self, value):
        return str(value.cents)

    def from_transfer_type(self, value, type_hint):
        return Cents(int(value))


@transfer_type_convertible(CentsAsText)
@dataclass
class Cents:
    cents: int


class Opaque:
    pass


def hosted(hint):
    return Hosted(None, (), OperationDefinition("op", "op", hint, hint), CHECKED)


def record(hint, **namespace):
    return make_dataclass("Record", [("held", hint)], namespace=namespace)


@settings(max_examples=120, derandomize=True, deadline=None)
@given(kinds.typed_values)
def test_a_value_arrives_equal(typed):
    hint, value = typed
    assert not list(obstacles(hint))
    for writer in (AS_SDK, KEPT):
        read = reader_of(hint).read(writer.write(value))
        assert read == value
        assert type(read) is type(value)


@settings(max_examples=120, derandomize=True, deadline=None)
@given(kinds.typed_values)
def test_what_the_sdk_carries_is_read_alike_in_both_directions(typed):
    hint, value = typed
    with warnings.catch_warnings(action="ignore"):
        try:
            sent = SDK.to_payload(value)
            is_carried = SDK.from_payload(sent, hint) == value
        except Exception:
            is_carried = False
        if is_carried:
            assert hosted(hint).read(sent, Caller(namespace="shop")) == value
            assert SDK.from_payload(hosted(hint).write(value, None), hint) == value


@pytest.mark.parametrize(
    ("hint", "text", "value"),
    [
        (Sku, '"AB1"', Sku("AB1")),
        (kinds.Item, '{"sku": "a", "more": 1}', {"sku": "a", "more": 1}),
        (Line, '{"amount": 2.0, "share": 1, "more": 1}', Line(2, 1.0)),
        (bytes, '"AP8="', b"\0\xff"),
        (Decimal, "12345678901234567.89", Decimal("12345678901234567.89")),
        (datetime | str, '"20300131T12"', datetime(2030, 1, 31, 12)),  # noqa: DTZ001
        (UUID | str, f'"{UUID(int=1)}"', UUID(int=1)),
        (Card | dict[str, Any], '{"number": "4", "more": 1}', Card("4")),
        (Card | ExpiringCard, '{"number": "4", "expires": 5}', Card("4")),
        (Decimal | float, "0.1", 0.1),
        (Annotated[int, {"unit": "cents"}], "1", 1),
        (bytes | str, '"abcd"', "abcd"),
        (dict[int, int], '{"007": 1}', {7: 1}),
        (list[Opaque | None], "[null]", [None]),
    ],
    ids=str,
)
def test_what_others_write_is_read(hint, text, value):
    assert repr(reader_of(hint).read(text.encode())) == repr(value)


def test_a_models_decimal_keeps_every_digit_of_a_number():
    price = reader_of(Price).read(b'{"amount": 12345678901234567.89, "on": "2030-01-31"}')
    assert price.amount == Decimal("12345678901234567.89")


@pytest.mark.parametrize(
    ("hint", "value", "message"),
    [
        (list[Line], [{"amount": 1.5}], "0.amount: expected an integer, got a number"),
        (int, True, "expected an integer, got true or false"),
        (int, "1", "expected an integer, got a string"),
        (int, 2.0**53, "expected an integer, got a number"),
        (float, True, "expected a number, got true or false"),
        (Sku, ["A"], "expected a string, got an array"),
        (set[str], "ab", "expected an array, got a string"),
        (kinds.Item, {}, "sku: required, but missing"),
        (Literal[1], True, "expected Literal[1], got true or false"),
        (kinds.Colour, "secret", "expected a valid Colour, got a string"),
        (datetime, 0, "expected a valid datetime, got an integer"),
        (timedelta, True, "expected a valid timedelta, got true or false"),
        (bytes, "secret!", "expected base64, got a string"),
        (int | str, [], "expected int | str, got an array"),
        (Card | ExpiringCard, {"number": 4}, "number: expected a string, got an integer"),
        (kinds.Tree, {"label": "", "children": [{}]}, "children.0.label: required, but missing"),
        (list[Price], [{"amount": "1"}], "0: on: Field required"),
        (Opaque, {}, "the type Opaque cannot be read from JSON"),
    ],
    ids=str,
)
def test_a_refusal_names_the_field_and_not_the_value(hint, value, message):
    with pytest.raises(WrongField) as refusal:
        reader_of(hint).convert(value)
    assert str(refusal.value) == message


def test_a_dataclass_is_made_by_its_own_code():
    @dataclass
    class OwnInit:
        amount: int

        def __init__(self, amount):
            if amount == 0:
                raise ValueError("nothing to pay")
            self.amount = abs(amount)

    assert reader_of(OwnInit).read(b'{"amount": -1}').amount == 1
    with pytest.raises(WrongField, match="0: nothing to pay"):
        reader_of(list[OwnInit]).read(b'[{"amount": 0}]')


def test_a_model_that_is_kept_comes_back_whole():
    model = Renamed.model_validate({"from": "a", "total": 2, "internal": 3})
    assert reader_of(Renamed).read(KEPT.write(model)) == model
    assert json.loads(Writer().write(model)) == {"from": "a", "Total": 2, "double": 4}
    assert json.loads(AS_SDK.write(model)) == {"sender": "a", "total": 2, "double": 4}


def test_a_model_with_methods_of_its_own_is_written_as_the_sdk_would():
    class Account(BaseModel):
        name: str
        pin: str

        def __iter__(self):
            return iter(self.name)

    class Discreet(Account):
        def dict(self):
            return {"name": self.name}

    assert AS_SDK.write(Account(name="a", pin="1")) == b'{"name":"a","pin":"1"}'
    assert AS_SDK.write([Discreet(name="a", pin="1")]) == b'[{"name":"a"}]'


def test_a_secret_that_is_only_shown_stays_masked():
    login = kinds.Login(token=SecretStr("tok_1"), spares={})
    assert b"tok_1" not in Writer(masked=True).write([login, login.token])


def test_an_iterator_is_read_once_whatever_else_the_value_holds():
    class Pair(msgspec.Struct):
        left: Any

    written = AS_SDK.write({"a": iter([1]), "b": {UUID(int=1): Pair(Sku("x")), 2: Pair(iter([3]))}})
    assert json.loads(written) == {
        "a": [1],
        "b": {str(UUID(int=1)): {"left": "x"}, "2": {"left": [3]}},
    }


def test_a_type_that_cannot_cross_is_named_with_its_place_and_a_remedy():
    class Holding(BaseModel):
        model_config = ConfigDict(arbitrary_types_allowed=True)
        held: Opaque

    assert list(obstacles(record(list[Opaque]))) == [
        "Opaque, the type of held, has no form in JSON. Make it a dataclass or a pydantic model."
    ]
    assert not list(obstacles(record(Opaque | None), only_certain=True))
    for find, hint, words in [
        (obstacles, record("Undefined"), "name 'Undefined' is not defined"),
        (obstacles, record(InitVar[int]), "InitVar held"),
        (obstacles, record(Decimal | str), "told from `str`"),
        (obstacles, Holding, "arbitrary type"),
        (result_obstacles, Renamed, "serialize_by_alias"),
        (workflow_obstacles, record(Sku), "pydantic_data_converter"),
    ]:
        [obstacle] = find(hint)
        assert words in obstacle


@pytest.mark.parametrize(
    "result",
    [
        Page([Line(2**70, float("nan")), "naïve \ud800", {"b": {1}, "a": (2, b"\x03")}]),
        {"z": [1.5, None], "a": datetime(2030, 1, 1)},  # noqa: DTZ001
        "text",
        Cents(5),
        RawValue(make_payload(BYTES, b"\x00")),
    ],
    ids=lambda result: type(result).__name__,
)
def test_a_result_is_written_to_the_byte_as_the_sdk_would(result):
    assert hosted(Any).write(result, None) == DataConverter.default.payload_converter.to_payload(
        result
    )


def test_a_transfer_type_is_read_through_its_converter():
    assert hosted(Cents).read(json_payload("5"), Caller()) == Cents(5)
    with pytest.raises(HandlerError, match="expected a string"):
        hosted(Cents).read(json_payload({"cents": 5}), Caller())


def test_a_message_with_no_binary_form_is_kept_as_json():
    lacking = UninterpretedOption.NamePart(name_part="a")

    assert json.loads(hosted(Any).write(lacking, PROTO).data) == {"namePart": "a"}
