"""`nexusgw dev`: Temporal, the gateway and its workers, in one command."""

import asyncio
import socket
import sys
from pathlib import Path

from nexusgw.app.app import App
from nexusgw.base.settings import Settings, SetupError, load_settings
from nexusgw.registry.endpoints import MAIN
from nexusgw.runtime.load import EXAMPLE, load_app
from nexusgw.runtime.serve import run_until_signal, serve
from nexusgw.server.gateway import Gateway
from nexusgw.server.http.server import bind
from nexusgw.targets.python.handlers import check_workflows
from nexusgw.temporal import registry as temporal_registry
from nexusgw.temporal.dev_server import CALLERS, HANDLERS, DevServer


def dev(
    reference: str | None,
    port: int | None,
    temporal_port: int,
    data: Path,
    poll: str | None,
    config: Path | None,
) -> None:
    server = DevServer(temporal_port, data.resolve())
    settings = load_settings(
        config,
        port=port,
        poll=poll,
        processes=1,
        database=f"sqlite:///{server.data / 'gateway.db'}",
        temporal=server.address,
        namespace=HANDLERS,
        temporal_callback_url=server.callback_url,
        temporal_ui_url=f"http://127.0.0.1:{server.ui_port}",
    )
    if not settings.on_loopback:
        raise SetupError(
            "`dev` serves this machine only. Unset host and public_url, or use `serve`."
        )
    app = load_app(reference or EXAMPLE)
    if app.lifespan is None:  # Or else it may yet add the workflows.
        check_workflows(app.handlers, app.workflows)
    with bind(settings) as listener:
        run_until_signal(
            lambda stop: _run(server, settings, app, listener, stop, reference is None)
        )


async def _run(
    server: DevServer,
    settings: Settings,
    app: App,
    listener: socket.socket,
    stop: asyncio.Event,
    is_example: bool,
) -> None:
    hints: list[str] = []

    def greet(gateway: Gateway) -> None:
        print(_greeting(gateway, server, is_example, hints), flush=True)

    async def prepare(gateway: Gateway) -> None:
        await _register(gateway)
        if is_example:
            hints.extend([await s.add_example() for s in gateway.services if s.add_example])

    async with server.running():
        await serve(settings, app, listener, stop, prepare, greet)


async def _register(gateway: Gateway) -> None:
    client, main = await gateway.temporal.connected(), await gateway.registry.resolve(MAIN)
    theirs = await temporal_registry.read_registry(client)
    await temporal_registry.apply(
        client, temporal_registry.plan(main, theirs, gateway.settings.url, HANDLERS, take_over=True)
    )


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
