"""The app's lifespan: what it opens before the first call, and closes after the last."""

import asyncio
import dataclasses
import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager

from temporalio.client import Client

from nexusgw.app.app import App, Lifespan
from nexusgw.base.log import log
from nexusgw.base.settings import SetupError

PATIENCE_SECONDS = 10
_READ_BEFORE = ("data_converter", "task_queue", "worker_options", "lifespan")


@asynccontextmanager
async def within_lifespan(
    app: App, client: Client | None, stop: asyncio.Event
) -> AsyncIterator[App]:
    """The app, with whatever its lifespan adds. It is opened and closed by the calling task."""
    if app.lifespan is None:
        yield app
        return
    name = getattr(app.lifespan, "__qualname__", repr(app.lifespan))
    try:
        manager = _manager(app.lifespan, name, client)
        with _named_if_slow(name):
            async with _unless(stop, f"Stopped while the lifespan {name} was still starting."):
                added = await manager.__aenter__()
    except SetupError:
        raise
    except Exception as error:
        log.exception("The lifespan %s failed", name)
        reason = " ".join(f"{type(error).__name__}: {error}".split())
        raise SetupError(f"Cannot start: the lifespan {name} raised {reason}") from error
    try:
        yield _joined(app, added, name)
    finally:
        await _close(manager, name)


def _manager(
    lifespan: Lifespan, name: str, client: Client | None
) -> AbstractAsyncContextManager[object]:
    manager = lifespan(client)
    if not isinstance(manager, AbstractAsyncContextManager):
        raise SetupError(
            f"The lifespan {name} must return an async context manager. "
            "Write it as an `async def` that yields, under @contextlib.asynccontextmanager."
        )
    return manager


async def _close(manager: AbstractAsyncContextManager[object], name: str) -> None:
    """It is told of no error, so the code after a bare `yield` runs however the gateway ends."""
    try:
        async with asyncio.timeout(PATIENCE_SECONDS) as limit:
            await manager.__aexit__(None, None, None)
    except Exception:
        if limit.expired():
            log.error("The lifespan %s did not end within %g s", name, PATIENCE_SECONDS)
        else:
            log.exception("The lifespan %s failed as it ended", name)


def _joined(app: App, added: object, name: str) -> App:
    if added is None:
        return app
    if not isinstance(added, App):
        raise SetupError(
            f"The lifespan {name} yielded a {type(added).__name__}. "
            "Yield nothing, or nexusgw.App(handlers=[...])."
        )
    for field in _READ_BEFORE:
        if getattr(added, field):
            raise SetupError(
                f"The App that the lifespan {name} yields cannot have {field}. "
                "Give it to the App that has the lifespan."
            )
    if both := app.runs.keys() & added.runs.keys():
        raise SetupError(f"The run {min(both)!r} is in the App and in its lifespan's. Keep one.")
    return dataclasses.replace(
        app,
        handlers=[*app.handlers, *added.handlers],
        workflows=[*app.workflows, *added.workflows],
        activities=[*app.activities, *added.activities],
        middleware=[*app.middleware, *added.middleware],
        runs={**app.runs, **added.runs},
    )


@contextmanager
def _named_if_slow(name: str) -> Iterator[None]:
    """From a thread, because the lifespan may be blocking the event loop."""
    message = "The lifespan %s has not reached its yield after %g s. Nothing is served before it."
    timer = threading.Timer(PATIENCE_SECONDS, log.warning, [message, name, PATIENCE_SECONDS])
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


@asynccontextmanager
async def _unless(stop: asyncio.Event, complaint: str) -> AsyncIterator[None]:
    """Interrupt the block when `stop` is set."""

    async def interrupt() -> None:
        await stop.wait()
        limit.reschedule(0)

    try:
        async with asyncio.timeout(None) as limit:
            watcher = asyncio.create_task(interrupt())
            try:
                yield
            finally:
                watcher.cancel()
    except TimeoutError:
        if limit.expired():
            raise SetupError(complaint) from None
        raise
