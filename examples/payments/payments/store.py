"""Payments in PostgreSQL. Each write may safely be repeated."""

import asyncpg

from payments.contract import Charge, Payment

_SCHEMA = """
SELECT pg_advisory_xact_lock(hashtext('payments'));  -- Several processes may start at once.
CREATE TABLE IF NOT EXISTS payments (
    id text PRIMARY KEY,
    merchant text NOT NULL,
    "order" text NOT NULL,
    cents bigint NOT NULL,
    state text NOT NULL DEFAULT 'authorized'
)
"""
_FIELDS = 'id, "order", cents, state'


class Store:
    def __init__(self, pool: asyncpg.Pool) -> None:
        self._pool = pool

    async def create_tables(self) -> None:
        await self._pool.execute(_SCHEMA)

    async def add(self, id: str, merchant: str, charge: Charge) -> Payment:
        await self._pool.execute(
            "INSERT INTO payments VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING",
            *(id, merchant, charge.order, charge.cents),
        )
        return Payment(id, charge.order, charge.cents, "authorized")

    async def find(self, id: str, merchant: str) -> Payment | None:
        query = f"SELECT {_FIELDS} FROM payments WHERE id = $1 AND merchant = $2"
        row = await self._pool.fetchrow(query, id, merchant)
        return Payment(**row) if row else None

    async def mark_captured(self, id: str) -> Payment:
        query = f"UPDATE payments SET state = 'captured' WHERE id = $1 RETURNING {_FIELDS}"
        [row] = await self._pool.fetch(query, id)
        return Payment(**row)
