"""Work on a large body, kept off the event loop so that other calls go on meanwhile."""

import asyncio
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar
from weakref import WeakValueDictionary

T = TypeVar("T")

INLINE_BYTES = 32 * 1024
"""The costliest JSON of this size takes about 10 ms. Usual JSON takes less than waking a thread."""

_threads = ThreadPoolExecutor(4, "nexusgw-body")
_turns: WeakValueDictionary[Hashable, asyncio.Lock] = WeakValueDictionary()


async def offload(caller: Hashable, size: int, work: Callable[[], T]) -> T:
    """Each caller has one thread at most, so its bodies delay only each other."""
    if size <= INLINE_BYTES:
        return work()
    loop = asyncio.get_running_loop()
    async with _turns.setdefault((loop, caller), asyncio.Lock()):
        return await loop.run_in_executor(_threads, copy_context().run, work)
