"""The echo on one connection, with PostgreSQL behind a proxy that adds a round trip of 2 ms."""

from functools import partial

from harness.network import Network, bad_network
from harness.release import VERSION
from loadtest.bench.frame import Bound, Contender
from loadtest.bench.stage import Stage, proxied_calls_to
from loadtest.bench.wrk import Calls

BOUNDS = [Bound("calls/s", "PostgreSQL", VERSION, at_least=1.7, aim=2.5)]

_ROUND_TRIP_SECONDS = 0.002


async def contenders(stage: Stage) -> dict[str, Contender]:
    found: dict[str, Contender] = {}
    for name, start in (("PostgreSQL", stage.gateway), (VERSION, stage.release)):
        network = await stage.keep(bad_network(await stage.postgres()))
        calls = proxied_calls_to(await start(database=network.url), connections=1)
        network.latency = _ROUND_TRIP_SECONDS
        await calls(1)
        found[name] = partial(_round, calls, network)
    return found


async def _round(calls: Calls, network: Network, seconds: int) -> dict[str, float]:
    """The round trips include those of the background passes."""
    before = network.round_trips
    figures = await calls(seconds)
    trips = (network.round_trips - before) / seconds
    return figures | {"round trips/call": trips / figures["calls/s"]}
