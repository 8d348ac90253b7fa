"""Temporal workers for the app's workflows and activities."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from nexusrpc import HandlerError
from temporalio.client import Client
from temporalio.common import WorkerDeploymentVersion
from temporalio.worker import Worker, WorkerDeploymentConfig
from temporalio.worker.workflow_sandbox import SandboxedWorkflowRunner, SandboxRestrictions

from nexusgw.base.log import log
from nexusgw.base.settings import SetupError
from nexusgw.temporal.connection import Temporal
from nexusgw.temporal.own_work import worker_identity

_ACTIVITY_THREADS = 100  # The SDK's default number of activity slots.
_CONNECT_PAUSE_SECONDS = 0.5
_CANCEL_SECONDS = 3  # For activities to act on the cancel that ends the grace.


@dataclass(frozen=True, slots=True)
class WorkerSpec:
    """Specs for one task queue become one worker, since each worker must know all its types."""

    task_queue: str
    workflows: Sequence[type] = ()
    activities: Sequence[Callable[..., Any]] = ()
    options: Mapping[str, Any] = field(default_factory=dict)

    def polled(self) -> list[tuple[str, str]]:
        kinds = {"workflow": self.workflows, "activity": self.activities}
        return [(self.task_queue, kind) for kind, registered in kinds.items() if registered]


class Workers:
    def __init__(
        self, specs: Sequence[WorkerSpec], temporal: Temporal, grace: float, ledger_id: str
    ) -> None:
        self._specs = specs
        self._temporal = temporal
        self._grace = grace
        self._ledger_id = ledger_id
        self._running: list[Worker] = []

    async def run(self, on_started: Callable[[], None]) -> None:
        """Wait for Temporal, then poll until `stop`. Raises if a worker cannot go on."""
        client = await self._connect()
        workers = [self._build(client, spec) for spec in self._specs]
        try:
            async with asyncio.TaskGroup() as group:
                for worker in workers:
                    group.create_task(worker.run())
                while not all(worker.is_running for worker in workers):
                    await asyncio.sleep(0.01)
                self._running = workers
                on_started()
        except ExceptionGroup as errors:
            raise SetupError(f"A worker stopped: {_one_line(errors.exceptions[0])}") from None
        finally:
            self._running = []

    async def stop(self) -> None:
        """The SDK would wait for ever for an activity that ignores its cancel."""
        try:
            async with asyncio.timeout(self._grace + _CANCEL_SECONDS):
                await asyncio.gather(*(worker.shutdown() for worker in self._running))
        except TimeoutError:
            log.warning("A worker did not stop in time. Temporal will retry what it was running.")

    async def _connect(self) -> Client:
        while True:
            try:
                return await self._temporal.for_workers()
            except HandlerError:
                await asyncio.sleep(_CONNECT_PAUSE_SECONDS)

    def _build(self, client: Client, spec: WorkerSpec) -> Worker:
        # An app's module imports nexusgw beside its workflows, and the sandbox need not reload it.
        restrictions = SandboxRestrictions.default.with_passthrough_modules("nexusgw")
        options: dict[str, Any] = {
            "identity": worker_identity(client.identity, self._ledger_id),
            "workflow_runner": SandboxedWorkflowRunner(restrictions=restrictions),
            "activity_executor": ThreadPoolExecutor(_ACTIVITY_THREADS, "activity"),
            "graceful_shutdown_timeout": timedelta(seconds=self._grace),
        }
        if "build_id" not in spec.options:
            version = WorkerDeploymentVersion("nexusgw", self._temporal.build)
            options["deployment_config"] = WorkerDeploymentConfig(
                version, use_worker_versioning=False
            )
        try:
            return Worker(
                client,
                task_queue=spec.task_queue,
                workflows=spec.workflows,
                activities=spec.activities,
                **{**options, **spec.options},
            )
        except (TypeError, ValueError, RuntimeError) as error:
            raise SetupError(f"Cannot start the worker: {_one_line(error)}") from None


def _one_line(error: BaseException) -> str:
    cause = f" ({error.__cause__})" if error.__cause__ else ""
    return " ".join(f"{str(error) or type(error).__name__}{cause}".split())
