"""The `tallies` table: how many closed operations each strand has.

A strand is one endpoint, one caller and one ending. Operations are indexed by strand, so that one
index serves any filter on the three, and this table says which strands there are.
"""

import hashlib
import random
from functools import lru_cache
from typing import NamedTuple

from nexusgw.ledger.records import Operation
from nexusgw.store.columns import as_json, as_text
from nexusgw.store.database import Database, Tally

_ADD = """
    INSERT INTO tallies (strand, endpoint_id, caller_key, caller_namespace, state, shard, count)
    VALUES ($1, $2, $3, $4, $5, $6, $7)
    ON CONFLICT (strand, shard) DO UPDATE SET count = tallies.count + excluded.count
"""
_READ = """
    SELECT endpoint_id, caller_key, caller_namespace, state, CAST(sum(count) AS BIGINT) FROM tallies
    GROUP BY endpoint_id, caller_key, caller_namespace, state HAVING sum(count) > 0
"""
_SHARD = random.SystemRandom().randrange(64)  # So that replicas seldom wait for each other's row.


class Strand(NamedTuple):
    endpoint_id: str
    caller_key: str | None
    caller_namespace: str | None
    state: str


def tally_of(operation: Operation) -> Tally:
    """Its first argument is the strand's ID."""
    caller = operation.caller
    return _tally_of(operation.route.endpoint_id, caller.key, caller.namespace, operation.state)


@lru_cache(maxsize=4096)
def _tally_of(endpoint_id: str, key: str | None, namespace: str | None, state: str) -> Tally:
    return tally(Strand(endpoint_id, key, namespace and as_text(namespace), state))


def strand_id(strand: Strand) -> int:
    return int.from_bytes(hashlib.sha256(as_json(strand).encode()).digest()[:7])


def tally(strand: Strand) -> Tally:
    return Tally(_ADD, (strand_id(strand), *strand, _SHARD))


async def read(database: Database) -> dict[Strand, int]:
    return {Strand(*strand): count for *strand, count in await database.fetch(_READ)}
