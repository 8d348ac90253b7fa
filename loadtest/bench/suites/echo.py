"""The echo on 64 connections.

As on a proxy's connections, the first request of each and one in 50 after that is a probe of
`/healthz`, which is not counted.
"""

from dataclasses import replace

from harness.release import VERSION
from loadtest.bench import restate
from loadtest.bench.frame import Bound, Contender
from loadtest.bench.stage import Stage, proxied_calls_to

BOUNDS = [
    Bound("calls/s", "SQLite", f"{VERSION} on SQLite", at_least=0.95, aim=1.2),
    Bound("calls/s", "PostgreSQL", f"{VERSION} on PostgreSQL", at_least=0.95, aim=1.2),
    Bound("calls/s", "SQLite", "Restate", at_least=2.5, aim=4),
    Bound("calls/s", "SQLite", "Temporal's route"),
    Bound("calls/s", "SQLite", "bare aiohttp"),
    Bound("calls/s", "PostgreSQL, 2 processes", "PostgreSQL"),
    Bound("peak MB", "SQLite", at_most=200, aim=130),
    Bound("peak MB", "PostgreSQL", at_most=200, aim=130),
]


async def contenders(stage: Stage) -> dict[str, Contender]:
    gateways = {
        "SQLite": await stage.gateway(),
        f"{VERSION} on SQLite": await stage.release(),
        "PostgreSQL": await stage.gateway(database=await stage.postgres()),
        f"{VERSION} on PostgreSQL": await stage.release(database=await stage.postgres()),
    }
    pair = await stage.gateway(database=await stage.postgres(), processes=2)
    return {
        **({"Restate": await restate.echo(stage)} if restate.is_installed() else {}),
        **{name: proxied_calls_to(gateway) for name, gateway in gateways.items()},
        "PostgreSQL, 2 processes": replace(proxied_calls_to(pair), watch=None),
        "Temporal's route": await stage.temporal_route(),
        "bare aiohttp": await stage.bare_aiohttp(),
    }
