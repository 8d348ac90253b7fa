"""Echoes of 128 KiB and of 1 MiB of short JSON strings, on one connection.

It also times small calls on 8 more connections beside the larger echo.
"""

import asyncio
import json
from functools import partial

from harness.gateways import GatewayProcess
from loadtest.bench.frame import Bound, Contender
from loadtest.bench.stage import Stage, calls_to
from loadtest.bench.wrk import Calls

BOUNDS = [
    Bound("ms/MiB", "1 MiB", "128 KiB", at_most=1.5, aim=1),
    Bound("p99 ms", "small calls beside 1 MiB", at_most=100),
]
ROUNDS = 3

_MIB = 1 << 20


async def contenders(stage: Stage) -> dict[str, Contender]:
    gateway = await stage.gateway()
    small, large = calls_to(gateway, connections=8), _echoes(gateway, _MIB)
    return {
        "128 KiB": partial(_by_size, _echoes(gateway, _MIB // 8)),
        "1 MiB": partial(_by_size, large),
        "small calls alone": small,
        "small calls beside 1 MiB": partial(_beside, small, large),
    }


def _echoes(gateway: GatewayProcess, size: int) -> Calls:
    """Many short strings, which cost more to check and convert than one long one."""
    paths = [f"orders.lines.item_{n:05}.price" for n in range(size // 32)]
    body = json.dumps({"paths": paths}, separators=(",", ":")).encode()
    return calls_to(gateway, "bench/echo_paths", connections=1, body=body, expected=body)


async def _by_size(calls: Calls, seconds: int) -> dict[str, float]:
    figures = await calls(seconds)
    return figures | {"ms/MiB": figures["p50 ms"] * _MIB / len(calls.body)}


async def _beside(small: Calls, large: Calls, seconds: int) -> dict[str, float]:
    figures, _ = await asyncio.gather(small(seconds), large(seconds))
    return figures
