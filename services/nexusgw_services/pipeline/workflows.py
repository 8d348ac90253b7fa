"""The two workflows. Their histories hold references and results, and no event or secret."""

import asyncio
import traceback
from collections.abc import Awaitable
from contextlib import suppress
from datetime import timedelta
from typing import Any

from temporalio import workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import (
    ActivityError,
    ApplicationError,
    CancelledError,
    FailureError,
    is_cancelled_exception,
)

from nexusgw_services.pipeline.language.values import Data
from nexusgw_services.pipeline.names import ID_FIELDS, Address

# Only an outage is retried, and for as long as it lasts. A destination's retries are in its row.
_UNTIL_BACK = RetryPolicy(maximum_interval=timedelta(seconds=30))
# A local activity that waits for its retry in the worker holds one of the queue's few slots.
_LONGEST_WAIT_IN_WORKER = timedelta(milliseconds=500)
_STEP_TIMEOUT = timedelta(minutes=2)
_ROUND_TIMEOUT = timedelta(seconds=15)
_HISTORY_EVENTS = 1000


def job_for(batch: str, address: Address, message_id: str | None) -> Data:
    """With a message ID the result is that one event's. With none it is a batch's."""
    return {"batch": batch, "metadata": address.fields | {"messageId": message_id}}


@workflow.defn(sandboxed=False)
class MainWorkflow:
    @workflow.run
    async def run(self, job: dict[str, Any]) -> dict[str, Any]:
        if "batch" not in job:  # Started straight in Temporal, as Data Nadhi's server does it.
            job = await _to_its_end(_step("store_event", job))
        problem = None
        try:
            await self._process(job)
        except (asyncio.CancelledError, FailureError) as error:
            problem = _problem(error)
            await _to_its_end(_step("log_failure", job | {"problem": problem}))

        is_canceled, pause = problem is not None and problem["type"] == "Canceled", 1
        while (results := await _to_its_end(_step("report_results", job))) is None:
            if is_canceled:
                raise CancelledError("Canceled. The event that it repeats goes on.")
            await workflow.sleep(pause := min(pause * 2, 600))

        is_batch, failed = job["metadata"]["messageId"] is None, _failed(results)
        summary = {"success": not failed, "failed": len(failed), "events": results}
        result: Data = summary if is_batch else results[0]
        if failed and is_canceled:
            raise CancelledError("Canceled. What was unsent is a dead letter.", result)
        if failed and (problem or not is_batch):
            raise failure_of(result, problem)
        return result

    async def _process(self, job: Data) -> None:
        if missing := [name for name in ID_FIELDS if not job["metadata"].get(name)]:
            raise ApplicationError(f"metadata has no {', '.join(missing)}.", type="MissingIds")
        config = await _step("fetch_pipeline_config", job)
        version = await _step("fetch_workflow_config", job | {"config": config})
        info = workflow.info()
        await workflow.execute_child_workflow(
            TransformationWorkflow.run,
            job | {"version": version},
            id=f"{info.workflow_id}-transform",
            task_queue=f"{info.task_queue}-transform",
        )


@workflow.defn(sandboxed=False)
class TransformationWorkflow:
    def __init__(self) -> None:
        self._stopping = False

    @workflow.run
    async def run(self, job: dict[str, Any]) -> None:
        targets = await _step("transform", job)
        sending = asyncio.gather(*(self._send(job | {"target": target}) for target in targets))
        try:
            finished = await asyncio.shield(sending)
        except asyncio.CancelledError:
            self._stopping = True
            await sending  # So that nothing is both delivered and a dead letter.
            raise
        if not all(finished):
            workflow.continue_as_new(job)

    async def _send(self, job: Data) -> bool:
        """Whether the target has all its parcels, or they are dead letters."""
        while not self._stopping:
            pause = await workflow.execute_activity(
                "send_to_destination",
                job,
                start_to_close_timeout=_ROUND_TIMEOUT,
                retry_policy=_UNTIL_BACK,
            )
            if pause is None:
                return True
            self._stopping |= workflow.info().get_current_history_length() > _HISTORY_EVENTS
            if pause > 0:
                with suppress(TimeoutError):
                    await workflow.wait_condition(lambda: self._stopping, timeout=pause)
        return False


def _step(name: str, job: Data) -> Awaitable[Any]:
    return workflow.start_local_activity(
        name,
        job,
        start_to_close_timeout=_STEP_TIMEOUT,
        retry_policy=_UNTIL_BACK,
        local_retry_threshold=_LONGEST_WAIT_IN_WORKER,
    )


async def _to_its_end(step: Awaitable[Any]) -> Any:
    while True:
        with suppress(asyncio.CancelledError):
            return await asyncio.shield(step)


def _problem(error: BaseException) -> Data:
    """The fields of a `Problem`, from the innermost cause."""
    kind, flow, step = None, "MainWorkflow", "run"
    if is_cancelled_exception(error):
        kind, message = "Canceled", "The operation was canceled."
    stack, cause = "".join(traceback.format_exception(error)), error
    while isinstance(cause, FailureError) and not isinstance(cause, ApplicationError):
        if isinstance(cause, ActivityError):
            step = cause.activity_type
        else:
            flow = "TransformationWorkflow"
        if cause.cause is None:
            break
        cause = cause.cause
    if kind is None:
        kind, message = type(cause).__name__, str(cause)
    if isinstance(cause, ApplicationError):
        kind, message = cause.type or kind, cause.message
        if len(cause.details) == 2:
            step, stack = cause.details
    return {"type": kind, "message": message, "stack": stack, "where": f"{flow}-{step}"}


def failure_of(result: Data, problem: Data | None = None) -> ApplicationError:
    cause = problem or _first_error(result)
    return ApplicationError(cause["message"], result, type=cause["type"], non_retryable=True)


def _failed(results: list[Data]) -> list[Data]:
    return [result for result in results if not result["success"]]


def _first_error(result: Data) -> Data:
    for error in result.get("errors", ()):
        if result["version"] is None:  # The event never began.
            return dict(error)
        at = f"Node {error['nodeId']!r}: " if error["nodeId"] else ""
        return {"type": "NodeFailed", "message": at + error["message"]}
    for delivery in result.get("deliveries", ()):
        if error := delivery.get("error"):
            message = f"Target {delivery['targetId']!r}: {error['message']}"
            return {"type": "DeliveryFailed", "message": message}
    return {"type": "DeliveryFailed", "message": "See the pipeline's dead letters."}
