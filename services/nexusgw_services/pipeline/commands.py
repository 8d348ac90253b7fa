"""`nexusgw pipeline`."""

import hashlib
import json
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import nullcontext
from typing import Annotated, Any
from urllib.parse import unquote

from typer import Argument, Option, Typer, confirm

from nexusgw.extension import limits
from nexusgw.extension.commands import (
    DEFAULT_URL,
    AsJson,
    BuiltIn,
    CommandError,
    Exit,
    Url,
    print_json,
    print_table,
    printable,
)
from nexusgw_services.pipeline.files import DefinitionFile, EventInFile, bad_line, read_events
from nexusgw_services.pipeline.names import ID_FIELDS, ID_LENGTH, Address

commands = Typer(name="pipeline", help="Store, try and feed pipelines.", no_args_is_help=True)

Name = Annotated[str, Argument(metavar="ORGANISATION/PROJECT/PIPELINE")]
Events = Annotated[str, Argument(help="JSON Lines or a JSON array. - is standard input.")]

_BATCH_EVENTS = 1000
_BATCH_BYTES = limits.BODY_BYTES - limits.KIB


@commands.command()
def put(
    file: Annotated[str, Argument(help="YAML or JSON. - is standard input.")],
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Check a pipeline, and make it the version that new events take."""
    source = DefinitionFile(file)
    with source.naming_lines():
        stored = BuiltIn(url, "pipeline").call("put", source.definition)
    if as_json:
        return print_json(stored)
    return print(f"Pipeline {Address.of(stored)} is at version {stored['version']}.")


@commands.command("list")
def list_(
    organisation: Annotated[str | None, Argument()] = None,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """List pipelines."""
    service, found, page = BuiltIn(url, "pipeline"), [], {"nextPageToken": ""}
    while "nextPageToken" in page:
        asked = {"organisationId": organisation, "pageToken": page["nextPageToken"]}
        page = service.call("list", asked)
        found += list[Any](page["pipelines"])
    found.sort(key=Address.of)
    if as_json:
        return print_json(found)
    rows = ((str(Address.of(pipeline)), pipeline.get("version")) for pipeline in found)
    return print_table(("Pipeline", "Version"), rows, "There are no pipelines.")


@commands.command()
def show(
    name: Name,
    version: Annotated[str | None, Option(help="Default: the current one.")] = None,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Show a pipeline's nodes. With --json, print a definition that `put` takes."""
    found = BuiltIn(url, "pipeline").call("get", _ids(name) | {"version": version})
    if as_json:
        return print_json(found)
    print(printable(f"Version {found['version']}, which starts at {found['startNodeId']}."))
    return print_table(("Node", "Type", "Function or target", "Next"), _node_rows(found))


@commands.command()
def delete(
    name: Name,
    yes: Annotated[bool, Option("--yes", help="Do not ask first.")] = False,
    url: Url = DEFAULT_URL,
) -> None:
    """Delete a pipeline. It asks first."""
    ids = _ids(name)
    if not yes:
        confirm(
            f"New events for {Address.of(ids)} will be dead letters. Go on?", abort=True, err=True
        )
    BuiltIn(url, "pipeline").call("delete", ids)


@commands.command("test")
def try_out(
    pipeline: Annotated[str, Argument(help="Its name, or a .yaml, .yml or .json file.")],
    events: Events = "-",
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Show what each node makes of each event. Nothing is delivered."""
    is_file = pipeline.lower().endswith((".yaml", ".yml", ".json"))
    source = DefinitionFile(pipeline) if is_file else None
    which = {"definition": source.definition} if source else {"metadata": _ids(pipeline)}
    service, trials = BuiltIn(url, "pipeline"), []
    with source.naming_lines() if source else nullcontext():
        for event in read_events(events):
            trial = service.call("test", which | {"log_data": event.data})
            trials.append({"line": event.line} | trial)
    if as_json:
        print_json(trials)
    else:
        print_table(("Line", "Node", "Result"), (row for t in trials for row in _trial_rows(t)))
    if failed := sum(not trial["success"] for trial in trials):
        raise CommandError(f"Events that would fail: {failed}.")


@commands.command()
def send(
    name: Name,
    events: Events = "-",
    id_key: Annotated[str | None, Option(help="The field that holds each event's ID.")] = None,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Send events, and wait until each is delivered or a dead letter.

    Without --id-key the IDs come from the file's content, so sending it again repeats nothing.
    """
    from rich.console import Console
    from rich.progress import Progress

    service, ids, found = BuiltIn(url, "pipeline"), _ids(name), read_events(events)
    inputs = list(_inputs(events, found, ids, id_key))
    batches, results = list(_batches(events, inputs, found)), []  # Checked before any is sent.
    # A mistyped name must not make a thousand dead letters. A key that may only send goes on.
    service.require_found("get", ids)
    with Progress(
        console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()
    ) as bar:
        task = bar.add_task("Sending", total=len(inputs))
        for batch in batches:
            results += service.call("ingest_batch", batch)["events"]
            bar.advance(task, len(batch))
    _report([{"line": e.line} | result for e, result in zip(found, results, strict=True)], as_json)


def _ids(name: str) -> dict[str, str]:
    parts = [unquote(part) for part in name.strip().split("/")]
    if len(parts) != len(ID_FIELDS) or not all(parts):
        raise CommandError(
            "Name the pipeline as ORGANISATION/PROJECT/PIPELINE. A / in an ID is %2F.", Exit.USAGE
        )
    return Address(*parts).fields


def _inputs(
    file: str, events: list[EventInFile], ids: dict[str, str], key: str | None
) -> Iterator[Any]:
    content = json.dumps([event.data for event in events], sort_keys=True)
    prefix = hashlib.sha256(content.encode()).hexdigest()[:20]
    for n, (line, data, metadata) in enumerate(events):
        if any(str(metadata.get(name, id)) != id for name, id in ids.items()):
            raise bad_line(
                file, line, f"its metadata names another pipeline than {Address.of(ids)}"
            )
        id = data.get(key) if key else metadata.get("messageId")
        if id is None and not key:
            id = f"{prefix}-{n}"
        if type(id) not in (str, int) or not 0 < len(str(id)) <= ID_LENGTH:
            wanted = f"an integer, or a string of 1 to {ID_LENGTH} characters"
            raise bad_line(file, line, f"{key or 'messageId'!r} must be {wanted}")
        yield {"metadata": ids | {"messageId": str(id)}, "log_data": data}


def _batches(file: str, inputs: list[Any], events: list[EventInFile]) -> Iterator[list[Any]]:
    batch, size = list[Any](), 0
    for input, event in zip(inputs, events, strict=True):
        if (length := len(json.dumps(input)) + len(", ")) > _BATCH_BYTES:
            raise bad_line(file, event.line, "the event is over 4 MiB")
        if len(batch) == _BATCH_EVENTS or size + length > _BATCH_BYTES:
            yield batch
            batch, size = [], 0
        batch.append(input)
        size += length
    yield batch


def _node_rows(pipeline: dict[str, Any]) -> Iterator[tuple[str, str, str, list[str]]]:
    """In the order in which an event can reach them. Those that it cannot come last."""
    order, edges = [pipeline["startNodeId"]], defaultdict(list)
    for edge in pipeline["edges"]:
        edges[edge["from"]].append(edge)
    for id in order:
        order.extend(edge["to"] for edge in edges[id] if edge["to"] not in order)
    for id in dict.fromkeys([*order, *pipeline["nodes"]]):
        node = pipeline["nodes"][id]
        following = [f"{e['label']}: {e['to']}" if e["label"] else e["to"] for e in edges[id]]
        yield id, node["type"], node.get("transformation_fn") or node.get("target_id"), following


def _trial_rows(trial: dict[str, Any]) -> Iterator[tuple[int, str, str]]:
    line = trial["line"]
    for node in dict.fromkeys(step["to"] for step in trial["path"]):
        outputs = trial["node_outputs"].get(node, ())
        yield from ((line, node, json.dumps(output, ensure_ascii=False)) for output in outputs)
    yield from ((line, d["nodeId"], f"goes to {d['targetId']}") for d in trial["deliveries"])
    yield from ((line, error["nodeId"], f"fails: {error['message']}") for error in trial["errors"])


def _report(results: list[dict[str, Any]], as_json: bool) -> None:
    failed = [result for result in results if not result["success"]]
    if as_json:
        print_json(results)
    else:
        repeats = sum("duplicate" in result for result in results)
        print(f"Events: {len(results)}. Sent before: {repeats}. Failed: {len(failed)}.")
        if failed:
            print_table(("Line", "Error"), ((r["line"], _errors(r)) for r in failed[:20]))
    if failed:
        raise CommandError("What failed is in the dead-letter queues: see `nexusgw dlq list`.")


def _errors(result: dict[str, Any]) -> list[str]:
    deliveries = (d for d in result.get("deliveries", ()) if "error" in d)
    at_nodes = [f"{e['nodeId'] or 'event'}: {e['message']}" for e in result.get("errors", ())]
    return at_nodes + [f"{d['targetId']}: {d['error']['message']}" for d in deliveries]
