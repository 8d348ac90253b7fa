"""Work on a large body, kept off the event loop so that other calls go on meanwhile."""

import asyncio
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from typing import TypeVar
from weakref import WeakValueDictionary

T = TypeVar("T")

INLINE_BYTES = 32 * 1024
"""The costliest JSON of this size takes about 10 ms. Usual JSON takes less than waking a thread."""

is_abandoned: ContextVar[Callable[[], bool]] = ContextVar("is_abandoned", default=lambda: False)
"""Whether the sender of the running task's body has disconnected."""

_threads = ThreadPoolExecutor(4, "nexusgw-body")
_locks: WeakValueDictionary[Hashable, asyncio.Lock] = WeakValueDictionary()


async def offload(caller: Hashable, size: int, work: Callable[[], T]) -> T:
    """Each caller has one thread at most, so its bodies delay only each other."""
    if size <= INLINE_BYTES:
        return work()
    loop = asyncio.get_running_loop()
    had_to_wait = (loop, caller) in _locks  # A lock lives as long as anyone holds or awaits it.
    lock = _locks.setdefault((loop, caller), asyncio.Lock())
    async with lock:
        if had_to_wait and is_abandoned.get()():  # Or a flood would go on long after it has ended.
            raise ConnectionResetError
        return await loop.run_in_executor(_threads, copy_context().run, work)
