"""The echo under `serialize_by`, with 10,000 ordering keys and with one.

Calls with one ordering key run one at a time, so they are compared with the plain echo on one
connection.
"""

from loadtest.bench.frame import Bound, Contender
from loadtest.bench.stage import Stage, calls_to

_STORES = ("SQLite", "PostgreSQL")
_BY_ORDER = {"bench/echo": {"serialize_by": "{order}"}}

BOUNDS = [
    bound
    for store in _STORES
    for bound in (
        Bound("calls/s", f"{store}, 10,000 keys", f"{store}, plain", at_least=0.5, aim=0.7),
        Bound("calls/s", f"{store}, one key", f"{store}, one connection", at_least=0.5, aim=0.9),
    )
]


async def contenders(stage: Stage) -> dict[str, Contender]:
    found: dict[str, Contender] = {}
    for store in _STORES:

        async def gateway(store: str = store, **settings: object):
            if store == "PostgreSQL":
                settings["database"] = await stage.postgres()
            return await stage.gateway(**settings)

        plain, serialized = await gateway(), await gateway(policies=_BY_ORDER)
        found |= {
            f"{store}, plain": calls_to(plain, orders=10_000),
            f"{store}, 10,000 keys": calls_to(serialized, orders=10_000),
            f"{store}, one connection": calls_to(plain, connections=1),
            f"{store}, one key": calls_to(serialized),
        }
    return found
