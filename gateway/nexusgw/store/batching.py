"""Work that arrives together is done together."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

from nexusgw.base.tasks import Outage, Tasks

Item = TypeVar("Item")
Result = TypeVar("Result")

_BATCH = 500
_BACKLOG = 20_000
_TURNS = 6  # About what a call takes to get from its socket to its next write.


class Batcher(Generic[Item, Result]):
    """Runs one batch at a time. The next batch is whatever queued during the last.

    There is no timer, so a lone item waits for nothing, and batches grow with the load. Under
    load a batch also waits a few turns of the event loop, for the items that are about to join it.
    """

    def __init__(self, run: Callable[[list[Item]], Awaitable[Sequence[Result]]]) -> None:
        self._run = run
        self._items: list[Item] = []
        self._futures: list[asyncio.Future[Result]] = []
        self._tasks = Tasks()
        self._busy = False
        self._crowded = False

    def submit(self, item: Item) -> asyncio.Future[Result]:
        if len(self._items) >= _BACKLOG:
            raise Outage("The database cannot keep up")
        future: asyncio.Future[Result] = self._tasks.loop.create_future()
        self._items.append(item)
        self._futures.append(future)
        if not self._busy:
            self._busy = True
            self._tasks.spawn(self._drain())
        return future

    async def flush(self) -> None:
        await self._tasks.wait()

    async def _drain(self) -> None:
        try:
            while self._items:
                for _ in range(_TURNS if self._crowded else 0):
                    await asyncio.sleep(0)
                items, futures = self._items[:_BATCH], self._futures[:_BATCH]
                del self._items[:_BATCH], self._futures[:_BATCH]
                self._crowded = len(items) > 1
                await self._settle(items, futures)
        finally:
            self._busy = False

    async def _settle(self, items: list[Item], futures: list[asyncio.Future[Result]]) -> None:
        try:
            results = await self._run(items)
        except Exception as error:
            if (half := len(items) // 2) and not isinstance(error, Outage):
                # One bad item must not fail the rest: halve the batch until it stands alone.
                await self._settle(items[:half], futures[:half])
                await self._settle(items[half:], futures[half:])
                return
            for future in futures:
                if not future.done():
                    future.set_exception(error)
        else:
            for future, result in zip(futures, results, strict=True):
                if not future.done():
                    future.set_result(result)
