"""The callbacks that are owed, and sending one now or once more."""

from aiohttp import web

from nexusgw.protocol.errors import not_found
from nexusgw.server.console import same_origin
from nexusgw.server.console.formats import url
from nexusgw.server.console.rendering import redirect
from nexusgw.server.console.visit import Visit
from nexusgw.server.wording import counted

_PAGE, _DESTINATIONS = 50, 10


async def owed(visit: Visit) -> web.Response:
    ledger, query = visit.gateway.ledger, visit.query
    found = await ledger.owed(query.get("destination"), query.get("cursor", ""), _PAGE + 1)
    return visit.page(
        "callbacks",
        deliveries=found[:_PAGE],
        cursor=found[_PAGE - 1][0].ref if len(found) > _PAGE else None,
        owed=(await ledger.outbox.backlog())[0],
        destinations=await ledger.outbox.destinations(_DESTINATIONS),
    )


async def send_now(visit: Visit) -> web.Response:
    """The form says when it was drawn, so a second click repeats no try that came since."""
    ledger, outbox = visit.gateway.ledger, visit.gateway.engine.outbox
    seen_at = visit.number("seen_at")
    if subject := visit.form.get("destination"):
        sent = await outbox.send_now_to(subject, seen_at)
    else:
        subject, ref = visit.required("token"), visit.required("ref")
        found = await visit.access.operation_for(visit.principal, subject, "operator")
        sent = await outbox.send_now(
            (d for d in await ledger.outbox.of(found.id) if d.ref == ref), seen_at
        )
    back = same_origin.way_back(visit.request, url("/callbacks"))
    if not sent:
        said = (
            "Nothing more was sent: it has been tried since you loaded the page, or is about to be."
        )
        return redirect(back, said, "doubt")
    await visit.audit("callback.send", subject, sent=sent)
    return redirect(back, f"Trying {counted(sent, 'callback')} now.")


async def send_again(visit: Visit) -> web.Response:
    found, position = await visit.operation(), int(visit.request.match_info["position"])
    if position >= len(found.callbacks):
        raise not_found("This operation has no such callback.")
    back, queued_at = url(f"/operations/{found.token}"), visit.number("queued_at")
    if not await visit.gateway.engine.outbox.repeat(found, position, queued_at):
        said = "That callback had been sent again already, so nothing more was sent."
        return redirect(back, said, "doubt")
    await visit.audit("callback.send", found.token, url=found.callbacks[position].destination)
    return redirect(back, "The callback is queued, and is sent at once.")
