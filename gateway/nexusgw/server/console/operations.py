"""Finding an operation, seeing what befell it, and putting it right."""

from aiohttp import web

from nexusgw.engine.display import show_input, show_outcome
from nexusgw.protocol.errors import not_found
from nexusgw.server.console import session
from nexusgw.server.console.formats import url
from nexusgw.server.console.rendering import redirect
from nexusgw.server.console.story import Story
from nexusgw.server.console.visit import Visit
from nexusgw.server.http.searching import Search

_PAGE = 50


async def search(visit: Visit) -> web.Response:
    asked = Search.model_validate({"limit": _PAGE, **visit.query})
    found = await asked.run(visit.gateway)
    if asked.text and len(found) == 1 and not asked.cursor:
        return redirect(url(f"/operations/{found[0].token}"))
    shown = found[: asked.limit]
    return visit.page(
        "operations",
        operations=shown,
        cursor=shown[-1].id if len(found) > len(shown) else None,
        endpoints=visit.gateway.registry.all(),
    )


async def operation(visit: Visit) -> web.Response:
    ledger, found = visit.gateway.ledger, await visit.operation()
    letters = await ledger.dead_letters.about(found.id)
    story = Story(
        found,
        await ledger.outbox.of(found.id),
        await ledger.replays.of(found.id),
        [letter.record for letter in letters],
        ledger.now(),
    )
    built_in = found.route.endpoint_id == visit.main.id and found.route.service
    return visit.page("operation", operation=found, story=story, letters=letters, built_in=built_in)


async def payload(visit: Visit) -> web.Response:
    """A page of its own, so that nobody's data is decoded or sent until it is asked for."""
    gateway, found, part = visit.gateway, await visit.operation(), visit.request.match_info["part"]
    target = await gateway.targets.behind(found)
    await gateway.audit.note_read(visit.principal.actor, found.token, part)
    if part == "outcome" and found.outcome is not None:
        text = await show_outcome(target, found, found.outcome)
    elif part == "input" and (input := await gateway.ledger.operations.input_of(found.id)):
        text = await show_input(target, found, input)
    else:
        raise not_found(f"This operation has no stored {part}.")
    return visit.page("payload", operation=found, part=part, text=text)


async def cancel(visit: Visit) -> web.Response:
    found = await visit.operation()
    await visit.gateway.engine.cancel(found, {})
    await visit.audit("operation.cancel", found.token)
    return redirect(session.way_back(visit.request, url(f"/operations/{found.token}")))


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
