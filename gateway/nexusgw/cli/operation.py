"""`operation`."""

from itertools import islice
from typing import Annotated

from typer import Option, Typer

from nexusgw.cli.api import DEFAULT_URL, Api, AsJson, Url
from nexusgw.cli.output import print_json, print_record, print_table
from nexusgw.client.paths import token_path

commands = Typer(name="operation", help="Find and cancel operations.", no_args_is_help=True)


@commands.command("list")
def list_(
    endpoint: str | None = None,
    state: Annotated[str | None, Option(help="running, succeeded, failed or canceled.")] = None,
    request_id: str | None = None,
    workflow_id: str | None = None,
    limit: Annotated[int, Option(min=1)] = 20,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """List operations, newest first."""
    items = Api(url).items(
        "/admin/operations",
        endpoint=endpoint,
        state=state,
        request_id=request_id,
        workflow_id=workflow_id,
        limit=min(limit, 1000),
    )
    found = list(islice(items, limit))
    if as_json:
        return print_json(found)
    rows = (
        (o["token"], o["state"], "{endpoint}/{service}/{operation}".format(**o), o["created_at"])
        for o in found
    )
    return print_table(("Token", "State", "Operation", "Created"), rows, "No operations match.")


@commands.command()
def show(token: str, url: Url = DEFAULT_URL, as_json: AsJson = False) -> None:
    """Show an operation and its callbacks."""
    print_record(Api(url).json("GET", token_path(token)), as_json)


@commands.command()
def cancel(token: str, url: Url = DEFAULT_URL, as_json: AsJson = False) -> None:
    """Ask for an operation to be canceled. It may still succeed."""
    api, path = Api(url), token_path(token)
    found = api.json("GET", path)
    api.cancel(token)
    if as_json:
        print_json(api.json("GET", path))
    elif found["state"] == "running":
        print("Cancel requested.")
    else:
        print(f"The operation had already closed: {found['state']}.")
