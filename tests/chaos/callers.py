"""Callers that never give up: HTTP clients that retry and duplicate, and real workflows."""

import asyncio
import time
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict
from datetime import timedelta

import aiohttp
from temporalio import exceptions, workflow
from temporalio.common import WorkflowIDReusePolicy
from temporalio.service import RPCError
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

from harness.client import Http
from tests.chaos.journal import Accepted, Promised, Read, Submitted, outcome_in
from tests.chaos.plan import SERVICE, SLOW_SECONDS, TASK_TIMEOUT, Call
from tests.chaos.receivers import CALLBACK_HEADER

_PATIENCE_SECONDS = SLOW_SECONDS + 1
_RETRY_SECONDS = 0.3
_RETRYABLE = frozenset({408, 429, 500, 503, 520})
_TASK_QUEUE = "callers"


@workflow.defn
class PlaceOrder:
    @workflow.run
    async def run(self, endpoint: str, call: Call) -> str | None:
        """None if Temporal's own timer fired, which says nothing of the gateway's outcome."""
        client = workflow.create_nexus_client(service=SERVICE, endpoint=endpoint)
        try:
            operation = await client.start_operation(
                call.operation,
                call.order,
                headers={"Idempotency-Key": call.order.name},
                start_to_close_timeout=call.timeout and timedelta(seconds=call.timeout),
            )
            if call.cancel_after is not None:
                await asyncio.sleep(call.cancel_after)
                operation.cancel()
            return outcome_in("succeeded", await operation)
        except exceptions.NexusOperationError as error:
            if isinstance(error.cause, exceptions.TimeoutError):
                return None
            canceled = isinstance(error.cause, exceptions.CancelledError)
            return outcome_in("canceled" if canceled else "failed", str(error.failure))


class Callers:
    def __init__(self, stack, session, journal, receivers, chance):
        self._stack, self._journal, self._receivers = stack, journal, receivers
        self._replicas = [Http(gateway.http.url, session=session) for gateway in stack.gateways]
        self._chance = chance

    async def make(self, call):
        """Returns when each of its callers has an outcome."""
        submitted = Submitted(
            call.order.name,
            call.at_most_once,
            time.time(),
            cancels=call.cancel_after is not None,
            has_deadline=call.timeout is not None,
            polled=call.from_workflow and self._stack.cluster.polled,
            account=call.order.account,
        )
        self._journal.write(submitted)
        if call.from_workflow:
            await self._from_workflow(call)
        else:
            await asyncio.gather(*(self._over_http(call, n) for n in range(len(call.copies))))

    async def poll(self, name, token, reader="poll"):
        path = f"/operations/{token}/result"
        reply = await self._insist(lambda http: http.get(path, wait="3s"), _RETRYABLE | {202})
        self._note(name, reader, reply)

    async def _over_http(self, call, copy):
        name, operation, query, headers = call.order.name, f"{SERVICE}/{call.operation}", {}, {}
        callback = f"{name}/{copy}"
        if behaviour := call.copies[copy]:
            query["callback"] = self._receivers.url_that(behaviour)
            headers[f"Nexus-Callback-{CALLBACK_HEADER}"] = callback
        if behaviour and call.order.account:  # The sooner its 201, the more is known of the order.
            headers["Request-Timeout"] = "50ms"
        if call.timeout is not None:
            headers["Operation-Timeout"] = f"{call.timeout * 1000:.0f}ms"

        def start(http, more_headers=None):
            sent = headers | (more_headers or {})
            return http.start(operation, asdict(call.order), id=name, headers=sent, **query)

        if copy:
            await asyncio.sleep(self._chance.choice([0, 0, 0.1, 1]))
        elif call.cancel_after is not None:
            await self._start_and_cancel(start, operation, call.cancel_after)
        reply = await self._insist(start)
        if reply.status != 201:
            return self._note(name, "replay" if reply.replayed else "reply", reply)
        if call.order.account:
            self._journal.write(Accepted(name, time.time()))
        if behaviour:
            self._journal.write(Promised(callback))
        return await self.poll(name, reply.token)

    async def _start_and_cancel(self, start, operation, after):
        """The token comes with a 201 or, for a call with no callback, with a 408."""
        impatient = {"Request-Timeout": "1s"}
        started = await self._insist(lambda http: start(http, impatient), _RETRYABLE - {408})
        if started.status in (201, 408):
            await asyncio.sleep(after)
            reply = await self._insist(lambda http: http.cancel(operation, started.token))
            assert reply.status == 202, reply

    async def _insist(self, request, again_on=_RETRYABLE):
        """Ask one replica or the other until there is a final answer.

        After silence it asks the other, since only a retry there takes over a paused one's claim.
        """
        silent = None
        while True:
            replica = self._chance.choice([r for r in self._replicas if r is not silent])
            silent = None
            try:
                async with asyncio.timeout(_PATIENCE_SECONDS):
                    reply = await request(replica)
                if reply.status not in again_on:
                    return reply
            except TimeoutError:
                silent = replica
            except aiohttp.ClientError:
                pass
            await asyncio.sleep(_RETRY_SECONDS)

    def _note(self, name, reader, reply):
        state = "succeeded" if reply.status == 200 else f"refused-{reply.status}"
        if reply.status == 424:
            state = reply.json["details"]["state"]
        self._journal.write(Read(name, reader, outcome_in(state, reply.body.decode())))

    async def _from_workflow(self, call):
        if outcome := await self._run_workflow(call):
            self._journal.write(Read(call.order.name, "workflow", outcome))

    async def _run_workflow(self, call):
        client, name = self._stack.cluster.callers, call.order.name
        while True:
            with suppress(RPCError):
                with suppress(exceptions.WorkflowAlreadyStartedError):
                    await client.start_workflow(
                        PlaceOrder.run,
                        args=[self._stack.endpoint, call],
                        id=name,
                        id_reuse_policy=WorkflowIDReusePolicy.REJECT_DUPLICATE,
                        task_queue=_TASK_QUEUE,
                        task_timeout=TASK_TIMEOUT,
                    )
                return await client.get_workflow_handle(name).result()
            await asyncio.sleep(_RETRY_SECONDS)


@asynccontextmanager
async def calling(stack, journal, receivers, chance):
    async with (
        aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session,
        Worker(
            stack.cluster.callers,
            task_queue=_TASK_QUEUE,
            workflows=[PlaceOrder],
            workflow_runner=UnsandboxedWorkflowRunner(),
            # On a busy machine, more would time out in the queue and make it busier.
            max_concurrent_workflow_tasks=8,
        ),
    ):
        yield Callers(stack, session, journal, receivers, chance)
