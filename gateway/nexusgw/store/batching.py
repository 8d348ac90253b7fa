"""Work that arrives together is done together."""

import asyncio
import time
from bisect import bisect_right
from collections.abc import Awaitable, Callable, Sequence
from itertools import accumulate
from typing import Generic, TypeVar

from nexusgw.base.tasks import Outage, Tasks

Item = TypeVar("Item")
Result = TypeVar("Result")

_BATCH = 500
_BATCH_BYTES = 1024 * 1024
_BACKLOG = 20_000
_ITERATIONS = 6  # About what a call takes to get from its socket to its next write.
_QUICK_SECONDS = 1  # Batches that have shrunk grow again while they take less than this.


class TooSlow(Outage):
    """The work took too long, and none of it was done. Less at a time may succeed."""


class Batcher(Generic[Item, Result]):
    """Runs one batch at a time. The next batch is whatever queued during the last.

    There is no timer, so a lone item waits for nothing, and batches grow with the load. Under
    load a batch also waits a few iterations of the event loop, for items that are about to join it.
    """

    def __init__(self, run: Callable[[list[Item]], Awaitable[Sequence[Result]]]) -> None:
        self._run = run
        self._items: list[Item] = []
        self._sizes: list[int] = []
        self._futures: list[asyncio.Future[Result]] = []
        self._tasks = Tasks()
        self._most = _BATCH
        self.busy = False
        self._crowded = False

    def submit(self, item: Item, size: int = 0) -> asyncio.Future[Result]:
        """An item with more bytes than a batch may have is a batch of its own."""
        if len(self._items) >= _BACKLOG:
            raise Outage("The database cannot keep up")
        future: asyncio.Future[Result] = self._tasks.loop.create_future()
        self._items.append(item)
        self._sizes.append(size)
        self._futures.append(future)
        if not self.busy:
            self.busy = True
            self._tasks.spawn(self._drain())
        return future

    async def flush(self) -> None:
        await self._tasks.wait()

    async def _drain(self) -> None:
        try:
            while self._items:
                for _ in range(_ITERATIONS if self._crowded else 0):
                    await asyncio.sleep(0)
                await self._run_next()
        finally:
            self.busy = False

    async def _run_next(self) -> None:
        count = bisect_right(list(accumulate(self._sizes[: self._most])), _BATCH_BYTES) or 1
        self._crowded, began = count > 1, time.monotonic()
        try:
            results = await self._run(self._items[:count])
        except Exception as error:
            slow = isinstance(error, TooSlow)
            if count > 1 and (slow or not isinstance(error, Outage)):
                # Shrink until the batch is quick enough, or until a bad item stands alone.
                self._most = max(count // 4, 1)
                return
            # If even one item is too slow, the others must not each wait as long to hear it.
            for future in self._take(len(self._items) if slow else count):
                if not future.done():
                    future.set_exception(error)
        else:
            for future, result in zip(self._take(count), results, strict=True):
                if not future.done():
                    future.set_result(result)
            if self._most < _BATCH and time.monotonic() - began < _QUICK_SECONDS:
                self._most = min(self._most * 2, _BATCH)

    def _take(self, count: int) -> list[asyncio.Future[Result]]:
        futures = self._futures[:count]
        del self._items[:count], self._sizes[:count], self._futures[:count]
        return futures
