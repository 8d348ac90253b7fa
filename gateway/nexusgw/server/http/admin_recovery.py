"""What operators put right: unknown outcomes, and callbacks that wait out a pause."""

from typing import Self

from aiohttp import web
from pydantic import model_validator

from nexusgw.base.settings import Section
from nexusgw.ledger.records import Delivery, Operation
from nexusgw.registry.principals import Principal
from nexusgw.server.gateway import Gateway
from nexusgw.server.http.access import Access
from nexusgw.server.http.bodies import json_response, read_model
from nexusgw.server.http.paging import Paged
from nexusgw.server.http.views import View, story_view, time_view
from nexusgw.server.story.reading import read_story
from nexusgw.server.story.settling import Settlement, settle


class _Owed(Paged):
    destination: str | None = None


class _ToSend(Section):
    token: str | None = None
    destination: str | None = None

    @model_validator(mode="after")
    def _names_one(self) -> Self:
        if bool(self.token) == bool(self.destination):
            raise ValueError("give either token or destination")
        return self


class RecoveryRoutes:
    def __init__(self, gateway: Gateway, access: Access) -> None:
        self._gateway = gateway
        self._access = access
        self._read_timeout = gateway.settings.limits.read_timeout

    def routes(self) -> list[web.RouteDef]:
        needs = self._access.needs
        return [
            web.post("/admin/operations/{token}/settle", needs("operator", self.settle)),
            web.get("/admin/callbacks", needs("viewer", self.callbacks)),
            web.post("/admin/callbacks/send", needs("operator", self.send)),
        ]

    async def settle(self, request: web.Request, principal: Principal) -> web.Response:
        word = await read_model(request, Settlement, self._read_timeout)
        token = request.match_info["token"]
        operation = await self._access.operation_for(principal, token, "operator")
        await settle(self._gateway, operation, word, principal.actor)
        return json_response(story_view(await read_story(self._gateway, operation)))

    async def callbacks(self, request: web.Request, principal: Principal) -> web.Response:
        asked = _Owed.model_validate(dict(request.query))
        found = await self._gateway.ledger.owed(asked.destination, asked.cursor, asked.limit + 1)
        return asked.response(found, lambda owed: owed[0].ref, lambda owed: _owed_view(*owed))

    async def send(self, request: web.Request, principal: Principal) -> web.Response:
        asked = await read_model(request, _ToSend, self._read_timeout)
        ledger, outbox = self._gateway.ledger, self._gateway.engine.outbox
        subject = (asked.token or asked.destination or "").strip().partition("?")[0]
        if asked.token:
            operation = await self._access.operation_for(principal, subject, "operator")
            sent = await outbox.send_now(await ledger.outbox.of(operation.id), ledger.now())
        else:
            sent = await outbox.send_now_to(subject, ledger.now())
        await self._gateway.audit.note(principal.actor, "callback.send", subject, sent=sent)
        return json_response({"sent": sent})


def _owed_view(delivery: Delivery, operation: Operation) -> View:
    return {
        "token": operation.token,
        "request_id": operation.request_id,
        "url": delivery.destination,
        "owed_since": time_view(delivery.created_at),
        "tries": delivery.tries,
        "answer": delivery.answer,
        "next_try_at": time_view(delivery.due_at),
    }
