"""Finding an operation, seeing what befell it, and putting it right."""

from aiohttp import web
from nexusrpc import HandlerError

from nexusgw.engine.display import show_input, show_outcome
from nexusgw.ledger import cancels
from nexusgw.protocol.errors import not_found
from nexusgw.server.console import same_origin
from nexusgw.server.console.formats import url
from nexusgw.server.console.rendering import redirect
from nexusgw.server.console.sections import sections
from nexusgw.server.console.visit import Visit
from nexusgw.server.story import settling
from nexusgw.server.story.reading import read_story
from nexusgw.server.story.timeline import timeline

_PAGE = 50


async def search(visit: Visit) -> web.Response:
    asked = visit.search(limit=_PAGE)
    found = await asked.run(visit.gateway)
    elsewhere: dict[str, str] = {}
    if asked.text and not asked.cursor:
        if len(found) == 1 and found[0].token == asked.text:
            return redirect(url(f"/operations/{asked.text}"))  # A run may go by its token too.
        for find in filter(None, (section.find for section in sections())):
            elsewhere |= await find(visit, asked.text)
        addresses = [*elsewhere.values(), *(url(f"/operations/{each.token}") for each in found)]
        if len(addresses) == 1:
            return redirect(addresses[0])
    shown = found[: asked.limit]
    return visit.page(
        "operations",
        asked=asked,
        operations=shown,
        elsewhere=elsewhere,
        cursor=shown[-1].id if len(found) > len(shown) else None,
        endpoints=visit.gateway.registry.all(),
    )


async def operation(visit: Visit) -> web.Response:
    found = await visit.operation()
    story = await read_story(visit.gateway, found)
    services = sections() if found.route.endpoint_id == visit.main.id else ()
    links = {label: to for section in services for label, to in section.links(found).items()}
    return visit.page(
        "operation", operation=found, story=story, timeline=timeline(story), links=links
    )


async def payload(visit: Visit) -> web.Response:
    """A page of its own, so that nobody's data is decoded or sent until it is asked for."""
    gateway, found, part = visit.gateway, await visit.operation(), visit.request.match_info["part"]
    await visit.access.require_payloads(visit.principal, found)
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
    """A form that asks again names the cancel that it follows."""
    found, gateway = await visit.operation(), visit.gateway
    back = same_origin.way_back(visit.request, url(f"/operations/{found.token}"))
    if found.outcome is not None:
        return redirect(back, f"It had already {found.state}, so nothing was canceled.", "doubt")
    if found.cancel is None:
        await gateway.engine.cancel(found, {})
    elif found.cancel.due_at is None and visit.query.get("after") == str(found.cancel.requested_at):
        after = found.cancel.requested_at
        await gateway.ledger.change(found, lambda op, now: cancels.cancel_again(op, now, after))
    else:
        return redirect(back, "A cancel had been asked for already.", "doubt")
    await visit.audit("operation.cancel", found.token)
    return redirect(back, "The cancel is asked for.")


async def settle(visit: Visit) -> web.Response:
    found = await visit.operation()
    word = settling.Settlement.model_validate(visit.form)
    back = url(f"/operations/{found.token}")
    try:
        await settling.settle(visit.gateway, found, word, visit.principal.actor)
    except HandlerError as error:
        return redirect(back, f"{error.message} Your note was not kept: {word.note}", "bad")
    return redirect(back, f"It is settled as {'done' if word.done else 'not done'}.")
