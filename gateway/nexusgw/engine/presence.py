"""Whether the caller who waits for an answer is still there."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

T = TypeVar("T")


class Presence:
    """A caller who leaves is treated like one whose time is up. Only its waits are cut short."""

    def __init__(self) -> None:
        self.gone = False
        self._waiting: asyncio.Task[Any] | None = None

    def leave(self) -> None:
        self.gone = True
        if self._waiting is not None:
            self._waiting.cancel()

    async def unless_gone(self, wait: Coroutine[Any, Any, T]) -> T | None:
        """`wait` must write nothing, since it may be cancelled at any point."""
        if self.gone:
            wait.close()
            return None
        self._waiting = task = asyncio.current_task()
        try:
            return await wait
        except asyncio.CancelledError:
            if self.gone and task is not None and task.uncancel() == 0:
                return None
            raise
        finally:
            self._waiting = None
