"""Creating, rotating, revoking and checking API keys."""

import hashlib
import secrets
from collections.abc import Mapping

from nexusgw.protocol.errors import conflict, quoted, unauthorized, unknown_name
from nexusgw.registry.keys import Credential, Key, KeySpec
from nexusgw.registry.mirror import Mirror
from nexusgw.registry.registry import Registry
from nexusgw.store.admin import AuditRecord
from nexusgw.store.store import Store

SECRET_PREFIX = "ngw_"


class Keyring:
    def __init__(self, store: Store, registry: Registry) -> None:
        self._store = store
        self._registry = registry
        self._by_digest = Mirror(self._load)
        self._parsed: dict[str, Key] = {}

    async def refresh(self) -> None:
        await self._by_digest.refresh()

    def all(self) -> list[Key]:
        return sorted(self._parsed.values(), key=lambda key: key.name)

    def named(self, name: str) -> Key:
        """A revoked key keeps its name."""
        for key in self._parsed.values():
            if key.name == name:
                return key
        raise unauthorized(f"There is no key named {quoted(name)}.")

    async def authenticate(self, secret: str) -> Key | None:
        found = await self._by_digest.get(_digest(secret))
        if found is None:
            return None
        key, expires_at = found
        return key if expires_at is None or expires_at > self._store.now() else None

    async def create(self, spec: KeySpec, actor: str) -> tuple[Key, str]:
        """Return the key and its secret, which is not stored. A revoked name may be used again."""
        await self.refresh()
        old = next((key for key in self.all() if key.name == spec.name), None)
        if old is not None and old.is_active(self._store.now()):
            raise conflict(f"A key named {spec.name!r} exists. Rotate it, or revoke it first.")
        allow = tuple([await self._pinned(grant) for grant in spec.allow])
        key = Key(**{**dict(spec), "allow": allow}, version=old.version if old else 0)
        return await self._issue(key, (), "key.create", actor)

    async def rotate(self, name: str, overlap: float, actor: str) -> tuple[Key, str]:
        """Add a secret. The earlier ones work for `overlap` seconds more, at most."""
        key, now = await self._named(name), self._store.now()
        if not key.is_active(now):
            raise conflict(f"Key {name!r} is revoked. Create it again.")
        until = now + round(overlap * 1000)
        kept = tuple(
            old.model_copy(update={"expires_at": min(old.expires_at or until, until)})
            for old in key.credentials
            if old.expires_at is None or old.expires_at > now
        )
        return await self._issue(key, kept, "key.rotate", actor)

    async def revoke(self, name: str, actor: str) -> Key:
        return await self._save(await self._named(name), (), "key.revoke", actor)

    async def _pinned(self, grant: str) -> str:
        """A grant holds the endpoint's ID, so that a rename neither drops it nor moves it."""
        endpoint, rest = grant.split("/", 1)
        return grant if endpoint == "*" else f"{(await self._registry.resolve(endpoint)).id}/{rest}"

    async def _named(self, name: str) -> Key:
        await self.refresh()
        keys = {key.name: key for key in self.all()}
        if name not in keys:
            raise unknown_name("key", name, keys)
        return keys[name]

    async def _issue(
        self, key: Key, kept: tuple[Credential, ...], action: str, actor: str
    ) -> tuple[Key, str]:
        secret = SECRET_PREFIX + secrets.token_hex(32)
        credential = Credential(digest=_digest(secret), created_at=self._store.now())
        return await self._save(key, (*kept, credential), action, actor), secret

    async def _save(
        self, key: Key, credentials: tuple[Credential, ...], action: str, actor: str
    ) -> Key:
        key = key.model_copy(update={"credentials": credentials, "version": key.version + 1})
        detail = key.model_dump_json(exclude={"credentials"})
        audit = AuditRecord(self._store.now(), actor, action, key.name, detail)
        if not await self._store.admin.save_key(
            key.name, key.version, key.model_dump_json(), audit
        ):
            raise conflict(f"Key {key.name!r} has just been changed. Try again.")
        await self.refresh()
        return key

    async def _load(self) -> Mapping[str, tuple[Key, int | None]]:
        self._parsed = {
            record: self._parsed.get(record) or Key.model_validate_json(record)
            for record in await self._store.admin.keys()
        }
        keys = self._parsed.values()
        return {c.digest: (key, c.expires_at) for key in keys for c in key.credentials}


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
