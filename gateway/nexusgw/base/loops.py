"""Timers around single passes, which know when their pass has stopped getting anywhere."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import KW_ONLY, dataclass, field

from nexusgw.base.log import log
from nexusgw.base.tasks import Outage

_current: ContextVar["Loop | None"] = ContextVar("loop", default=None)


@dataclass
class Loop:
    """Runs `one_pass` for ever, `pause` seconds apart or as soon as `wake` is set."""

    one_pass: Callable[[], Awaitable[object]]
    pause: float | Callable[[], float]
    wake: asyncio.Event = field(default_factory=asyncio.Event)
    _: KW_ONLY
    vital: bool = False
    """A process in which it has stalled should be sent no calls."""
    _trying_since: float | None = field(default=None, init=False)

    @property
    def name(self) -> str:
        """Such as `Sweeper.sweep`."""
        return getattr(self.one_pass, "__qualname__", "unnamed")

    def stalled_for(self) -> float:
        """Seconds for which its passes have been failing, or its pass has not moved on."""
        return 0 if self._trying_since is None else time.monotonic() - self._trying_since

    async def run(self) -> None:
        _current.set(self)
        while True:
            self.wake.clear()  # Before the pass, so that a signal during it is not lost.
            self._trying_since = self._trying_since or time.monotonic()
            try:
                await self.one_pass()
                self._trying_since = None
            except Outage:
                pass
            except Exception:
                log.exception("A background pass failed")
            with suppress(TimeoutError):
                async with asyncio.timeout(self.pause() if callable(self.pause) else self.pause):
                    await self.wake.wait()


def note_progress() -> None:
    """For a pass that may have a long backlog to work through, after each page of it."""
    if loop := _current.get():
        loop._trying_since = time.monotonic()
