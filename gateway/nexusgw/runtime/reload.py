"""`dev --reload`: the gateway runs in a child, which is replaced after each edit.

The parent keeps the listening socket, so a call during a reload waits and is not refused.
"""

import asyncio
import multiprocessing
import socket
import sys
from collections.abc import Callable
from multiprocessing.process import BaseProcess
from multiprocessing.synchronize import Event
from pathlib import Path
from typing import Any

from nexusgw.base.settings import Settings, SetupError
from nexusgw.runtime.edits import edits
from nexusgw.runtime.processes import given_fields
from nexusgw.server.http.server import bind

ServeChild = Callable[[dict[str, Any], socket.socket, Event], None]

_EXIT_SECONDS = 15  # Past the grace: for the workers and the lifespan to end.


class Reloader:
    def __init__(
        self, read_settings: Callable[[], Settings], serve_child: ServeChild, preload: list[str]
    ) -> None:
        """Children are forked from a process that has imported `preload`, and none of the app."""
        self._read_settings = read_settings
        self._serve_child = serve_child
        self._context = multiprocessing.get_context("forkserver")
        self._context.set_forkserver_preload(preload)
        self._greeted = self._context.Event()
        self._listener: socket.socket | None = None
        self._address: tuple[str, int] | None = None
        self._woken = asyncio.Event()

    async def run(self, settings_file: Path, stop: asyncio.Event) -> None:
        async def watch() -> None:
            try:
                async for files in edits(settings_file):
                    print(f"Reloading, since {min(files).name} has changed.", flush=True)
                    self._woken.set()
            except OSError as error:
                raise SetupError(f"Cannot watch {Path.cwd()} for changes: {error}.") from None

        ends = [asyncio.create_task(watch()), asyncio.create_task(stop.wait())]
        for task in ends:
            task.add_done_callback(lambda _: self._woken.set())
        try:
            while not any(task.done() for task in ends):
                self._woken.clear()
                await self._serve_until_woken()
            if ends[0].done():
                ends[0].result()
        finally:
            for task in ends:
                task.cancel()
            self._refuse_calls()

    async def _serve_until_woken(self) -> None:
        try:
            settings = self._read_settings()
            args = (given_fields(settings), self._listen(settings), self._greeted)
        except SetupError as error:
            print(error, file=sys.stderr, flush=True)
        else:
            child = self._context.Process(target=self._serve_child, args=args)
            await asyncio.to_thread(child.start)
            if await self._stop_when_woken(child, settings.shutdown_grace + _EXIT_SECONDS):
                return
        self._refuse_calls()
        print("Nothing is being served. Save a fix, and it starts again.", flush=True)
        await self._woken.wait()

    async def _stop_when_woken(self, child: BaseProcess, patience: float) -> bool:
        """False if the child ends by itself before that."""
        ended = asyncio.create_task(asyncio.to_thread(child.join))
        woken = asyncio.create_task(self._woken.wait())
        await asyncio.wait([ended, woken], return_when=asyncio.FIRST_COMPLETED)
        woken.cancel()
        if not ended.done():
            child.terminate()
            if not (await asyncio.wait([ended], timeout=patience))[0]:
                child.kill()
            await ended
        return self._woken.is_set()

    def _listen(self, settings: Settings) -> socket.socket:
        if self._listener is None or self._address != (settings.host, settings.port):
            self._refuse_calls()
            self._listener, self._address = bind(settings), (settings.host, settings.port)
        return self._listener

    def _refuse_calls(self) -> None:
        if self._listener is not None:
            self._listener.close()
            self._listener = None
