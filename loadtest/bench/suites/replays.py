"""Duplicates of 1,000 closed operations on 64 connections, which the ledger answers."""

import json

from harness.gateways import GatewayProcess
from loadtest.bench.frame import Bound, Contender
from loadtest.bench.stage import ECHO, Stage, calls_to
from loadtest.bench.wrk import BODY

BOUNDS = [Bound("calls/s", "SQLite", "bare aiohttp", at_least=0.25, aim=0.45)]

_OPERATIONS = 1000


async def contenders(stage: Stage) -> dict[str, Contender]:
    return {
        "SQLite": await _replays(await stage.gateway()),
        "bare aiohttp": await stage.bare_aiohttp(),
        "PostgreSQL": await _replays(await stage.gateway(database=await stage.postgres())),
    }


async def _replays(gateway: GatewayProcess) -> Contender:
    for number in range(_OPERATIONS):
        await gateway.http.start(ECHO, json.loads(BODY), id=f"replay-{number}")
    return calls_to(gateway, replays=_OPERATIONS)
