"""A gateway beside a Temporal of its own, as `dev` and the test kit run it."""

from typing import Any

from nexusgw.registry.endpoints import MAIN
from nexusgw.server.gateway import Gateway
from nexusgw.temporal import registry as temporal_registry
from nexusgw.temporal.dev_server import HANDLERS, DevServer


def temporal_settings(server: DevServer) -> dict[str, Any]:
    return {
        "temporal": server.address,
        "namespace": HANDLERS,
        "temporal_callback_url": server.callback_url,
        "temporal_ui_url": f"http://127.0.0.1:{server.ui_port}",
    }


async def register_main(gateway: Gateway) -> None:
    """Let workflows call the app as endpoint `main`."""
    client, main = await gateway.temporal.connected(), await gateway.registry.resolve(MAIN)
    theirs = await temporal_registry.read_registry(client)
    await temporal_registry.apply(
        client, temporal_registry.plan(main, theirs, gateway.settings.url, HANDLERS, take_over=True)
    )
