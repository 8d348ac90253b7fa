"""Large results, between their handler's return and their commit.

A result cannot be refused: the work is done. So they are stored a few at a time, those that wait
go to a temporary file once the memory budget is used up, and no more are made in the meantime.
"""

import asyncio
import tempfile
from collections import Counter, deque
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from typing import IO

from nexusgw.app.caller import Caller
from nexusgw.base.log import log
from nexusgw.base.shares import Shares
from nexusgw.engine.memory import Memory
from nexusgw.ledger.records import Operation, Route

_AT_ONCE = 2

Source = tuple[Caller, Route]


class LargeResults:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._places = Shares(_AT_ONCE)
        self._unstored: Counter[Source] = Counter()
        self._latest_size: dict[Source, int] = {}
        self._held_back: dict[Source, deque[asyncio.Future[bool]]] = {}

    async def pace(self, operation: Operation) -> bool:
        """While a caller's results of one operation queue, one handler begins for each stored.

        True if this one was held back. Raises `Overloaded` if the budget has no room for one more
        result like them.
        """
        was_held = False
        while self._unstored and self._unstored[source := _source(operation)] > _AT_ONCE:
            caller, expected, was_held = operation.caller, self._latest_size[source], True
            self._memory.require_room(caller, expected)
            self._memory.take(caller, expected)
            try:
                may_begin = asyncio.get_running_loop().create_future()
                self._held_back.setdefault(source, deque()).append(may_begin)
                if await may_begin:
                    break
            finally:
                self._memory.give_back(caller, expected)
        return was_held

    @asynccontextmanager
    async def storing(self, operation: Operation, body: bytes) -> AsyncIterator[bytes]:
        """Gives the body back when it may be stored. Keep no other reference to it meanwhile."""
        caller, source, size = operation.caller, _source(operation), len(body)
        with ExitStack() as stack:
            self._unstored[source] += 1
            self._latest_size[source] = size
            stack.callback(self._stored, source)
            if file := None if self._memory.has_room(caller, size) else _spool(body, stack):
                body = b""
            else:
                self._memory.take(caller, size)
                stack.callback(self._memory.give_back, caller, size)
            await self._places.wait_and_take(caller)
            stack.callback(self._places.give_back, caller)
            yield file.read() if file else body

    def _stored(self, source: Source) -> None:
        self._unstored -= Counter([source])
        if source not in self._unstored:
            del self._latest_size[source]
        waiting = self._held_back.pop(source, deque())
        has_backlog = self._unstored[source] > _AT_ONCE
        while waiting:
            if not (may_begin := waiting.popleft()).cancelled():
                may_begin.set_result(has_backlog)  # With no backlog, all look again.
                if has_backlog:
                    self._held_back[source] = waiting
                    return


def _source(operation: Operation) -> Source:
    return operation.caller, operation.route


def _spool(body: bytes, stack: ExitStack) -> IO[bytes] | None:
    try:
        with ExitStack() as opened:
            file = opened.enter_context(tempfile.TemporaryFile())
            file.write(body)
            file.seek(0)
            stack.enter_context(opened.pop_all())
    except OSError as error:
        log.warning("A result waits in memory, since no temporary file can hold it: %s", error)
        return None
    return file
