"""Background work: tasks that are kept track of, and timers around single passes."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from contextvars import Context
from typing import Any, TypeVar

from nexusgw._log import log

T = TypeVar("T")


class Outage(Exception):
    """A dependency is down. Whoever saw it first has logged it; loops just try again."""


class Tasks:
    """Tasks that outlive the request that began them."""

    def __init__(self) -> None:
        self._running: set[asyncio.Task[Any]] = set()

    def __len__(self) -> int:
        return len(self._running)

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        # An empty context, so that one operation's identity never leaks into another's task.
        task = asyncio.get_running_loop().create_task(work, context=Context())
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


async def repeat(
    one_pass: Callable[[], Awaitable[object]],
    pause: float | Callable[[], float],
    wake: asyncio.Event | None = None,
) -> None:
    """Run `one_pass` for ever, `pause` seconds apart or as soon as `wake` is set."""
    wake = wake or asyncio.Event()
    while True:
        wake.clear()  # Before the pass, so that a signal during it is not lost.
        try:
            await one_pass()
        except Outage:
            pass
        except Exception:
            log.exception("A background pass failed")
        with suppress(TimeoutError):
            async with asyncio.timeout(pause() if callable(pause) else pause):
                await wake.wait()
