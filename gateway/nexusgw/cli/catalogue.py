"""`endpoint export`, and the operations that `endpoint show` lists."""

import json
import sys
from typing import Annotated, Any

from typer import Option

from nexusgw.cli.api import DEFAULT_URL, Api, Url
from nexusgw.cli.output import CommandError, Exit, complain, print_table
from nexusgw.client.paths import segment
from nexusgw.server.catalogue.documents import BINARY, NOTHING
from nexusgw.server.catalogue.nexgen import export as to_nexgen


def export(
    name: str,
    service: Annotated[list[str] | None, Option(help="Only this service. Default: all.")] = None,
    url: Url = DEFAULT_URL,
) -> None:
    """Print the .nexusrpc.yaml file from which nexgen generates typed clients."""
    from ruamel.yaml import YAML

    offered = {found["name"]: found for found in _services(Api(url), name)}
    if unknown := [wanted for wanted in service or () if wanted not in offered]:
        known = ", ".join(offered) or "none"
        raise CommandError(f"Unknown service {unknown[0]!r}. Known services: {known}.", Exit.USAGE)
    document, left_out = to_nexgen(offered[wanted] for wanted in dict.fromkeys(service or offered))
    for line in left_out:
        complain(f"Left out {line}, which is outside nexgen's subset.")
    if not document["services"]:
        raise CommandError(f"Endpoint {name!r} has no operation that nexgen can describe.")
    YAML(pure=True).dump(document, sys.stdout)


def print_operations(api: Api, endpoint: str) -> None:
    """An endpoint whose target is down must still be shown, so that it can be mended."""
    try:
        services = _services(api, endpoint)
    except CommandError as error:
        return complain(f"Its operations are not known: {error}")
    rows = (
        (f"{service['name']}/{operation['name']}", _example(operation))
        for service in services
        for operation in service["operations"]
    )
    print()
    return print_table(("Operation", "Example input"), rows, "Its target lists no operations.")


def _services(api: Api, endpoint: str) -> Any:
    return api.json("GET", f"/nexus/endpoints/{segment(endpoint)}/services")["services"]


def _example(operation: dict[str, Any]) -> str:
    for schema, text in ((NOTHING, "(none)"), (BINARY, "(bytes)"), ({}, "(anything)")):
        if operation["input"] == schema:
            return text
    example = operation["example"]
    return "(no example)" if example is None else json.dumps(example, ensure_ascii=False)
