"""`callback`."""

from itertools import islice
from typing import Annotated

from typer import Argument, Option, Typer

from nexusgw.cli.api import DEFAULT_URL, Api, AsJson, Url
from nexusgw.cli.output import CommandError, Exit, print_json, print_table

commands = Typer(
    name="callback", help="See and hasten callbacks that are owed.", no_args_is_help=True
)

_Destination = Annotated[str | None, Option(help="A callback's URL, without its query.")]
_COLUMNS = {
    "token": "Token",
    "request_id": "Request ID",
    "url": "Destination",
    "owed_since": "Owed since",
    "answer": "Latest answer",
    "next_try_at": "Next try",
}


@commands.command("list")
def list_(
    destination: _Destination = None,
    limit: Annotated[int, Option(min=1)] = 20,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """List the callbacks that are still to be sent, oldest first."""
    items = Api(url).items("/admin/callbacks", destination=destination, limit=min(limit, 1000))
    found = list(islice(items, limit))
    if as_json:
        return print_json(found)
    rows = ([owed[name] for name in _COLUMNS] for owed in found)
    return print_table([*_COLUMNS.values()], rows, "No callback is waiting to be sent.")


@commands.command()
def send(
    token: Annotated[str | None, Argument(help="An operation's token.")] = None,
    destination: _Destination = None,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Try an operation's callbacks now, or all for a destination, and not after their pause."""
    if bool(token) == bool(destination):
        raise CommandError("Give either a token or --destination.", Exit.USAGE)
    asked = {"token": token, "destination": destination}
    answer = Api(url).json("POST", "/admin/callbacks/send", asked)
    if as_json:
        return print_json(answer)
    return print(f"Callbacks that are tried now: {answer['sent']:,}.")
