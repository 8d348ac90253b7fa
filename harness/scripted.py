"""An app whose handlers do what a test tells them to, for gateways on the test's own loop."""

import asyncio
import inspect
from contextlib import asynccontextmanager

from nexusrpc.handler import (
    OperationHandler,
    StartOperationContext,
    StartOperationResultAsync,
    operation_handler,
    service_handler,
    sync_operation,
)
from temporalio import nexus, workflow
from temporalio.exceptions import ApplicationError
from temporalio.worker import UnsandboxedWorkflowRunner

import nexusgw
from harness.gateways import in_process
from harness.names import unique
from harness.waiting import eventually

_scripts = {}


@workflow.defn
class Obedient:
    """Ends as it is ordered to, by its argument or later by a signal."""

    def __init__(self):
        self._order = None

    @workflow.signal
    def order(self, order: str) -> None:
        self._order = order

    @workflow.run
    async def run(self, order: str) -> str:
        if order in ("wait", "succeed if canceled"):
            try:
                await workflow.wait_condition(lambda: self._order)
            except asyncio.CancelledError:
                if order == "wait":
                    raise
                return "done anyway"
            order = self._order
        if order.startswith("continue and "):
            workflow.continue_as_new(order.removeprefix("continue and "))
        if order == "fail" or (order == "fail once" and workflow.info().attempt == 1):
            cause = ApplicationError("No funds", type="Bank")
            raise ApplicationError("Declined", {"code": 51}, type="Declined") from cause
        return "done"


class _External(OperationHandler[str, object]):
    """Work that goes on elsewhere. The test reports its end at `ctx.callback_url`."""

    async def start(self, ctx, input):
        await _scripts[input].play(ctx)
        return StartOperationResultAsync(input)

    async def cancel(self, ctx, token):
        script = _scripts[token]
        script.cancels.append(ctx)
        if script.cancel_errors:
            raise script.cancel_errors.pop(0)


@service_handler(name="scripted")
class Scripted:
    @sync_operation
    async def sync(self, ctx: StartOperationContext, input: str) -> object:
        return await _scripts[input].play(ctx)

    @sync_operation
    def threaded(self, ctx: StartOperationContext, input: str) -> object:
        return _scripts[input].next_act(ctx)(ctx)

    @nexus.workflow_run_operation
    async def backed(
        self, ctx: nexus.WorkflowRunOperationContext, input: str
    ) -> nexus.WorkflowHandle[str]:
        script = _scripts[input]
        played = await script.play(ctx)
        return played if isinstance(played, nexus.WorkflowHandle) else await script.back(ctx)

    @operation_handler
    def external(self) -> OperationHandler[str, object]:
        return _External()


app = nexusgw.App(
    handlers=[Scripted()],
    workflows=[Obedient],
    worker_options={"workflow_runner": UnsandboxedWorkflowRunner()},
)


class Script:
    """One operation: what its handler does, what the handler saw, and how to call it.

    Each dispatch plays the next act, and the last one repeats. An act is a result, an exception,
    or a function of the context. A `held` handler first waits for `release`. Other options are
    those of the workflow behind `backed`.
    """

    def __init__(self, gateway, kind, *acts, held=False, on="main", order="wait", **options):
        self.id = unique("script")
        """Its input, its request ID and, unless the options give one, its workflow's ID."""
        self.gateway, self.operation, self.on = gateway, f"scripted/{kind}", on
        self.contexts, self.cancels, self.cancel_errors = [], [], []
        self._acts, self._order, self._options = acts or ["done"], order, {"id": self.id} | options
        self._released = asyncio.Event()
        if not held:
            self.release()
        _scripts[self.id] = self

    # The handler's side.

    def next_act(self, ctx):
        self.contexts.append(ctx)
        return self._acts[min(self.dispatches, len(self._acts)) - 1]

    async def play(self, ctx):
        act = self.next_act(ctx)
        await self._released.wait()
        if isinstance(act, BaseException):
            raise act
        result = act(ctx) if callable(act) else act
        return await result if inspect.isawaitable(result) else result

    async def back(self, ctx):
        return await ctx.start_workflow(Obedient.run, self._order, **self._options)

    # The test's side.

    @property
    def dispatches(self):
        return len(self.contexts)

    @property
    def workflow(self):
        return self.gateway.parts.temporal.client.get_workflow_handle(self._options["id"])

    def release(self):
        self._released.set()

    async def dispatched(self, count=1):
        await eventually(lambda: self.dispatches >= count)
        return self.contexts[count - 1]

    async def start(self, headers=None, *, via=None, **query):
        gateway = via or self.gateway
        return await gateway.start(
            self.operation, self.id, id=self.id, on=self.on, headers=headers, **query
        )

    async def accepted(self, callback=None, headers=None, **options):
        """Its token. With a callback, a handler that is held gets its 201 at once."""
        if callback is not None:
            options["callback"], headers = callback, {"Request-Timeout": "20ms"} | (headers or {})
        reply = await self.start(headers, **options)
        assert reply.status == 201, reply
        return reply.token

    async def cancel(self, token, *, via=None):
        reply = await (via or self.gateway).cancel(self.operation, token, on=self.on)
        assert reply.status == 202, reply

    async def complete(self, result="done", *, state="succeeded", via=None):
        """Report at the inbox, as a target would."""
        path = (await self.dispatched()).callback_url.removeprefix(self.gateway.parts.settings.url)
        headers = {"Nexus-Operation-State": state}
        reply = await (via or self.gateway).post(path, result, headers=headers)
        assert reply.status == 200, reply

    async def row(self, until=lambda operation: True):
        """Its operation in the ledger, as soon as `until` holds for it."""

        async def matching():
            found = (await self.gateway.get("/admin/operations", request_id=self.id)).json["items"]
            row = found and await self.gateway.parts.ledger.by_token(found[0]["token"])
            return row and until(row) and row

        return await eventually(matching)


async def letters_about(gateway, token):
    return [letter for letter in await gateway.dead_letters() if letter.operation.token == token]


async def endpoint_with(gateway, *, poll=None, **policy):
    """The name of a new endpoint that serves the app under that policy."""
    spec = {"name": unique("endpoint"), "policies": {"*": policy}, "poll": poll}
    reply = await gateway.post("/admin/endpoints", spec)
    assert reply.status == 201, reply
    return spec["name"]


@asynccontextmanager
async def behind_temporal(cluster, folder, app=app, **settings):
    """A gateway that workflows reach at the endpoint named `gateway.in_temporal`."""
    database = f"sqlite:///{folder}/gateway.db"
    async with (
        in_process(app, database, **cluster.settings | settings) as gateway,
        cluster.endpoint_for(gateway) as endpoint,
    ):
        gateway.in_temporal = endpoint.spec.name
        yield gateway


async def services_url(gateway, endpoint="main"):
    """At the gateway's real address, whatever its public URL."""
    return (await gateway.services_url(endpoint)).replace(gateway.parts.settings.url, gateway.url)
