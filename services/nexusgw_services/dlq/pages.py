"""Dead letters, through the `dlq` service. Every merge and delete begins as a dry run."""

import json
from collections import defaultdict
from contextlib import suppress
from typing import Any

from aiohttp import web

from nexusgw.extension.pages import ConsoleSection, Visit, redirect, url
from nexusgw.extension.protocol import Refusal, bad_request, conflict, not_found
from nexusgw.extension.service import Operation

Json = dict[str, Any]

_JOBS = ("merge", "delete")
_PAGE = 100


async def queues(visit: Visit) -> web.Response:
    by_category = defaultdict(list)
    for found in (await visit.read("dlq", "list", {}))["queues"]:
        by_category[found["key"]["category"]].append(found)
    return visit.page("dlq/letters", categories=by_category)


async def queue(visit: Visit) -> web.Response:
    asked = _selection(visit)
    paging = {"pageSize": _PAGE, "pageToken": visit.query.get("cursor", "")}
    if last := visit.query.get("last"):  # An operation's page knows where its letter is.
        paging["maxMessageId"] = last
    page = await visit.read("dlq", "read", asked | paging)
    by_reason = defaultdict(list)
    for message in page["messages"]:
        by_reason[message.get("error", "")].append(message | _operation_in(message["payload"]))
    return visit.page(
        "dlq/queue", key=asked["key"], reasons=by_reason, cursor=page.get("nextPageToken")
    )


async def dry_run(visit: Visit) -> web.Response:
    if (kind := visit.required("job")) not in _JOBS:
        raise bad_request("The job must be merge or delete.")
    request = _selection(visit) | {"dryRun": True}
    if kind == "merge":
        request |= {"rerun": "rerun" in visit.form, "rate": visit.form.get("rate", 0)}
    reply = await visit.start(visit.main, "dlq", kind, json.dumps(request))
    return _to_job(reply.operation)


async def job(visit: Visit) -> web.Response:
    operation = await visit.operation()
    request = await _request_of(visit, operation)
    progress = await visit.result_of(operation)
    if progress is None and operation.state != "failed":
        with suppress(Refusal):  # No worker has answered yet. The page asks again.
            latest = await visit.read("dlq", "progress", {"key": request["key"]})
            is_ours = latest.get("token") == operation.token or (
                (latest["state"], operation.state) == ("canceled", "canceled")
            )
            progress = latest if is_ours else None
    return visit.page("dlq/job", operation=operation, asked=request, progress=progress)


async def confirm(visit: Visit) -> web.Response:
    """Do what a dry run counted: no letter that came after it, and only once."""
    counted = await visit.operation()
    request, result = await _request_of(visit, counted), await visit.result_of(counted)
    if result is None or not result.get("dryRun"):
        raise conflict("Only a finished dry run can be confirmed.")
    request |= {"dryRun": False, "maxMessageId": result.get("maxMessageId", 0)}
    kind, request_id = counted.route.operation, f"confirm-{counted.id:x}"
    reply = await visit.start(visit.main, "dlq", kind, json.dumps(request), request_id)
    subject = " ".join(filter(None, result["key"].values()))
    await visit.audit(f"dlq.{kind}", subject, token=reply.operation.token)
    return _to_job(reply.operation)


def _selection(visit: Visit) -> Json:
    query = visit.query
    return {
        "key": {part: query.get(part, "") for part in ("category", "source", "target")},
        "filter": {part: query[part] for part in ("reason", "text") if part in query},
    }


def _operation_in(payload: str) -> Json:
    """A letter about an operation names it in its payload."""
    with suppress(ValueError, TypeError, KeyError):
        fields = json.loads(payload)
        return {"token": fields["token"], "requestId": fields["requestId"]}
    return {}


async def _request_of(visit: Visit, operation: Operation) -> Json:
    route = operation.route
    is_job = (route.endpoint_id, route.service) == (visit.main.id, "dlq")
    request: Json | None = await visit.input_of(operation) if is_job else None
    if request is None or route.operation not in _JOBS:
        raise not_found("This operation is not a merge or a delete of dead letters.")
    return request


def _to_job(operation: Operation) -> web.Response:
    return redirect(url(f"/dead-letters/jobs/{operation.token}"))


SECTION = ConsoleSection(
    "dead-letters",
    "Dead letters",
    [
        ("GET", "", queues),
        ("GET", "/queue", queue),
        ("POST", "/queue", dry_run),
        ("GET", "/jobs/{token}", job),
        ("POST", "/jobs/{token}", confirm),
    ],
)
