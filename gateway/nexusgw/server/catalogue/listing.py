"""An endpoint's operations, by service. Every other description is made from this one."""

from collections.abc import Iterable
from itertools import groupby
from operator import attrgetter
from typing import Any

from nexusgw.server.catalogue.examples import accepted_example
from nexusgw.server.catalogue.schemas import schema_of
from nexusgw.targets.target import Signature


def list_services(signatures: Iterable[Signature]) -> list[dict[str, Any]]:
    ordered = sorted(signatures, key=attrgetter("service", "operation"))
    return [
        {"name": service, "operations": [_operation(signature) for signature in group]}
        for service, group in groupby(ordered, attrgetter("service"))
    ]


def _operation(signature: Signature) -> dict[str, Any]:
    takes = schema_of(signature.input, "validation")
    return {
        "name": signature.operation,
        "description": signature.doc,
        "asynchronous": signature.asynchronous,
        "input": takes,
        "output": schema_of(signature.output, "serialization"),
        "example": accepted_example(signature.input, takes),
    }
