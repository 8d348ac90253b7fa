"""Batches whose workflow the outbox starts, since no one handler can: shared and merged ones."""

import json
from collections.abc import Sequence
from contextlib import suppress

from temporalio.common import WorkflowIDReusePolicy
from temporalio.exceptions import WorkflowAlreadyStartedError

from nexusgw.extension.service import Host
from nexusgw.extension.storage import Statement
from nexusgw_services.pipeline.names import Address, is_shared, outbox_workflow_id
from nexusgw_services.pipeline.records import Event
from nexusgw_services.pipeline.tables import Tables
from nexusgw_services.pipeline.workflows import MainWorkflow, job_for

START_MESSAGE = "pipeline_start"


class BatchStarter:
    def __init__(self, host: Host, tables: Tables) -> None:
        self._host = host
        self._tables = tables

    async def statements(
        self, batch: str, address: Address, events: Sequence[Event]
    ) -> list[Statement]:
        """For one commit. The first adds the batch."""
        only = None if is_shared(batch) else events[0]
        job = json.dumps(job_for(batch, address, only.message_id if only else None)).encode()
        about = only.operation_id if only else None
        return [
            await self._tables.addition(batch, outbox_workflow_id(batch), address, events),
            self._tables.noting_origins(batch, events),
            self._host.message(START_MESSAGE, batch, job, about=about),
        ]

    async def start(self, message: bytes) -> None:
        job, client = json.loads(message), await self._host.temporal.connected()
        with suppress(WorkflowAlreadyStartedError):
            await client.start_workflow(
                MainWorkflow.run,
                job,
                id=outbox_workflow_id(job["batch"]),
                task_queue=self._host.deployment.task_queue,
                id_reuse_policy=WorkflowIDReusePolicy.REJECT_DUPLICATE,
            )
