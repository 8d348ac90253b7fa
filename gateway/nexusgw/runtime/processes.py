"""`serve` in one process or several. They share one listening socket and nothing else."""

import asyncio
import multiprocessing
import signal
import socket
import sys
from collections.abc import Awaitable, Callable
from multiprocessing.connection import wait
from multiprocessing.queues import SimpleQueue
from typing import Any

from nexusgw.base.settings import Settings, SetupError, all_settings
from nexusgw.runtime.load import load_app
from nexusgw.runtime.serve import run_until_signal, serve
from nexusgw.server.http.server import bind
from nexusgw.telemetry import metrics
from nexusgw.telemetry.logs import configure_logging

_COMPLAINT_LENGTH = 1000  # Nobody reads until all have ended, so they must fit in the pipe.


def serve_processes(settings: Settings, reference: str | None) -> None:
    app = load_app(reference)
    with bind(settings) as listener:
        if settings.processes == 1:
            run_until_signal(lambda stop: serve(settings, app, listener, stop))
        else:
            with metrics.shared_by_children():
                _supervise(settings, reference, listener)


def _supervise(settings: Settings, reference: str | None, listener: socket.socket) -> None:
    """If one process ends, all do: whatever restarts the gateway then starts it whole."""
    spawn = multiprocessing.get_context("spawn")  # The SDK's threads do not survive a fork.
    complaints: SimpleQueue[str] = spawn.SimpleQueue()
    args = (given_fields(settings), reference, listener, complaints)
    children = [spawn.Process(target=_child, args=args) for _ in range(settings.processes)]
    for child in children:
        child.start()
    listener.close()

    def stop_all(*_: object) -> None:
        for child in children:
            child.terminate()

    signal.signal(signal.SIGINT, stop_all)
    signal.signal(signal.SIGTERM, stop_all)
    wait([child.sentinel for child in children])
    stop_all()
    for child in children:
        child.join()
    if not complaints.empty():
        raise SetupError(complaints.get())  # They share their settings, so one speaks for all.
    if any(child.exitcode not in (0, -signal.SIGTERM) for child in children):
        raise SetupError("A gateway process ended unexpectedly, so the others were stopped.")


def _child(
    fields: dict[str, Any],
    reference: str | None,
    listener: socket.socket,
    complaints: "SimpleQueue[str]",
) -> None:
    try:
        run_as_child(
            fields, lambda settings, stop: serve(settings, load_app(reference), listener, stop)
        )
    except SetupError as error:
        complaints.put(str(error)[:_COMPLAINT_LENGTH])
        sys.exit(1)


def given_fields(settings: Settings) -> dict[str, Any]:
    """Without the defaults, since some rules ask whether a setting was given."""
    return {name: getattr(settings, name) for name in settings.model_fields_set}


def run_as_child(
    fields: dict[str, Any], main: Callable[[Settings, asyncio.Event], Awaitable[None]]
) -> None:
    """With its parent's settings, until its parent tells it to stop, or dies."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent passes Ctrl-C on.
    configure_logging()
    settings = all_settings().model_construct(None, **fields)

    async def watched(stop: asyncio.Event) -> None:
        loop, parent = asyncio.get_running_loop(), multiprocessing.parent_process()
        assert parent is not None

        def orphaned() -> None:
            loop.remove_reader(parent.sentinel)
            stop.set()

        loop.add_reader(parent.sentinel, orphaned)
        await main(settings, stop)

    run_until_signal(watched, [signal.SIGTERM])
