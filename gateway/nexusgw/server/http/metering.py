"""Counting, timing and tracing start requests."""

from collections.abc import Awaitable, Callable
from time import perf_counter

from aiohttp import web

from nexusgw.protocol.errors import STATUS, RequestIdReused
from nexusgw.registry.endpoints import Endpoint
from nexusgw.server.gateway import Gateway
from nexusgw.server.http.errors import error_response
from nexusgw.server.series import Series
from nexusgw.telemetry import tracing

_OUTCOMES = {200: "succeeded", 201: "started"} | {s: name.lower() for name, s in STATUS.items()}

ENDPOINT = web.RequestKey("endpoint", Endpoint)
"""A start request's endpoint, once its caller may use it."""

Handler = Callable[[web.Request], Awaitable[web.Response]]


class Meter:
    def __init__(self, gateway: Gateway) -> None:
        self._series = Series(gateway)

    def around(self, start: Handler) -> Handler:
        async def metered(request: web.Request) -> web.Response:
            began, reused = perf_counter(), False
            try:
                response = await start(request)
            except Exception as error:
                response, reused = error_response(error), isinstance(error, RequestIdReused)
            seconds = perf_counter() - began
            name = request.match_info["service"], request.match_info["operation"]
            series = await self._series.of(request.get(ENDPOINT), name)
            series.answered(
                _outcome(response), seconds, replayed=_is_replay(response), reused=reused
            )
            return response

        if tracing.tracer is None:
            return metered

        async def traced(request: web.Request) -> web.Response:
            with tracing.starting(request.headers):
                response = await metered(request)
                tracing.answered(_outcome(response), response.status, replayed=_is_replay(response))
                return response

        return traced


def _outcome(response: web.Response) -> str:
    if response.status == 424:
        return response.headers["Nexus-Operation-State"]
    return _OUTCOMES.get(response.status, "bad_request")


def _is_replay(response: web.Response) -> bool:
    return "Idempotent-Replayed" in response.headers
