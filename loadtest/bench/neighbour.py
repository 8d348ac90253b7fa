"""Callers that behave badly. Each runs in a process of its own, so that it delays no measurement.

`python -m loadtest.bench.neighbour NAME URL KEY SECONDS FILE` prints how often it got each status.
The handlers that it leaves behind end once FILE exists.
"""

import asyncio
import gzip
import json
import sys
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import aiohttp
import uvloop

from loadtest.bench.unruly import LARGE

_PAUSE_SECONDS = 0.1  # After a 429, whose Retry-After asks for ten times as long.
_BRIEFLY = {"Request-Timeout": "10ms"}


class Neighbour:
    def __init__(self, session: aiohttp.ClientSession, seconds: float, file: str) -> None:
        self._session = session
        self._until = time.monotonic() + seconds
        self._file = json.dumps(file).encode()
        self.statuses: Counter[int | str] = Counter()

    async def large_results(self) -> None:
        await self._flood(200, lambda: self._post("unruly/large_result", b"0"))

    async def results_together(self) -> None:
        at = b"%f" % (time.time() + 1)
        await asyncio.gather(*(self._post("unruly/large_result", at) for _ in range(200)))

    async def large_bodies(self) -> None:
        body = b'"%s"' % (b"x" * LARGE)
        await self._flood(200, lambda: self._post("unruly/length", body))

    async def gzip_bombs(self) -> None:
        body = gzip.compress(b"[%s1.1]" % (b"1.1," * (LARGE // 4)))
        await self._flood(
            10, lambda: self._post("unruly/count", body, {"Content-Encoding": "gzip"})
        )

    async def abandoned_retries(self) -> None:
        body, same = b'"%s"' % (b"x" * LARGE), {"Nexus-Request-Id": "the same"}
        await self._flood(10, lambda: self._abandon(0.3, self._post("unruly/never", body, same)))

    async def abandoned_polls(self) -> None:
        token = await self._post("unruly/cancelable", self._file)
        poll = f"/operations/{token}/result?wait=300"
        await self._flood(200, lambda: self._abandon(0.1, self._request("GET", poll)))

    async def places(self) -> None:
        await self._flood(64, lambda: self._post("lasting/hold", self._file, _BRIEFLY))

    async def threads(self) -> None:
        await self._flood(64, lambda: self._post("unruly/block", self._file, _BRIEFLY))

    async def cancels(self) -> None:
        async def start_and_cancel() -> None:
            if token := await self._post("unruly/cancelable", self._file):
                await self._post("unruly/cancelable/cancel", b"", {"Nexus-Operation-Token": token})

        await self._flood(16, start_and_cancel)

    async def _flood(self, at_once: int, job: Callable[[], Awaitable[object]]) -> None:
        async def one_after_another() -> None:
            while True:
                await job()

        with suppress(TimeoutError):
            async with asyncio.timeout(self._until - time.monotonic()):
                await asyncio.gather(*(one_after_another() for _ in range(at_once)))

    async def _abandon(self, seconds: float, request: Awaitable[object]) -> None:
        try:
            async with asyncio.timeout(seconds):
                await request
        except TimeoutError:
            self.statuses["abandoned"] += 1

    async def _post(self, name: str, body: bytes, headers: Any = None) -> str | None:
        path = f"/nexus/endpoints/main/services/{name}"
        return await self._request(
            "POST",
            path,
            data=aiohttp.BytesPayload(body, content_type="application/json"),
            headers=headers,
        )

    async def _request(self, method: str, path: str, **options: Any) -> str | None:
        """Gives the operation's token."""
        async with self._session.request(method, path, **options) as response:
            async for _ in response.content.iter_any():
                pass
        self.statuses[response.status] += 1
        if response.status == 429:
            await asyncio.sleep(_PAUSE_SECONDS)
        return response.headers.get("Nexus-Operation-Token")


async def main(name: str, url: str, key: str, seconds: str, file: str) -> None:
    headers, connector = {"Authorization": f"Bearer {key}"}, aiohttp.TCPConnector(limit=0)
    async with aiohttp.ClientSession(url, headers=headers, connector=connector) as session:
        neighbour = Neighbour(session, float(seconds), file)
        print("begun", flush=True)
        await getattr(neighbour, name)()
    print(json.dumps(neighbour.statuses))


if __name__ == "__main__":
    uvloop.run(main(*sys.argv[1:]))
