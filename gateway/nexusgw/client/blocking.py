"""`BlockingClient`: a `Client` for code that has no event loop."""

import asyncio
import os
import ssl
import threading
from collections.abc import Callable, Coroutine
from datetime import timedelta
from typing import Any, Generic, Self, TypeVar, Unpack, overload

from temporalio.converter import DataConverter

from nexusgw.client.client import Client, Handle
from nexusgw.client.operations import AsyncMethod, Declared, InputT, OutputT, PlainMethod
from nexusgw.client.options import StartOptions
from nexusgw.client.session import KeySource

T = TypeVar("T")


class BlockingClient:
    """As `Client`, but each method waits. Any number of threads may share one."""

    def __init__(
        self,
        url: str,
        *,
        key: KeySource | None = None,
        endpoint: str = "main",
        data_converter: DataConverter | None = None,
        timeout: timedelta | float = 30,
        tls: ssl.SSLContext | None = None,
    ) -> None:
        self._client = Client(
            url, key=key, endpoint=endpoint, data_converter=data_converter, timeout=timeout, tls=tls
        )
        self._loop = _LoopThread()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._loop.stop(after=self._client.close)

    @overload
    def call(
        self, operation: Declared[InputT, OutputT], input: InputT, **options: Unpack[StartOptions]
    ) -> OutputT: ...
    @overload
    def call(
        self,
        operation: AsyncMethod[InputT, OutputT],
        input: InputT,
        **options: Unpack[StartOptions],
    ) -> OutputT: ...
    @overload
    def call(
        self,
        operation: PlainMethod[InputT, OutputT],
        input: InputT,
        **options: Unpack[StartOptions],
    ) -> OutputT: ...
    @overload
    def call(self, operation: str, input: Any = None, **options: Unpack[StartOptions]) -> Any: ...
    def call(self, operation: Any, input: Any = None, **options: Unpack[StartOptions]) -> Any:
        return self._loop.run(self._client.call(operation, input, **options))

    @overload
    def start(
        self, operation: Declared[InputT, OutputT], input: InputT, **options: Unpack[StartOptions]
    ) -> "BlockingHandle[OutputT]": ...
    @overload
    def start(
        self,
        operation: AsyncMethod[InputT, OutputT],
        input: InputT,
        **options: Unpack[StartOptions],
    ) -> "BlockingHandle[OutputT]": ...
    @overload
    def start(
        self,
        operation: PlainMethod[InputT, OutputT],
        input: InputT,
        **options: Unpack[StartOptions],
    ) -> "BlockingHandle[OutputT]": ...
    @overload
    def start(
        self, operation: str, input: Any = None, **options: Unpack[StartOptions]
    ) -> "BlockingHandle[Any]": ...
    def start(
        self, operation: Any, input: Any = None, **options: Unpack[StartOptions]
    ) -> "BlockingHandle[Any]":
        handle = self._loop.run(self._client.start(operation, input, **options))
        return BlockingHandle(handle, self._loop)

    @overload
    def handle(self, token: str, *, result_type: type[T]) -> "BlockingHandle[T]": ...
    @overload
    def handle(self, token: str, *, result_type: Any = None) -> "BlockingHandle[Any]": ...
    def handle(self, token: str, *, result_type: Any = None) -> "BlockingHandle[Any]":
        return BlockingHandle(self._client.handle(token, result_type=result_type), self._loop)


class BlockingHandle(Generic[T]):
    """As `Handle`, but each method waits."""

    def __init__(self, handle: Handle[T], loop: "_LoopThread") -> None:
        self._handle = handle
        self._loop = loop

    @property
    def token(self) -> str:
        return self._handle.token

    @property
    def request_id(self) -> str | None:
        return self._handle.request_id

    def result(self, *, max_wait: timedelta | float | None = None) -> T:
        return self._loop.run(self._handle.result(max_wait=max_wait))

    def cancel(self) -> None:
        self._loop.run(self._handle.cancel())


class _LoopThread:
    """It starts on first use, so a server may make its client before it forks its workers."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._running: tuple[asyncio.AbstractEventLoop, threading.Thread, int] | None = None

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        with self._lock:
            if self._running is None:
                loop = asyncio.new_event_loop()
                thread = threading.Thread(target=_serve, args=[loop], name="nexusgw", daemon=True)
                thread.start()
                self._running = loop, thread, os.getpid()
            loop, _, pid = self._running
            if pid != os.getpid():  # The thread stayed in the parent, and this would wait for ever.
                work.close()
                raise RuntimeError("This BlockingClient was in use before a fork. Make a new one.")
            future = asyncio.run_coroutine_threadsafe(work, loop)
        try:
            return future.result()
        finally:
            future.cancel()  # After Ctrl-C it must not go on trying.

    def stop(self, after: Callable[[], Coroutine[Any, Any, None]]) -> None:
        with self._lock:
            running, self._running = self._running, None
            if running is not None and running[2] == os.getpid():
                loop, thread, _ = running
                asyncio.run_coroutine_threadsafe(_cancel_all(after), loop).result()
                loop.call_soon_threadsafe(loop.stop)
                thread.join()


def _serve(loop: asyncio.AbstractEventLoop) -> None:
    loop.run_forever()
    loop.close()


async def _cancel_all(then: Callable[[], Coroutine[Any, Any, None]]) -> None:
    """Threads that are still waiting get a `CancelledError`."""
    calls = asyncio.all_tasks() - {asyncio.current_task()}
    for call in calls:
        call.cancel()
    await asyncio.gather(*calls, return_exceptions=True)
    await then()
