"""Routes for machines that watch the gateway. They need no key."""

from aiohttp import web

from nexusgw.server.health import OK, Health
from nexusgw.server.http.bodies import json_response


class ProbeRoutes:
    def __init__(self, health: Health) -> None:
        self._health = health

    def routes(self) -> list[web.RouteDef]:
        return [web.get("/healthz", self.alive), web.get("/readyz", self.ready)]

    async def alive(self, request: web.Request) -> web.Response:
        return json_response({"alive": True})

    async def ready(self, request: web.Request) -> web.Response:
        """`?exclude=temporal` keeps a replica in service for what works without Temporal."""
        checks, excluded = self._health.checks, set(request.query.getall("exclude", ()))
        if "temporal" in excluded:
            excluded.add("workers")  # They cannot start until it answers.
        ready = all(state == OK or name in excluded for name, state in checks.items())
        return json_response({"ready": ready, "checks": checks}, 200 if ready else 503)
