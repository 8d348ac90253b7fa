"""Saying what is wrong with a value that does not fit a JSON Schema."""

from typing import Any

from nexusgw.payloads.typed.reading import WrongField

_NAME_THE_FIELD = ("required", "additionalProperties")


def first_fault(validator: Any, value: Any) -> WrongField | None:
    from jsonschema import exceptions  # type: ignore[import-untyped]  # It is slow to load.

    if (error := exceptions.best_match(validator.iter_errors(value))) is None:
        return None
    # Its other messages quote the value, which may be secret.
    rule = f"expected {error.validator} {error.validator_value}"
    problem = error.message if error.validator in _NAME_THE_FIELD else rule
    return WrongField(problem[:200], tuple(error.absolute_path))
