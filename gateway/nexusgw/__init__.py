"""A Nexus gateway for Temporal.

The names in `__all__` are the whole Python API. Every module and subpackage is internal.
"""

from nexusgw.app.app import App
from nexusgw.app.caller import Caller, caller
from nexusgw.app.run import FinalError, Run, RunHandler

__all__ = ["App", "Caller", "FinalError", "Run", "RunHandler", "caller"]
