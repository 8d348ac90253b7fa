"""Background work: tasks that are kept track of."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from contextvars import Context
from functools import cached_property
from typing import Any, TypeVar

from nexusrpc import HandlerError

from nexusgw.base.log import log

T = TypeVar("T")


class Outage(Exception):
    """A dependency is down. Whoever saw it first has logged it; loops just try again."""


class Tasks:
    """Tasks that outlive the request that began them."""

    def __init__(self) -> None:
        self._running: set[asyncio.Task[Any]] = set()

    @cached_property
    def loop(self) -> asyncio.AbstractEventLoop:
        """Kept, since on Python 3.11 to ask for it is a system call."""
        return asyncio.get_running_loop()

    def __len__(self) -> int:
        return len(self._running)

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        # An empty context, so that one operation's identity never leaks into another's task.
        task = self.loop.create_task(work, context=Context())
        self._running.add(task)
        task.add_done_callback(self._finished)
        return task

    async def wait(self, timeout: float | None = None) -> None:
        if self._running:
            await asyncio.wait(self._running, timeout=timeout)

    async def cancel(self) -> None:
        for task in self._running:
            task.cancel()
        await self.wait(timeout=1)

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._running.discard(task)
        if not task.cancelled() and (error := task.exception()) and not isinstance(error, Outage):
            log.error("A background task failed", exc_info=error)


async def each(work: Callable[[T], Awaitable[object]], items: Iterable[T]) -> None:
    """Work on all items at once. One that fails stops no other, but an outage ends the pass."""
    results = await asyncio.gather(*map(work, items), return_exceptions=True)
    for result in results:
        if isinstance(result, Outage):
            raise result
        if isinstance(result, Exception) and not isinstance(result, HandlerError):
            log.error("A background pass failed for one item", exc_info=result)
