"""`pause` and `resume`, of an endpoint or of some of its operations."""

from typing import Annotated

from typer import Argument

from nexusgw.cli.api import DEFAULT_URL, Api, AsJson, Url
from nexusgw.cli.call import parse_operation
from nexusgw.cli.output import print_json, printable
from nexusgw.client.paths import segment

Operations = Annotated[
    str, Argument(metavar="[ENDPOINT/]SERVICE/OPERATION", help="The operation may be *.")
]


def pause_endpoint(name: str, url: Url = DEFAULT_URL, as_json: AsJson = False) -> None:
    """Accept an endpoint's calls, and begin none until it is resumed."""
    _send(url, "pause", name, "*", as_json)


def resume_endpoint(name: str, url: Url = DEFAULT_URL, as_json: AsJson = False) -> None:
    """Lift all of an endpoint's pauses."""
    _send(url, "resume", name, "*", as_json)


def pause_operation(operation: Operations, url: Url = DEFAULT_URL, as_json: AsJson = False) -> None:
    """Accept an operation's calls, and begin none until it is resumed."""
    endpoint, *names = parse_operation(operation)
    _send(url, "pause", endpoint, "/".join(names), as_json)


def resume_operation(
    operation: Operations, url: Url = DEFAULT_URL, as_json: AsJson = False
) -> None:
    """Let the calls of a paused operation begin."""
    endpoint, *names = parse_operation(operation)
    _send(url, "resume", endpoint, "/".join(names), as_json)


def _send(url: str, action: str, name: str, pattern: str, as_json: bool) -> None:
    path = f"/admin/endpoints/{segment(name)}/{action}"
    endpoint = Api(url).json("POST", path, {"pattern": pattern})
    if as_json:
        return print_json(endpoint)
    paused = ", ".join(endpoint["paused"]) or "nothing"
    return print(printable(f"Paused on {endpoint['name']}: {paused}"))
