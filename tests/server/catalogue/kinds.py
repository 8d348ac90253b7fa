"""Types of every kind that a handler may take."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any, Literal, TypedDict
from uuid import UUID

from pydantic import BaseModel, Field, create_model


class Colour(StrEnum):
    RED = "red"
    DARK_BLUE = "dark blue"


@dataclass
class Tree:
    label: str
    parent: "Tree | None"
    children: list["Tree"] = field(default_factory=list)


class Point(TypedDict):
    x: float
    y: float


@dataclass
class Everything:
    id: UUID
    at: datetime
    colour: Colour
    size: Literal["s", "m"]
    image: bytes
    tags: set[str]
    counts: dict[str, int]
    extra: dict[str, Any]
    key: int | str
    tree: Tree | None = None
    urgent: bool = False


class Bounded(BaseModel):
    code: str = Field(min_length=6, max_length=8, description="As printed.")
    rate: float = Field(gt=0, lt=1)
    debt: int = Field(lt=0)
    lots: int = Field(ge=10, multiple_of=5)
    items: list[int] = Field(min_length=2)
    sender: str = Field(alias="from")
    default: bool


@dataclass
class Pair:
    both: tuple[int, str]


@dataclass
class Loose:
    values: list[Any]


@dataclass
class Either:
    shape: Tree | Pair


OtherTree = create_model("Tree", height=(int, ...))
