"""The threads that `def` handlers run in."""

import asyncio
import contextvars
import sys
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import Any

from nexusgw.app.caller import Caller, current_caller
from nexusgw.base.shares import Shares
from nexusgw.targets.dispatch import Dispatch

_THREADS = 100  # As many as Temporal has slots for one endpoint.


class Threads:
    def __init__(self, executor: Executor | None) -> None:
        """An app's own executor has its own size and its own queue, so it is not shared out."""
        self._shares = Shares(_THREADS if executor is None else sys.maxsize)
        self.executor = executor or ThreadPoolExecutor(self._shares.ceiling, "handler")

    async def run(self, dispatch: Dispatch, method: Callable[..., Any], *args: object) -> Any:
        """Call it with this task's context. Once it has begun, it runs to its end."""
        caller = current_caller.get()
        if self._shares.has_room(caller):
            self._shares.take(caller)
        else:
            await dispatch.wait_for(asyncio.create_task(self._wait_and_take(caller, dispatch)))
        try:
            dispatch.check()
            job = self.executor.submit(contextvars.copy_context().run, method, *args)
            return await dispatch.wait_for(job)
        finally:
            self._shares.give_back(caller)

    async def _wait_and_take(self, caller: Caller, dispatch: Dispatch) -> None:
        await self._shares.wait_and_take(caller)
        try:
            await dispatch.catch_up()
            dispatch.check()
        except BaseException:
            self._shares.give_back(caller)
            raise
