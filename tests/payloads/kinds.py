"""Types that a handler may take or return. Their annotations are strings, as in many apps."""

from __future__ import annotations

from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from enum import Enum, Flag, IntEnum, StrEnum
from ipaddress import IPv4Address, IPv4Network
from pathlib import PurePosixPath
from typing import (
    Annotated,
    Any,
    Generic,
    Literal,
    NamedTuple,
    NewType,
    NotRequired,
    Optional,
    TypedDict,
    TypeVar,
)
from uuid import UUID

import pydantic
from hypothesis import strategies as st
from pydantic import BaseModel, ConfigDict, Field, SecretStr, computed_field

T = TypeVar("T")
UserId = NewType("UserId", int)


class Sku(str):
    pass


class Skus(list[Sku]):
    pass


class Cents(int):
    pass


class Colour(StrEnum):
    RED = "red"
    BLUE = "blue"


class Level(IntEnum):
    LOW = 1
    HIGH = 2


class Corner(Enum):
    ORIGIN = (0, 0)
    EPOCH = date(1970, 1, 1)


class Access(Flag):
    READ = 1
    WRITE = 2


class Item(TypedDict):
    sku: str
    note: NotRequired[str]


class Point(NamedTuple):
    x: int
    y: int = 0


@dataclass(frozen=True, slots=True)
class Line:
    amount: int
    share: float = 1.0


@dataclass
class Card:
    number: str


@dataclass
class ExpiringCard:
    number: str
    expires: str


@dataclass
class Tree:
    label: str
    children: list[Tree] = field(default_factory=list)


@dataclass
class Page(Generic[T]):
    items: list[T]


@dataclass
class Stamped:
    amount: int
    stamp: str = field(init=False, default="")


@pydantic.dataclasses.dataclass
class Checked:
    amount: int


class Price(BaseModel):
    amount: Decimal
    on: date


class Login(BaseModel):
    token: SecretStr
    spares: dict[str, list[SecretStr]]


class Scan(BaseModel):
    image: bytes
    ratio: float


class Strict(BaseModel):
    model_config = ConfigDict(strict=True)
    at: date
    pair: tuple[int, int]


class Renamed(BaseModel):
    model_config = ConfigDict(extra="forbid")
    sender: str = Field(alias="from")
    total: int = Field(serialization_alias="Total")
    internal: int = Field(exclude=True)

    @computed_field
    def double(self) -> int:
        return self.total * 2


def _stamped(amount, stamp):
    value = Stamped(amount)
    value.stamp = stamp
    return value


def _holding(hint, values):
    holder = dataclass(type("Holder", (), {"__annotations__": {"held": hint}}))
    return holder, st.builds(holder, values)


_text = st.text(max_size=4) | st.sampled_from(["thanks \ud83d", "1", "null"])
_floats = st.floats(allow_nan=False)
_decimals = st.decimals(allow_nan=False)
_secrets = st.builds(SecretStr, _text.filter(str.isascii))
_trees = st.recursive(
    st.builds(Tree, _text), lambda t: st.builds(Tree, _text, st.lists(t, max_size=2))
)
_zones = st.none() | st.integers(-720, 720).map(lambda m: timezone(timedelta(minutes=m)))

_KEYS = [
    (int, st.integers()),
    (str, _text),
    (bool, st.booleans()),
    (float, _floats),
    (Colour, st.sampled_from(Colour)),
    (Level, st.sampled_from(Level)),
    (UUID, st.uuids()),
    (UserId, st.integers()),
    (Literal["a", 2], st.sampled_from(["a", 2])),
    (bytes, st.binary(max_size=4)),
    (datetime, st.datetimes(timezones=_zones)),
    (date, st.dates()),
    (time, st.times()),
    (timedelta, st.timedeltas()),
    (Decimal, _decimals),
    (Sku, _text.map(Sku)),
    (Cents, st.integers().map(Cents)),
    (Corner, st.sampled_from(Corner)),
    (Access, st.integers(0, 3).map(Access)),
    (Point, st.builds(Point, st.integers(), st.integers())),
    (Line, st.builds(Line, st.integers(), _floats)),
    (tuple[int, str], st.tuples(st.integers(), _text)),
    (PurePosixPath, st.just(PurePosixPath("a/b"))),
    (IPv4Address, st.ip_addresses(v=4)),
    (IPv4Network, st.just(IPv4Network("192.0.2.0/30"))),
]
LEAVES = [
    *_KEYS,
    (Any, st.none() | _text | st.lists(st.integers())),
    (Annotated[int, "cents"], st.integers()),
    (float | int, st.integers() | _floats),
    (int | float, st.integers() | _floats),
    (list[str] | str, _text | st.lists(_text)),
    (Card | ExpiringCard, st.builds(Card, _text) | st.builds(ExpiringCard, _text, _text)),
    (Item, st.fixed_dictionaries({"sku": _text}, optional={"note": _text})),
    (Tree, _trees),
    (Page[Decimal], st.builds(Page, st.lists(_decimals, max_size=2))),
    (Stamped, st.builds(_stamped, st.integers(), _text)),
    (Checked, st.builds(Checked, st.integers())),
    (SecretStr, _secrets),
    (pydantic.Secret[int], st.builds(pydantic.Secret[int], st.integers())),
    (Skus, st.lists(_text.map(Sku), max_size=2).map(Skus)),
    (Counter[str], st.lists(_text).map(Counter)),
    (Price, st.builds(Price, amount=_decimals.filter(Decimal.is_finite), on=st.dates())),
    (Login, st.builds(Login, token=_secrets, spares=st.dictionaries(_text, st.lists(_secrets)))),
    (Scan, st.builds(Scan, image=st.binary(), ratio=_floats)),
    (Strict, st.builds(Strict, at=st.dates(), pair=st.tuples(st.integers(), st.integers()))),
]


def _around(inner):
    hint, values = inner
    few = st.lists(values, max_size=2)
    by_text = st.dictionaries(_text, values, max_size=2)
    return st.sampled_from(
        [
            (list[hint], few),
            (Sequence[hint], few),
            (tuple[hint, ...], few.map(tuple)),
            (deque[hint], few.map(deque)),
            (Optional[hint], st.none() | values),  # noqa: UP045
            (Mapping[str, hint], by_text),
            (defaultdict[str, hint], by_text.map(lambda items: defaultdict(None, items))),
            (OrderedDict[str, hint], by_text.map(lambda items: OrderedDict(sorted(items.items())))),
            _holding(hint, values),
        ]
    )


def _keyed(key):
    hint, values = key
    return st.sampled_from(
        [
            (dict[hint, int], st.dictionaries(values, st.integers(), max_size=3)),
            (set[hint], st.sets(values, max_size=3)),
            (frozenset[hint], st.frozensets(values, max_size=3)),
        ]
    )


_kinds = st.recursive(
    st.sampled_from(LEAVES) | st.sampled_from(_KEYS).flatmap(_keyed),
    lambda inner: inner.flatmap(_around),
    max_leaves=3,
)
typed_values = _kinds.flatmap(lambda kind: st.tuples(st.just(kind[0]), kind[1]))
"""A type hint, and a value of it."""
