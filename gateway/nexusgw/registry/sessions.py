"""The `sessions` table: who is signed in to the console.

Every page reads its session's row, so deleting the row signs a person out of all replicas at once.
A row says who they are and not what they may do, so a revoked key or a changed grant counts too.
"""

import secrets
from typing import Any

import msgspec

from nexusgw.registry.keyring import Keyring, digest_of
from nexusgw.registry.principals import Principal
from nexusgw.store.columns import as_json
from nexusgw.store.database import Database
from nexusgw.store.records import Records, decoder


class Session(msgspec.Struct, frozen=True, omit_defaults=True):
    """It has one or the other."""

    key_digest: str = ""
    claims: dict[str, Any] = {}


class Sessions:
    def __init__(self, database: Database, keyring: Keyring) -> None:
        self._database = database
        self._keyring = keyring
        decode = decoder(Session)
        self._records = Records("sessions", lambda row: decode(row[1]), database.unreadable)

    async def begin(self, session: Session, seconds: float) -> str:
        """Return its secret, which is not stored. Each new session clears the expired ones away."""
        secret, now = secrets.token_urlsafe(32), self._database.now()
        row = (digest_of(secret), as_json(session), now + round(seconds * 1000))
        async with self._database.transaction() as transaction:
            await transaction.run("DELETE FROM sessions WHERE expires_at <= $1", [(now,)])
            await transaction.run("INSERT INTO sessions VALUES ($1, $2, $3)", [row])
        return secret

    async def holder_of(self, secret: str) -> Principal | None:
        sql = "SELECT digest, record, expires_at FROM sessions WHERE digest = $1"
        row = await self._database.lookup(sql, digest_of(secret))
        if row is None or row[2] <= self._database.now():
            return None
        session: Session = self._records.one(row)
        if session.claims:
            return self._keyring.principal_with(session.claims)
        return await self._keyring.holder_of(session.key_digest)

    async def end(self, secret: str) -> None:
        async with self._database.transaction() as transaction:
            await transaction.run("DELETE FROM sessions WHERE digest = $1", [(digest_of(secret),)])
