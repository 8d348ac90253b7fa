"""`nexusgw dev`: Temporal, the gateway and its workers, in one command."""

import asyncio
import logging
import socket
import sys
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.synchronize import Event
from pathlib import Path
from typing import Any

from nexusgw.app.app import App
from nexusgw.base.settings import DEFAULT_FILE, Settings, SetupError, load_settings
from nexusgw.base.tasks import Tasks
from nexusgw.runtime.edits import warn_of_first_edit
from nexusgw.runtime.load import EXAMPLE, load_app
from nexusgw.runtime.local import register_main, temporal_settings
from nexusgw.runtime.processes import run_as_child
from nexusgw.runtime.reload import Reloader
from nexusgw.runtime.serve import run_until_signal, serve
from nexusgw.server.gateway import Gateway
from nexusgw.server.http.server import bind
from nexusgw.targets.python.handlers import check_workflows
from nexusgw.temporal.dev_server import CALLERS, HANDLERS, DevServer


def dev(
    reference: str | None,
    temporal_port: int,
    data: Path,
    config: Path | None,
    *,
    reload: bool,
    **flags: Any,
) -> None:
    """`flags` are settings."""
    setup = _DevSetup(reference, DevServer(temporal_port, data.resolve()), config, flags)
    settings = setup.settings()
    if reload:
        bind(settings).close()  # A busy port is said before Temporal starts.
        run_until_signal(setup.run_reloading)
    else:
        app = setup.app()
        with bind(settings) as listener:
            run_until_signal(lambda stop: setup.run(settings, app, listener, stop))


@dataclass(frozen=True, slots=True)
class _DevSetup:
    reference: str | None
    server: DevServer
    config: Path | None
    flags: dict[str, Any]

    def settings(self) -> Settings:
        settings = load_settings(
            self.config,
            **self.flags,
            **temporal_settings(self.server),
            processes=1,
            database=f"sqlite:///{self.server.data / 'gateway.db'}",
        )
        if not settings.on_loopback:
            raise SetupError(
                "`dev` serves this machine only. Unset host and public_url, or use `serve`."
            )
        return settings

    def app(self) -> App:
        app = load_app(self.reference or EXAMPLE)
        if app.lifespan is None:  # Or else it may yet add the workflows.
            check_workflows(app.handlers, app.workflows)
        return app

    async def run(
        self, settings: Settings, app: App, listener: socket.socket, stop: asyncio.Event
    ) -> None:
        watching = Tasks()
        if self.reference is not None:
            watching.spawn(warn_of_first_edit(self.config or DEFAULT_FILE))
        try:
            async with self.server.running():
                await self._serve(settings, app, listener, stop, lambda greeting: greeting)
        finally:
            await watching.cancel()

    async def run_reloading(self, stop: asyncio.Event) -> None:
        reloader = Reloader(self.settings, self.serve_child, preload=[__name__])
        async with self.server.running():
            await reloader.run(self.config or DEFAULT_FILE, stop)

    def serve_child(self, fields: dict[str, Any], listener: socket.socket, greeted: Event) -> None:
        def once(greeting: str) -> str:
            text = "Reloaded." if greeted.is_set() else greeting
            greeted.set()
            return text

        try:
            run_as_child(
                fields,
                lambda settings, stop: self._serve(settings, self.app(), listener, stop, once),
            )
        except SetupError as error:
            sys.exit(str(error))

    async def _serve(
        self,
        settings: Settings,
        app: App,
        listener: socket.socket,
        stop: asyncio.Event,
        reword: Callable[[str], str],
    ) -> None:
        logging.getLogger("temporalio.worker").setLevel(logging.WARNING)  # It announces each stop.
        is_example, hints = self.reference is None, list[str]()

        def greet(gateway: Gateway) -> None:
            print(reword(_greeting(gateway, self.server, is_example, hints)), flush=True)

        async def prepare(gateway: Gateway) -> None:
            await register_main(gateway)
            if is_example:
                hints.extend([await s.add_example() for s in gateway.services if s.add_example])

        await serve(settings, app, listener, stop, prepare, greet)


def _greeting(gateway: Gateway, server: DevServer, is_example: bool, hints: list[str]) -> str:
    url = gateway.settings.url
    lines = [
        "",
        f"  Gateway      {url}",
        f"  Console      {url}/console",
        f"  Temporal     {server.address} (callers in namespace {CALLERS}, handlers in {HANDLERS})",
        f"  Temporal UI  http://127.0.0.1:{server.ui_port}",
        "",
    ]
    if is_example:
        lines += [
            "Call it with curl, or from a workflow:",
            "",
            f"""  curl {url}/nexus/endpoints/main/services/greeter/greet -d '{{"name": "Ada"}}'""",
            f"  {sys.executable} -m nexusgw_services.example.caller {server.address}",
            *(f"\n{hint}" for hint in hints),
        ]
    else:
        lines += ["See what it serves:", "", f"  curl {url}/nexus/endpoints/main/services"]
    return "\n".join([*lines, "", "Ctrl-C stops all of it."])
