"""The ways to name an operation, and what each says about its route and its result."""

from collections.abc import Awaitable, Callable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

import nexusrpc
from nexusrpc.handler import OperationHandler
from temporalio.nexus import TemporalOperationResult, WorkflowHandle

from nexusgw.client.paths import split_name

InputT = TypeVar("InputT")
OutputT = TypeVar("OutputT")

# A type checker takes the first form that fits, and a workflow's handle would fit the later ones.
Declared = (
    nexusrpc.Operation[InputT, OutputT]
    | Callable[[Any], OperationHandler[InputT, OutputT]]
    | Callable[[Any, Any, InputT], Awaitable[WorkflowHandle[OutputT]]]
    | Callable[[Any, Any, Any, InputT], Awaitable[TemporalOperationResult[OutputT]]]
)
AsyncMethod = Callable[[Any, Any, InputT], Awaitable[OutputT]]
PlainMethod = Callable[[Any, Any, InputT], OutputT]

_EXPECTED = (
    "an operation of a @nexusrpc.service or @service_handler class, such as Payments.charge, "
    'or a name such as "payments/charge"'
)


class Callee(NamedTuple):
    endpoint: str | None
    service: str
    operation: str
    result_type: Any = None


def callee(operation: object) -> Callee:
    if isinstance(operation, str):
        return _named(operation)
    declared = operation if isinstance(operation, nexusrpc.Operation) else None
    if declared is None and callable(operation):
        declared = nexusrpc.get_operation(operation)
    # nexusrpc says which service an operation belongs to from its release 1.6.
    service = declared and (getattr(declared, "service", None) or _search(declared))
    if declared and service:
        for found in service.operation_definitions.values():
            if found.method_name == declared.method_name:
                return Callee(None, service.name, found.name, found.output_type)
    raise TypeError(f"The operation must be {_EXPECTED}, not {operation!r}.")


@lru_cache(maxsize=1024)
def _named(text: str) -> Callee:
    if (names := split_name(text)) is None:
        raise ValueError(f"The operation must be {_EXPECTED}, not {text!r}.")
    return Callee(*names)


_owners: dict[int, tuple[object, nexusrpc.ServiceDefinition]] = {}


def _search(declared: nexusrpc.Operation[Any, Any]) -> nexusrpc.ServiceDefinition | None:
    """The first service class that has this very operation."""
    if id(declared) not in _owners:
        for cls in _classes_under(object):
            member = vars(cls).get(declared.method_name or "")
            if member is None or not (service := nexusrpc.get_service_definition(cls)):
                continue
            if member is declared or nexusrpc.get_operation(member) is declared:
                _owners[id(declared)] = declared, service  # Kept, so that its id stays its own.
                break
    return _owners[id(declared)][1] if id(declared) in _owners else None


def _classes_under(base: type) -> Iterator[type]:
    children: list[type] = type.__subclasses__(base)
    for cls in children:
        yield cls
        yield from _classes_under(cls)
