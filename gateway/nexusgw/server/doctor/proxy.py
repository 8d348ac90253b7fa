"""The check that a proxy which the environment names is not passed over in silence."""

import os
from collections.abc import AsyncIterator

from nexusgw.base.reports import Report, ok
from nexusgw.server.doctor.findings import PROXY_NOT_USED
from nexusgw.server.gateway import Gateway

_VARIABLES = ("http_proxy", "https_proxy", "all_proxy", "grpc_proxy")


async def variables(gateway: Gateway) -> AsyncIterator[Report]:
    """It names them and leaves out their values, which may hold a password."""
    found = sorted(name for name, url in os.environ.items() if name.lower() in _VARIABLES and url)
    if gateway.settings.outbound.proxy is not None:
        yield ok("Callbacks, targets and destinations are reached through outbound.proxy.")
    elif found:
        names = ", ".join(found)
        yield Report(PROXY_NOT_USED, f"Callbacks, targets and destinations ignore {names}.")
    else:
        yield ok("No proxy is set.")
