"""How much memory a server holds."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import psutil

from harness.children import Child

_SAMPLE_SECONDS = 0.05


@asynccontextmanager
async def peak_memory(server: Child | None) -> AsyncIterator[dict[str, float]]:
    """Gives a metric that holds the process's highest resident size during the block."""
    metric: dict[str, float] = {}
    if server is None:
        yield metric
        return
    process = psutil.Process(server.process.pid)

    def sample() -> None:
        metric["peak MB"] = max(metric.get("peak MB", 0), process.memory_info().rss / 1e6)

    async def keep_sampling() -> None:
        while True:
            sample()
            await asyncio.sleep(_SAMPLE_SECONDS)

    sampling = asyncio.create_task(keep_sampling())
    try:
        yield metric
        sample()
    finally:
        sampling.cancel()
