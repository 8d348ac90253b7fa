"""Reading a pydantic model, which does its own validation."""

import json
from contextlib import suppress
from typing import Any

from pydantic import BaseModel, ValidationError

from nexusgw.protocol.errors import describe_invalid


def read_model(model: type[BaseModel], value: Any) -> BaseModel:
    """JSON was parsed already, since pydantic's own parser refuses half an emoji."""
    try:
        return model.model_validate(value)
    except ValidationError as error:
        refusal = error
    problems = refusal.errors()
    arrays = {id(p["input"]) for p in problems if p["type"] == "bytes_type"}
    with suppress(TypeError, ValueError):
        if arrays:  # Bytes, as Python's SDK writes them.
            return model.model_validate(_with_bytes(value, arrays))
    with suppress(ValueError):
        # A strict model takes a string for a date, or an array for a tuple, only from JSON text.
        if all(p["type"].endswith("_type") or p["type"] == "is_instance_of" for p in problems):
            return model.model_validate_json(json.dumps(value))
    raise ValueError(describe_invalid(refusal))


def _with_bytes(value: Any, arrays: set[int]) -> Any:
    if isinstance(value, dict):
        return {key: _with_bytes(item, arrays) for key, item in value.items()}
    if isinstance(value, list):
        return bytes(value) if id(value) in arrays else [_with_bytes(v, arrays) for v in value]
    return value
