"""What callers import. It needs nothing of the service itself."""

from dataclasses import dataclass
from typing import Literal

import nexusrpc


@dataclass
class Charge:
    order: str
    cents: int


@dataclass
class Payment:
    id: str
    order: str
    cents: int
    state: Literal["authorized", "captured"]


@nexusrpc.service(name="payments")
class Payments:
    authorize: nexusrpc.Operation[Charge, Payment]
    capture: nexusrpc.Operation[str, Payment]
    get: nexusrpc.Operation[str, Payment]
