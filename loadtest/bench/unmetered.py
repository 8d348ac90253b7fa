"""The benchmark's app, on a gateway whose metrics have been cut out."""

from loadtest.bench.app import app
from nexusgw.engine import changes
from nexusgw.server.http.metering import Meter
from nexusgw.telemetry import metrics

__all__ = ["app"]


def _replace(owner: object, name: str, stand_in: object) -> None:
    getattr(owner, name)  # If it has been renamed, the comparison would mean nothing.
    setattr(owner, name, stand_in)


_replace(Meter, "around", lambda _, start: start)
_replace(metrics, "committed", lambda writes, seconds: None)
_replace(changes, "report", lambda change: None)
