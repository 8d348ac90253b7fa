"""Creating, rotating, revoking and checking API keys."""

import hashlib
import secrets
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from nexusgw.app.caller import Caller
from nexusgw.base.oidc import Oidc
from nexusgw.protocol.errors import conflict, quoted, unauthorized, unknown_name
from nexusgw.registry.audit import AuditRecord
from nexusgw.registry.claims import principal_with
from nexusgw.registry.endpoints import Endpoint
from nexusgw.registry.keys import Credential, Key, KeySpec
from nexusgw.registry.mirror import Mirror
from nexusgw.registry.principals import ANYONE, Principal
from nexusgw.registry.registry import Registry
from nexusgw.registry.tables import RegistryTables
from nexusgw.store.database import Database
from nexusgw.store.records import Records, UnreadableRecord

SECRET_PREFIX = "ngw_"


class Keyring:
    def __init__(self, database: Database, registry: Registry, oidc: Oidc | None = None) -> None:
        self._oidc = oidc
        self._now = database.now
        self._tables = RegistryTables(database)
        self._records = Records("api_keys", lambda row: _parse(row[1]), database.unreadable)
        self._registry = registry
        self._by_digest = Mirror(self._load)
        self._by_name: dict[str, Key] = {}
        self._unreadable: dict[str, str] = {}
        """The records that this version cannot read, by the key's name."""

    async def refresh(self) -> None:
        await self._by_digest.refresh()

    def all(self) -> list[Key]:
        return sorted(self._by_name.values(), key=lambda key: key.name)

    def named(self, name: str) -> Key:
        """A revoked key keeps its name."""
        if (key := self._find(name)) is None:
            raise unauthorized(f"There is no API key named {quoted(name)}.")
        return key

    def principal_of(self, caller: Caller, endpoint_id: str) -> Principal:
        """For a call that has been let in already."""
        if caller.claims:
            return self.principal_with(caller.claims)
        if caller.key is not None:
            return self.named(caller.key).principal()
        if caller.polled:  # No API key has this name, so the audit log can tell them apart.
            return Principal(Caller("(polled)"), allow=(f"{endpoint_id}/*/*",))
        return ANYONE

    def principal_with(self, claims: Mapping[str, Any]) -> Principal:
        return principal_with(claims, self._oidc)

    def authorize(self, caller: Caller, endpoint: Endpoint, service: str, name: str) -> None:
        """For a call that acts as somebody, and shows no secret."""
        if caller.key is not None:
            principal = self.principal_of(caller, endpoint.id)
            is_active = bool(caller.claims) or self.named(caller.key).is_active(self._now())
            if not (is_active and principal.allows(endpoint, service, name)):
                wanted = quoted(f"{endpoint.name}/{service}/{name}")
                raise principal.refused(f"is revoked, or has no grant for {wanted}.")

    async def authenticate(self, secret: str) -> Principal | None:
        return await self.holder_of(digest_of(secret))

    async def holder_of(self, digest: str) -> Principal | None:
        """None unless the secret with this digest still works."""
        found = await self._by_digest.get(digest)
        if found is None:
            if any(digest in record for record in self._unreadable.values()):
                raise UnreadableRecord("api_keys")  # A 401 would be final.
            return None
        principal, expires_at = found
        return principal if expires_at is None or expires_at > self._now() else None

    async def create(self, spec: KeySpec, actor: str) -> tuple[Key, str]:
        """Return the key and its secret, which is not stored. A revoked name may be used again."""
        await self.refresh()
        old = self._find(spec.name)
        if old is not None and old.is_active(self._now()):
            raise conflict(
                f"An API key named {spec.name!r} exists. Choose another name, or rotate that one."
            )
        allow = tuple([await self._pinned(grant) for grant in spec.allow])
        role = "admin" if spec.admin else spec.role
        fields = dict(spec) | {"allow": allow, "role": role, "admin": role == "admin"}
        key = Key(**fields, version=old.version if old else 0)
        return await self._issue(key, (), "key.create", actor)

    async def rotate(self, name: str, overlap: float, actor: str) -> tuple[Key, str]:
        """Add a secret. The earlier ones work for `overlap` seconds more, at most."""
        key, now = await self._latest(name), self._now()
        if not key.is_active(now):
            raise conflict(f"API key {name!r} is revoked. Create it again.")
        until = now + round(overlap * 1000)
        kept = tuple(
            old.model_copy(update={"expires_at": min(old.expires_at or until, until)})
            for old in key.credentials
            if old.expires_at is None or old.expires_at > now
        )
        return await self._issue(key, kept, "key.rotate", actor)

    async def revoke(self, name: str, actor: str) -> Key:
        return await self._save(await self._latest(name), (), "key.revoke", actor)

    async def _pinned(self, grant: str) -> str:
        """A grant holds the endpoint's ID, so that a rename neither drops it nor moves it."""
        endpoint, rest = grant.split("/", 1)
        return grant if endpoint == "*" else f"{(await self._registry.resolve(endpoint)).id}/{rest}"

    async def _latest(self, name: str) -> Key:
        await self.refresh()
        if (key := self._find(name)) is None:
            raise unknown_name("key", name, self._by_name)
        return key

    def _find(self, name: str) -> Key | None:
        if name in self._unreadable:
            raise UnreadableRecord("api_keys")
        return self._by_name.get(name)

    async def _issue(
        self, key: Key, kept: tuple[Credential, ...], action: str, actor: str
    ) -> tuple[Key, str]:
        secret = SECRET_PREFIX + secrets.token_hex(32)
        credential = Credential(digest=digest_of(secret), created_at=self._now())
        return await self._save(key, (*kept, credential), action, actor), secret

    async def _save(
        self, key: Key, credentials: tuple[Credential, ...], action: str, actor: str
    ) -> Key:
        key = key.model_copy(update={"credentials": credentials, "version": key.version + 1})
        detail = key.model_dump_json(exclude={"credentials"})
        audit = AuditRecord(self._now(), actor, action, key.name, detail)
        if not await self._tables.save_key(key.name, key.version, key.stored(), audit):
            raise conflict(f"API key {key.name!r} has just been changed. Try again.")
        await self.refresh()
        return key

    async def _load(self) -> Mapping[str, tuple[Principal, int | None]]:
        rows = await self._tables.keys()
        keys = self._records.readable(rows)
        self._by_name = {key.name: key for key in keys}
        self._unreadable = {name: record for name, record in rows if name not in self._by_name}
        return {c.digest: (key.principal(), c.expires_at) for key in keys for c in key.credentials}


def digest_of(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


@lru_cache(maxsize=4096)  # The table is read every second, and seldom changes.
def _parse(record: str) -> Key:
    return Key.from_stored(record)
