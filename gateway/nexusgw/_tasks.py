"""Background work: tasks that are kept track of, and timers around single passes."""

import asyncio
import time
import types
from collections.abc import Awaitable, Callable, Coroutine, Generator
from contextlib import suppress
from contextvars import Context
from functools import cached_property
from typing import Any, TypeVar

from nexusgw._log import log

T = TypeVar("T")
Ring = Callable[[], Coroutine[Any, Any, None]]

_UNARMED_SECONDS = 0.02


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


class Alarms:
    """Time limits that are seldom reached. One that is cleared at once never costs a timer."""

    def __init__(self, tasks: Tasks) -> None:
        self._tasks = tasks
        self._new: dict[Ring, float] = {}
        self._armed: dict[Ring, asyncio.TimerHandle] = {}
        self._arming = False

    def set(self, ring: Ring, seconds: float) -> None:
        self._new[ring] = time.monotonic() + seconds
        if not self._arming:
            self._arming = True
            self._tasks.loop.call_later(_UNARMED_SECONDS, self._arm)

    def clear(self, ring: Ring) -> None:
        """Once for each `set`, whether or not it has rung."""
        if self._new.pop(ring, None) is None:
            self._armed.pop(ring).cancel()

    def _arm(self) -> None:
        new, self._new, self._arming = self._new, {}, False
        for ring, at in new.items():
            self._armed[ring] = self._tasks.loop.call_later(at - time.monotonic(), self._ring, ring)

    def _ring(self, ring: Ring) -> None:
        self._tasks.spawn(ring())


@types.coroutine
def in_step() -> Generator[None, None, None]:
    """Let the other calls of this turn of the loop catch up.

    Under load, calls run faster if all take one short stretch of code before any takes the next,
    since that stretch stays in the processor's caches. Nothing relies on it for order.
    """
    yield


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
