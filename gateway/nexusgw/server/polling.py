"""The way in from Temporal's task queues: each Nexus task becomes a start or a cancel."""

import asyncio
from functools import partial
from time import perf_counter

from temporalio.api.failure.v1 import Failure
from temporalio.api.nexus.v1 import Request, Response

from nexusgw.app.caller import Caller, is_temporal
from nexusgw.base.tasks import Tasks
from nexusgw.engine.engine import StartResponse
from nexusgw.protocol import tasks
from nexusgw.protocol.errors import RequestIdReused, not_found
from nexusgw.protocol.failures import Refusal, status_of
from nexusgw.protocol.headers import for_handler
from nexusgw.protocol.links import linked_run
from nexusgw.protocol.start import check_name
from nexusgw.registry.endpoints import Endpoint
from nexusgw.server.failures import failure_of
from nexusgw.server.gateway import Gateway
from nexusgw.server.health import OK
from nexusgw.server.series import Series
from nexusgw.telemetry import metrics, tracing
from nexusgw.temporal.task_queue import NexusTask, NexusTaskQueue, respond

_LAST_ANSWERS_SECONDS = 2
_NEEDED = ("gateway", "database", "passes")
_STATUSES = {"succeeded": 200, "started": 201}


class Polling:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._series = Series(gateway)
        self._queues: dict[tuple[str, str], NexusTaskQueue] = {}
        """By the endpoint's ID and the queue's name."""
        self._answering = Tasks()

    async def adjust(self) -> None:
        """Poll the queue of each endpoint that has one, unless other replicas could do better."""
        gateway, checks = self._gateway, self._gateway.health.checks
        wanted = {(e.id, e.poll) for e in gateway.registry.all() if e.poll}
        able = gateway.temporal.configured and all(checks[name] == OK for name in _NEEDED)
        unwanted = self._queues.keys() - (wanted if able else set())
        closing = [self._queues.pop(key) for key in unwanted]
        for endpoint_id, name in wanted - self._queues.keys() if able else ():
            take = partial(self._take, endpoint_id)
            queue = NexusTaskQueue(gateway.temporal, name, gateway.deployment.ledger_id, take)
            self._queues[endpoint_id, name] = queue
        for queue in self._queues.values():
            queue.open()  # This also replaces a poller that has died.
        if refused := sorted(name for (_, name), queue in self._queues.items() if queue.refused):
            checks["polling"] = f"refused for {', '.join(refused)}"
        elif wanted and gateway.temporal.configured:
            checks["polling"] = OK if able else "stopped"
        else:
            checks.pop("polling", None)
        # The only wait comes last, since a shutdown may run this beside the timer's pass.
        await asyncio.gather(*(queue.close() for queue in closing))

    async def close(self) -> None:
        """After the engine has stopped, so that every task in hand has an answer to send."""
        while self._queues:
            await self._queues.popitem()[1].close()
        await self._answering.wait(_LAST_ANSWERS_SECONDS)
        await self._answering.cancel()

    def _take(self, endpoint_id: str, task: NexusTask) -> None:
        self._answering.spawn(self._answer(endpoint_id, task))

    async def _answer(self, endpoint_id: str, task: NexusTask) -> None:
        is_start = task.request.HasField("start_operation")
        answer: Response | Failure
        try:
            endpoint = await self._gateway.registry.resolve(endpoint_id)
            metrics.polled(endpoint.name, "start" if is_start else "cancel")
            answer = await (self._metered_start if is_start else self._cancel)(
                endpoint, task.request
            )
        except Exception as error:
            answer = failure_of(error)
        await respond(self._gateway.temporal, task, answer)

    async def _metered_start(self, endpoint: Endpoint, task: Request) -> Response | Failure:
        began, name = perf_counter(), (task.start_operation.service, task.start_operation.operation)
        answer: Response | Failure
        with tracing.starting(tasks.headers_of(task)):
            try:
                started = await self._start(endpoint, task)
                answer, replayed, reused = _response(started, task), started.replayed, False
                outcome: str = started.outcome.state if started.outcome else "started"
                status = _STATUSES.get(outcome, 424)
            except Exception as error:
                answer, reused = failure_of(error), isinstance(error, RequestIdReused)
                replayed = isinstance(error, Refusal) and error.replayed
                outcome, status = answer.nexus_handler_failure_info.type.lower(), status_of(answer)
            tracing.answered(outcome, status, replayed=replayed)
        series = await self._series.of(endpoint, name)
        series.answered(outcome, perf_counter() - began, replayed=replayed, reused=reused)
        return answer

    async def _start(self, endpoint: Endpoint, task: Request) -> StartResponse:
        service = check_name(task.start_operation.service, "service")
        name = check_name(task.start_operation.operation, "operation")
        request = tasks.read_start(task)
        origin = linked_run(request.links)
        caller = Caller(
            endpoint.poll_key, claimed_namespace=origin and origin.namespace, polled=True
        )
        self._gateway.keyring.authorize(caller, endpoint, service, name)
        return await self._gateway.engine.start(endpoint, service, name, caller, request)

    async def _cancel(self, endpoint: Endpoint, task: Request) -> Response:
        """A cancel does not say who sends it. Its token is the secret that allows it."""
        gateway, cancel = self._gateway, task.cancel_operation
        caller = Caller(endpoint.poll_key, polled=True)
        headers = for_handler(tasks.headers_of(task))
        service, name, token = cancel.service, cancel.operation, cancel.operation_token
        gateway.keyring.authorize(caller, endpoint, service, name)
        if (operation := await gateway.ledger.by_token(token)) is None:
            await gateway.engine.cancel_foreign(endpoint, service, name, caller, token, headers)
            return tasks.cancel_accepted()
        route, asked = operation.route, (endpoint.id, service, name)
        is_its_route = asked == (route.endpoint_id, route.service, route.operation)
        if not (is_its_route and is_temporal(operation.caller)):
            raise not_found("This token belongs to another caller, endpoint, service or operation.")
        with tracing.working_on(operation, "cancel"):
            await gateway.engine.cancel(operation, headers)
        return tasks.cancel_accepted()


def _response(started: StartResponse, task: Request) -> Response:
    operation, outcome = started.operation, started.outcome
    if outcome is None:
        return tasks.started(operation.token, operation.links)
    if isinstance(outcome.value, Failure):
        old_form = not task.capabilities.temporal_failure_responses
        return tasks.unsuccessful(outcome.state, outcome.value, old_form=old_form)
    return tasks.succeeded(outcome.value, operation.links)
