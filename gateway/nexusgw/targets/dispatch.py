"""How far a call has got on its way to a handler and back.

An attempt that is stopped must know which is true: the handler never began, it is running, or it
has returned. Only the second leaves the outcome in doubt.
"""

import asyncio
import concurrent.futures
from collections.abc import Awaitable, Callable
from typing import Any

from nexusgw.protocol.errors import NotReached, unavailable

Queued = asyncio.Future[Any] | concurrent.futures.Future[Any]
"""Its `cancel` succeeds only as long as the handler has not begun."""


class Dispatch:
    def __init__(self, catch_up: Callable[[], Awaitable[None]] | None = None) -> None:
        self.returned = False
        """Set by the target when the handler has answered, which ends its `handler_timeout`."""
        self._catch_up = catch_up
        self._queued: Queued | None = None
        self._withdrawn_because: str | None = None

    def withdraw(self, reason: str) -> bool:
        """From now on the handler must not begin. True if it was queued, and so never will."""
        self._withdrawn_because = self._withdrawn_because or reason
        return self._queued is not None and self._queued.cancel()

    async def catch_up(self) -> None:
        """After a wait, learn of a cancel that another replica took meanwhile."""
        if self._catch_up is not None:
            await self._catch_up()

    def check(self) -> None:
        """Raise if the handler must not begin."""
        if self._withdrawn_because is not None:
            message = f"The handler had not begun when {self._withdrawn_because}. Try again."
            raise NotReached(unavailable(message))

    async def wait_for(self, queued: Queued) -> Any:
        """Wait for its result. Raises `NotReached` if it was withdrawn in time."""
        self._queued, ended = queued, asyncio.wrap_future(queued)
        try:
            await asyncio.wait([ended])
        except asyncio.CancelledError:
            self.withdraw("the gateway stopped waiting for it")
            # A thread cannot be interrupted, and a late success must still be recorded.
            await asyncio.wait([ended])
        finally:
            self._queued = None
        if queued.cancelled():
            self.check()
        return ended.result()
