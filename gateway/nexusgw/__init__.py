"""A Nexus gateway for Temporal.

The names in `__all__`, and those of `nexusgw.testing`, are the whole Python API. Every other module
and subpackage is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from nexusgw.app.app import App
from nexusgw.app.caller import Caller, caller
from nexusgw.app.run import FinalError, Run, RunHandler

__all__ = [
    "App",
    "BlockingClient",
    "BlockingHandle",
    "Caller",
    "Client",
    "FinalError",
    "Handle",
    "OutcomePending",
    "OutcomeUnknown",
    "Run",
    "RunHandler",
    "caller",
]

if TYPE_CHECKING:
    from nexusgw.client.blocking import BlockingClient, BlockingHandle
    from nexusgw.client.client import Client, Handle
    from nexusgw.client.errors import OutcomePending
    from nexusgw.protocol.errors import OutcomeUnknown
else:
    # These load on first use: `--help` and Temporal's workflow sandbox import this package too.
    _HOMES = {
        "BlockingClient": "client.blocking",
        "BlockingHandle": "client.blocking",
        "Client": "client.client",
        "Handle": "client.client",
        "OutcomePending": "client.errors",
        "OutcomeUnknown": "protocol.errors",
    }

    def __getattr__(name: str) -> object:
        if name == "testing":
            return import_module("nexusgw.testing")
        if name not in _HOMES:
            raise AttributeError(f"module 'nexusgw' has no attribute {name!r}")
        return getattr(import_module(f"nexusgw.{_HOMES[name]}"), name)
