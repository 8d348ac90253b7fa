"""A small table, kept whole in memory."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Generic, TypeVar

from nexusgw.store.batching import Batcher

T = TypeVar("T")


class Mirror(Generic[T]):
    def __init__(self, load: Callable[[], Awaitable[Mapping[str, T]]]) -> None:
        self.entries: Mapping[str, T] = {}
        self._load = load
        self._reloads: Batcher[None, None] = Batcher(self._reload)

    async def refresh(self) -> None:
        """Read the table again. Those who ask together share a read that began after they asked."""
        await self._reloads.submit(None)

    async def get(self, name: str) -> T | None:
        """Temporal takes a 401 or 404 as final, so a miss is never answered from memory."""
        if name not in self.entries:
            await self.refresh()
        return self.entries.get(name)

    async def _reload(self, askers: list[None]) -> list[None]:
        self.entries = await self._load()
        return askers
