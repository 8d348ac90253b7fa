"""The `nexusgw.Run` that a function is given.

A wait never returns in the attempt that first reaches it. It blocks, and once no step is left
running the attempt cancels the function. `except Exception` does not catch that, and from then on
every call here is canceled too, so a `finally` block cannot mistake a wait for the end.
"""

import asyncio
import hashlib
import inspect
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from contextvars import ContextVar
from datetime import timedelta
from decimal import Decimal
from numbers import Real
from typing import Any

from msgspec.structs import replace

from nexusgw import FinalError
from nexusgw.extension.protocol import BYTES
from nexusgw_services.runs import limits
from nexusgw_services.runs.bodies import Bodies, InvalidValue, from_json, to_json
from nexusgw_services.runs.journal import Journal, patiently
from nexusgw_services.runs.records import Artifact, Entry, Kind, RunChange, digest
from nexusgw_services.runs.store import RunStore

# A finished step skips the steps inside it, so their names are counted apart from the rest.
_enclosing_step: ContextVar[str | None] = ContextVar("nexusgw.step", default=None)


class WaitTimeout(FinalError, TimeoutError):
    """Final, because a retry would only be told the same again."""


class Context:
    def __init__(self, journal: Journal, store: RunStore, bodies: Bodies) -> None:
        self.id, self.attempt = journal.run.id, journal.run.attempts
        self.waits: dict[asyncio.Future[None], Entry] = {}
        self.last_to_wait: asyncio.Task[Any] | None = None
        self.calls: list[asyncio.Task[Any]] = []
        """The tasks that are inside a step, or any other call but a wait."""
        self.stirred = asyncio.Event()
        self.is_closed = False
        self.failed_step: tuple[BaseException, str] | None = None
        self._journal = journal
        self._store = store
        self._bodies = bodies
        self._occurrences: Counter[tuple[str | None, Kind, str]] = Counter()
        self._resumes_at = journal.run.resumes_at

    async def step(self, name: str, work: Callable[[], Any], *, as_type: Any = Any) -> Any:
        async with self._call():
            step, what = self._next("step", name), f"The result of step {name!r}"
            if done := self._journal.remembered.get(step.key):
                return await self._read(what, done, as_type)
            if not callable(work):
                raise InvalidValue(f"Step {name!r} needs a function, such as lambda: charge(x).")
            inside = _enclosing_step.set(step.key)
            try:
                result = work()
                data = to_json(what, await result if inspect.isawaitable(result) else result)
            except Exception as error:
                self.failed_step = (error, name)
                raise
            finally:
                _enclosing_step.reset(inside)
            await self._note(step, data)
            return from_json(what, data, as_type)  # Just what a later attempt will get.

    async def wait_for_event(
        self, name: str, *, timeout: timedelta | float | None = None, as_type: Any = Any
    ) -> Any:
        ended = await self._wait("wait", name, timeout)
        if ended.outcome == "timeout":
            raise WaitTimeout(f"No event {name!r} came in time.")
        async with self._call():
            return await self._read(f"The body of event {name!r}", ended, as_type)

    async def sleep(self, duration: timedelta | float, *, name: str = "sleep") -> None:
        await self._wait("sleep", name, duration)

    async def save_checkpoint(self, name: str, value: Any) -> None:
        async with self._call():
            entry = Entry(kind="checkpoint", key=digest("checkpoint", _checked(name)), name=name)
            data = to_json(f"Checkpoint {name!r}", value)
            self._journal.remembered[entry.key] = await self._note(entry, data)

    async def load_checkpoint(self, name: str, default: Any = None, *, as_type: Any = Any) -> Any:
        async with self._call():
            saved = self._journal.remembered.get(digest("checkpoint", _checked(name)))
            return await self._read(f"Checkpoint {name!r}", saved, as_type) if saved else default

    async def progress(self, fraction: float, message: str = "", details: Any = None) -> None:
        if not (isinstance(fraction, Real | Decimal) and 0 <= float(fraction) <= 1):
            raise InvalidValue("Progress must be a fraction from 0 to 1.")
        entry = Entry(kind="progress", key="progress", fraction=float(fraction))
        await self._report("A progress report", entry, message, details)

    async def log(self, message: str, details: Any = None) -> None:
        await self._report("A line of the log", Entry(kind="log"), message, details)

    async def artifact(self, name: str, data: bytes | str, content_type: str | None = None) -> None:
        async with self._call():
            is_text, content = isinstance(data, str), _content(f"Artifact {_checked(name)!r}", data)
            default = "text/plain; charset=utf-8" if is_text else "application/octet-stream"
            sha256 = hashlib.sha256(content).hexdigest()
            artifact = Artifact(len(content), sha256, _checked(content_type or default), is_text)
            entry = Entry(
                kind="artifact", key=digest("artifact", name), name=name, artifact=artifact
            )
            stored = await patiently(lambda: self._store.entry(self._journal.run, entry.key))
            if stored is not None and stored.artifact == artifact:
                return
            if len(content) <= limits.INLINE_ARTIFACT_BYTES:
                entry = replace(
                    entry, body=await patiently(lambda: self._bodies.seal(content, BYTES))
                )
            else:
                # First, so that the object expires with the run even if its entry is never written.
                await self._journal.change(lambda run, _: RunChange(replace(run, has_objects=True)))
                await self._stop_if(self._journal.is_superseded)
                await patiently(
                    lambda: self._bodies.put_object(self._journal.run, artifact, content)
                )
            await self._journal.note(entry)

    async def lease(self, name: str, duration: timedelta | float = 60) -> int | None:
        async with self._call():
            leases, run = self._store.leases, self._journal.run
            taking = leases.taking(run, _checked(name), _milliseconds(duration))
            await self._journal.change(lambda run, _: RunChange(run), taking)
            return await patiently(lambda: leases.token(run, name))

    async def release(self, name: str) -> None:
        async with self._call():
            releasing = self._store.leases.releasing(self._journal.run, _checked(name))
            await self._journal.change(lambda run, _: RunChange(run), releasing)

    @asynccontextmanager
    async def _call(self) -> AsyncIterator[None]:
        await self._stop_if(
            self._journal.must_stop or (self.is_closed and not _enclosing_step.get())
        )
        task = asyncio.current_task()
        assert task is not None
        self.calls.append(task)
        try:
            yield
        finally:
            self.calls.remove(task)
            if self.waits or self.is_closed:
                self.stirred.set()
        await self._stop_if(self._journal.is_superseded)

    async def _stop_if(self, condition: bool) -> None:
        if condition:
            self.stirred.set()
            await asyncio.sleep(0)  # A loop that swallows this must not freeze the process.
            raise asyncio.CancelledError

    def _next(self, kind: Kind, name: str) -> Entry:
        counted = (_enclosing_step.get(), kind, _checked(name))
        self._occurrences[counted] += 1
        occurrence, now = self._occurrences[counted], self._store.now()
        key = digest(*counted, occurrence)
        if key == self._resumes_at or (kind != "step" and key not in self._journal.remembered):
            self._resumes_at = None
        return Entry(kind=kind, key=key, name=name, occurrence=occurrence, began_at=now)

    async def _wait(self, kind: Kind, name: str, duration: timedelta | float | None) -> Entry:
        await self._stop_if(self.is_closed or self._journal.must_stop)
        if _enclosing_step.get() is not None:
            raise InvalidValue(f"A step cannot wait. Move {name!r} out of the step.")
        until = None if duration is None else self._store.now() + _milliseconds(duration)
        wait = replace(self._next(kind, name), until=until)
        wait = self._journal.remembered.get(wait.key, wait)
        if wait.outcome is None:
            never: asyncio.Future[None] = asyncio.get_running_loop().create_future()
            self.waits[never], self.last_to_wait = wait, asyncio.current_task()
            self.stirred.set()
            try:
                await never
            finally:
                del self.waits[never]
                self.last_to_wait = None
        return wait

    async def _report(self, what: str, entry: Entry, message: str, details: Any) -> None:
        """On the way back to the wait that it resumes from, a function only repeats itself."""
        async with self._call():
            if self._resumes_at is None or _enclosing_step.get() is not None:
                report = {"message": message, "details": details}
                await self._note(entry, to_json(what, report, limits.DETAILS_BYTES))

    async def _note(self, entry: Entry, data: bytes) -> Entry:
        entry = replace(entry, body=await patiently(lambda: self._bodies.seal(data)))
        await self._journal.note(entry)
        return entry

    async def _read(self, what: str, entry: Entry, hint: Any) -> Any:
        return from_json(what, await patiently(lambda: self._bodies.open(entry.body)), hint)


def _checked(name: str) -> str:
    try:
        return limits.check_name(name)
    except ValueError as error:
        raise InvalidValue(f"A name {error}.") from None


def _content(what: str, data: bytes | str) -> bytes:
    try:
        content = data.encode() if isinstance(data, str) else bytes(memoryview(data))
    except (TypeError, UnicodeError):
        raise InvalidValue(f"{what} must be bytes, or a string of valid Unicode.") from None
    limits.check_size(what, content, limits.ARTIFACT_BYTES)
    return content


def _milliseconds(duration: timedelta | float) -> int:
    seconds = duration.total_seconds() if isinstance(duration, timedelta) else duration
    if not isinstance(seconds, Real | Decimal):
        raise InvalidValue("A duration must be a timedelta, or a number of seconds.")
    if not seconds <= limits.LONGEST_DAYS * 86400:
        raise InvalidValue(f"A duration must be at most {limits.LONGEST_DAYS:,} days.")
    return round(max(seconds, 0) * 1000)
