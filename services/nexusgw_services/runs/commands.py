"""`nexusgw run`."""

import json
import shlex
import sys
import time
import uuid
from collections.abc import Iterator
from itertools import islice
from typing import Annotated, Any

from typer import Argument, Option, Typer

from nexusgw.extension.commands import (
    DEFAULT_URL,
    AsJson,
    BuiltIn,
    CommandError,
    Exit,
    Url,
    cancel_operation,
    complain,
    parse_time,
    print_json,
    print_record,
    print_table,
    printable,
    read_text,
    read_with_digits,
)

commands = Typer(name="run", help="Start, follow and signal durable runs.", no_args_is_help=True)

RunId = Annotated[str, Argument(metavar="RUN_ID")]
Body = Annotated[str, Argument(help="JSON, @FILE, or - for standard input.")]
Tags = Annotated[list[str] | None, Option("--tag", metavar="NAME=VALUE", help="May be repeated.")]

_POLL_SECONDS = 0.5
_OPEN = ("queued", "running", "waiting")
_SHOWN_CHARACTERS = 200
_SHOWN_FIRST = ("runId", "handler", "state", "waitingFor", "progress", "result", "error")


@commands.command()
def start(
    handler: str,
    payload: Body = "",
    run_id: Annotated[str | None, Option(help="Default: the operation's token.")] = None,
    request_id: Annotated[
        str | None, Option(help="Calls with the same one share a run. Default: random.")
    ] = None,
    at: Annotated[str | None, Option(metavar="TIME", help="Such as 2030-01-31T12:00Z.")] = None,
    max_attempts: Annotated[int | None, Option(help="Default: 3.")] = None,
    concurrency_key: str | None = None,
    tag: Tags = None,
    wait: Annotated[bool, Option(help="Follow it to its end, or print its ID.")] = True,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Start a run, follow it, and print its result. The exit status is as for `call`."""
    runs = BuiltIn(url, "runs")
    request = {
        "handler": handler,
        "payload": _value(payload),
        "runId": run_id,
        "startAt": parse_time(at),
        "retry": None if max_attempts is None else {"maxAttempts": max_attempts},
        "concurrencyKey": concurrency_key,
        "tags": _tags(tag),
    }
    request_id = request_id or str(uuid.uuid4())
    started = runs.start("execute", request, request_id, retry_with=f"--request-id {request_id}")
    run_id = run_id or started.headers["Nexus-Operation-Token"]
    if not wait:
        return print_json({"runId": run_id}) if as_json else print(run_id)
    if started.status == 201:
        complain(f"Run {run_id}")
        try:
            _follow(runs, run_id)
        except CommandError as error:  # The result may be within the key's grants all the same.
            complain(str(error))
    return print_json(runs.result(started))


@commands.command("list")
def list_(
    handler: str | None = None,
    state: Annotated[
        str | None, Option(help="queued, running, waiting, succeeded, failed or canceled.")
    ] = None,
    tag: Tags = None,
    limit: Annotated[int, Option(min=1)] = 20,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """List runs, newest first."""
    request = {"handler": handler, "state": state, "tags": _tags(tag), "pageSize": min(limit, 1000)}
    found = list(islice(_runs(BuiltIn(url, "runs"), request), limit))
    if as_json:
        return print_json(found)
    rows = (
        (
            r["runId"],
            r["handler"],
            r["state"],
            r["attempts"],
            _percent(r["progress"]),
            r["createdAt"],
        )
        for r in found
    )
    columns = ("ID", "Handler", "State", "Attempts", "Progress", "Created")
    return print_table(columns, rows, "No runs match.")


@commands.command()
def show(
    run_id: RunId,
    follow: Annotated[bool, Option("--follow", "-f", help="Follow it to its end first.")] = False,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Show a run and its history."""
    runs, run_id = BuiltIn(url, "runs"), run_id.strip()
    if follow:
        _follow(runs, run_id)
    run = runs.call("get", {"runId": run_id})
    if as_json:
        return print_json(run | {"history": list(_history(runs, run_id))})
    shown = {
        "progress": _percent(run["progress"]),
        "result": None if run["result"] is None else _json(run["result"]),
        "progressDetails": run["progressDetails"] and _json(run["progressDetails"]),
    }
    print_record(dict.fromkeys(_SHOWN_FIRST) | run | shown, as_json)
    if not follow:
        print("", *map(_line, _history(runs, run_id)), sep="\n")
    return None


@commands.command()
def event(
    run_id: RunId,
    name: str,
    body: Body = "",
    event_id: Annotated[str | None, Option(help="It counts once. Default: random.")] = None,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Give a run an event."""
    event_id = event_id or str(uuid.uuid4())
    request = {"runId": run_id.strip(), "name": name, "eventId": event_id, "body": _value(body)}
    runs = BuiltIn(url, "runs")
    receipt = runs.result(runs.start("raise_event", request, retry_with=f"--event-id {event_id}"))
    if as_json:
        print_json(receipt)
    else:
        print("The run already had this event." if receipt["duplicate"] else "Event raised.")


@commands.command()
def cancel(run_id: RunId, url: Url = DEFAULT_URL, as_json: AsJson = False) -> None:
    """Ask for a run to be canceled. It may still succeed."""
    run = BuiltIn(url, "runs").call("get", {"runId": run_id.strip()})
    cancel_operation(run["token"], url, as_json)


def _value(body: str) -> Any:
    is_file = body == "-" or body.startswith("@")
    text = read_text(body.removeprefix("@")) if is_file else body
    if is_file and not text.strip():  # An event cannot be taken back.
        source = "Standard input" if body == "-" else body[1:]
        raise CommandError(f"{source} is empty. To send no value, leave it out.", Exit.USAGE)
    try:
        return read_with_digits(text) if text.strip() else None
    except (ValueError, RecursionError) as error:
        is_word = not is_file and not text.lstrip().startswith(("{", "["))
        advice = """ A string needs its quotes: '"yes"'.""" if is_word else ""
        raise CommandError(f"The body is not valid JSON: {error}.{advice}", Exit.USAGE) from None


def _tags(given: list[str] | None) -> dict[str, str]:
    pairs = [text.partition("=") for text in given or ()]
    if not all(equals for _, equals, _ in pairs):
        raise CommandError("Write a tag as NAME=VALUE.", Exit.USAGE)
    return {name.strip(): value.strip() for name, _, value in pairs}


def _runs(runs: BuiltIn, request: dict[str, Any]) -> Iterator[dict[str, Any]]:
    page: dict[str, Any] = {"nextPageToken": ""}
    while page["nextPageToken"] is not None:
        page = runs.call("list", request | {"pageToken": page["nextPageToken"]})
        yield from page["runs"]


def _history(runs: BuiltIn, run_id: str, *, to_its_end: bool = False) -> Iterator[dict[str, Any]]:
    after = 0
    while True:
        page = runs.call("history", {"runId": run_id, "after": after, "pageSize": 1000})
        for entry in page["entries"]:
            after = entry["position"]
            yield entry
        if not page["hasMore"]:
            if not to_its_end or page["state"] not in _OPEN:
                return
            time.sleep(_POLL_SECONDS)


def _follow(runs: BuiltIn, run_id: str) -> None:
    """Print the history as it grows, on standard error, until the run has ended."""
    try:
        for entry in _history(runs, run_id, to_its_end=True):
            print(_line(entry), file=sys.stderr)
    except KeyboardInterrupt:
        complain(f"The run goes on. See it with: nexusgw run show {shlex.quote(run_id)}")
        raise


def _line(entry: dict[str, Any]) -> str:
    kind, value = entry["kind"], entry.get("value")
    words = [entry.get("name"), _percent(entry.get("fraction")), entry.get("outcome")]
    if kind in ("log", "progress", "error") and value is not None:  # A viewer is given none.
        words += [value["message"], value.get("text")]
        value = value.get("details")
    elif kind == "artifact":
        words.append(f"{entry['size']:,} bytes")
    elif "until" in entry and "outcome" not in entry:
        words.append(f"until {entry['until']}")
    if value is not None:
        words.append(_json(value))
    said = "  ".join(str(word)[:_SHOWN_CHARACTERS] for word in words if word)
    return printable(f"{entry['at']}  {kind:<10}  {said}".rstrip())


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _percent(fraction: float | None) -> str | None:
    return None if fraction is None else f"{fraction:.0%}"
