"""Numbers with more digits than a float keeps. They keep their text, for a `Decimal` to read."""

import json
from collections.abc import Callable
from decimal import Decimal
from typing import Any, Self

_FLOAT_DIGITS = 15  # A float keeps every number that has no more.


class KeepsDigits:
    """A base for a model that carries JSON whose type is known only later."""


class _Rounded(float):
    def __new__(cls, text: str) -> Self:
        number = super().__new__(cls, text)
        number._text = text
        return number

    _text: str

    def __str__(self) -> str:
        return self._text


def is_exact(text: str) -> bool:
    """Whether the float nearest to a JSON number is written as the same number."""
    shortest = repr(float(text))
    return shortest == text or Decimal(shortest) == Decimal(text)


def _number(text: str) -> float:
    return float(text) if len(text) <= _FLOAT_DIGITS or is_exact(text) else _Rounded(text)


read_with_digits = json.JSONDecoder(parse_float=_number).decode


def write_with_digits(value: Any, write: Callable[[Any], str] = json.dumps) -> str:
    """What `read_with_digits` gave. `json` has no hook for the text of a number."""
    if not _holds_rounded(value):
        return write(value)
    if isinstance(value, dict):
        members = (f"{write(key)}:{write_with_digits(item, write)}" for key, item in value.items())
        return f"{{{','.join(members)}}}"
    if isinstance(value, list):
        return f"[{','.join(write_with_digits(item, write) for item in value)}]"
    return str(value)


def _holds_rounded(value: Any) -> bool:
    values = [value]
    for item in values:
        if (kind := type(item)) is _Rounded:
            return True
        if kind is dict or kind is list:
            values += item.values() if kind is dict else item
    return False
