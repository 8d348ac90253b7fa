"""The short ways to read and write JSON give what the SDK's converters would."""

from dataclasses import InitVar, dataclass, field, make_dataclass
from datetime import datetime
from typing import Annotated, Any

import pydantic
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nexusrpc import HandlerError, OperationDefinition
from temporalio.common import RawValue
from temporalio.converter import DataConverter, TransferTypeConverter, transfer_type_convertible

from harness.values import json_values
from nexusgw import Caller
from nexusgw.payloads.inputs import read_input, with_checks
from nexusgw.payloads.plain_types import quick_reader
from nexusgw.protocol.content import BYTES, json_payload, make_payload
from nexusgw.targets.python.hosted import Hosted

CHECKED = with_checks(DataConverter.default)


@dataclass(frozen=True, slots=True)
class Line:
    amount: int
    share: float = 1.0


@dataclass
class Order:
    lines: list[Line]
    note: str | None = None
    rush: bool = False
    extra: dict[str, Any] = field(default_factory=dict)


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


def hosted(hint):
    return Hosted(None, (), OperationDefinition("op", "op", hint, hint), CHECKED)


def outcome_of(read):
    try:
        return repr(read())  # Tells 1 from 1.0 and True.
    except HandlerError as error:
        return error.message


numbers = st.integers() | st.floats() | st.booleans() | st.sampled_from([2.0, 2**70, 10**400])
lines = st.fixed_dictionaries({"amount": st.integers() | numbers}, optional={"share": numbers})
orders = st.fixed_dictionaries(
    {"lines": st.lists(lines, max_size=2)},
    optional={
        "note": st.none() | st.text() | st.just("\ud800"),
        "rush": st.booleans() | numbers,
        "extra": st.dictionaries(st.text(), json_values | numbers, max_size=2),
        "unknown": json_values,
    },
)


@given(orders | json_values)
def test_a_plain_input_is_read_or_refused_as_on_the_long_way(value):
    payload = json_payload(value)
    short = outcome_of(lambda: hosted(Order).read(payload, Caller(namespace="shop")))
    assert short == outcome_of(lambda: read_input(CHECKED.payload_converter, payload, Order))


def test_a_type_that_runs_code_of_its_own_is_not_plain():
    def record(*fields, **namespace):
        return make_dataclass("Record", fields, namespace=namespace)

    @dataclass
    class OwnInit:
        amount: int

        def __init__(self, amount):
            self.amount = abs(amount)

    class Checking(type):
        def __call__(cls, amount):
            return super().__call__(abs(amount))

    @dataclass
    class OwnMetaclass(metaclass=Checking):
        amount: int

    assert quick_reader(Order)(b'{"lines": [{"amount": 1}]}') == Order([Line(1)])
    for hint in (
        OwnInit,
        list[OwnInit],
        OwnMetaclass,
        pydantic.dataclasses.dataclass(record(("amount", int))),
        record(("amount", int), __post_init__=lambda self: None),
        record(("amount", int), __setattr__=lambda self, name, value: None),
        record(("amount", int, field(init=False, default=0))),
        record(("amount", InitVar[int])),
        record(("amount", Annotated[int, "cents"])),
        record(("amount", "Undefined")),
        record(("at", datetime)),
        dict[int, str],
        int | str,
    ):
        assert quick_reader(hint) is None, hint


@pytest.mark.parametrize(
    "result",
    [
        Order([Line(2**70, float("nan"))], "naïve \ud800", extra={"b": 1, "a": (2, b"\x03")}),
        {"z": [1.5, None], "a": datetime(2030, 1, 1)},  # noqa: DTZ001
        "text",
        Cents(5),
        RawValue(make_payload(BYTES, b"\x00")),
    ],
    ids=lambda result: type(result).__name__,
)
def test_a_result_is_written_to_the_byte_as_the_sdk_would(result):
    assert hosted(Any).write(result) == DataConverter.default.payload_converter.to_payload(result)


def test_a_transfer_type_is_read_through_its_converter():
    assert hosted(Cents).read(json_payload("5"), Caller()) == Cents(5)
    with pytest.raises(HandlerError, match="expected a string"):
        hosted(Cents).read(json_payload({"cents": 5}), Caller())
