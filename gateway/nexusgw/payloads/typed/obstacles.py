"""What keeps a type from crossing as JSON. Each obstacle is worded with its remedy."""

import dataclasses
from collections.abc import Iterator
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any, get_type_hints
from uuid import UUID

from pydantic import BaseModel

from nexusgw.payloads.typed.hints import Part, class_of, is_a, is_record, name_of, parts
from nexusgw.payloads.typed.scalars import is_beyond_sdk
from nexusgw.payloads.typed.schemas import is_known
from nexusgw.payloads.typed.writing import name_read


def obstacles(hint: Any, *, only_certain: bool = False) -> Iterator[str]:
    """With `only_certain`, just those that no value of the type can avoid."""
    for part in parts(hint):
        if (part.certain or not only_certain) and (problem := _problem(part)):
            yield _at(part, problem)


def result_obstacles(hint: Any) -> Iterator[str]:
    """A result has a model's field names, as on a worker, and its caller reads it by the model."""
    yield from obstacles(hint)
    for part in parts(hint):
        if is_a(part.hint, BaseModel) and not _reads_what_it_writes(part.hint):
            yield _at(
                part,
                "is written under the names of its fields, but is read by their aliases. "
                "Set `serialize_by_alias` or `populate_by_name` in its model_config",
            )


def workflow_obstacles(hint: Any) -> Iterator[str]:
    """A workflow's arguments and result go through the SDK's default converter."""
    for part in parts(hint):
        if is_beyond_sdk(part.hint):
            yield _at(
                part,
                "cannot pass to or from a workflow with the SDK's default converter. "
                "Use a plain `str`, or set App(data_converter=pydantic_data_converter)",
            )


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
    if part.beside_str and is_a(kind, Decimal | date | time | timedelta | UUID):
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


def _reads_what_it_writes(model: type[BaseModel]) -> bool:
    config = model.model_config
    by_name = config.get("populate_by_name") or config.get("validate_by_name")
    for name, field in model.model_fields.items():
        written = (config.get("serialize_by_alias") and field.serialization_alias) or name
        if written != name_read(model, name, field) and not (by_name and written == name):
            return False
    return True


def _at(part: Part, problem: str) -> str:
    where = f", the type of {part.path}," if part.path else ""
    return f"{name_of(part.hint)}{where} {problem}."
