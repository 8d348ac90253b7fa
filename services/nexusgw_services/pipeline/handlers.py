"""The Nexus service `pipeline`."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from nexusrpc import HandlerError
from nexusrpc.handler import StartOperationContext, service_handler, sync_operation
from temporalio import nexus
from temporalio.common import WorkflowIDConflictPolicy as Conflict
from temporalio.exceptions import WorkflowAlreadyStartedError

from nexusgw.extension.protocol import bad_request, not_found, unavailable
from nexusgw.extension.service import RPC_TIMEOUT, Host, Outage
from nexusgw_services.pipeline import authors, contract, reports
from nexusgw_services.pipeline.coalescing import Coalescer
from nexusgw_services.pipeline.language.graph import InvalidPipeline
from nexusgw_services.pipeline.language.values import Data, to_json
from nexusgw_services.pipeline.names import Address, batch_id, digest, workflow_id
from nexusgw_services.pipeline.records import Event
from nexusgw_services.pipeline.sources import Source
from nexusgw_services.pipeline.tables import Tables
from nexusgw_services.pipeline.versions import PipelineNotFound, Version
from nexusgw_services.pipeline.workflows import MainWorkflow, job_for

_T = TypeVar("_T")
_PAGE = 500


@service_handler(name="pipeline")
class Pipelines:
    def __init__(self, host: Host, source: Source, tables: Tables, coalescer: Coalescer) -> None:
        self._host = host
        self._source = source
        self._tables = tables
        self._coalescer = coalescer

    @sync_operation
    async def put(
        self, ctx: StartOperationContext, definition: contract.Definition
    ) -> dict[str, Any]:
        """Check a pipeline, and make it the version that new events take."""
        self._host.require_trusted()
        address = self._allowed(definition)
        with _as_replies():
            version = Version.of(authors.with_own_key(self._host, definition)).without_flaws()
            authors.check_targets(self._host, version)
            await self._source.put(version)
        return address.fields | {"version": version.id}

    @sync_operation
    async def get(self, ctx: StartOperationContext, asked: contract.Get) -> dict[str, Any]:
        """A pipeline's current version, or an earlier one, with its edges."""
        address = self._allowed(asked)
        with _as_replies():
            if asked.version is None:
                version = await self._source.current(address)
            else:
                version = await self._source.versions.get(asked.version)
                if version.definition.address != address:
                    raise PipelineNotFound(f"There is no version {asked.version}.")
        edges = [*version.graph.edges()]
        return version.definition.model_dump() | {"version": version.id, "edges": edges}

    @sync_operation
    async def list(self, ctx: StartOperationContext, asked: contract.List) -> dict[str, Any]:
        """A page of the pipelines that the caller may see."""
        asked = asked or contract.List()
        if asked.organisation_id is not None:
            self._host.require_organisation(asked.organisation_id)
        wanted = asked.model_dump(exclude={"page_token"}, exclude_none=True).items()
        found, after = [], asked.page_token
        with _as_replies():
            while page := await self._source.page(after):
                found += [p for _, p in page if wanted <= p.items() and self._may_see(p)]
                after = page[-1][0]
                if len(found) >= _PAGE:
                    return {"pipelines": found, "nextPageToken": after}
        return {"pipelines": found}

    @sync_operation
    async def delete(self, ctx: StartOperationContext, asked: contract.Named) -> dict[str, Any]:
        """Delete a pipeline. Events that have begun go on."""
        self._host.require_trusted()
        address = self._allowed(asked)
        with _as_replies():
            if not await self._source.delete(address):
                raise PipelineNotFound(f"There is no pipeline {address}.")
        return address.fields

    @sync_operation
    async def test(self, ctx: StartOperationContext, asked: contract.Trial) -> dict[str, Any]:
        """Run an event through a pipeline and show each node's output. Nothing is delivered."""
        address = self._allowed(_given(asked).definition or asked.metadata)
        _as_json(asked.log_data)
        with _as_replies():
            if asked.definition is None:
                version = await self._source.current(address)
            else:
                version = Version.of(asked.definition).without_flaws()
            return await asyncio.to_thread(reports.trial, version, asked.log_data)

    @nexus.workflow_run_operation
    async def ingest(
        self, ctx: nexus.WorkflowRunOperationContext, event: contract.Ingest
    ) -> nexus.WorkflowHandle[dict[str, Any]]:
        """Deliver an event. It fails if a node or a delivery does, once the rest have finished."""
        address = self._allowed(_given(event).metadata)
        [stored] = self._events(address, [event])
        with _as_replies():
            window = await self._source.coalesce(address)
            # One event cannot be erased from a shared batch, so a subject's event shares none.
            if window and not await self._host.has_subject(self._host.operation().id):
                shared = await self._coalescer.add(address, stored, window)
                return nexus.WorkflowHandle(self._host.temporal.namespace, shared)
        name = workflow_id(address, stored.message_id)
        return await self._start(ctx, name, address, [stored], stored.message_id)

    @nexus.workflow_run_operation
    async def ingest_batch(
        self, ctx: nexus.WorkflowRunOperationContext, batch: contract.IngestBatch
    ) -> nexus.WorkflowHandle[dict[str, Any]]:
        """Deliver up to 1,000 events of one pipeline, and give a result for each."""
        address = self._allowed(_given(batch).root[0].metadata)
        name = f"log_batch-{self._batch_id()}"
        return await self._start(ctx, name, address, self._events(address, batch.root), None)

    def _events(self, address: Address, given: Sequence[contract.Ingest]) -> Sequence[Event]:
        events, batch, operation_id = [], self._batch_id(), self._host.operation().id
        for position, event in enumerate(given):
            if event.metadata.address != address:
                raise bad_request(
                    f"Event {position} is for another pipeline than event 0. "
                    "Send a batch for each pipeline."
                )
            message_id = event.metadata.message_id or f"{batch}-{position}"
            events.append(Event.of(address, message_id, _as_json(event.log_data), operation_id))
        return events

    async def _start(
        self,
        ctx: nexus.WorkflowRunOperationContext,
        name: str,
        address: Address,
        events: Sequence[Event],
        message_id: str | None,
    ) -> nexus.WorkflowHandle[Data]:
        batch = self._batch_id()
        with _as_replies():
            await self._tables.add(batch, name, address, events)
        job, deployment = job_for(batch, address, message_id), self._host.deployment

        async def start(name: str, if_running: Conflict) -> nexus.WorkflowHandle[Data]:
            return await ctx.start_workflow(
                MainWorkflow.run,
                job,
                id=name,
                task_queue=deployment.task_queue,
                id_conflict_policy=if_running,
            )

        with suppress(WorkflowAlreadyStartedError):
            return await start(name, Conflict.FAIL)
        # A repeat joins the first, unless that is another gateway's event with the same ID.
        running = await nexus.client().get_workflow_handle(name).describe(rpc_timeout=RPC_TIMEOUT)
        if running.task_queue != deployment.task_queue:
            name = f"log_process-{digest(name, deployment.ledger_id)}"
            with _as_replies():
                await self._tables.move(batch, name)
        return await start(name, Conflict.USE_EXISTING)

    def _batch_id(self) -> str:
        """The same on each attempt at the operation."""
        return batch_id(self._host.operation().id)

    def _allowed(self, named: contract.Named | contract.Metadata) -> Address:
        self._host.require_organisation(_given(named).address.organisation)
        return named.address

    def _may_see(self, pipeline: Data) -> bool:
        try:
            self._host.require_organisation(pipeline["organisationId"])
        except HandlerError:
            return False
        return True


def _given(input: _T) -> _T:
    if input is None:  # A workflow's missing input reaches the handler.
        raise bad_request("This operation needs an input.")
    return input


def _as_json(data: Data) -> str:
    try:
        return to_json(data)
    except ValueError:
        raise bad_request("log_data holds NaN or an infinity, which JSON cannot.") from None


@contextmanager
def _as_replies() -> Iterator[None]:
    try:
        yield
    except PipelineNotFound as error:
        raise not_found(str(error)) from None
    except InvalidPipeline as error:
        raise bad_request(str(error)) from None
    except Outage as error:
        raise unavailable(f"{error}. Try again.") from None
