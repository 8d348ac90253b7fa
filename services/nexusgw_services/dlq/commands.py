"""`nexusgw dlq`."""

import json
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Annotated, Any

from typer import Argument, Option, Typer, confirm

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
)

commands = Typer(
    name="dlq", help="Read dead letters, send them again, or delete them.", no_args_is_help=True
)

Category = Annotated[str, Argument()]
Part = Annotated[str | None, Argument(help="May be left out if only one queue matches.")]
Time = Annotated[
    str | None, Option(metavar="TIME", help="Such as 2030-01-31 or 2030-01-31T12:00Z.")
]
Reason = Annotated[str | None, Option(help="Only letters with this in their error.")]
Text = Annotated[str | None, Option(help="Only letters with this in their error or payload.")]
MaxId = Annotated[int | None, Option(help="Inclusive. Default: the newest.")]
BatchSize = Annotated[int, Option(help="0 means 100. At most 1000.")]
DryRun = Annotated[bool, Option("--dry-run", help="Count, and change nothing.")]

_PARTS = ("category", "source", "target")
_COUNTS = ("maxMessageId", "lastProcessedMessageId", "total", "examined", "processed", "skipped")


@commands.command("list")
def list_(url: Url = DEFAULT_URL, as_json: AsJson = False) -> None:
    """List the queues that hold dead letters."""
    queues = BuiltIn(url, "dlq").call("list", {})["queues"]
    if as_json:
        return print_json(queues)
    rows = ((*map(q["key"].get, _PARTS), q["count"], q["oldest"], q["newest"]) for q in queues)
    columns = ("Category", "Source", "Target", "Count", "Oldest", "Newest")
    return print_table(columns, rows, "There are no dead letters.")


@commands.command()
def read(
    category: Category,
    source: Part = None,
    target: Part = None,
    since: Time = None,
    until: Time = None,
    reason: Reason = None,
    text: Text = None,
    max_message_id: MaxId = None,
    limit: Annotated[int, Option(min=1)] = 100,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Read a queue's dead letters, oldest first."""
    dlq = BuiltIn(url, "dlq")
    request = _request(dlq, (category, source, target), since, until, reason, text, max_message_id)
    found = list(islice(_messages(dlq, request | {"pageSize": min(limit, 1000)}), limit))
    if as_json:
        return print_json(
            [message | {"payload": json.loads(message["payload"])} for message in found]
        )
    rows = (
        (m["id"], m["created"], m["failures"], m.get("error"), m["payload"][:400]) for m in found
    )
    return print_table(
        ("ID", "Created", "Failures", "Error", "Payload"), rows, "No dead letters match."
    )


@commands.command()
def merge(
    category: Category,
    source: Part = None,
    target: Part = None,
    since: Time = None,
    until: Time = None,
    reason: Reason = None,
    text: Text = None,
    max_message_id: MaxId = None,
    batch_size: BatchSize = 0,
    rate: Annotated[float, Option(help="Letters a second. 0 means no limit.")] = 0,
    rerun: Annotated[bool, Option("--rerun", help="Run unknown outcomes again.")] = False,
    dry_run: DryRun = False,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Send dead letters again. Exit status 1 means that some had to stay in the queue."""
    dlq = BuiltIn(url, "dlq")
    request = _request(dlq, (category, source, target), since, until, reason, text, max_message_id)
    request |= {"batchSize": batch_size, "rate": rate, "rerun": rerun, "dryRun": dry_run}
    _report(_follow(dlq, "merge", request), "sent again", as_json)


@commands.command()
def delete(
    category: Category,
    source: Part = None,
    target: Part = None,
    since: Time = None,
    until: Time = None,
    reason: Reason = None,
    text: Text = None,
    max_message_id: MaxId = None,
    batch_size: BatchSize = 0,
    dry_run: DryRun = False,
    yes: Annotated[bool, Option("--yes", help="Do not ask first.")] = False,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Delete dead letters for good. It asks first."""
    dlq = BuiltIn(url, "dlq")
    request = _request(dlq, (category, source, target), since, until, reason, text, max_message_id)
    request |= {"batchSize": batch_size, "dryRun": dry_run}
    if not yes and not dry_run:
        counted = _follow(dlq, "delete", request | {"dryRun": True})
        if counted["processed"]:
            confirm(
                f"Letters to delete for good: {counted['processed']}. Go on?", abort=True, err=True
            )
        request["maxMessageId"] = counted["maxMessageId"]  # None that came while we were asking.
    _report(_follow(dlq, "delete", request), "deleted", as_json)


@commands.command()
def job(
    category: Category,
    source: Part = None,
    target: Part = None,
    cancel: Annotated[bool, Option("--cancel", help="Stop it after its current batch.")] = False,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Show a queue's running or latest job."""
    dlq = BuiltIn(url, "dlq")
    progress = _counted(dlq.call("progress", {"key": _key(dlq, (category, source, target))}))
    if not cancel:
        print_record(progress, as_json)
    elif "token" in progress:
        cancel_operation(progress["token"], url, as_json)
    else:
        raise CommandError(f"The latest job is {progress['state']}, so there is none to cancel.")


def _key(dlq: BuiltIn, given: tuple[str, str | None, str | None]) -> dict[str, str]:
    wanted = {part: name for part, name in zip(_PARTS, given, strict=True) if name is not None}
    if len(wanted) == len(_PARTS):
        return wanted
    keys = [queue["key"] for queue in dlq.call("list", {})["queues"]]
    matching = [key for key in keys if all(key.get(p, "") == name for p, name in wanted.items())]
    if not matching:
        raise CommandError(
            "No queue in `nexusgw dlq list` matches. For one that is empty by now, give the "
            "category, source and target, with '' for no target.",
            Exit.USAGE,
        )
    if len(matching) > 1:
        advice = "Give the source and target too, as `nexusgw dlq list` shows them"
        raise CommandError(f"{len(matching)} queues match. {advice}.", Exit.USAGE)
    key: dict[str, str] = matching[0]
    return key


def _request(
    dlq: BuiltIn,
    key: tuple[str, str | None, str | None],
    since: str | None,
    until: str | None,
    reason: str | None,
    text: str | None,
    max_message_id: int | None,
) -> dict[str, Any]:
    filter = {
        "since": parse_time(since),
        "until": parse_time(until),
        "reason": reason,
        "text": text,
    }
    return {"key": _key(dlq, key), "filter": filter, "maxMessageId": max_message_id}


def _messages(dlq: BuiltIn, request: dict[str, Any]) -> Iterator[dict[str, Any]]:
    page: dict[str, Any] = {"nextPageToken": ""}
    while "nextPageToken" in page:
        page = dlq.call("read", request | {"pageToken": page["nextPageToken"]})
        yield from (message | {"id": int(message["id"])} for message in page["messages"])


def _follow(dlq: BuiltIn, job_type: str, request: dict[str, Any]) -> dict[str, Any]:
    from rich.console import Console
    from rich.progress import Progress

    started = dlq.start(job_type, request)
    if sys.stderr.isatty():
        try:
            with Progress(console=Console(stderr=True), transient=True) as bar:
                task = bar.add_task(
                    "Counting" if request["dryRun"] else job_type.title(), total=None
                )
                while not dlq.has_closed(started, wait="500ms"):
                    with suppress(CommandError):  # The key may have no grant for `progress`.
                        seen = _counted(dlq.call("progress", {"key": request["key"]}))
                        bar.update(task, total=seen["total"], completed=seen["examined"])
        except KeyboardInterrupt:
            complain("The job goes on. See or cancel it with `nexusgw dlq job`.")
            raise
    return _counted(dlq.result(started))


def _counted(progress: dict[str, Any]) -> dict[str, Any]:
    """Protobuf's JSON leaves out a zero, and writes any other 64-bit number as text."""
    return progress | {name: int(progress.get(name, 0)) for name in _COUNTS}


def _report(progress: dict[str, Any], done: str, as_json: bool) -> None:
    if as_json:
        print_json(progress)
    else:
        done = f"that would be {done}" if progress.get("dryRun") else done
        print(f"Dead letters {done}: {progress['processed']}.")
    if progress["skipped"]:
        raise CommandError(f"Left in the queue: {progress['skipped']}. {progress['skipReason']}")
