"""An echo of 1 MiB of JSON records with decimals, on one connection.

One handler takes them as dataclasses, and the other as plain dictionaries.
"""

import json
import random

from harness.release import VERSION
from loadtest.bench.frame import Bound, Contender
from loadtest.bench.stage import Stage, calls_to

BOUNDS = [
    Bound("calls/s", "dataclasses", f"{VERSION}, dataclasses", at_least=2, aim=5),
    Bound("calls/s", "untyped", f"{VERSION}, untyped", at_least=2, aim=5),
]

_RECORDS = 14_400


async def contenders(stage: Stage) -> dict[str, Contender]:
    gateways = {"": await stage.gateway(), f"{VERSION}, ": await stage.release()}
    body = _sales()
    return {
        prefix + name: calls_to(gateway, operation, connections=1, body=body, expected=body)
        for name, operation in (("dataclasses", "bench/echo_sales"), ("untyped", "bench/echo_any"))
        for prefix, gateway in gateways.items()
    }


def _sales() -> bytes:
    """Each has a price in cents, and a number with all the digits of a float."""
    draw = random.Random(1)
    sales = [
        {"id": n, "price": draw.randrange(100_000) / 100, "score": draw.random(), "sku": f"A-{n}"}
        for n in range(_RECORDS)
    ]
    return json.dumps(sales, separators=(",", ":")).encode()
