"""Test a service through the real gateway, in the test's own process.

`nexusgw.testing.fixtures` has the same as pytest fixtures.
"""

from nexusgw.testing.callbacks import ReceivedCallback
from nexusgw.testing.local import DeadLetterSummary, LocalGateway
from nexusgw.testing.starting import gateway

__all__ = ["DeadLetterSummary", "LocalGateway", "ReceivedCallback", "gateway"]
