"""What a test does with its gateway."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import temporalio.client
from pydantic import ValidationError

from nexusgw.app.app import App
from nexusgw.app.arguments import require_list, wrong
from nexusgw.client.client import Client
from nexusgw.client.options import seconds
from nexusgw.protocol.errors import describe_invalid
from nexusgw.registry.keyring import SECRET_PREFIX
from nexusgw.registry.keys import KeySpec
from nexusgw.testing.callbacks import CallbackReceiver, ReceivedCallback
from nexusgw.testing.life import Life

_TIMEOUT_SECONDS = 10  # A handler with a bug is tried again for this long before the test fails.
_PAGE = 100_000


@dataclass(frozen=True, slots=True)
class DeadLetterSummary:
    """A dead letter: something that would need a person."""

    category: str
    """Such as `unknown_outcome`."""
    source: str
    """For an operation, `ENDPOINT/SERVICE/OPERATION`."""
    reason: str
    token: str | None
    request_id: str | None


class LocalGateway:
    """`nexusgw.testing.gateway` gives one."""

    def __init__(
        self,
        app: App,
        life: Life,
        next_life: Callable[[int], Awaitable[Life]],
        receiver: CallbackReceiver,
        cleanup: AsyncExitStack,
    ) -> None:
        self._app = app
        self._life = life
        self._next_life = next_life
        self._receiver = receiver
        self._cleanup = cleanup
        self._keys: dict[str, KeySpec] = {}
        self._secrets: dict[str, str] = {}
        self._one_key_at_a_time = asyncio.Lock()
        cleanup.push_async_callback(lambda: self._life.end())  # Whichever life it is by then.

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self._life.gateway.settings.port}"

    @property
    def temporal(self) -> temporalio.client.Client:
        """A client for the namespace that the app's workflows run in."""
        if not self._life.gateway.temporal.configured:
            raise RuntimeError("This gateway has no Temporal. Start it with temporal=True.")
        return self._life.gateway.temporal.client

    @property
    def callback_url(self) -> str:
        """Give it to a start, and what the gateway sends there is kept in `callbacks`."""
        return self._receiver.url

    @property
    def callbacks(self) -> Sequence[ReceivedCallback]:
        return self._receiver.received

    def client(
        self, *, key: str | None = None, allow: Sequence[str] = ("*/*/*",), **options: Any
    ) -> Client:
        """A client that is closed with the gateway. `options` are those of `Client`.

        `key` is the name of an API key, which is created with the grants in `allow`.
        """
        options = {
            "data_converter": self._app.data_converter,
            "timeout": _TIMEOUT_SECONDS,
        } | options
        secret = None if key is None else self._secret_source(key, allow)
        client = Client(self.url, key=secret, **options)
        self._cleanup.push_async_callback(client.close)
        return client

    async def wait_for_callback(self, token: str) -> ReceivedCallback:
        """The first callback for that operation, whether it has come or is still to come."""
        if not isinstance(token, str):
            raise wrong("wait_for_callback", "token", "a token, such as handle.token", token)
        try:
            async with asyncio.timeout(3 * _TIMEOUT_SECONDS):
                return await self._receiver.first_for(token)
        except TimeoutError:
            raise TimeoutError(
                f"No callback came for {token}. There is one only if the start had "
                "callback_url=gw.callback_url, and was answered before the operation ended."
            ) from None

    async def dead_letters(self) -> list[DeadLetterSummary]:
        """Oldest first."""
        letters = []
        for _, letter in await self._life.gateway.ledger.dead_letters.read(limit=_PAGE):
            about = letter.operation
            token, request_id = (about.token, about.request_id) if about else (None, None)
            letters.append(
                DeadLetterSummary(letter.category, letter.source, letter.reason, token, request_id)
            )
        return letters

    async def crash(self) -> None:
        """As `kill -9` and a restart: running handlers are cut off, and nothing is recorded."""
        await self._life.crash()
        self._life = await self._next_life(self._life.database.ahead_ms)

    async def advance(self, duration: timedelta | float) -> None:
        """Put the gateway's clock forward, and act on what is then due. Temporal's stays."""
        await self._life.advance(round(seconds("advance", "duration", duration) * 1000))

    def _secret_source(self, name: str, allow: Sequence[str]) -> Callable[[], Awaitable[str]]:
        """The key is created by the client's first request, so that `client()` need not wait."""
        if not isinstance(name, str) or name.startswith(SECRET_PREFIX):
            raise wrong("client", "key", 'a name for the API key, such as "shop"', name)
        require_list("client", "allow", allow, "grants", lambda grant: isinstance(grant, str))
        try:
            spec = KeySpec(name=name, allow=tuple(allow))
        except ValidationError as error:
            raise ValueError(f"client(key=..., allow=...): {describe_invalid(error)}.") from None
        if self._keys.setdefault(name, spec) != spec:
            raise ValueError(f"client(allow=...): API key {name!r} has other grants already.")

        async def secret() -> str:
            async with self._one_key_at_a_time:
                if name not in self._secrets:
                    _, self._secrets[name] = await self._life.gateway.keyring.create(spec, "(test)")
            return self._secrets[name]

        return secret
