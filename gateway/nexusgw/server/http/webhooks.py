"""The route that providers post to. A signature takes the place of an API key."""

import time

from aiohttp import web
from nexusrpc import HandlerError

from nexusgw.app.caller import webhook_caller
from nexusgw.base.log import log, log_fault
from nexusgw.base.offload import offload
from nexusgw.base.sections import SetupError
from nexusgw.base.webhooks import Webhook
from nexusgw.protocol.errors import not_found, unauthenticated, unavailable
from nexusgw.protocol.headers import Headers, check_headers, for_handler, read_headers
from nexusgw.registry.endpoints import Endpoint
from nexusgw.server.gateway import Gateway
from nexusgw.server.http.bodies import read_body
from nexusgw.server.webhooks.events import WebhookEvent, read_event
from nexusgw.server.webhooks.signatures import BadSignature, verify
from nexusgw.telemetry import metrics, tracing


class WebhookRoutes:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._read_timeout = gateway.settings.limits.read_timeout

    def routes(self) -> list[web.RouteDef]:
        return [web.post("/webhooks/{endpoint}/{name}", self.receive)]

    async def receive(self, request: web.Request) -> web.Response:
        name = request.match_info["name"]
        endpoint = await self._gateway.registry.find(request.match_info["endpoint"])
        webhook = endpoint and not endpoint.deleted and (endpoint.webhooks or {}).get(name)
        if not (endpoint and webhook):
            raise not_found("No webhook has this URL. Check the endpoint's name and the webhook's.")
        counts = metrics.webhook_events(endpoint.name, name)
        try:
            with tracing.starting({}):
                result = await self._take(request, endpoint, name, webhook)
        except BadSignature as error:
            counts["bad_signature"].inc()
            log.warning("Webhook %s/%s refused a signature: %s", endpoint.name, name, error)
            raise unauthenticated(str(error)) from None
        except HandlerError as error:
            counts["refused"].inc()
            log.warning("Webhook %s/%s refused an event: %s", endpoint.name, name, error.message)
            raise
        counts[result].inc()
        return web.Response(status=202)

    async def _take(
        self, request: web.Request, endpoint: Endpoint, name: str, webhook: Webhook
    ) -> str:
        caller, headers = webhook_caller(name), check_headers(read_headers(request.headers.items()))
        body = await read_body(request, self._read_timeout, caller)
        event = await offload(caller, len(body), lambda: _verified(webhook, headers, body))
        if event is None:
            return "ignored"
        service, _, operation = event.operation.partition("/")
        passed = for_handler(headers)
        passed.pop(webhook.hmac.header, None)
        is_new = await self._gateway.engine.receive(
            endpoint, service, operation, caller, event.id, event.payload, passed
        )
        return "accepted" if is_new else "repeated"


def _verified(webhook: Webhook, headers: Headers, body: bytes) -> WebhookEvent | None:
    try:
        verify(webhook, headers, body, time.time())
    except SetupError as error:
        reference = log_fault("A webhook's secret cannot be read", error)
        raise unavailable(f"The webhook's secret cannot be read ({reference}).") from None
    return read_event(webhook, headers, body)
