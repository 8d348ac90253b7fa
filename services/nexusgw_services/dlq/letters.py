"""Dead letters as the messages of a queue: reading, matching, merging and deleting them."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import suppress

from nexusrpc import HandlerError
from temporalio import activity

from nexusgw.extension.service import Host, Letter, Operation, Outage, QueueKey, log_fault
from nexusgw_proto.dlq.v1.dlq_pb2 import Filter, Job, JobRequest, Key, Message, Progress
from nexusgw_services.dlq.job import BATCH_ACTIVITY
from nexusgw_services.dlq.reasons import general

_IN_MEMORY = 100  # Letters, each of which may hold megabytes.
_HEARTBEAT_SECONDS = 2
_NAMES = ("requestId", "runId", "messageId", "token")


def queue_key(key: Key) -> QueueKey:
    return QueueKey(key.category, key.source, key.target)


def names_in(payload: str) -> dict[str, str]:
    """What a letter is about, by the names that its sender knows."""
    with suppress(ValueError, TypeError, AttributeError):
        fields = json.loads(payload)
        fields = fields.get("metadata", {}) | fields
        return {name: fields[name] for name in _NAMES if name in fields}
    return {}


class Letters:
    def __init__(self, host: Host) -> None:
        self._host = host

    async def pages(
        self, key: Key, after_id: int, max_id: int, limit: int
    ) -> AsyncIterator[list[Letter]]:
        """The next `limit` letters of a queue, a few at a time."""
        while limit > 0:
            size = min(limit, _IN_MEMORY)
            page = await self._host.dead_letters.page(queue_key(key), after_id, max_id, size)
            if not page:
                return
            yield page
            after_id, limit = page[-1].id, limit - len(page)

    async def matches(self, letter: Letter, filter: Filter, *, in_payload: bool = True) -> bool:
        created, reason = letter.record.created_at, letter.record.reason.casefold()
        if filter.HasField("since") and created < filter.since.ToMilliseconds():
            return False
        if filter.HasField("until") and created >= filter.until.ToMilliseconds():
            return False
        if filter.reason.casefold() not in reason:
            return False
        if filter.same_reason and general(filter.same_reason) != general(letter.record.reason):
            return False
        if (text := filter.text.casefold()) in reason:
            return True
        if not in_payload:
            return False
        payload = await self._payload(letter)
        with suppress(ValueError):  # Text is found however its JSON escapes it.
            payload += json.dumps(json.loads(payload), ensure_ascii=False)
        return text in payload.casefold()

    async def message(self, letter: Letter) -> Message:
        record = letter.record
        message = Message(
            id=letter.id,
            error=record.reason,
            payload=await self._payload(letter),
            failures=record.failures,
        )
        message.created.FromMilliseconds(record.created_at)
        return message

    @activity.defn(name=BATCH_ACTIVITY)
    async def process_batch(self, job: Job) -> Progress:
        """It may run twice: a letter that has been dealt with is no longer in the queue."""
        working = asyncio.create_task(self._process_batch(job.request, job.progress))
        try:
            while not working.done():
                activity.heartbeat()
                await asyncio.wait([working], timeout=_HEARTBEAT_SECONDS)
        finally:
            working.cancel()
        return working.result()

    async def _process_batch(self, request: JobRequest, progress: Progress) -> Progress:
        after_id, max_id = progress.last_processed_message_id, progress.max_message_id
        waiting = await self._host.open_on_workflow(activity.info().workflow_id or "")
        by = max(waiting, key=lambda operation: operation.asynchronous, default=None)
        examined = 0
        async for page in self.pages(request.key, after_id, max_id, request.batch_size):
            chosen = [letter for letter in page if await self.matches(letter, request.filter)]
            act = self._merge if progress.job_type == "merge" else self._delete
            for obstacle in await asyncio.gather(*(act(letter, request, by) for letter in chosen)):
                if obstacle is None:
                    progress.processed += 1
                else:
                    progress.skipped, progress.skip_reason = progress.skipped + 1, obstacle
            examined, progress.last_processed_message_id = examined + len(page), page[-1].id
        progress.examined += examined
        if examined < request.batch_size or progress.last_processed_message_id >= max_id:
            progress.state = "completed"
        return progress

    async def _delete(
        self, letter: Letter, request: JobRequest, by: Operation | None
    ) -> str | None:
        if not request.dry_run:
            table = self._host.dead_letters
            await table.delete(letter, table.removal(letter, "deleted", by))
        return None

    async def _merge(self, letter: Letter, request: JobRequest, by: Operation | None) -> str | None:
        """None if the letter was sent again. One that cannot be stays, and stops no other."""
        if (kind := self._host.letter_kinds.get(letter.record.category)) is None:
            return "This gateway does not know the category."
        try:
            if (reason := await kind.why_not_send(letter, rerun=request.rerun)) or request.dry_run:
                return reason
            dependents = await kind.send_again(letter)
        except Outage:
            raise
        except HandlerError as error:
            return error.message
        except Exception as error:
            return f"It could not be sent again ({log_fault('A merge failed', error)})."
        removal = self._host.dead_letters.removal(letter, "merged", by)
        await self._host.delete_letter(letter, [*dependents, *removal])
        return None

    async def _payload(self, letter: Letter) -> str:
        """A letter that cannot be shown must not hide its queue, or hold up a job."""
        kind = self._host.letter_kinds.get(letter.record.category)
        try:
            return await kind.payload(letter) if kind else letter.record.body or "null"
        except Outage:
            raise
        except Exception as error:
            reference = log_fault("A dead letter could not be shown", error)
            return json.dumps({"unreadable": reference, "body": letter.record.body})
