"""An endpoint's operations, by service. Every other description is made from this one."""

from collections.abc import Iterable, Mapping
from itertools import groupby
from operator import attrgetter
from typing import Any

from nexusgw.registry.endpoints import Endpoint
from nexusgw.registry.principals import ANYONE, Principal
from nexusgw.server.catalogue.examples import accepted_example
from nexusgw.server.catalogue.schemas import schema_of
from nexusgw.server.gateway import Gateway
from nexusgw.targets.python.target import PythonTarget
from nexusgw.targets.target import Signature


async def services_of(
    gateway: Gateway, endpoint: Endpoint, principal: Principal = ANYONE
) -> list[dict[str, Any]]:
    """Only what the principal may call."""
    target = gateway.targets.of(endpoint)
    built_in = gateway.services if isinstance(target, PythonTarget) else ()
    examples = {name: given for s in built_in for name, given in s.examples().items()}
    trusted_only = {name for service in built_in for name in service.trusted_only}

    def may_call(signature: Signature) -> bool:
        route = (signature.service, signature.operation)
        if "/".join(route) in trusted_only:
            return principal.is_trusted_with(endpoint, *route)
        return principal.allows(endpoint, *route)

    return list_services(filter(may_call, await target.describe()), examples)


def list_services(
    signatures: Iterable[Signature], examples: Mapping[str, Any] = {}
) -> list[dict[str, Any]]:
    ordered = sorted(signatures, key=attrgetter("service", "operation"))
    return [
        {"name": service, "operations": [_operation(s, examples) for s in group]}
        for service, group in groupby(ordered, attrgetter("service"))
    ]


def _operation(signature: Signature, examples: Mapping[str, Any]) -> dict[str, Any]:
    takes = schema_of(signature.input, "validation")
    name = f"{signature.service}/{signature.operation}"
    return {
        "name": signature.operation,
        "description": signature.doc,
        "asynchronous": signature.asynchronous,
        "input": takes,
        "output": schema_of(signature.output, "serialization"),
        "example": examples[name] if name in examples else accepted_example(signature.input, takes),
    }
