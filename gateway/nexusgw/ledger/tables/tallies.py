"""The `tallies` table: how many closed operations each group has.

A group is one endpoint, one caller and one final state. Operations are indexed by their group's
ID, so one index serves any filter on the three, and this table says which groups there are. In
both tables the ID's column is called `strand`.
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


class Group(NamedTuple):
    endpoint_id: str
    caller_key: str | None
    caller_namespace: str | None
    state: str


def tally_of(operation: Operation) -> Tally:
    """Its first argument is the group's ID."""
    caller = operation.caller
    return _tally_of(
        operation.route.endpoint_id, caller.key, caller.claimed_namespace, operation.state
    )


@lru_cache(maxsize=4096)
def _tally_of(endpoint_id: str, key: str | None, namespace: str | None, state: str) -> Tally:
    return tally(Group(endpoint_id, key, namespace and as_text(namespace), state))


def group_id(group: Group) -> int:
    return int.from_bytes(hashlib.sha256(as_json(group).encode()).digest()[:7])


def tally(group: Group) -> Tally:
    return Tally(_ADD, (group_id(group), *group, _SHARD))


async def read(database: Database) -> dict[Group, int]:
    return {Group(*group): count for *group, count in await database.fetch(_READ)}
