"""The `nexusgw.Run` that a function is given.

A wait never returns in the attempt that first reaches it. It blocks, and once no step is left
running the attempt cancels the function. `except Exception` does not catch that, and from then on
every call here is canceled too, so a `finally` block cannot mistake a wait for the end.
"""

import asyncio
import hashlib
import inspect
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from contextvars import ContextVar
from datetime import timedelta
from decimal import Decimal
from functools import cache, partial
from numbers import Real
from typing import Any

from msgspec.structs import replace

from nexusgw import FinalError
from nexusgw.extension.protocol import BYTES
from nexusgw_services.runs import limits
from nexusgw_services.runs.bodies import (
    PLAIN,
    SHOWN,
    TYPED,
    Bodies,
    InvalidValue,
    check_type,
    from_json,
    to_json,
)
from nexusgw_services.runs.errors import foremost
from nexusgw_services.runs.journal import Journal, patiently
from nexusgw_services.runs.records import Artifact, Entry, Kind, RunChange, digest
from nexusgw_services.runs.scope import Scope, calling_task
from nexusgw_services.runs.store import RunStore

# A finished step skips the steps inside it, so those have a scope of their own, made when needed.
_inside_step: ContextVar[Callable[[], Scope] | None] = ContextVar("nexusgw.step", default=None)


class WaitTimeout(FinalError, TimeoutError):
    """Final, because a retry would only be told the same again."""


class Context:
    def __init__(self, journal: Journal, store: RunStore, bodies: Bodies) -> None:
        self.id, self.attempt = journal.run.id, journal.run.attempts
        self.waits: list[Entry] = []
        self.calls: list[asyncio.Task[Any]] = []
        """The tasks that are inside a step, a wait or any other call."""
        self.changed = asyncio.Event()
        """Set when the attempt should look again at whether the function can go on."""
        self.steps: list[str] = []
        """The names of the steps that are under way, the earliest first."""
        self._journal = journal
        self._store = store
        self._bodies = bodies
        self._resumes_at = journal.run.resumes_at
        self._inner_scopes: list[Scope] = []
        self._raised: list[tuple[BaseException, str]] = []

    def begin(self) -> None:
        """Called in the function's own task."""
        calls = [entry for entry in self._journal.remembered.values() if entry.occurrence]
        self._top = Scope(None, calling_task(), calls, self._journal, self._bodies)
        own = {entry.key for entry in self._top.entries}
        self._nested = [entry for entry in calls if entry.key not in own]

    def to_try_again(self, ending: BaseException) -> list[Entry]:
        scopes = (self._top, *self._inner_scopes)
        return [setback for scope in scopes for setback in scope.to_try_again(ending)]

    def step_behind(self, error: BaseException | None) -> str | None:
        """The step that raised `error`, or else one that led to it."""
        seen: set[int] = set()
        while error is not None and id(error) not in seen:
            seen.add(id(error))
            for raised, name in reversed(self._raised):
                if raised is error:
                    return name
            error = foremost(error.__cause__ or error.__context__ or error)
        return None

    async def step(self, name: str, work: Callable[[], Any], *, as_type: Any = Any) -> Any:
        what = f"The result of step {name!r}"

        async def do(step: Entry) -> bytes:
            if not callable(work):
                raise InvalidValue(f"Step {name!r} needs a function, such as lambda: charge(x).")
            if as_type is not Any:
                check_type(what, as_type)
            inside = _inside_step.set(cache(partial(self._inner_scope, step, calling_task())))
            try:
                result = work()
                result = await result if inspect.isawaitable(result) else result
                return to_json(what, result, writer=PLAIN if as_type is Any else TYPED)
            finally:
                _inside_step.reset(inside)

        async with self._call():
            self.steps.append(_checked(name))
            try:
                _, data = await self._scope().call("step", name, self._store.now(), do)
            except BaseException as error:  # `asyncio.timeout` makes its error from a cancel.
                self._raised.append((error, name))
                raise
            finally:
                self.steps.remove(name)
            return from_json(what, data, as_type)  # Just what a later attempt will get.

    async def wait_for_event(
        self, name: str, *, timeout: timedelta | float | None = None, as_type: Any = Any
    ) -> Any:
        ended, data = await self._wait("wait", name, timeout)
        if ended.outcome == "timeout":
            raise WaitTimeout(f"No event {name!r} came in time.")
        return from_json(f"The body of event {name!r}", data, as_type)

    async def sleep(self, duration: timedelta | float, *, name: str = "sleep") -> None:
        await self._wait("sleep", name, duration)

    async def save_checkpoint(self, name: str, value: Any) -> None:
        async with self._aside():
            entry = Entry(kind="checkpoint", key=digest("checkpoint", _checked(name)), name=name)
            data = to_json(f"Checkpoint {name!r}", value, writer=TYPED)
            self._journal.remembered[entry.key] = await self._note(entry, data)

    async def load_checkpoint(self, name: str, default: Any = None, *, as_type: Any = Any) -> Any:
        async with self._aside():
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
        async with self._aside():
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
        async with self._aside():
            leases, run = self._store.leases, self._journal.run
            taking = leases.taking(run, _checked(name), _milliseconds(duration))
            await self._journal.change(lambda run, _: RunChange(run), taking)
            return await patiently(lambda: leases.token(run, name))

    async def release(self, name: str) -> None:
        async with self._aside():
            releasing = self._store.leases.releasing(self._journal.run, _checked(name))
            await self._journal.change(lambda run, _: RunChange(run), releasing)

    @asynccontextmanager
    async def _call(self) -> AsyncIterator[None]:
        journal, task = self._journal, calling_task()
        await self._stop_if(journal.must_stop or (journal.is_closed and not _inside_step.get()))
        self.calls.append(task)
        try:
            yield
        finally:
            self.calls.remove(task)
            if self.waits or journal.is_closed:
                self.changed.set()
        await self._stop_if(journal.is_superseded)

    @asynccontextmanager
    async def _aside(self) -> AsyncIterator[None]:
        async with self._call():
            with self._scope().order.aside():
                yield

    async def _stop_if(self, condition: bool) -> None:
        if condition:
            self.changed.set()
            await asyncio.sleep(0)  # A loop that swallows this must not freeze the process.
            raise asyncio.CancelledError

    def _scope(self) -> Scope:
        return inner() if (inner := _inside_step.get()) else self._top

    def _inner_scope(self, step: Entry, task: asyncio.Task[Any]) -> Scope:
        self._inner_scopes.append(Scope(step.key, task, self._nested, self._journal, self._bodies))
        return self._inner_scopes[-1]

    async def _wait(
        self, kind: Kind, name: str, duration: timedelta | float | None
    ) -> tuple[Entry, bytes]:
        async def block(call: Entry) -> bytes:
            if call.key not in self._journal.remembered:
                self._resumes_at = None
            wait = self._journal.remembered.get(call.key, replace(call, until=until))
            self.waits.append(wait)
            self.changed.set()
            never: asyncio.Future[bytes] = asyncio.get_running_loop().create_future()
            try:
                return await never
            finally:
                self.waits.remove(wait)

        async with self._call():
            if _inside_step.get() is not None:
                raise InvalidValue(f"A step cannot wait. Move {name!r} out of the step.")
            now = self._store.now()
            until = None if duration is None else now + _milliseconds(duration)
            ended, data = await self._top.call(kind, _checked(name), now, block)
            if ended.key == self._resumes_at:
                self._resumes_at = None
            return ended, data

    async def _report(self, what: str, entry: Entry, message: str, details: Any) -> None:
        """On the way back to the wait that it resumes from, a function only repeats itself."""
        async with self._aside():
            if self._resumes_at is None or _inside_step.get() is not None:
                report = {"message": message, "details": details}
                await self._note(entry, to_json(what, report, limits.DETAILS_BYTES, SHOWN))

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
