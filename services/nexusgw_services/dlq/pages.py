"""Dead letters, through the `dlq` service. Every merge and delete begins as a dry run."""

import hashlib
import json
from collections import defaultdict
from contextlib import suppress
from itertools import count
from typing import Any

from aiohttp import web
from nexusrpc import HandlerError

from nexusgw.extension.pages import ConsoleSection, Visit, redirect, status_and_message, url
from nexusgw.extension.protocol import Refusal, bad_request, conflict, not_found
from nexusgw.extension.service import Operation
from nexusgw_services.dlq.letters import names_in
from nexusgw_services.dlq.reasons import general

Json = dict[str, Any]

_JOBS = ("merge", "delete")
_PAGE = 50
_KEY = ("category", "source", "target")
_FILTER = {"reason": "reason", "text": "text", "same": "sameReason"}


async def queues(visit: Visit) -> web.Response:
    by_category = defaultdict(list)
    for found in (await visit.read("dlq", "list", {}))["queues"]:
        by_category[found["key"]["category"]].append(found)
    return visit.page("dlq/letters", by_category=by_category)


async def queue(visit: Visit) -> web.Response:
    selection = _selection(visit.query)
    paging = {"pageSize": _PAGE, "pageToken": visit.query.get("cursor", ""), "withSummary": True}
    page = await visit.read("dlq", "read", _as_request(selection) | paging)
    by_reason = defaultdict(list)
    for message in page["messages"]:
        names = {"names": names_in(message["payload"])}
        by_reason[general(message.get("error", ""))].append(message | names)
    return visit.page(
        "dlq/queue",
        key=_as_request(selection)["key"],
        selection=selection,
        summary=page["summary"],
        by_reason=by_reason,
        cursor=page.get("nextPageToken"),
    )


async def dry_run(visit: Visit) -> web.Response:
    """It takes the filter from the form, so one that is typed and not yet applied counts too."""
    if (kind := visit.required("job")) not in _JOBS:
        raise bad_request("The job must be merge or delete.")
    selection = _selection(visit.query | visit.form)
    request = _as_request(selection) | {"dryRun": True}
    if kind == "merge":
        request |= {"rerun": "rerun" in visit.form, "rate": visit.form.get("rate", 0)}
    body = json.dumps(request)
    # A second click on the same form joins the first.
    digest = hashlib.sha256(f"{visit.required('form_id')}{body}".encode()).hexdigest()
    try:
        reply = await visit.start(visit.main, "dlq", kind, body, f"count-{digest[:16]}")
    except (HandlerError, Refusal) as error:
        return _not_started(url("/dead-letters/queue", **selection), error)
    return redirect(_job_url(reply.operation))


async def job(visit: Visit) -> web.Response:
    operation = await visit.operation()
    request = await _request_of(visit, operation)
    progress, workflow = await visit.result_of(operation), operation.workflow
    if progress is None and operation.state != "failed" and workflow and workflow.run_id:
        asked = {"key": request["key"], "runId": workflow.first_run_id or workflow.run_id}
        with suppress(Refusal):  # No worker has answered yet. The page asks again.
            progress = await visit.read("dlq", "progress", asked)
    confirmed, _ = await _confirmation(visit, operation)
    return visit.page(
        "dlq/job",
        operation=operation,
        asked=request,
        progress=progress,
        confirmed=confirmed,
        reruns=await visit.reruns_started_by(operation, _PAGE),
    )


async def confirm(visit: Visit) -> web.Response:
    """Do what a dry run counted: no letter that came after it, and only once."""
    counted = await visit.operation()
    request, result = await _request_of(visit, counted), await visit.result_of(counted)
    if result is None or not result.get("dryRun"):
        raise conflict("Only a finished dry run can be confirmed.")
    confirmed, request_id = await _confirmation(visit, counted)
    if confirmed is not None:
        said = "That dry run had been confirmed already, so nothing more was done. This is its job."
        return redirect(_job_url(confirmed), said, "doubt")
    request |= {"dryRun": False, "maxMessageId": result.get("maxMessageId", 0)}
    kind = counted.route.operation
    try:
        reply = await visit.start(visit.main, "dlq", kind, json.dumps(request), request_id)
    except (HandlerError, Refusal) as error:
        return _not_started(_job_url(counted), error)
    if reply.outcome is not None and not reply.operation.asynchronous:
        said = "An outage cut the job's start short. Confirm again: no letter is dealt with twice."
        return redirect(_job_url(counted), said, "doubt")
    return redirect(_job_url(reply.operation))


async def _confirmation(visit: Visit, counted: Operation) -> tuple[Operation | None, str]:
    """The job that anyone has started from a dry run, or else the request ID to start it under.

    A confirmation that was refused has used up its request ID, so the next has a higher number.
    """
    numbers = count(1)
    while True:
        request_id = f"confirm-{counted.id:x}-{next(numbers)}"
        tried = await visit.operations_named(visit.main, "dlq", counted.route.operation, request_id)
        started = next((operation for operation in tried if operation.asynchronous), None)
        if started or not any(operation.outcome for operation in tried):
            return started, request_id


def _not_started(back: str, error: Exception) -> web.Response:
    status, message = status_and_message(error)
    why = "Another job was running on this queue. Try again when it has ended."
    return redirect(back, f"The job did not start. {why if status == 409 else message}", "bad")


def _selection(fields: dict[str, str]) -> dict[str, str]:
    return {name: fields[name] for name in (*_KEY, *_FILTER, "letter") if name in fields}


def _as_request(selection: dict[str, str]) -> Json:
    request: Json = {
        "key": {part: selection.get(part, "") for part in _KEY},
        "filter": {field: selection[name] for name, field in _FILTER.items() if name in selection},
    }
    if letter := selection.get("letter"):
        request |= {"minMessageId": letter, "maxMessageId": letter}
    return request


async def _request_of(visit: Visit, operation: Operation) -> Json:
    route = operation.route
    is_job = (route.endpoint_id, route.service) == (visit.main.id, "dlq")
    request: Json | None = await visit.input_of(operation) if is_job else None
    if request is None or route.operation not in _JOBS:
        raise not_found("This operation is not a merge or a delete of dead letters.")
    return request


def _job_url(operation: Operation) -> str:
    return url(f"/dead-letters/jobs/{operation.token}")


def _links(operation: Operation) -> dict[str, str]:
    is_job = operation.route.service == "dlq" and operation.workflow and operation.has_input
    return {"See its progress": _job_url(operation)} if is_job else {}


SECTION = ConsoleSection(
    "dead-letters",
    "Dead letters",
    [
        ("GET", "", "viewer", queues),
        ("GET", "/queue", "viewer", queue),
        ("POST", "/queue", "operator", dry_run),
        ("GET", "/jobs/{token}", "viewer", job),
        ("POST", "/jobs/{token}", "operator", confirm),
    ],
    links=_links,
)
