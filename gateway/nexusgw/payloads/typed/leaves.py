"""Types that hold no others: the standard library's, and subclasses of them."""

from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache
from typing import Any
from uuid import UUID

from pydantic import PydanticUndefinedAnnotation, PydanticUserError, TypeAdapter

BASES: dict[type, Callable[[Any], Any]] = {
    str: str.__str__,
    int: int.__int__,
    float: float.__float__,
    bytes: bytes.__bytes__,
    Decimal: Decimal,
    UUID: lambda value: UUID(int=value.int),
}
"""The classes whose subclasses cross as they do, each with the way from a subclass back to it."""


@lru_cache(maxsize=1024)
def adapter_of(kind: Any) -> TypeAdapter[Any] | None:
    """None for a type that pydantic does not know."""
    try:
        return TypeAdapter(kind)
    except (PydanticUserError, PydanticUndefinedAnnotation):
        return None
