"""Taking Nexus tasks from one task queue, and answering them.

The SDK's worker is not used. It would run handlers itself, and could not stop taking tasks for a
while and then go on.
"""

import asyncio
import math
from collections.abc import Callable
from time import monotonic

from nexusrpc import HandlerError
from temporalio.api.deployment.v1 import WorkerDeploymentOptions
from temporalio.api.enums.v1 import TaskQueueKind, WorkerVersioningMode
from temporalio.api.failure.v1 import Failure
from temporalio.api.nexus.v1 import Response
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice import v1 as api
from temporalio.service import RPCError, RPCStatusCode

from nexusgw.base.log import log
from nexusgw.base.tasks import Tasks
from nexusgw.protocol.tasks import old_handler_error
from nexusgw.temporal.connection import LONG_POLL_TIMEOUT, RPC_TIMEOUT, Temporal
from nexusgw.temporal.own_work import worker_identity

NexusTask = api.PollNexusTaskQueueResponse

_FEWEST_POLLS = 4  # A queue has four partitions by default.
_MOST_POLLS = 64
# A poll that is answered this soon suggests that tasks are waiting. It allows for a Temporal that
# is far away or busy, where too few polls would let a burst of tasks time out.
_BUSY_SECONDS = 0.5
_IDLE_SECONDS = 1
_RETRY_SECONDS = 1
_REFUSALS = {
    RPCStatusCode.INVALID_ARGUMENT,
    RPCStatusCode.PERMISSION_DENIED,
    RPCStatusCode.UNAUTHENTICATED,
    RPCStatusCode.UNIMPLEMENTED,
}


class NexusTaskQueue:
    """A poller hands each task on and asks again at once, so a slow handler holds no poller."""

    def __init__(
        self, temporal: Temporal, name: str, ledger_id: str, take: Callable[[NexusTask], object]
    ) -> None:
        self._temporal = temporal
        self._name = name
        self._ledger_id = ledger_id
        self._take = take
        self.pollers = Tasks()
        self._refused_at = -math.inf

    @property
    def refused(self) -> bool:
        """Refused polls come again every second, and an accepted one is silent for a minute."""
        return monotonic() - self._refused_at < 3 * _RETRY_SECONDS

    def open(self) -> None:
        while len(self.pollers) < _FEWEST_POLLS:
            self.pollers.spawn(self._poll())

    async def close(self) -> None:
        """A task that Temporal was handing over just now is sent again after its timeout."""
        await self.pollers.cancel()

    async def _poll(self) -> None:
        while True:
            began = monotonic()
            try:
                task = await self._next_task()
            except (HandlerError, RPCError) as error:
                self._note(error)
                await asyncio.sleep(_RETRY_SECONDS)
            else:
                if task.task_token:
                    self._take(task)
            waited = monotonic() - began
            if waited < _BUSY_SECONDS and len(self.pollers) < _MOST_POLLS:
                self.pollers.spawn(self._poll())
            elif waited > _IDLE_SECONDS and len(self.pollers) > _FEWEST_POLLS:
                return

    async def _next_task(self) -> NexusTask:
        client = await self._temporal.connected()
        request = api.PollNexusTaskQueueRequest(
            namespace=client.namespace,
            task_queue=TaskQueue(name=self._name, kind=TaskQueueKind.TASK_QUEUE_KIND_NORMAL),
            identity=worker_identity(client.identity, self._ledger_id),
            deployment_options=WorkerDeploymentOptions(
                deployment_name="nexusgw",
                build_id=self._temporal.build,
                worker_versioning_mode=WorkerVersioningMode.WORKER_VERSIONING_MODE_UNVERSIONED,
            ),
        )
        return await client.workflow_service.poll_nexus_task_queue(
            request, timeout=LONG_POLL_TIMEOUT
        )

    def _note(self, error: HandlerError | RPCError) -> None:
        """An outage of Temporal has its own check, and a poll that times out is no refusal."""
        if isinstance(error, RPCError) and error.status in _REFUSALS:
            if not self.refused:
                log.error("Temporal refuses polls of task queue %r: %s", self._name, error.message)
            self._refused_at = monotonic()


async def respond(temporal: Temporal, task: NexusTask, answer: Response | Failure) -> None:
    """A failure is a handler error. If the answer is lost, Temporal sends the task again."""
    client = temporal.client
    service = client.workflow_service
    try:
        if isinstance(answer, Response):
            completed = api.RespondNexusTaskCompletedRequest(
                namespace=client.namespace,
                identity=client.identity,
                task_token=task.task_token,
                response=answer,
            )
            await service.respond_nexus_task_completed(completed, retry=True, timeout=RPC_TIMEOUT)
            return
        failed = api.RespondNexusTaskFailedRequest(
            namespace=client.namespace, identity=client.identity, task_token=task.task_token
        )
        if task.request.capabilities.temporal_failure_responses:
            failed.failure.CopyFrom(answer)
        else:
            failed.error.CopyFrom(old_handler_error(answer))
        await service.respond_nexus_task_failed(failed, retry=True, timeout=RPC_TIMEOUT)
    except RPCError as error:
        if error.status != RPCStatusCode.NOT_FOUND:  # Its caller had stopped waiting.
            log.warning("Temporal did not take the answer to a Nexus task: %s", error.message)
