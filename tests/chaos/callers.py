"""Callers that never give up: HTTP clients that retry and duplicate, and real workflows."""

import asyncio
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict

import aiohttp
from temporalio import workflow
from temporalio.common import WorkflowIDReusePolicy
from temporalio.exceptions import NexusOperationError, WorkflowAlreadyStartedError
from temporalio.service import RPCError
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

from tests.chaos.journal import Promised, Read, Submitted, outcome_in
from tests.chaos.plan import SERVICE, SLOW_SECONDS, TASK_TIMEOUT, Order
from tests.chaos.receivers import CALLBACK_HEADER

_PATIENCE_SECONDS = SLOW_SECONDS + 1
_RETRY_SECONDS = 0.3
_RETRYABLE = {408, 429, 500, 503, 520}
_TASK_QUEUE = "callers"


@workflow.defn
class PlaceOrder:
    @workflow.run
    async def run(self, endpoint: str, operation: str, order: Order) -> str:
        client = workflow.create_nexus_client(service=SERVICE, endpoint=endpoint)
        headers = {"Idempotency-Key": order.name}
        try:
            result = await client.execute_operation(operation, order, headers=headers)
        except NexusOperationError as error:
            return outcome_in("failed", str(error.failure))
        return outcome_in("succeeded", result)


class Callers:
    def __init__(self, stack, journal, receivers, chance):
        self._stack, self._journal, self._receivers = stack, journal, receivers
        self._chance = chance

    async def make(self, call):
        """Returns when each of its callers has an outcome."""
        self._journal.write(Submitted(call.order.name, call.at_most_once))
        if call.from_workflow:
            await self._from_workflow(call)
        else:
            await asyncio.gather(*(self._over_http(call, n) for n in range(len(call.copies))))

    async def poll(self, name, token, reader="poll"):
        path = f"/operations/{token}/result"
        reply = await self._insist(lambda http: http.get(path, wait="3s"), also_on={202})
        self._note(name, reader, reply)

    async def _over_http(self, call, copy):
        name, query, headers = call.order.name, {}, {}
        callback = f"{name}/{copy}"
        if behaviour := call.copies[copy]:
            query["callback"] = self._receivers.url_that(behaviour)
            headers[f"Nexus-Callback-{CALLBACK_HEADER}"] = callback

        def start(http):
            operation = f"{SERVICE}/{call.operation}"
            return http.start(operation, asdict(call.order), id=name, headers=headers, **query)

        await asyncio.sleep(copy and self._chance.choice([0, 0, 0.1, 1]))
        reply = await self._insist(start)
        if reply.status != 201:
            return self._note(name, "replay" if reply.replayed else "reply", reply)
        if behaviour:
            self._journal.write(Promised(callback))
        return await self.poll(name, reply.token)

    async def _insist(self, request, also_on=()):
        """Ask one replica or the other until there is a final answer."""
        while True:
            with suppress(aiohttp.ClientError, TimeoutError):
                async with asyncio.timeout(_PATIENCE_SECONDS):
                    reply = await request(self._chance.choice(self._stack.gateways).http)
                if reply.status not in {*_RETRYABLE, *also_on}:
                    return reply
            await asyncio.sleep(_RETRY_SECONDS)

    def _note(self, name, reader, reply):
        state = {200: "succeeded", 424: "failed"}.get(reply.status, f"refused-{reply.status}")
        self._journal.write(Read(name, reader, outcome_in(state, reply.body.decode())))

    async def _from_workflow(self, call):
        client, name = self._stack.cluster.callers, call.order.name
        while True:
            try:
                with suppress(WorkflowAlreadyStartedError):
                    await client.start_workflow(
                        PlaceOrder.run,
                        args=[self._stack.endpoint, call.operation, call.order],
                        id=name,
                        id_reuse_policy=WorkflowIDReusePolicy.REJECT_DUPLICATE,
                        task_queue=_TASK_QUEUE,
                        task_timeout=TASK_TIMEOUT,
                    )
                outcome = await client.get_workflow_handle(name).result()
            except RPCError:
                await asyncio.sleep(_RETRY_SECONDS)
            else:
                return self._journal.write(Read(name, "workflow", outcome))


@asynccontextmanager
async def calling(stack, journal, receivers, chance):
    async with Worker(
        stack.cluster.callers,
        task_queue=_TASK_QUEUE,
        workflows=[PlaceOrder],
        workflow_runner=UnsandboxedWorkflowRunner(),
        # On a busy machine, more would time out in the queue and make it busier.
        max_concurrent_workflow_tasks=8,
    ):
        yield Callers(stack, journal, receivers, chance)
