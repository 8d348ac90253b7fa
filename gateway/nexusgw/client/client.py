"""`Client`: typed calls to a gateway's operations."""

import ssl
from datetime import timedelta
from functools import lru_cache, partial
from typing import Any, Generic, Self, TypeVar, Unpack, overload

from temporalio.converter import DataConverter

from nexusgw.app.arguments import require_converter, wrong
from nexusgw.client.invocation import Invocation
from nexusgw.client.operations import (
    AsyncMethod,
    Declared,
    InputT,
    OutputT,
    PlainMethod,
    callee,
)
from nexusgw.client.options import StartOptions, headers_for, query_for, seconds
from nexusgw.client.paths import operation_path
from nexusgw.client.session import GatewaySession, KeySource
from nexusgw.client.values import ValueConverter

T = TypeVar("T")


class Client:
    """Calls operations through a gateway. One client serves any number of calls at once."""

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
        """`key` is an API key, or a function that gives the current one before each request.

        `timeout` is how long a call goes on trying while the gateway is silent or gives retryable
        errors. It does not limit how long an operation may run.
        """
        if not isinstance(url, str):
            raise wrong("Client", "url", "a string such as https://nexus.example.com", url)
        if not (key is None or callable(key) or isinstance(key, str)):
            raise wrong("Client", "key", "a string, or a function that returns one", key)
        if isinstance(key, str) and not (key.strip() and key.strip().isprintable()):
            raise ValueError("Client(key=...) takes one line of text, or None for no API key.")
        if not isinstance(endpoint, str) or not endpoint:
            raise wrong("Client", "endpoint", "the name of an endpoint", endpoint)
        if not isinstance(tls, ssl.SSLContext | None):
            raise wrong("Client", "tls", "an ssl.SSLContext", tls)
        require_converter("Client", data_converter)
        if not (limit := seconds("Client", "timeout", timeout)):
            raise ValueError("Client(timeout=...) takes a time that is longer than zero.")
        try:
            self._session = GatewaySession(url, key, limit, tls)
        except ValueError:  # The URL is not quoted, since it may hold a key.
            raise ValueError("Client(url=...) takes a URL such as https://example.com.") from None
        self._endpoint = endpoint
        self._values = lru_cache(maxsize=1024)(
            partial(ValueConverter, data_converter or DataConverter.default)
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Close the connections. Operations that are running go on."""
        await self._session.close()

    @overload
    async def call(
        self, operation: Declared[InputT, OutputT], input: InputT, **options: Unpack[StartOptions]
    ) -> OutputT: ...
    @overload
    async def call(
        self,
        operation: AsyncMethod[InputT, OutputT],
        input: InputT,
        **options: Unpack[StartOptions],
    ) -> OutputT: ...
    @overload
    async def call(
        self,
        operation: PlainMethod[InputT, OutputT],
        input: InputT,
        **options: Unpack[StartOptions],
    ) -> OutputT: ...
    @overload
    async def call(
        self, operation: str, input: Any = None, **options: Unpack[StartOptions]
    ) -> Any: ...
    async def call(self, operation: Any, input: Any = None, **options: Unpack[StartOptions]) -> Any:
        """Start an operation, wait for its outcome, and return its result.

        Raises `OperationError` if it failed or was canceled, `OutcomeUnknown` if nobody can tell,
        `OutcomePending` if the client stopped waiting, and `HandlerError` if it was refused.
        """
        invocation, path, headers = self._prepare("call", operation, options)
        max_wait = _max_wait("call", options.get("max_wait"))
        return await invocation.within(max_wait, invocation.call(path, input, headers))

    @overload
    async def start(
        self, operation: Declared[InputT, OutputT], input: InputT, **options: Unpack[StartOptions]
    ) -> "Handle[OutputT]": ...
    @overload
    async def start(
        self,
        operation: AsyncMethod[InputT, OutputT],
        input: InputT,
        **options: Unpack[StartOptions],
    ) -> "Handle[OutputT]": ...
    @overload
    async def start(
        self,
        operation: PlainMethod[InputT, OutputT],
        input: InputT,
        **options: Unpack[StartOptions],
    ) -> "Handle[OutputT]": ...
    @overload
    async def start(
        self, operation: str, input: Any = None, **options: Unpack[StartOptions]
    ) -> "Handle[Any]": ...
    async def start(
        self, operation: Any, input: Any = None, **options: Unpack[StartOptions]
    ) -> "Handle[Any]":
        """Return as soon as the operation has an outcome, or will get one with nobody waiting."""
        invocation, path, headers = self._prepare("start", operation, options)
        headers.setdefault("prefer", "respond-async")  # A slow handler is not waited for.
        max_wait = _max_wait("start", options.get("max_wait"))
        await invocation.within(max_wait, invocation.start(path, input, headers))
        return Handle(invocation)

    @overload
    def handle(self, token: str, *, result_type: type[T]) -> "Handle[T]": ...
    @overload
    def handle(self, token: str, *, result_type: Any = None) -> "Handle[Any]": ...
    def handle(self, token: str, *, result_type: Any = None) -> "Handle[Any]":
        """For an operation that was started earlier, with the same key."""
        if not isinstance(token, str) or not token.strip():
            raise wrong("handle", "token", "the text of an operation's token", token)
        values = self._values(None)
        return Handle(Invocation(self._session, values, result_type, token=token.strip()))

    def _prepare(
        self, method: str, operation: object, options: StartOptions
    ) -> tuple[Invocation, str, dict[str, str]]:
        named, headers = callee(operation), headers_for(method, options)
        route = (named.endpoint or self._endpoint, named.service, named.operation)
        invocation = Invocation(
            self._session,
            self._values(route),
            options.get("result_type") or named.result_type,
            request_id=headers.get("idempotency-key") or headers["nexus-request-id"],
        )
        return invocation, operation_path(*route) + query_for(method, options), headers


class Handle(Generic[T]):
    """An operation that has been started."""

    def __init__(self, invocation: Invocation) -> None:
        self._invocation = invocation

    @property
    def token(self) -> str:
        """The gateway's name for the operation. `Client.handle` makes a handle of it again."""
        assert self._invocation.token is not None
        return self._invocation.token

    @property
    def request_id(self) -> str | None:
        """None for a handle that was made from a token."""
        return self._invocation.request_id

    async def result(self, *, max_wait: timedelta | float | None = None) -> T:
        """Wait for the outcome. It raises what `Client.call` raises."""
        limit = _max_wait("result", max_wait)
        result: T = await self._invocation.within(limit, self._invocation.result())
        return result

    async def cancel(self) -> None:
        """Ask for the operation to be canceled. It may still succeed, so read its result."""
        await self._invocation.within(None, self._invocation.cancel())


def _max_wait(method: str, value: object) -> float | None:
    return None if value is None else seconds(method, "max_wait", value)
