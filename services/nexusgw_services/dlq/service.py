"""The Nexus service `dlq`. Its contract is `nexusgw_proto/dlq/v1/dlq.proto`."""

import json
import math
from datetime import timedelta
from typing import Any

from nexusrpc.handler import StartOperationContext, service_handler, sync_operation
from temporalio import nexus
from temporalio.client import (
    Client,
    WorkflowExecutionStatus,
    WorkflowHandle,
    WorkflowHistoryEventFilterType,
)
from temporalio.exceptions import WorkflowAlreadyStartedError
from temporalio.service import RPCError, RPCStatusCode

from nexusgw.extension.protocol import bad_request, conflict, not_found, unavailable
from nexusgw.extension.service import Host, Policy, Service, WorkerSpec
from nexusgw_proto.dlq.v1 import dlq_pb2 as pb
from nexusgw_services.dlq.job import DlqJob
from nexusgw_services.dlq.letters import Letters, names_in, queue_key
from nexusgw_services.dlq.reasons import commonest

_DEFAULT_SIZE, _MAX_SIZE = 100, 1000
_PAGE_BYTES = 1024 * 1024  # Half of what Temporal takes as a result.
_SCANNED_PER_PAGE = 10_000
_REASONS = 20
_SUMMARISED = 1000  # The reason is inside each letter's record, so each must be read.
_NO_MAXIMUM = 2**63 - 1
_QUERY_TIMEOUT = timedelta(seconds=5)

_READ = Policy.model_validate({"idempotency": "off", "retention": "10m"})
_QUEUE = {"key": {"category": "callback", "source": "main", "target": "https://example.com/done"}}
_EXAMPLES = {
    "dlq/read": {**_QUEUE, "pageSize": 10},
    "dlq/merge": {**_QUEUE, "dryRun": True},
    "dlq/delete": {"key": {**_QUEUE["key"], "source": "other"}, "dryRun": True},
    "dlq/progress": _QUEUE,
}


async def open_service(host: Host) -> Service:
    letters = Letters(host)
    return Service(
        handlers=[Dlq(host, letters)],
        workers=[WorkerSpec(host.deployment.task_queue, [DlqJob], [letters.process_batch])],
        policies={f"dlq/{name}": _READ for name in ("list", "read", "progress")},
        copying=["dlq/read"],
        examples=lambda: _EXAMPLES,
        trusted_only={"dlq/list", *_EXAMPLES},
    )


@service_handler(name="dlq")
class Dlq:
    def __init__(self, host: Host, letters: Letters) -> None:
        self._host = host
        self._letters = letters

    @sync_operation
    async def list(self, ctx: StartOperationContext, _: pb.ListRequest) -> pb.ListResponse:
        """List the queues that hold dead letters, with their counts and ages."""
        self._host.require_trusted()
        response, now = pb.ListResponse(), self._host.database.now()
        for found in await self._host.dead_letters.queues():
            queue = response.queues.add(
                key=pb.Key(**found.key._asdict()),
                count=found.size,
                max_message_id=found.max_id,
                oldest_age_seconds=max(now - found.oldest, 0) // 1000,
            )
            queue.job_token = await self._job_token(queue.key)
            queue.oldest.FromMilliseconds(found.oldest)
            queue.newest.FromMilliseconds(found.newest)
        return response

    @sync_operation
    async def read(self, ctx: StartOperationContext, request: pb.ReadRequest) -> pb.ReadResponse:
        """Read a page of a queue's dead letters, oldest first."""
        self._host.require_trusted()
        key, size = _key_of(request), _size(request.page_size, "pageSize")
        after_id = max(_after(request.page_token), request.min_message_id - 1)
        max_id = request.max_message_id if request.HasField("max_message_id") else _NO_MAXIMUM
        response, scanned, gathered = pb.ReadResponse(), 0, 0
        if with_payloads := self._host.may_read_payloads():
            await self._host.audit_read(_subject(key))
        if request.with_summary:
            response.summary.CopyFrom(await self._summary(key))
        async for page in self._letters.pages(key, after_id, max_id, _SCANNED_PER_PAGE + 1):
            for letter in page:
                is_full = len(response.messages) == size or gathered >= _PAGE_BYTES
                if is_full or scanned == _SCANNED_PER_PAGE:
                    response.next_page_token = str(after_id)
                    return response
                if await self._letters.matches(letter, request.filter, in_payload=with_payloads):
                    message = await self._letters.message(letter)
                    if not with_payloads:
                        message.payload = json.dumps(names_in(message.payload))
                    response.messages.append(message)
                    gathered += response.messages[-1].ByteSize()
                after_id, scanned = letter.id, scanned + 1
        return response

    @nexus.workflow_run_operation
    async def merge(
        self, ctx: nexus.WorkflowRunOperationContext, request: pb.JobRequest
    ) -> nexus.WorkflowHandle[pb.Progress]:
        """Send a queue's dead letters again, and delete each one once it is durably on its way."""
        return await self._start("merge", ctx, request)

    @nexus.workflow_run_operation
    async def delete(
        self, ctx: nexus.WorkflowRunOperationContext, request: pb.JobRequest
    ) -> nexus.WorkflowHandle[pb.Progress]:
        """Delete a queue's dead letters for good."""
        return await self._start("delete", ctx, request)

    @sync_operation
    async def progress(
        self, ctx: StartOperationContext, request: pb.ProgressRequest
    ) -> pb.Progress:
        """How far a job has come: the one that is named, or else the queue's latest."""
        self._host.require_trusted()
        key, client = _key_of(request), await self._host.temporal.connected()
        try:
            handle, status = await _last_run(client, self._workflow_id(key), request.run_id)
            progress: pb.Progress = await handle.query(DlqJob.progress, rpc_timeout=_QUERY_TIMEOUT)
        except RPCError as error:
            if error.status == RPCStatusCode.NOT_FOUND:
                raise not_found("This queue has had no job lately.") from None
            raise unavailable("No worker answered for the job. Run `nexusgw doctor`.") from None
        if status is WorkflowExecutionStatus.TERMINATED and progress.state == "running":
            progress.state = "canceled"  # It ran no code that could have said so.
        if status is WorkflowExecutionStatus.RUNNING or not request.run_id:
            progress.token = await self._job_token(key)
        return progress

    async def _summary(self, key: pb.Key) -> pb.Summary:
        table = self._host.dead_letters
        count, _ = await table.extent(queue_key(key), _NO_MAXIMUM)
        summary = pb.Summary(count=count, job_token=await self._job_token(key))
        reasons = await table.reasons(queue_key(key), _SUMMARISED)
        for reason, letters in commonest(reasons, _REASONS):
            summary.reasons.add(reason=reason, count=letters)
        return summary

    async def _job_token(self, key: pb.Key) -> str:
        waiting = await self._host.open_on_workflow(self._workflow_id(key))
        return next((operation.token for operation in waiting if operation.asynchronous), "")

    async def _start(
        self, job_type: str, ctx: nexus.WorkflowRunOperationContext, request: pb.JobRequest
    ) -> nexus.WorkflowHandle[pb.Progress]:
        self._host.require_trusted()
        job, workflow_id = await self._job(job_type, request), self._workflow_id(request.key)
        if not request.dry_run:
            token = self._host.operation().token
            await self._host.audit(f"dlq.{job_type}", _subject(request.key), token=token)
        try:
            return await ctx.start_workflow(
                DlqJob.run, job, id=workflow_id, task_queue=self._host.deployment.task_queue
            )
        except WorkflowAlreadyStartedError as clash:
            first = f"workflow {workflow_id}, run {clash.run_id}"
        for other in await self._host.open_on_workflow(workflow_id):
            if other.id != self._host.operation().id:
                first = f"a {other.route.operation}, with token {other.token} and {first}"
                break
        raise conflict(f"This queue already has a job: {first}. Wait for it, or cancel it.")

    def _workflow_id(self, key: pb.Key) -> str:
        return f"dlq-job-{queue_key(key).digest}{self._host.deployment.id_suffix}"

    async def _job(self, job_type: str, asked: pb.JobRequest) -> pb.Job:
        key = _key_of(asked)
        job = pb.Job(request=asked)
        request, size = job.request, _size(asked.batch_size, "batchSize")
        if not 0 <= request.rate < math.inf:
            raise bad_request("rate must be a number of letters a second, or 0 for no limit.")
        if job_type == "delete" and (request.rate or request.rerun):
            raise bad_request("rate and rerun are for merge. Leave them out.")
        if request.max_message_id < 0:
            raise bad_request("maxMessageId must not be negative.")
        # A batch goes out at once, so it holds no more than a second's worth.
        is_paced = request.rate and not request.dry_run
        request.batch_size = min(size, math.ceil(request.rate)) if is_paced else size

        # The maximum is fixed now, so a letter that fails again is not met a second time.
        limit = request.max_message_id if request.HasField("max_message_id") else _NO_MAXIMUM
        total, max_id = await self._host.dead_letters.extent(queue_key(key), limit)
        after_id = max(request.min_message_id - 1, 0)
        passed_over, _ = await self._host.dead_letters.extent(queue_key(key), after_id)
        request.ClearField("min_message_id")  # As a cursor, it binds a worker of any release.
        progress = pb.Progress(
            key=key,
            job_type=job_type,
            max_message_id=max_id,
            last_processed_message_id=after_id,
            total=max(total - passed_over, 0),
            dry_run=request.dry_run,
            state="running",
        )
        job.progress.CopyFrom(progress)
        return job


async def _last_run(
    client: Client, workflow_id: str, first_run_id: str
) -> tuple[WorkflowHandle[Any, Any], WorkflowExecutionStatus | None]:
    """A long job is a chain of runs, and a later job has the same workflow ID."""
    handle = client.get_workflow_handle(workflow_id)
    latest = await handle.describe(rpc_timeout=_QUERY_TIMEOUT)
    if first_run_id in ("", latest.raw_info.first_run_id):
        return handle, latest.status
    run_id = first_run_id
    while run_id:
        handle = client.get_workflow_handle(workflow_id, run_id=run_id)
        ending = await handle.fetch_history(
            event_filter_type=WorkflowHistoryEventFilterType.CLOSE_EVENT, rpc_timeout=_QUERY_TIMEOUT
        )
        continued = ending.events[-1].workflow_execution_continued_as_new_event_attributes
        run_id = continued.new_execution_run_id
    return handle, (await handle.describe(rpc_timeout=_QUERY_TIMEOUT)).status


def _key_of(request: pb.ReadRequest | pb.JobRequest | pb.ProgressRequest | None) -> pb.Key:
    if request is None or not request.key.category:
        raise bad_request("key is required. Copy one from the answer to `list`.")
    return request.key


def _subject(key: pb.Key) -> str:
    return " ".join(filter(None, queue_key(key)))


def _size(size: int, name: str) -> int:
    if not 0 <= size <= _MAX_SIZE:
        raise bad_request(f"{name} must be from 1 to {_MAX_SIZE}, or 0 for {_DEFAULT_SIZE}.")
    return size or _DEFAULT_SIZE


def _after(page_token: str) -> int:
    if page_token and not (
        page_token.isascii() and page_token.isdecimal() and len(page_token) < 19
    ):
        raise bad_request("pageToken must be the nextPageToken of an earlier page.")
    return int(page_token or 0)
