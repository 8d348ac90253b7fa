"""The same app on a gateway whose owner check is broken on purpose, to test the checker."""

from nexusgw.ledger.records import Operation
from tests.chaos.app import app

__all__ = ["app"]

Operation.held_by = lambda self, owner: self.lease is not None
