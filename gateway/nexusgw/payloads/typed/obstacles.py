"""What keeps a type from crossing as JSON. Each obstacle is worded with its remedy."""

import dataclasses
from collections.abc import Callable, Iterator
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any, get_type_hints
from uuid import UUID

from pydantic import BaseModel

from nexusgw.base.log import log_fault
from nexusgw.payloads.typed.hints import Part, class_of, is_a, is_record, name_of, parts
from nexusgw.payloads.typed.scalars import is_beyond_sdk
from nexusgw.payloads.typed.schemas import is_known
from nexusgw.payloads.typed.writing import name_read

_NOT_FOR_WORKFLOWS = (
    "cannot pass to or from a workflow with the SDK's default converter. "
    "Use a plain `str`, or set App(data_converter=pydantic_data_converter)"
)


def obstacles(hint: Any, *, only_certain: bool = False) -> Iterator[str]:
    """With `only_certain`, just those that no value of the type can avoid."""
    return _found(hint, lambda part: _problem(part) if part.certain or not only_certain else None)


def result_obstacles(hint: Any) -> Iterator[str]:
    """A result has a model's field names, as on a worker, and its caller reads it by the model."""
    return _found(hint, lambda part: _problem(part) or _alias_problem(part))


def workflow_obstacles(hint: Any) -> Iterator[str]:
    """A workflow's arguments and result go through the SDK's default converter."""
    return _found(hint, lambda part: _NOT_FOR_WORKFLOWS if is_beyond_sdk(part.hint) else None)


def _found(hint: Any, problem_of: Callable[[Part], str | None]) -> Iterator[str]:
    try:
        for part in parts(hint):
            if problem := problem_of(part):
                where = f", the type of {part.path}," if part.path else ""
                yield f"{name_of(part.hint)}{where} {problem}."
    except Exception as error:  # A type's own hooks may raise anything, and the app must start.
        yield f"A type cannot be inspected ({log_fault('A type cannot be inspected', error)})."


def _problem(part: Part) -> str | None:
    kind = class_of(part.hint)
    if is_record(kind) and not part.in_model:
        try:
            hints = get_type_hints(kind)
        except (NameError, TypeError) as error:
            return (
                f"has an annotation that cannot be resolved ({error}). "
                "Define or import what it names at the top of its module"
            )
        for name, hint in hints.items():
            if isinstance(hint, dataclasses.InitVar) and not hasattr(kind, name):
                return f"needs the InitVar {name}, which is never written. Give it a default"
    if part.beside_str and is_a(kind, Decimal | date | time | timedelta | UUID | bytes):
        return "cannot be told from `str` in JSON. Keep only one of the two in that union"
    if is_a(kind, BaseModel) and _has_instance_check(kind):
        return "has a field of an arbitrary type. Give that field a validator and a serializer"
    if not part.in_model and not is_known(part.hint):
        return "has no form in JSON. Make it a dataclass or a pydantic model"
    return None


def _has_instance_check(model: type[BaseModel]) -> bool:
    if not model.model_config.get("arbitrary_types_allowed"):
        return False
    checked = model.__pydantic_decorators__
    if checked.field_validators or checked.model_validators:
        return False
    plain = (field.annotation for field in model.model_fields.values() if not field.metadata)
    return any(not is_known(part.hint) for hint in plain for part in parts(hint))


def _alias_problem(part: Part) -> str | None:
    model = part.hint
    if not is_a(model, BaseModel):
        return None
    config = model.model_config
    by_name = config.get("populate_by_name") or config.get("validate_by_name")
    for name, field in model.model_fields.items():
        written = (config.get("serialize_by_alias") and field.serialization_alias) or name
        if written != name_read(model, name, field) and not (by_name and written == name):
            return (
                "is written under the names of its fields, but is read by their aliases. "
                "Set `serialize_by_alias` or `populate_by_name` in its model_config"
            )
    return None
