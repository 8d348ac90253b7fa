"""The object store: a folder, or S3 and its like."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from nexusgw.base.log import log
from nexusgw.base.settings import Settings
from nexusgw.base.tasks import Outage
from nexusgw.store.connect import sqlite_path

if TYPE_CHECKING:
    from obstore.store import ObjectStore

_TIMEOUT = timedelta(seconds=8)
_YES = ("true", "1", "yes", "on")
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
        with self._errors():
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

    async def delete_under(self, prefix: str) -> None:
        if keys := await self.keys(prefix):
            with self._errors():
                await self._store.delete_async(keys)

    @cached_property
    def _store(self) -> "ObjectStore":
        from obstore.store import LocalStore, S3Store  # Most gateways never need it.

        if self.is_local:
            folder = Path(self.location.removeprefix("file://")).expanduser()
            return LocalStore(folder, automatic_cleanup=True, mkdir=True)
        # Given any option for its client, the library reads no other from the environment.
        allow_http = os.getenv("AWS_ALLOW_HTTP", "").strip().lower() in _YES
        return S3Store.from_url(
            self.location,
            retry_config={"max_retries": 0},  # Whoever calls has a schedule for trying again.
            client_options={"timeout": _TIMEOUT, "allow_http": allow_http},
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
