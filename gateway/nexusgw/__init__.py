"""A Nexus gateway for Temporal.

The names in `__all__` are the whole Python API. Every module and subpackage is internal.
"""

from nexusgw._app import App
from nexusgw._caller import Caller, caller
from nexusgw._run import FinalError, Run, RunHandler

__all__ = ["App", "Caller", "FinalError", "Run", "RunHandler", "caller"]
