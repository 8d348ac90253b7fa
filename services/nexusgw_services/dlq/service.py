"""The Nexus service `dlq`. Its contract is `nexusgw_proto/dlq/v1/dlq.proto`."""

import math
from datetime import timedelta

from nexusrpc.handler import StartOperationContext, service_handler, sync_operation
from temporalio import nexus
from temporalio.client import WorkflowExecutionStatus
from temporalio.exceptions import WorkflowAlreadyStartedError
from temporalio.service import RPCError, RPCStatusCode

from nexusgw.extension.protocol import bad_request, conflict, not_found, unavailable
from nexusgw.extension.service import Host, Policy, Service, WorkerSpec
from nexusgw_proto.dlq.v1 import dlq_pb2 as pb
from nexusgw_services.dlq.job import DlqJob
from nexusgw_services.dlq.letters import Letters, queue_key

_DEFAULT_SIZE, _MAX_SIZE = 100, 1000
_PAGE_BYTES = 1024 * 1024  # Half of what Temporal takes as a result.
_SCANNED_PER_PAGE = 10_000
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
        examples=lambda: _EXAMPLES,
        named_grants={"dlq/list", *_EXAMPLES},
    )


@service_handler(name="dlq")
class Dlq:
    def __init__(self, host: Host, letters: Letters) -> None:
        self._host = host
        self._letters = letters

    @sync_operation
    async def list(self, ctx: StartOperationContext, _: pb.ListRequest) -> pb.ListResponse:
        """List the queues that hold dead letters, with their counts and ages."""
        self._host.require_named_grant()
        response, now = pb.ListResponse(), self._host.database.now()
        for found in await self._host.dead_letters.queues():
            queue = response.queues.add(
                key=pb.Key(**found.key._asdict()),
                count=found.size,
                max_message_id=found.max_id,
                oldest_age_seconds=max(now - found.oldest, 0) // 1000,
            )
            queue.oldest.FromMilliseconds(found.oldest)
            queue.newest.FromMilliseconds(found.newest)
        return response

    @sync_operation
    async def read(self, ctx: StartOperationContext, request: pb.ReadRequest) -> pb.ReadResponse:
        """Read a page of a queue's messages, oldest first."""
        self._host.require_named_grant()
        key, size = _key_of(request), _size(request.page_size, "pageSize")
        after_id = _after(request.page_token)
        max_id = request.max_message_id if request.HasField("max_message_id") else _NO_MAXIMUM
        response, scanned, gathered = pb.ReadResponse(), 0, 0
        async for page in self._letters.pages(key, after_id, max_id, _SCANNED_PER_PAGE + 1):
            for letter in page:
                is_full = len(response.messages) == size or gathered >= _PAGE_BYTES
                if is_full or scanned == _SCANNED_PER_PAGE:
                    response.next_page_token = str(after_id)
                    return response
                if await self._letters.matches(letter, request.filter):
                    response.messages.append(await self._letters.message(letter))
                    gathered += response.messages[-1].ByteSize()
                after_id, scanned = letter.id, scanned + 1
        return response

    @nexus.workflow_run_operation
    async def merge(
        self, ctx: nexus.WorkflowRunOperationContext, request: pb.JobRequest
    ) -> nexus.WorkflowHandle[pb.Progress]:
        """Send a queue's messages again, and delete each one once it is durably on its way."""
        return await self._start("merge", ctx, request)

    @nexus.workflow_run_operation
    async def delete(
        self, ctx: nexus.WorkflowRunOperationContext, request: pb.JobRequest
    ) -> nexus.WorkflowHandle[pb.Progress]:
        """Delete a queue's messages for good."""
        return await self._start("delete", ctx, request)

    @sync_operation
    async def progress(
        self, ctx: StartOperationContext, request: pb.ProgressRequest
    ) -> pb.Progress:
        """How far the queue's running or latest job has come."""
        self._host.require_named_grant()
        workflow_id, client = self._workflow_id(request), await self._host.temporal.connected()
        try:
            handle = client.get_workflow_handle(workflow_id)
            status = (await handle.describe(rpc_timeout=_QUERY_TIMEOUT)).status
            progress = await handle.query(DlqJob.progress, rpc_timeout=_QUERY_TIMEOUT)
        except RPCError as error:
            if error.status == RPCStatusCode.NOT_FOUND:
                raise not_found("This queue has had no job lately.") from None
            raise unavailable("No worker answered for the job. Run `nexusgw doctor`.") from None
        if status is WorkflowExecutionStatus.TERMINATED and progress.state == "running":
            progress.state = "canceled"  # It ran no code that could have said so.
        for operation in await self._host.open_on_workflow(workflow_id):
            progress.token = operation.token
        return progress

    async def _start(
        self, job_type: str, ctx: nexus.WorkflowRunOperationContext, request: pb.JobRequest
    ) -> nexus.WorkflowHandle[pb.Progress]:
        self._host.require_named_grant()
        job, workflow_id = await self._job(job_type, request), self._workflow_id(request)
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

    def _workflow_id(self, request: pb.JobRequest | pb.ProgressRequest) -> str:
        return f"dlq-job-{queue_key(_key_of(request)).digest}{self._host.deployment.id_suffix}"

    async def _job(self, job_type: str, asked: pb.JobRequest) -> pb.Job:
        key = _key_of(asked)
        job = pb.Job(request=asked)
        request, size = job.request, _size(asked.batch_size, "batchSize")
        if not 0 <= request.rate < math.inf:
            raise bad_request("rate must be a number of messages a second, or 0 for no limit.")
        if job_type == "delete" and (request.rate or request.rerun):
            raise bad_request("rate and rerun are for merge. Leave them out.")
        if request.max_message_id < 0:
            raise bad_request("maxMessageId must not be negative.")
        # A batch goes out at once, so it holds no more than a second's worth.
        request.batch_size = min(size, math.ceil(request.rate)) if request.rate else size

        # The maximum is fixed now, so a message that fails again is not met a second time.
        limit = request.max_message_id if request.HasField("max_message_id") else _NO_MAXIMUM
        total, max_id = await self._host.dead_letters.extent(queue_key(key), limit)
        progress = pb.Progress(
            key=key,
            job_type=job_type,
            max_message_id=max_id,
            total=total,
            dry_run=request.dry_run,
            state="running",
        )
        job.progress.CopyFrom(progress)
        return job


def _key_of(request: pb.ReadRequest | pb.JobRequest | pb.ProgressRequest | None) -> pb.Key:
    if request is None or not request.key.category:
        raise bad_request("key is required. Copy one from the answer to `list`.")
    return request.key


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
