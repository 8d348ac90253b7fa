"""`operation`."""

from itertools import islice
from typing import Annotated, Any

from typer import Option, Typer

from nexusgw.cli.api import DEFAULT_URL, Api, AsJson, Url
from nexusgw.cli.output import print_json, print_record, print_table
from nexusgw.client.paths import token_path

commands = Typer(name="operation", help="Find, cancel and settle operations.", no_args_is_help=True)

_QUESTIONS = {"ran": "Did it run?", "outcome": "What came of it?", "heard": "Did the caller hear?"}


@commands.command("list")
def list_(
    endpoint: str | None = None,
    state: Annotated[str | None, Option(help="running, succeeded, failed or canceled.")] = None,
    request_id: str | None = None,
    workflow_id: str | None = None,
    waiting: Annotated[bool, Option("--waiting", help="Only those delayed or in a line.")] = False,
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
        waiting="true" if waiting else None,
        limit=min(limit, 1000),
    )
    found = list(islice(items, limit))
    if as_json:
        return print_json(found)
    if waiting:
        return _print_waiting(found)
    rows = (
        (o["token"], o["state"], "{endpoint}/{service}/{operation}".format(**o), o["created_at"])
        for o in found
    )
    return print_table(("Token", "State", "Operation", "Created"), rows, "No operations match.")


def _print_waiting(found: list[dict[str, Any]]) -> None:
    rows = []
    for operation in found:
        if wait := operation["waiting_for"]:  # Its turn may have come since it was found.
            name = "{endpoint}/{service}/{operation}".format(**operation)
            reason = f"{wait['reason']} until {wait['until']}" if wait["until"] else wait["reason"]
            rows.append((operation["token"], name, reason, wait["since"], wait["behind"]))
    columns = ("Token", "Operation", "Waiting for", "Since", "Behind")
    print_table(columns, rows, "No operations are waiting.")


@commands.command()
def show(token: str, url: Url = DEFAULT_URL, as_json: AsJson = False) -> None:
    """Show an operation, its callbacks and its story."""
    found = Api(url).json("GET", token_path(token))
    if as_json or (story := found.pop("story", None)) is None:
        return print_record(found, as_json)
    answers = {question: _sentences(*story[name].values()) for name, question in _QUESTIONS.items()}
    print_record(found | answers, as_json)
    print()
    rows = ((m["at"], m["text"], m["detail"], m["token"]) for m in story["timeline"])
    return print_table(("Time", "Event", "Detail", "Token"), rows)


@commands.command()
def settle(
    token: str,
    done: Annotated[bool, Option("--done/--not-done", help="Whether the work was done.")],
    note: Annotated[str, Option(help="How you know. It stays with the operation.")],
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Record what became of an operation whose outcome is unknown."""
    path = f"/admin{token_path(token)}/settle"
    story = Api(url).json("POST", path, {"done": done, "note": note})
    if as_json:
        return print_json(story)
    return print(f"Settled as {'done' if done else 'not done'}.")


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


def _sentences(answer: str, detail: str) -> str:
    return f"{answer}. {detail}".strip()
