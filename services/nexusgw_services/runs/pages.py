"""Durable runs, through the `runs` service."""

import base64
import json
from typing import Any
from urllib.parse import quote

from aiohttp import web
from nexusrpc import HandlerError

from nexusgw.extension.pages import ConsoleSection, Visit, redirect, status_and_message, url
from nexusgw.extension.protocol import Refusal, bad_request, not_found
from nexusgw.extension.service import Operation
from nexusgw_services.runs.records import digest
from nexusgw_services.runs.store import has_run, run_id_of

_RUNS, _ENTRIES = 50, 200
_END = 10**18 - 1
# An artifact is a user's own bytes, so a browser must never run it as a page of the console.
_INERT = {
    "Content-Security-Policy": "sandbox; default-src 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp")


async def listing(visit: Visit) -> web.Response:
    query = {name: value.strip() for name, value in visit.query.items()}
    asked: dict[str, Any] = {name: query.get(name) or None for name in ("handler", "state")}
    if tag := query.get("tag"):
        name, _, value = (part.strip() for part in tag.partition("="))
        if not name or not value:
            raise bad_request("Write a tag as NAME=VALUE, such as team=payments.")
        asked["tags"] = {name: value}
    paging = {"pageSize": _RUNS, "pageToken": query.get("cursor")}
    page = await visit.read("runs", "list", asked | paging)
    return visit.page("runs/runs", runs=page["runs"], cursor=page["nextPageToken"])


async def run(visit: Visit, status: int = 200, refusal: str = "") -> web.Response:
    """It opens on the latest part of the history, which holds the run's ending."""
    named = {"runId": visit.required("id").strip()}
    before = visit.number("cursor") if "cursor" in visit.query else _END
    found = await visit.read("runs", "get", named)
    history = await visit.read("runs", "history", named | {"before": before, "pageSize": _ENTRIES})
    return visit.page(
        "runs/run",
        status,
        run=found,
        namespace=visit.gateway.temporal.namespace,
        entries=history["entries"][::-1],
        cursor=history["entries"][-1]["position"] if history["hasMore"] else None,
        typed=visit.form,
        refusal=refusal,
    )


async def run_of_operation(visit: Visit) -> web.Response:
    operation = await visit.operation()
    if (run_id := await run_id_of(visit.gateway.ledger.database, operation.id)) is None:
        raise not_found("This operation has no run. It began none, or the run has expired.")
    return redirect(url("/runs/run", id=run_id))


async def find(visit: Visit, text: str) -> dict[str, str]:
    found = text.isprintable() and await has_run(visit.gateway.ledger.database, text)
    return {"a run": url("/runs/run", id=text)} if found else {}


def links(operation: Operation) -> dict[str, str]:
    is_run = (operation.route.service, operation.route.operation) == ("runs", "execute")
    return {"See its run": url(f"/runs/of/{operation.token}")} if is_run else {}


async def artifact(visit: Visit) -> web.Response:
    """Text and pictures are shown, and anything else is saved."""
    asked = {"runId": visit.required("id"), "name": visit.required("name")}
    content, offset = bytearray(), 0
    while offset is not None:
        part = await visit.read("runs", "artifact", asked | {"offset": offset})
        content += (
            part["text"].encode() if part["base64"] is None else base64.b64decode(part["base64"])
        )
        offset = part["nextOffset"]
    media_type, disposition = part["contentType"].partition(";")[0].strip().lower(), "inline"
    if media_type.startswith("text/") or media_type.endswith("json"):
        media_type = "text/plain; charset=utf-8"
    elif media_type not in _IMAGES:
        media_type, disposition = "application/octet-stream", "attachment"
    disposition += f"; filename*=UTF-8''{quote(asked['name'], safe='')}"
    headers = {"Content-Type": media_type, "Content-Disposition": disposition}
    return web.Response(body=content, headers=_INERT | headers)


async def raise_event(visit: Visit) -> web.Response:
    """The form names the last entry that its page showed. That also makes the event's ID."""
    run_id, name = (visit.required(field).strip() for field in ("id", "name"))
    seen, back = visit.number("seen"), url("/runs/run", id=run_id)
    too_late = f"Someone had just raised {name}, so yours was not raised. Look at theirs first."
    if await _was_raised(visit, run_id, name, seen):
        return redirect(back, too_late, "doubt")
    event = {"runId": run_id, "name": name, "eventId": f"console-{digest(seen, name)}"}
    try:
        body = json.dumps(event | {"body": visit.json_field("body")})
        started = await visit.start(visit.main, "runs", "raise_event", body)
    except (HandlerError, Refusal) as error:
        return await run(visit, *status_and_message(error))
    if (receipt := await visit.result_of(started.operation)) is None:
        return redirect(url(f"/operations/{started.operation.token}"))
    if receipt["duplicate"]:
        return redirect(back, too_late, "doubt")
    return redirect(back, f"The event {name} was raised.")


async def _was_raised(visit: Visit, run_id: str, name: str, after: int) -> bool:
    page = await visit.read("runs", "history", {"runId": run_id, "after": after, "pageSize": 1000})
    entries = page["entries"]
    if any((entry["kind"], entry.get("name")) == ("event", name) for entry in entries):
        return True
    return page["hasMore"] and await _was_raised(visit, run_id, name, entries[-1]["position"])


SECTION = ConsoleSection(
    "runs",
    "Runs",
    [
        ("GET", "", "viewer", listing),
        ("GET", "/run", "viewer", run),
        ("POST", "/run", "operator", raise_event),
        ("GET", "/of/{token}", "viewer", run_of_operation),
        ("GET", "/artifact", "operator", artifact),
    ],
    categories={
        "run": (
            "Runs that used up their retries",
            "Mend the cause, then send again. Finished steps are kept.",
        ),
    },
    find=find,
    links=links,
)
