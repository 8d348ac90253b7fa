"""An app whose calls stay at a desk until a test lets them go, to show who runs when."""

import asyncio
import time
from collections import Counter, defaultdict

from nexusrpc import HandlerError, HandlerErrorType
from nexusrpc.handler import StartOperationContext, service_handler, sync_operation

import nexusgw
from harness.names import unique
from harness.waiting import eventually

_desks = {}


async def _serve(order):
    return await _desks[order["desk"]].serve(order["name"], order)


@service_handler(name="bank")
class Bank:
    @sync_operation
    async def charge(self, ctx: StartOperationContext, order: dict) -> str:
        return await _serve(order)

    @sync_operation
    async def refund(self, ctx: StartOperationContext, order: dict) -> str:
        return await _serve(order)


app = nexusgw.App(handlers=[Bank()])


class Desk:
    """An endpoint with policies of its own, and what its handlers have seen."""

    def __init__(self, gateway):
        self.gateway, self.name = gateway, unique("desk")
        self.began, self.times, self.running, self.most = [], [], Counter(), 0
        self.tokens, self._go = {}, defaultdict(asyncio.Event)
        _desks[self.name] = self

    @classmethod
    async def open(cls, gateway, pattern="bank/*", spec=None, **policy):
        desk = cls(gateway)
        declared = {"name": desk.name, "policies": {pattern: policy}} | (spec or {})
        reply = await gateway.post("/admin/endpoints", declared)
        assert reply.status == 201, reply
        return desk

    async def serve(self, name, order):
        self.began.append(name)
        self.times.append(time.monotonic())
        self.running[name] += 1
        self.most = max(self.most, self.running.total())
        try:
            await (self._go[name].wait() if order.get("held") else asyncio.sleep(0.002))
            if self.began.count(name) <= order.get("fails", 0):
                raise HandlerError("The bank is busy.", type=HandlerErrorType.UNAVAILABLE)
            return name
        finally:
            self.running[name] -= 1

    def order(self, name, account="a", **fields):
        return {"desk": self.name, "name": name, "account": account, **fields}

    async def send(self, name, account="a", *, to="charge", via=None, headers=None, **fields):
        """The reply to a caller who waits for the outcome."""
        order = self.order(name, account, **fields)
        gateway = via or self.gateway
        return await gateway.start(f"bank/{to}", order, id=name, on=self.name, headers=headers)

    async def queue(self, name, account="a", *, held=True, headers=None, **options):
        """Its token. The handler stays until `let_go`."""
        headers = {"Prefer": "respond-async", "Request-Timeout": "2ms"} | (headers or {})
        reply = await self.send(name, account, held=held, headers=headers, **options)
        assert reply.status == 201, reply
        self.tokens[name] = reply.token
        return reply.token

    def let_go(self, *names):
        for name in names:
            self._go[name].set()

    async def sees(self, *names):
        """Wait until as many handlers have begun, which must be these."""
        await eventually(lambda: len(self.began) >= len(names))
        assert self.began == list(names)

    async def waits(self, name, reason):
        """Its `waiting_for`, once that gives this reason."""
        view = await self.gateway.operation(
            self.tokens[name], lambda view: (view["waiting_for"] or {}).get("reason") == reason
        )
        return view["waiting_for"]

    async def closed(self, name):
        return await self.gateway.operation(self.tokens[name], lambda v: v["state"] != "running")

    async def cancel(self, name):
        reply = await self.gateway.cancel("bank/charge", self.tokens[name], on=self.name)
        assert reply.status == 202, reply

    async def row(self, name):
        return await self.gateway.parts.ledger.by_token(self.tokens[name])

    async def settle(self):
        """After this, whatever may begin has begun."""
        await self.gateway.parts.engine.lines.give_turns()
        await asyncio.sleep(0)

    async def pause(self, pattern="*", action="pause"):
        path = f"/admin/endpoints/{self.name}/{action}"
        reply = await self.gateway.post(path, {"pattern": pattern})
        assert reply.status == 200, reply
        return reply.json

    async def resume(self, pattern="*"):
        return await self.pause(pattern, "resume")
