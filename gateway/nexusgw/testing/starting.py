"""Starting a gateway for a test, and Temporal if the test asks for it."""

import gc
import random
import socket
import tempfile
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_settings import BaseSettings
from pydantic_settings import PydanticBaseSettingsSource as Source

from nexusgw.app.app import App
from nexusgw.app.arguments import wrong
from nexusgw.base.settings import Settings, all_settings
from nexusgw.protocol.errors import describe_invalid
from nexusgw.registry.keys import KeySpec
from nexusgw.runtime.local import register_main, temporal_settings
from nexusgw.server.gateway import Gateway
from nexusgw.temporal.dev_server import DevServer
from nexusgw.testing.callbacks import receiving
from nexusgw.testing.life import Life
from nexusgw.testing.local import LocalGateway

# After a crash the next life waits out the lease. A process never takes over from itself, so a
# short one is safe even at a breakpoint.
_DEFAULTS = {"lease": "500ms", "shutdown_grace": "0s"}
_FIXED = ("database", "host", "port", "processes", "tls")
_PORTS = range(11_000, 31_000)  # Below those that the system gives to outgoing connections.


def gateway(
    app: App, *, temporal: bool | str = False, **settings: Any
) -> AbstractAsyncContextManager[LocalGateway]:
    """Serve `app` on the running event loop, with a ledger in a temporary SQLite file.

    `temporal=True` starts a Temporal server too, and `"HOST:PORT"` uses one that is running. The
    other keywords are settings. None is read from the environment or from `nexusgw.toml`.
    """
    if not isinstance(app, App):
        raise wrong("gateway", "app", "a nexusgw.App", app)
    if not isinstance(temporal, bool | str):
        raise wrong("gateway", "temporal", 'True, False or "HOST:PORT"', temporal)
    if fixed := [name for name in _FIXED if name in settings]:
        raise TypeError(f"gateway({fixed[0]}=...) cannot be set: a test's gateway has its own.")
    _settings(settings)
    return _running(app, temporal, settings)


@asynccontextmanager
async def _running(
    app: App, temporal: bool | str, given: dict[str, Any]
) -> AsyncIterator[LocalGateway]:
    async with AsyncExitStack() as stack:
        stack.callback(gc.set_threshold, *gc.get_threshold())  # A gateway tunes it for itself.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="nexusgw-")))
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        own = {"database": f"sqlite:///{folder}/gateway.db", "port": listener.getsockname()[1]}
        if temporal is True:
            server = _on_free_ports(folder)
            await stack.enter_async_context(server.running())
            own |= temporal_settings(server)
        elif temporal:
            own["temporal"] = temporal
        receiver = await stack.enter_async_context(receiving())
        prepare = partial(_prepare, has_own_temporal=temporal is True)
        begin = partial(Life.begin, _settings(given | own), app, listener, prepare)
        yield LocalGateway(app, await begin(), begin, receiver, stack)


async def _prepare(parts: Gateway, has_own_temporal: bool) -> None:
    if has_own_temporal:
        await register_main(parts)
    if parts.settings.keys_required and not parts.keyring.all():  # Or it would refuse to start.
        await parts.keyring.create(KeySpec(name="first-admin", admin=True), "(test)")


class _GivenSettings(all_settings()):  # type: ignore[misc]
    @classmethod
    def settings_customise_sources(
        cls, settings_cls: type[BaseSettings], init_settings: Source, **others: Source
    ) -> tuple[Source, ...]:
        return (init_settings,)


def _settings(given: dict[str, Any]) -> Settings:
    try:
        return _GivenSettings(**_DEFAULTS | given)
    except ValidationError as error:
        raise ValueError(f"gateway() takes settings: {describe_invalid(error)}.") from None


def _on_free_ports(folder: Path) -> DevServer:
    choose = random.SystemRandom().choice  # A test may have seeded `random`.
    while not (server := DevServer(choose(_PORTS), folder)).has_free_ports():
        pass
    return server
