"""The steps and waits of a function, or of one step that holds steps: done once, then remembered.

A call ends with a value, or with a setback: its work raised, or the function canceled it, as
`asyncio.timeout` does. Each ending is written before the function sees it.
"""

import asyncio
import math
from collections.abc import Awaitable, Callable, Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from nexusgw_services.runs.bodies import Bodies
from nexusgw_services.runs.journal import Journal, patiently
from nexusgw_services.runs.occurrences import Occurrences
from nexusgw_services.runs.ordering import PATIENCE_SECONDS, EndingOrder
from nexusgw_services.runs.records import Entry, Kind, digest
from nexusgw_services.runs.step_errors import freeze, thaw

_PROMPT_SECONDS = 0.02  # A call that comes later than this after an ending waited for something.


class Scope:
    def __init__(
        self,
        step: str | None,
        task: asyncio.Task[Any],
        remembered: Sequence[Entry],
        journal: Journal,
        bodies: Bodies,
    ) -> None:
        """`step` is the key of the enclosing step. `remembered` may hold other scopes' entries."""
        self._step = step
        self.entries = [entry for entry in remembered if self._holds(entry)]
        self.order = EndingOrder(self.entries)
        self._occurrences = Occurrences(task, self.entries)
        self._journal = journal
        self._bodies = bodies
        self._task = task
        self._clock = asyncio.get_running_loop().time
        self._began = self._last_ending = self._clock()
        self._setbacks: dict[str, tuple[Entry, BaseException]] = {}
        self._gone_past = max((entry.after or 0 for entry in self.entries), default=0)
        """The position of the latest ending after which the function has made a call."""
        self._seen_before = self._gone_past
        self._early_cancels: dict[asyncio.Task[Any], asyncio.CancelledError] = {}

    async def call(
        self, kind: Kind, name: str, now: int, do: Callable[[Entry], Awaitable[bytes]]
    ) -> tuple[Entry, bytes]:
        """The call's entry and its value. `do` gives the value, unless one is remembered."""
        call = await self._identify(kind, name, now)
        earlier = [self._journal.remembered.get(key) for key in (call.key, _setback_key(call.key))]
        known = sorted(filter(None, earlier), key=lambda entry: entry.position)
        for entry in known:
            self.order.made(entry)
        try:
            if known and known[-1].setback == "canceled":
                await self._be_canceled_again(known.pop())
            try:
                if known and not known[-1].is_open_wait:
                    return known[-1], await self._repeat(known[-1])
                await self.order.catch_up()
                return await self._do(call, do)
            except asyncio.CancelledError as cancel:
                if not self._journal.is_closed:
                    await self._set_back(
                        replace(call, setback="canceled", late=self._age()), cancel
                    )
                raise
        finally:
            self._last_ending = self._clock()

    def to_try_again(self, ending: BaseException) -> list[Entry]:
        """The setbacks that the function did not go past, now that it has raised `ending`."""
        causes = {id(cause) for cause in _causes(ending)}
        found: list[Entry] = []
        for setback, error in self._setbacks.values():
            is_last = (setback.position or math.inf) > self._gone_past
            follows_one = bool(found) and setback.setback == "canceled"  # As in a task group.
            if id(error) in causes or is_last or follows_one:
                found.append(setback)
        return found

    async def _identify(self, kind: Kind, name: str, now: int) -> Entry:
        task = calling_task()
        self.order.has_branches |= task is not self._task
        after, is_late = self.order.position, self._clock() - self._last_ending > _PROMPT_SECONDS
        self._gone_past = max(self._gone_past, after)
        occurrence, branch = await self._occurrences.claim(task, kind, name)
        return Entry(
            kind=kind,
            key=digest(self._step, kind, name, occurrence),
            name=name,
            occurrence=occurrence,
            began_at=now,
            branch=branch,
            after=after,
            late=self._age() if is_late else None,
        )

    async def _do(
        self, call: Entry, do: Callable[[Entry], Awaitable[bytes]]
    ) -> tuple[Entry, bytes]:
        try:
            data = await do(call)
        except Exception as error:
            exception = await self._seal(freeze(error))
            await self._set_back(replace(call, setback="failed", exception=exception), error)
            raise
        return await self._end(replace(call, body=await self._seal(data))), data

    async def _set_back(self, entry: Entry, error: BaseException) -> None:
        entry = replace(entry, key=_setback_key(entry.key))
        self._setbacks[entry.key] = (entry, error)  # It is written even if this task is canceled.
        self._setbacks[entry.key] = (await self._end(entry), error)

    async def _end(self, entry: Entry) -> Entry:
        async with self.order.in_place(entry := await self._journal.note(entry)):
            return entry

    async def _repeat(self, entry: Entry) -> bytes:
        """If the function saw this ending before, a cancel is from a timer that is now early."""
        while True:
            try:
                async with self.order.in_place(entry):
                    data = await patiently(lambda: self._bodies.open(entry.exception or entry.body))
                break
            except asyncio.CancelledError as cancel:
                was_seen = entry.after is not None and entry.position <= self._seen_before
                if self._journal.is_closed or not was_seen:
                    raise
                self._early_cancels[calling_task()] = cancel
        if entry.setback:
            self._setbacks[entry.key] = (entry, error := thaw(data))
            raise error
        return data

    async def _be_canceled_again(self, entry: Entry) -> None:
        """Returns only if the function no longer cancels the call."""
        task = calling_task()
        cancel = self._early_cancels.pop(task, None) if task.cancelling() else None
        async with self.order.in_place(entry):
            try:
                if cancel is None:
                    await asyncio.sleep((entry.late or 0) / 1000 + PATIENCE_SECONDS)
            except asyncio.CancelledError as error:
                if self._journal.is_closed:
                    raise
                cancel = error
        if cancel is not None:
            self._setbacks[entry.key] = (entry, cancel)
            raise cancel

    async def _seal(self, data: bytes) -> bytes:
        return await patiently(lambda: self._bodies.seal(data))

    def _age(self) -> int:
        return round((self._clock() - self._began) * 1000)

    def _holds(self, entry: Entry) -> bool:
        key = digest(self._step, entry.kind, entry.name, entry.occurrence)
        return entry.key in (key, _setback_key(key))


def calling_task() -> asyncio.Task[Any]:
    task = asyncio.current_task()
    assert task is not None
    return task


def _setback_key(key: str) -> str:
    """Not the call's own, under which release 0.1.0 would take a setback for a result."""
    return f"{key}/setback"


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen: set[int] = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        for member in error.exceptions if isinstance(error, BaseExceptionGroup) else ():
            yield from _causes(member)
        error = error.__cause__
