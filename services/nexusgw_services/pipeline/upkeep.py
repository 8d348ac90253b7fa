"""Background passes, and the doctor's checks."""

import secrets
import traceback
from collections.abc import AsyncIterator
from contextlib import suppress

from nexusrpc import HandlerError
from temporalio.client import WorkflowExecutionStatus
from temporalio.service import RPCError, RPCStatusCode

from nexusgw.extension.service import RPC_TIMEOUT, Code, Host, Outage, Report, ok
from nexusgw_services.pipeline.activities import PipelineActivities
from nexusgw_services.pipeline.erasure import StoredObjects
from nexusgw_services.pipeline.language.graph import InvalidPipeline
from nexusgw_services.pipeline.names import Address
from nexusgw_services.pipeline.records import Problem
from nexusgw_services.pipeline.settings import PipelineSettings
from nexusgw_services.pipeline.sources import Source
from nexusgw_services.pipeline.tables import Tables

OBJECTS_DOWN = Code(
    "OBJECTS_DOWN",
    "blocker",
    "Check `objects`, the bucket and the AWS_* variables. The gateway's log has the cause.",
)
MONGODB_DOWN = Code("MONGODB_DOWN", "blocker", "Start MongoDB, or correct pipeline.mongodb.url.")
PIPELINE_PATH_INVALID = Code(
    "PIPELINE_PATH_INVALID",
    "blocker",
    "Correct the path and store the pipeline again. `nexusgw pipeline put` says what is wrong.",
)

_PAGE = 200


class PipelineUpkeep:
    def __init__(
        self,
        host: Host,
        source: Source,
        tables: Tables,
        activities: PipelineActivities,
        objects: StoredObjects,
    ) -> None:
        self._host = host
        self._source = source
        self._tables = tables
        self._activities = activities
        self._objects = objects
        settings = host.settings_of(PipelineSettings).pipeline
        self._retention = round(settings.retention * 1000)
        self._record_retention = round((settings.failure_record_retention or 0) * 1000)
        self._after = ""

    async def purge(self) -> None:
        now = await self._host.retention_time()
        await self._tables.purge(now - self._retention)
        await self._objects.forget_archives(now - self._retention)
        if self._record_retention:
            await self._objects.delete_records(now - self._record_retention)

    async def rescue(self) -> None:
        """A workflow that is terminated runs no more code, so its dead letters are made here."""
        now, age = self._host.database.now(), round(self._host.settings.reconcile_interval * 1000)
        found = await self._tables.open_since(now - age, self._after, _PAGE)
        self._after = found[-1][0] if len(found) == _PAGE else ""
        for batch, state, workflow_id, since in found:
            # It is the child that sends. A repeat that waits for it may have the parent's ID.
            status = await self._status(workflow_id + ("" if state == "new" else "-transform"))
            if status is WorkflowExecutionStatus.RUNNING:
                continue
            if status is None and state == "new" and since > now - self._retention:
                continue  # Its start may yet be tried again.
            message = f"Workflow {workflow_id} ended, or never began, with this unsent."
            stack = "".join(traceback.format_stack(limit=1))
            problem = Problem("WorkflowEnded", message, stack, "MainWorkflow-run")
            await self._activities.give_up(batch, problem)
            if await self._status(workflow_id) is not WorkflowExecutionStatus.RUNNING:
                await self._activities.finish(batch)

    async def probe_objects(self) -> AsyncIterator[Report]:
        objects, token = self._host.objects, secrets.token_hex(8)
        folder, step = f"doctor/{token}", "write"
        try:
            await objects.put(f"{folder}/probe", token.encode())
            step = "read"
            if await objects.get(f"{folder}/probe") == token.encode():
                step = "delete"
                await objects.delete_under(folder)
                if await objects.get(f"{folder}/probe") is None:
                    yield ok("An object was written, read and deleted.")
                    return
        except Outage:
            pass
        yield Report(OBJECTS_DOWN, f"The gateway could not {step} an object.")

    async def probe_mongodb(self) -> AsyncIterator[Report]:
        try:
            await self._source.page("")
        except Outage:
            yield Report(MONGODB_DOWN, "The pipelines could not be read.")
        else:
            yield ok("The pipelines can be read.")

    async def check_paths(self) -> AsyncIterator[Report]:
        """Release 0.1.0 stored any path, and a `redact` with a bad one hides nothing."""
        after, found = "", False
        while page := await self._source.page(after):
            for _, fields in page:
                if parts := await self._flawed_parts(address := Address.of(fields)):
                    found = True
                    message = f"Pipeline {address} has a path that cannot be followed: {parts}."
                    yield Report(PIPELINE_PATH_INVALID, message)
            after = page[-1][0]
        if not found:
            yield ok("Every path in the pipelines can be followed.")

    async def _flawed_parts(self, address: Address) -> str:
        with suppress(InvalidPipeline):  # It is gone, or its events already fail and say why.
            version = await self._source.current(address)
            return ", ".join(dict.fromkeys(part for part, _ in version.flaws()))
        return ""

    async def _status(self, workflow_id: str) -> WorkflowExecutionStatus | None:
        try:
            handle = (await self._host.temporal.connected()).get_workflow_handle(workflow_id)
            return (await handle.describe(rpc_timeout=RPC_TIMEOUT)).status
        except (RPCError, HandlerError) as error:
            if isinstance(error, RPCError) and error.status == RPCStatusCode.NOT_FOUND:
                return None
            raise Outage("Temporal is unavailable") from error
