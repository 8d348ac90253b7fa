"""Durable runs, through the `runs` service."""

import json
import secrets

from aiohttp import web
from nexusrpc import HandlerError

from nexusgw.extension.pages import ConsoleSection, Visit, failure_of, redirect, url
from nexusgw.extension.protocol import Refusal, bad_request
from nexusgw.extension.roles import needs

_RUNS, _ENTRIES = 50, 200


async def listing(visit: Visit) -> web.Response:
    query = visit.query
    asked = {name: query[name].strip() or None for name in ("handler", "state") if name in query}
    paging = {"pageSize": _RUNS, "pageToken": query.get("cursor")}
    page = await visit.read("runs", "list", asked | paging)
    return visit.page("runs/runs", runs=page["runs"], cursor=page["nextPageToken"])


async def run(visit: Visit, status: int = 200, refusal: str = "") -> web.Response:
    named, cursor = {"runId": visit.required("id").strip()}, visit.query.get("cursor", "0")
    if not cursor.isdecimal() or len(cursor) > 18:
        raise bad_request("The cursor must be that of an earlier page.")
    found = await visit.read("runs", "get", named)
    paging = {"after": int(cursor), "pageSize": _ENTRIES}
    history = await visit.read("runs", "history", named | paging)
    return visit.page(
        "runs/run",
        status,
        run=found,
        namespace=visit.gateway.temporal.namespace,
        entries=history["entries"],
        cursor=history["entries"][-1]["position"] if history["hasMore"] else None,
        event_id=visit.form.get("event_id") or f"console-{secrets.token_hex(6)}",
        typed=visit.form,
        refusal=refusal,
    )


async def raise_event(visit: Visit) -> web.Response:
    """The form brings the event's ID, so that a double click counts once."""
    run_id, name, event_id = map(visit.required, ("id", "name", "event_id"))
    event = {"runId": run_id, "name": name.strip(), "eventId": event_id}
    try:
        body = json.dumps(event | {"body": visit.json_field("body")})
        await visit.start(visit.main, "runs", "raise_event", body)
    except (HandlerError, Refusal) as error:
        return await run(visit, *failure_of(error))
    return redirect(url("/runs/run", id=run_id))


SECTION = ConsoleSection(
    "runs",
    "Runs",
    [
        ("GET", "", needs("viewer", listing)),
        ("GET", "/run", needs("viewer", run)),
        ("POST", "/run", needs("operator", raise_event)),
    ],
    categories={
        "run": (
            "Runs that used up their retries",
            "Mend the cause, then merge. Finished steps are kept.",
        ),
    },
)
