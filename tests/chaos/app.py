"""The app under test. Each run of a handler or workflow signs the journal and its own outcome."""

import asyncio
import os
import time
import uuid
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from nexusrpc import HandlerError, HandlerErrorType, OperationError, OperationErrorState
from nexusrpc.handler import StartOperationContext, service_handler, sync_operation
from temporalio import nexus, workflow
from temporalio.exceptions import ApplicationError
from temporalio.worker import UnsandboxedWorkflowRunner

import nexusgw
from tests.chaos.journal import (
    PATH_VARIABLE,
    AskedForRetry,
    Began,
    Disabled,
    Ended,
    Journal,
    Raised,
    Returned,
    WorkflowRan,
)
from tests.chaos.plan import LEASE_SECONDS, SERVICE, SLOW_SECONDS, TASK_TIMEOUT, Order

journal = Journal(Path(os.environ[PATH_VARIABLE]))


@workflow.defn
class Fulfil:
    @workflow.run
    async def run(self, order: Order) -> str:
        run = f"run-{workflow.info().first_execution_run_id}"
        journal.write(WorkflowRan(order.name, run))  # A replay writes the same again.
        if order.seconds is None:
            await asyncio.Future()
        elif order.seconds:
            await workflow.sleep(order.seconds)
        if order.declined:
            raise ApplicationError(f"Declined by {run}", non_retryable=True)
        return f"{run} {order.ballast}"


@service_handler(name=SERVICE)
class Work:
    @sync_operation
    async def inline(self, ctx: StartOperationContext, order: Order) -> str:
        return await _do(ctx, order)

    @sync_operation
    async def inline_once(self, ctx: StartOperationContext, order: Order) -> str:
        return await _do(ctx, order)

    @sync_operation
    async def in_turn(self, ctx: StartOperationContext, order: Order) -> str:
        return await _do(ctx, order)

    @nexus.workflow_run_operation
    async def backed(
        self, ctx: nexus.WorkflowRunOperationContext, order: Order
    ) -> nexus.WorkflowHandle[str]:
        return await _start(ctx, order)

    @nexus.workflow_run_operation
    async def backed_once(
        self, ctx: nexus.WorkflowRunOperationContext, order: Order
    ) -> nexus.WorkflowHandle[str]:
        return await _start(ctx, order)

    @sync_operation
    async def hog(self, ctx: StartOperationContext, input: None) -> None:
        """What the neighbour calls. It holds a place, and is not judged."""
        await asyncio.sleep(SLOW_SECONDS / 2)


async def _do(ctx, order):
    with _signed(order) as run:
        stopped = await _is_stopped(ctx, order)
        _stumble(order)
    state = "canceled" if stopped else "failed" if order.declined else "succeeded"
    journal.write(Ended(run, state))
    if state != "succeeded":
        raise OperationError(f"Ended by {run}", state=OperationErrorState(state))
    return f"{run} {order.ballast}"


async def _is_stopped(ctx, order):
    """Take as long as the order says, unless it heeds a request to stop and gets one."""
    if order.heeds_cancel:
        with suppress(TimeoutError):
            await asyncio.wait_for(ctx.task_cancellation.wait_until_cancelled(), order.seconds)
            return True
    else:
        await asyncio.sleep(order.seconds)
    return False


async def _start(ctx, order):
    """Each run asks for a new workflow ID, so Temporal would not hide a second start."""
    with _signed(order) as run:
        if order.first_run == "asks for a retry":
            _stumble(order)
        handle = await ctx.start_workflow(Fulfil.run, order, id=run, task_timeout=TASK_TIMEOUT)
        _stumble(order)
    return handle


@contextmanager
def _signed(order):
    _stall_watcher()
    run = f"run-{uuid.uuid4()}"
    journal.write(Began(order.name, run, os.getpid(), time.time()))
    try:
        yield run
    except Exception as error:
        retry = isinstance(error, HandlerError) and error.retryable
        journal.write(AskedForRetry(run) if retry else Raised(run))
        raise
    finally:
        journal.write(Returned(run, time.time()))


def _stumble(order):
    """Fail as the order says, once among all processes."""
    if order.first_run == "works":
        return
    try:
        (journal.path.parent / "stumbled" / order.name).mkdir(parents=True)
    except FileExistsError:
        return
    if order.first_run == "raises":
        raise RuntimeError("As planned")
    raise HandlerError("As planned", type=HandlerErrorType.UNAVAILABLE)


@cache
def _stall_watcher():
    """A busy machine can cost a process its leases just as a pause does."""

    async def watch():
        while True:
            since = time.time()
            await asyncio.sleep(0.1)
            if time.time() - since > LEASE_SECONDS / 2:
                journal.write(Disabled(os.getpid(), since, time.time()))

    return asyncio.create_task(watch())


app = nexusgw.App(
    handlers=[Work()],
    workflows=[Fulfil],
    # With no cache, no workflow task waits for a worker that is dead.
    worker_options={"workflow_runner": UnsandboxedWorkflowRunner(), "max_cached_workflows": 0},
)
