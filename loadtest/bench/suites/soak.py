"""The gateway's memory while the echo runs for `--seconds`, with a retention of a minute.

Memory is flat if the last quarter's peak is near the second's.
"""

from functools import partial

from loadtest.bench.frame import Bound, Contender
from loadtest.bench.stage import Stage, calls_to
from loadtest.bench.wrk import Calls

BOUNDS = [
    Bound("peak MB", "SQLite", at_most=250, aim=150),
    Bound("last / second quarter's peak", "SQLite", at_most=1.1),
]
ROUNDS = 1
BY_NAME_ONLY = True


async def contenders(stage: Stage) -> dict[str, Contender]:
    gateway = await stage.gateway(policies={"bench/*": {"retention": "1m"}})
    return {"SQLite": partial(_soak, calls_to(gateway))}


async def _soak(calls: Calls, seconds: int) -> dict[str, float]:
    """Caches fill in the first quarter."""
    quarters = [await calls(max(seconds // 4, 1)) for _ in range(4)]
    peaks = [quarter["peak MB"] for quarter in quarters]
    return {
        "calls/s": sum(quarter["calls/s"] for quarter in quarters) / 4,
        "peak MB": max(peaks),
        "last / second quarter's peak": peaks[3] / peaks[1],
    }
