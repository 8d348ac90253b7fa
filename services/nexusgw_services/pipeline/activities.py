"""The workflows' steps. Each may run twice."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from temporalio import activity
from temporalio.exceptions import ApplicationError, ApplicationErrorCategory

from nexusgw.extension.service import Outage, log_fault
from nexusgw_services.pipeline.coalescing import Coalescer
from nexusgw_services.pipeline.contract import Ingest
from nexusgw_services.pipeline.language.graph import InvalidPipeline, explain
from nexusgw_services.pipeline.language.values import Data, to_json
from nexusgw_services.pipeline.names import Address, digest, is_shared
from nexusgw_services.pipeline.planning import Planner
from nexusgw_services.pipeline.records import Event, Problem
from nexusgw_services.pipeline.reports import each_result, for_workflow
from nexusgw_services.pipeline.sending import Sender
from nexusgw_services.pipeline.sources import Source
from nexusgw_services.pipeline.tables import Tables
from nexusgw_services.pipeline.workflows import job_for

_EXPECTED = ApplicationErrorCategory.BENIGN  # The SDK does not log these.


class PipelineActivities:
    def __init__(
        self, source: Source, tables: Tables, planner: Planner, sender: Sender, coalescer: Coalescer
    ) -> None:
        self._source = source
        self._tables = tables
        self._planner = planner
        self._sender = sender
        self._coalescer = coalescer

    @activity.defn
    async def store_event(self, given: dict[str, Any]) -> dict[str, Any]:
        """What the operation `ingest` does before it starts the workflow."""
        try:
            asked = Ingest.model_validate(given)
            text = to_json(asked.log_data)
        except ValueError as error:
            message = f"Invalid event: {explain(error)}."
            raise ApplicationError(
                message, type="InvalidEvent", non_retryable=True, category=_EXPECTED
            ) from None
        with _only_outages_retried():
            info, address = activity.info(), asked.metadata.address
            batch = digest(info.workflow_id, info.workflow_run_id)
            event = Event.of(address, asked.metadata.message_id or batch, text)
            await self._tables.add(batch, info.workflow_id or "", address, [event])
            return job_for(batch, address, event.message_id)

    @activity.defn
    async def fetch_pipeline_config(self, job: dict[str, Any]) -> dict[str, Any]:
        with _only_outages_retried():
            return await self._source.pipeline_config(Address.of(job["metadata"]))

    @activity.defn
    async def fetch_workflow_config(self, job: dict[str, Any]) -> str:
        with _only_outages_retried():
            address = Address.of(job["metadata"])
            return (await self._source.workflow_config(address, job["config"])).id

    @activity.defn
    async def transform(self, job: dict[str, Any]) -> list[str]:
        """Gives the targets that have something to be sent."""
        with _only_outages_retried():
            batch = await self._tables.batch(job["batch"])
            if batch.state == "new":
                version = await self._source.versions.get(job["version"])
                if (targets := await self._planner.plan(batch, version)) is not None:
                    return targets
            parcels = await self._tables.parcels(batch.id)
            return sorted({parcel.target for parcel in parcels if parcel.state == "pending"})

    @activity.defn
    async def send_to_destination(self, job: dict[str, Any]) -> float | None:
        """Gives the seconds until the next round, or None if there is no more to send."""
        with _only_outages_retried():
            name, interrupted = job["target"], activity.info().attempt > 1
            target = (await self._source.versions.get(job["version"])).targets[name]
            return await self._sender.round(job["batch"], name, target, interrupted=interrupted)

    @activity.defn
    async def log_failure(self, job: dict[str, Any]) -> None:
        with _only_outages_retried():
            await self.give_up(job["batch"], Problem(**job["problem"]))

    @activity.defn
    async def report_results(self, job: dict[str, Any]) -> Any:
        with _only_outages_retried():
            return await self.finish(job["batch"])

    async def finish(self, batch_id: str) -> list[Data] | None:
        """Close a batch that has nothing left to send, and give its results.

        None while an event that it repeats is still being delivered. It then stays open, so that
        retention cannot take it before its outcome is known.
        """
        results = await each_result(self._tables, batch_id)
        if is_shared(batch_id):
            await self._coalescer.end(batch_id, results)
        if None in results:
            return None
        await self._tables.close(batch_id)
        return for_workflow(batch_id, list(filter(None, results)))

    async def give_up(self, batch_id: str, problem: Problem) -> None:
        """Whatever of a batch has not been delivered becomes a dead letter."""
        batch = await self._tables.batch(batch_id)
        if batch.state == "new":
            await self._planner.give_up(batch, problem)
        await self._sender.give_up(batch_id, problem)


@contextmanager
def _only_outages_retried() -> Iterator[None]:
    try:
        yield
    except Outage as error:
        raise ApplicationError(str(error), type="Outage", category=_EXPECTED) from None
    except Exception as error:
        message = str(error)
        if not isinstance(error, InvalidPipeline):
            message = f"An unexpected error ({log_fault('A step of a pipeline failed', error)})."
        raise ApplicationError(
            message,
            *(activity.info().activity_type, traceback.format_exc()),
            type=type(error).__name__,
            non_retryable=True,
            category=_EXPECTED,
        ) from None
