"""What waits for a turn and behind what, and pausing and resuming."""

import asyncio

from aiohttp import web
from pydantic import TypeAdapter

from nexusgw.base.policy import Pattern
from nexusgw.server import pausing
from nexusgw.server.console.formats import url
from nexusgw.server.console.rendering import redirect
from nexusgw.server.console.visit import Visit

_PAGE = 50
_PATTERN = TypeAdapter(Pattern)


async def lines(visit: Visit) -> web.Response:
    gateway, waits = visit.gateway, visit.gateway.engine.waits
    asked = visit.search(limit=_PAGE).model_copy(update={"waiting": True})
    found = await asked.run(gateway)
    shown = found[: asked.limit]
    reasons = await asyncio.gather(*map(waits.of, shown))
    crowds = (await waits.crowds())[:_PAGE]
    known = await gateway.registry.readable(crowd.route.endpoint_id for crowd in crowds)
    return visit.page(
        "waiting",
        crowds=[(known[id], crowd) for crowd in crowds if (id := crowd.route.endpoint_id) in known],
        waiting=[(each, wait) for each, wait in zip(shown, reasons, strict=True) if wait],
        cursor=shown[-1].id if len(found) > len(shown) else None,
        endpoints=gateway.registry.all(),
    )


async def pause(visit: Visit) -> web.Response:
    name, pattern = _asked(visit)
    await pausing.pause(visit.gateway, name, pattern, visit.principal.actor)
    return redirect(url("/waiting"), f"Calls to {name}/{pattern} now wait.")


async def resume(visit: Visit) -> web.Response:
    """The form names the endpoint's version, so that a stale page lifts nobody's newer pause."""
    name, pattern = _asked(visit)
    await visit.gateway.registry.refresh()
    if (await visit.gateway.registry.resolve(name)).version != visit.number("version"):
        said = f"{name} has changed since that page was shown, so nothing was resumed."
        return redirect(url("/waiting"), said, "doubt")
    await pausing.resume(visit.gateway, name, pattern, visit.principal.actor)
    return redirect(url("/waiting"), f"Calls to {name}/{pattern} may begin again.")


def _asked(visit: Visit) -> tuple[str, str]:
    pattern = visit.form.get("pattern", "").strip() or "*"
    return visit.required("endpoint"), _PATTERN.validate_python(pattern)
