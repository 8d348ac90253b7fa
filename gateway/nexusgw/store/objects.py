"""The object store: a folder, or S3 and its like."""

import asyncio
import hashlib
import os
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from nexusgw.base.log import log
from nexusgw.base.settings import Settings
from nexusgw.base.tasks import Outage
from nexusgw.store.connect import sqlite_path

if TYPE_CHECKING:
    from obstore.store import ObjectStore

_TIMEOUT = timedelta(seconds=8)
_YES = ("true", "1", "yes", "on")
_CLIENT_OPTIONS = (
    *("proxy_url", "proxy_ca_certificate", "proxy_excludes", "allow_invalid_certificates"),
    *("connect_timeout", "pool_idle_timeout", "pool_max_idle_per_host", "user_agent"),
)
_SEGMENT_LENGTH = 160  # A file name has 255 bytes, and a key in S3 has 1,024.


def object_key(*names: str) -> str:
    """Each name stays one segment, whatever it holds."""
    return "/".join(map(_segment, names))


def _segment(name: str) -> str:
    # Stores escape % again, each in its own way, and treat these three as no name at all.
    escaped = quote(name, safe=" !$&'()+,;=@:").replace("%", "^")
    if escaped in ("", ".", ".."):
        return f"^{escaped}"
    if len(escaped) > _SEGMENT_LENGTH:
        return f"{escaped[:100]}^^{hashlib.sha256(name.encode()).hexdigest()[:32]}"
    return escaped


def _write_durably(root: Path, key: str, data: bytes) -> None:
    if {"", ".", ".."} & set(key.split("/")):
        raise ValueError(f"{key!r} is not an object's key")
    file = root / key
    draft = file.with_name(f"{file.name}#{secrets.randbits(60)}")  # Listings leave such names out.
    existing = next(folder for folder in (root, *root.parents) if folder.exists())
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        draft.write_bytes(data)
        _sync(draft)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
    # A name is stored in its folder, and any folder on the way may be new.
    for folder in file.parents:
        if folder.is_relative_to(existing):
            _sync(folder)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _client_options() -> Any:
    """Given any option for its client, the library reads no other from the environment."""
    given = {name: os.getenv(f"AWS_{name.upper()}", "").strip() for name in _CLIENT_OPTIONS}
    allow_http = os.getenv("AWS_ALLOW_HTTP", "").strip().lower() in _YES
    own = {"timeout": _TIMEOUT, "allow_http": allow_http}
    return {name: value for name, value in given.items() if value} | own


class Objects:
    """Every failure is an `Outage`. Credentials come from the usual `AWS_*` variables."""

    def __init__(self, settings: Settings) -> None:
        database = sqlite_path(settings.database)
        default = (database.parent if database else Path(".nexusgw")) / "objects"
        self.location = settings.objects or str(default)
        self._trouble = False

    @property
    def is_local(self) -> bool:
        return not self.location.startswith("s3://")

    async def put(self, key: str, data: bytes) -> None:
        """It returns once a power cut could no longer lose the object."""
        with self._errors():
            if self.is_local:  # The library's own write is never synced.
                await asyncio.to_thread(_write_durably, self._folder, key, data)
            else:
                await self._store.put_async(key, data)

    async def get(self, key: str) -> bytes | None:
        with self._errors():
            try:
                return bytes(await (await self._store.get_async(key)).bytes_async())
            except FileNotFoundError:
                return None

    async def keys(self, prefix: str) -> list[str]:
        """All that are under a folder."""
        with self._errors():
            return [
                found["path"] async for page in self._store.list_async(prefix) for found in page
            ]

    async def delete(self, keys: Sequence[str]) -> None:
        """Those that are there."""
        with self._errors():
            for some in ([key] for key in keys) if self.is_local else [keys]:
                with suppress(FileNotFoundError):  # Only a folder minds, and stops at the first.
                    await self._store.delete_async(some)

    async def delete_under(self, prefix: str) -> None:
        if keys := await self.keys(prefix):
            await self.delete(keys)

    @property
    def _folder(self) -> Path:
        return Path(self.location.removeprefix("file://")).expanduser().absolute()

    @cached_property
    def _store(self) -> "ObjectStore":
        from obstore.store import LocalStore, S3Store  # Most gateways never need it.

        if self.is_local:
            return LocalStore(self._folder, automatic_cleanup=True, mkdir=True)
        return S3Store.from_url(
            self.location,
            retry_config={"max_retries": 0},  # Whoever calls has a schedule for trying again.
            client_options=_client_options(),
        )

    @contextmanager
    def _errors(self) -> Iterator[None]:
        from obstore.exceptions import BaseError

        try:
            yield
        except (BaseError, OSError) as error:
            if not self._trouble:
                log.error("The object store is unavailable: %r", error)
            self._trouble = True
            raise Outage("The object store is unavailable") from error
        self._trouble = False
