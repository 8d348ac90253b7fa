"""What `App` and `caller()` add to stock handlers."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import current_thread

from nexusrpc import HandlerError, HandlerErrorType
from nexusrpc.handler import MiddlewareSafeOperationHandler, OperationHandlerMiddleware
from temporalio.worker import Interceptor, NexusOperationInboundInterceptor

import nexusgw
from harness import scripted
from harness.gateways import in_process
from harness.scripted import Script
from harness.waiting import eventually


class Guard(OperationHandlerMiddleware):
    def __init__(self, seen):
        self.seen = seen

    def intercept(self, ctx, next):
        return _Guarded(self.seen, next)


class _Guarded(MiddlewareSafeOperationHandler):
    def __init__(self, seen, next):
        self.seen, self.next = seen, next

    async def start(self, ctx, input):
        self.seen.append(("middleware start", input))
        if "x-banned" in ctx.headers:
            raise HandlerError("Banned", type=HandlerErrorType.UNAUTHORIZED)
        return await self.next.start(ctx, input)

    async def cancel(self, ctx, token):
        self.seen.append(("middleware cancel", token))
        await self.next.cancel(ctx, token)


async def test_interceptors_and_then_middleware_see_starts_and_cancels(sqlite):
    class Inbound(NexusOperationInboundInterceptor):
        async def execute_nexus_operation_start(self, input):
            seen.append(("interceptor start", input.input))
            return await super().execute_nexus_operation_start(input)

        async def execute_nexus_operation_cancel(self, input):
            seen.append(("interceptor cancel", input.token))
            await super().execute_nexus_operation_cancel(input)

    class Watcher(Interceptor):
        def intercept_nexus_operation(self, next):
            return Inbound(next)

    seen = []
    options = {"interceptors": [Watcher()]}
    app = replace(scripted.app, middleware=[Guard(seen)], worker_options=options)
    async with in_process(app, sqlite) as gateway:
        script, banned = Script(gateway, "external"), Script(gateway, "sync")
        await script.cancel(await script.accepted())
        await eventually(lambda: script.cancels)
        steps = ["interceptor start", "middleware start", "interceptor cancel", "middleware cancel"]
        assert seen[:4] == [(step, script.id) for step in steps]
        assert ((await banned.start({"X-Banned": "1"})).status, banned.dispatches) == (403, 0)


async def test_def_handlers_run_on_the_apps_executor(sqlite):
    options = {"nexus_task_executor": ThreadPoolExecutor(1, "ours")}
    async with in_process(replace(scripted.app, worker_options=options), sqlite) as gateway:
        reply = await Script(gateway, "threaded", lambda ctx: current_thread().name).start()
        assert reply.json == "ours_0"


async def test_caller_names_the_key_also_when_the_gateway_retries(sqlite, receiver):
    async with in_process(scripted.app, sqlite) as gateway:
        created = await gateway.post("/admin/keys", {"name": "billing", "allow": ["main/*/*"]})
    async with in_process(scripted.app, sqlite, require_keys=True) as gateway:
        gateway.key = created.json["secret"]
        script = Script(gateway, "sync", ConnectionError(), lambda _: nexusgw.caller(), held=True)
        token = await script.accepted(receiver.url)
        script.release()
        who = (await gateway.result(token)).json
        assert (who["key"], who["namespace"]) == ("billing", None)
        assert not any("authorization" in ctx.headers for ctx in script.contexts)


async def test_without_temporal_a_workflow_backed_operation_says_what_is_missing(sqlite):
    async with in_process(scripted.app, sqlite) as gateway:
        reply = await Script(gateway, "backed").start()
        assert (reply.status, "--temporal" in reply.message) == (501, True)
