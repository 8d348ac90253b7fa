"""The workflow that merges or deletes. One ID for each queue serves both, so they never overlap.

Its history holds cursors and counts, and no message.
"""

import asyncio
from datetime import timedelta

from temporalio import workflow
from temporalio.common import RetryPolicy

from nexusgw_proto.dlq.v1.dlq_pb2 import Job, Progress

PROGRESS_QUERY = "dlq-job-progress-query"
BATCH_ACTIVITY = "dlq_process_batch"

_BATCHES_PER_RUN = 100  # A batch is 6 events, or 11 with a rate.


@workflow.defn(name="DlqJob", sandboxed=False)
class DlqJob:
    @workflow.init
    def __init__(self, job: Job) -> None:
        self._job = job

    @workflow.run
    async def run(self, job: Job) -> Progress:
        progress = job.progress
        try:
            for _ in range(_BATCHES_PER_RUN):
                await self._next_batch()
                if progress.state == "completed":
                    break
            else:
                workflow.continue_as_new(job)
        except asyncio.CancelledError:
            progress.state = "canceled"
            raise
        return progress

    @workflow.query(name=PROGRESS_QUERY)
    def progress(self) -> Progress:
        return self._job.progress

    async def _next_batch(self) -> None:
        progress, rate = self._job.progress, self._job.request.rate
        began, before = workflow.time(), progress.processed
        batch = workflow.start_activity(
            BATCH_ACTIVITY,
            self._job,
            result_type=Progress,
            start_to_close_timeout=timedelta(minutes=10),
            heartbeat_timeout=timedelta(seconds=10),
            retry_policy=RetryPolicy(maximum_interval=timedelta(minutes=1)),
        )
        try:
            progress.CopyFrom(await asyncio.shield(batch))
        except asyncio.CancelledError:
            progress.CopyFrom(await batch)  # So that the count says what was really done.
            raise

        pause = began + (progress.processed - before) / rate - workflow.time() if rate else 0
        if pause > 0 and progress.state != "completed" and not progress.dry_run:
            await workflow.sleep(pause)
