"""Reading JSON into a type."""

import json
from decimal import Decimal
from functools import lru_cache
from typing import Any

import msgspec
from pydantic import ValidationError

from nexusgw.payloads.typed.digits import KeepsDigits, read_with_digits
from nexusgw.payloads.typed.hints import is_a, name_of, parts
from nexusgw.payloads.typed.scalars import expected
from nexusgw.payloads.typed.schemas import validator_of

_WANTED = {
    "int_type": "an integer",
    "float_type": "a number",
    "string_type": "a string",
    "bool_type": "true or false",
    "list_type": "an array",
    "tuple_type": "an array",
    "dict_type": "an object",
    "none_required": "null",
}


class WrongField(TypeError):
    def __init__(self, problem: str, path: tuple[object, ...] = ()) -> None:
        where = ".".join(map(str, path))[:120]
        super().__init__(f"{where}: {problem}" if where else problem)
        self.problem, self.path = problem, path


class TypedReader:
    def __init__(self, hint: Any) -> None:
        self._hint = hint
        self._validate = validator_of(hint).validate_python
        self._needs_digits = any(is_a(part.hint, Decimal | KeepsDigits) for part in parts(hint))

    def read(self, data: bytes) -> Any:
        if self._needs_digits:
            return self.convert(read_with_digits(data.decode()))
        try:
            value = msgspec.json.decode(data)
        except (msgspec.DecodeError, ValueError):  # Only the slower `json` takes half an emoji.
            value = json.loads(data)
        return self.convert(value)

    def convert(self, value: Any) -> Any:
        """From JSON that is parsed already. Raises `WrongField`."""
        try:
            return self._validate(value)
        except ValidationError as error:
            raise _first_problem(error) from None
        except (TypeError, ArithmeticError):  # From the type's own code, which may quote the value.
            raise WrongField(str(expected(f"a valid {name_of(self._hint)}", value))) from None


def reader_of(hint: Any) -> TypedReader:
    try:
        hash(hint)
    except TypeError:
        return TypedReader(hint)
    return _reader(hint, repr(hint))


@lru_cache(maxsize=1024)
def _reader(hint: Any, spelling: str) -> TypedReader:
    """The spelling is part of the key: `A | B` equals `B | A`, but is not read like it."""
    return TypedReader(hint)


def _first_problem(error: ValidationError) -> WrongField:
    problem = error.errors(include_url=False)[0]
    if problem["type"] == "missing":
        text = "required, but missing"
    elif wanted := _WANTED.get(problem["type"]):
        text = str(expected(wanted, problem["input"]))
    else:
        text = problem["msg"].removeprefix("Value error, ")[:400]
    return WrongField(text, problem["loc"])
