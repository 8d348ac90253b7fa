"""A process from start to finish: `serve` and `worker`."""

import asyncio
import gc
import os
import signal
import socket
import sys
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager

import uvloop

from nexusgw.app.app import App
from nexusgw.base.log import log
from nexusgw.base.loops import Loop
from nexusgw.base.settings import Settings, SetupError
from nexusgw.base.tasks import Outage, Tasks
from nexusgw.runtime.assemble import Assembly, assemble
from nexusgw.server.console.routes import ConsoleRoutes
from nexusgw.server.gateway import Gateway
from nexusgw.server.health import OK
from nexusgw.server.http.server import listening

_EXIT_SECONDS = 2
_SWITCH_SECONDS = 0.0005
_ALLOCATIONS_PER_COLLECTION = 30_000
# A workflow that leaves the cache is a cycle, and an old one, so old objects need looking at too.
_COLLECTION_WITH_WORKERS = (_ALLOCATIONS_PER_COLLECTION, 0, 0)


def run_until_signal(
    main: Callable[[asyncio.Event], Awaitable[None]],
    signals: Iterable[signal.Signals] = (signal.SIGINT, signal.SIGTERM),
) -> None:
    """The first signal sets the event. A second Ctrl-C does not wait."""

    async def guarded() -> None:
        loop, stop = asyncio.get_running_loop(), asyncio.Event()

        def on_signal(number: signal.Signals) -> None:
            if stop.is_set() and number == signal.SIGINT:
                os._exit(130)
            stop.set()

        for number in signals:
            loop.add_signal_handler(number, on_signal, number)
        try:
            await main(stop)
        except Outage as outage:  # Once it has started, a process waits an outage out.
            raise SetupError(f"Cannot start: {outage}.") from None
        # Python would wait for ever for a `def` handler whose claim has been handed back.
        backstop = threading.Timer(_EXIT_SECONDS, os._exit, [0])
        backstop.daemon = True
        backstop.start()

    # Calls make no cycles, yet by default a sixth of their time goes to looking for some.
    gc.freeze()
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    # The loop waits this long for the GIL after each system call, while a thread reads a body.
    sys.setswitchinterval(_SWITCH_SECONDS)
    uvloop.run(guarded())


async def serve(
    settings: Settings,
    app: App,
    listener: socket.socket,
    stop: asyncio.Event,
    prepare: Callable[[Gateway], Awaitable[None]] | None = None,
    on_ready: Callable[[Gateway], None] = lambda g: log.info("Listening at %s", g.settings.url),
) -> None:
    async with assemble(settings, app, stop) as assembly:
        gateway = assembly.gateway
        _check_polling(gateway)
        if prepare is not None:
            await prepare(gateway)
        if gateway.jwts is None:
            _require_a_key(gateway)
        else:
            await gateway.jwts.provider.check()
        with_workers = settings.workers and gateway.temporal.configured
        if with_workers:
            gateway.health.checks["workers"] = "starting"
        loops = gateway.health.loops = [*assembly.housekeeping(), *assembly.serving()]
        console = ConsoleRoutes(gateway).routes()
        async with (
            assembly.replicas.announced(),
            _in_background(loops),
            listening(gateway, listener, console),
        ):
            if with_workers:
                await _run_workers(assembly, stop, lambda: on_ready(gateway))
            else:
                on_ready(gateway)
                await stop.wait()
                await _drain(assembly)


async def work(settings: Settings, app: App, stop: asyncio.Event) -> None:
    if settings.temporal is None:
        raise SetupError("A worker needs Temporal. Give --temporal HOST:PORT.")
    async with assemble(settings, app, stop) as assembly, _in_background(assembly.housekeeping()):
        queues = ", ".join(sorted({name for name, _ in assembly.gateway.task_queues}))
        await _run_workers(assembly, stop, lambda: log.info("Polling %s", queues))


async def _run_workers(
    assembly: Assembly, stop: asyncio.Event, on_ready: Callable[[], None]
) -> None:
    def started() -> None:
        assembly.gateway.health.checks["workers"] = OK
        on_ready()

    def ended(task: asyncio.Task[None]) -> None:
        if not task.cancelled() and task.exception():
            stop.set()

    for service in assembly.gateway.services:
        if service.on_workers_start is not None:
            await service.on_workers_start()
    gc.set_threshold(*_COLLECTION_WITH_WORKERS)
    running = asyncio.create_task(assembly.workers.run(started))
    running.add_done_callback(ended)
    try:
        await stop.wait()
        await _drain(assembly)
    finally:
        running.cancel()
        await asyncio.wait([running], timeout=1)
    if running.done() and not running.cancelled():
        running.result()


async def _drain(assembly: Assembly) -> None:
    """The listener stays up throughout, for completions, replays and the replies still owed."""
    gateway, settings = assembly.gateway, assembly.gateway.settings
    gateway.health.checks["gateway"] = "shutting down"
    await assembly.polling.adjust()
    await asyncio.sleep(settings.shutdown_delay)  # For the load balancer to notice.
    assembly.python.announce_shutdown()
    await asyncio.gather(gateway.engine.stop(settings.shutdown_grace), assembly.workers.stop())
    await assembly.polling.close()


def _check_polling(gateway: Gateway) -> None:
    settings = gateway.settings
    if settings.poll and settings.temporal is None:
        raise SetupError("Polling needs Temporal. Give --temporal HOST:PORT.")
    if settings.poll_key and settings.poll_key not in (key.name for key in gateway.keyring.all()):
        raise SetupError("poll_key must be the name of an API key. See `nexusgw key list`.")
    for other in gateway.registry.all():
        if other.poll and other.poll == settings.poll and not other.built_in:
            raise SetupError(f"Endpoint {other.name!r} polls {other.poll!r}. Choose another queue.")


def _require_a_key(gateway: Gateway) -> None:
    """A gateway that polls has callers without one. It refuses all others meanwhile."""
    now, needed = gateway.ledger.now(), gateway.settings.keys_required and not gateway.settings.poll
    if needed and not any(key.is_active(now) for key in gateway.keyring.all()):
        raise SetupError(
            "This address needs API keys, and there are none. Create the first with: "
            "nexusgw key create admin --admin --database URL"
        )


@asynccontextmanager
async def _in_background(loops: Iterable[Loop]) -> AsyncIterator[None]:
    tasks = Tasks()
    for loop in loops:
        tasks.spawn(loop.run())
    try:
        yield
    finally:
        await tasks.cancel()
