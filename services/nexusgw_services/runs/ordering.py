"""The order in which a function sees its steps and waits end.

It is shown one ending at a time, in the order of the run's history, and its tasks come to rest
before the next. That holds the first time as on a resume, so every race has the same winner.
"""

import asyncio
import heapq
from collections import deque
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field

from nexusgw_services.runs.records import Entry

PATIENCE_SECONDS = 1  # For what a function did before, beyond the time that it took then.
_PASSES_TO_REST = 20  # An ending gets through `gather` or its like in two or three.


async def come_to_rest() -> None:
    """Let tasks wake each other. An event loop cannot be asked whether they have finished."""
    for _ in range(_PASSES_TO_REST):
        await asyncio.sleep(0)


@dataclass(order=True, slots=True)
class _Place:
    position: int
    entry: Entry = field(compare=False)
    shown: asyncio.Future[None] = field(compare=False)
    is_ready: bool = field(default=False, compare=False)
    is_given_up: bool = field(default=False, compare=False)


class EndingOrder:
    def __init__(self, remembered: Iterable[Entry]) -> None:
        self.position = 0
        """Of the latest ending that the function was shown."""
        self.has_branches = False
        """Whether a second task has made a call. Until then, there is no race to keep."""
        self._expected = deque(sorted(remembered, key=_made_after))
        """Calls that the function made before, and has to make again."""
        self._made: set[str] = set()
        self._has_strayed = False
        self._line: list[_Place] = []
        self._held = 0
        self._is_caught_up = asyncio.Event()
        self._last = max((entry.position for entry in self._expected), default=0)
        self._asides = self._asides_ended = 0
        self._changed = asyncio.Event()
        self._showing: asyncio.Task[None] | None = None
        if not self._expected:
            self._is_caught_up.set()

    def made(self, entry: Entry) -> None:
        self._made.add(entry.key)
        self._changed.set()

    @asynccontextmanager
    async def in_place(self, entry: Entry) -> AsyncIterator[None]:
        """Keep an ending's place while the block gets it ready, then wait until it is shown."""
        place = _Place(entry.position, entry, asyncio.get_running_loop().create_future())
        heapq.heappush(self._line, place)
        try:
            yield
            place.is_ready = True
            self._wake()
            await place.shown
        except BaseException:
            place.is_given_up = True
            self._wake()
            raise

    async def catch_up(self) -> None:
        """Wait until all that is remembered has been shown, since that may cancel the caller."""
        if not self._is_caught_up.is_set():
            self._held += 1
            self._wake()
            try:
                await self._is_caught_up.wait()
            finally:
                self._held -= 1

    @contextmanager
    def aside(self) -> Iterator[None]:
        """For a call that has no ending, such as `log`. The next ending waits for it."""
        self._asides += 1
        try:
            yield
        finally:
            self._asides -= 1
            self._asides_ended += 1
            self._changed.set()

    def _wake(self) -> None:
        self._changed.set()
        if self._showing is None or self._showing.done():
            self._showing = asyncio.create_task(self._show())

    async def _show(self) -> None:
        while self._line or (self._held and not self._is_caught_up.is_set()):
            first = self._line[0] if self._line else None
            if first and first.is_given_up:
                heapq.heappop(self._line)
            elif first and (first.shown.cancelled() or not first.is_ready):
                await self._changes(None)
            elif missing := self._missing(first.position if first else self._last + 1):
                await self._wait_for(missing)
            elif first is None or (first.position > self._last and not self._is_caught_up.is_set()):
                self._is_caught_up.set()
            else:
                heapq.heappop(self._line).shown.set_result(None)
                self.position = max(self.position, first.position)
                if not (self._line and _came_together(first.entry, self._line[0].entry)):
                    await self._rest()

    def _missing(self, position: int) -> Entry | None:
        """A call that came before this ending the first time, and has not come yet."""
        while self._expected and self._expected[0].key in self._made:
            self._expected.popleft()
        first = self._expected[0] if self._expected else None
        return first if first and _made_after(first) < position else None

    async def _wait_for(self, call: Entry) -> None:
        """It may follow a timer of the function's own. If the code has changed, it never comes."""
        patience = 0 if self._has_strayed else PATIENCE_SECONDS + (call.late or 0) / 1000
        deadline = asyncio.get_running_loop().time() + patience
        while call.key not in self._made and (self._line or self._held):
            if not await self._changes(deadline):
                self._has_strayed = True
                self._expected.popleft()
                return

    async def _rest(self) -> None:
        await asyncio.sleep(0)
        clock = asyncio.get_running_loop().time
        deadline = clock() + PATIENCE_SECONDS
        while self.has_branches:
            ended = self._asides_ended  # One that ends during a rest needs a whole rest after it.
            await come_to_rest()
            if clock() >= deadline or not (self._asides or ended != self._asides_ended):
                return
            if self._asides:
                await self._changes(deadline)

    async def _changes(self, deadline: float | None) -> bool:
        self._changed.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout_at(deadline):
                await self._changed.wait()
                return True
        return False


def _made_after(entry: Entry) -> int:
    return entry.position - 1 if entry.after is None else entry.after


def _came_together(one: Entry, other: Entry) -> bool:
    """Release 0.1.0, which wrote no `after`, showed all the endings of one commit at once."""
    return one.after is None and other.after is None and one.at == other.at
