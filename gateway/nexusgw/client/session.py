"""The HTTP side of a call: sending a request, and sending it again for as long as that helps.

It deals in bytes. `Client` adds types and exceptions to it, and the commands add exit statuses.

No request waits long for its reply. The gateway is asked to say "still running" well within the
timeout, so an operation can take days while a gateway that has gone silent is noticed in seconds.
"""

import asyncio
import inspect
import json
import math
import random
import ssl
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from errno import ECONNREFUSED
from time import monotonic, time
from typing import Any, NamedTuple, Self

import aiohttp
from yarl import URL

from nexusgw.client.paths import operation_path, segment, token_path

KeySource = str | Callable[[], str | Awaitable[str]]

_LONGEST_HOLD_SECONDS = 30
_FIRST_PAUSE_SECONDS = 0.1
_LONGEST_PAUSE_SECONDS = 2
_RETRYABLE_STATUSES = frozenset({408, 429, 500, 502, 503, 504, 520})  # For a proxy's replies.


class Answer(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes
    after_retry: bool = False
    """An earlier try of the same request may have reached the gateway."""

    @property
    def token(self) -> str | None:
        return self.headers.get("Nexus-Operation-Token")

    @property
    def running(self) -> bool:
        """The gateway has the operation, and no outcome yet."""
        return self.status in (201, 202, 408) and self.token is not None

    @property
    def retryable(self) -> bool:
        said = self.headers.get("Nexus-Request-Retryable")
        return said == "true" if said else self.status in _RETRYABLE_STATUSES

    @property
    def leaves_open(self) -> bool:
        """Of an error. A retry that is turned away at the door says nothing of the first try."""
        from_proxy = "Nexus-Request-Retryable" not in self.headers
        at_door = self.status in (401, 403) and "Idempotent-Replayed" not in self.headers
        turned_away = (from_proxy or at_door) and self.status >= 300 and self.token is None
        return self.retryable or (self.after_retry and turned_away)

    def json(self) -> Any:
        return json.loads(self.body) if self.body else None


class Unanswered(Exception):
    """No reply came. The request may have arrived all the same."""


class GatewaySession:
    def __init__(
        self, url: str, key: KeySource | None, timeout: float, tls: ssl.SSLContext | None = None
    ) -> None:
        """Raises `ValueError` for a URL that cannot be a gateway's."""
        url = url.strip()
        parsed = URL(url if "://" in url else f"http://{url}")
        if parsed.scheme not in ("http", "https") or not parsed.host or " " in parsed.host:
            raise ValueError("not an HTTP URL")
        self.url = str(parsed.with_user(None).with_query(None).with_fragment(None)).rstrip("/")
        self._key = key or parsed.password
        self._timeout = timeout
        self._hold = min(timeout / 3, _LONGEST_HOLD_SECONDS)
        self._tls = tls
        self._http: aiohttp.ClientSession | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        if self._http is not None:
            http, self._http = self._http, None
            await http.close()

    async def start(
        self,
        path: str,
        body: bytes,
        headers: Mapping[str, str],
        *,
        retry: bool = True,
        on_token: Callable[[str], None] = lambda token: None,
    ) -> Answer:
        """A 201, an outcome or an error. Every try has the request ID that is in `headers`."""
        headers = {"request-timeout": _duration(self._hold), **headers}
        patience, joined = _Patience(self._timeout, retry), None
        while True:
            began = monotonic()
            answer = await self._persist(patience, "POST", path, body, headers)
            if token := answer.token:
                on_token(token)
            if not (answer.status == 408 and token):
                return answer
            if joined not in (None, token):
                # The policy ignores request IDs, so each try would be a new run. Sit this one out.
                del headers["request-timeout"]
                return await self.request("POST", path, body, headers, seconds=math.inf)
            joined = token
            await self._pause_unless_held(began)

    async def outcome(self, token: str, headers: Mapping[str, str] = {}) -> Answer:
        """An outcome or an error, by long poll."""
        path = f"{token_path(token)}/result?wait={_duration(self._hold)}"
        while True:
            began = monotonic()
            answer = await self._request_patiently("GET", path, headers)
            if not answer.running:
                return answer
            await self._pause_unless_held(began)

    async def cancel(self, token: str) -> Answer:
        """A 202 or an error. An operation is canceled under the route that started it."""
        answer = await self._request_patiently("GET", token_path(token))
        if answer.status != 200:
            return answer
        found = answer.json()
        route = operation_path(found["endpoint_id"], found["service"], found["operation"])
        path = f"{route}/cancel?token={segment(found['token'])}"
        return await self._request_patiently("POST", path)

    async def request(
        self,
        method: str,
        path: str,
        body: bytes = b"",
        headers: Mapping[str, str] = {},
        *,
        seconds: float | None = None,
    ) -> Answer:
        """One try. Raises `ValueError` for a header that HTTP cannot carry."""
        if self._key:
            headers = {"authorization": f"Bearer {await self._secret()}", **headers}
        url, seconds = URL(self.url + path, encoded=True), seconds or self._timeout
        try:
            async with (
                asyncio.timeout(None if seconds == math.inf else seconds),
                self._connections().request(
                    method, url, data=body or None, headers=headers, allow_redirects=False
                ) as response,
            ):
                return Answer(response.status, response.headers, await response.read())
        except (aiohttp.ClientError, OSError) as error:
            refused = isinstance(error, OSError) and error.errno == ECONNREFUSED
            reason = "connection refused" if refused else str(error) or "it did not reply in time"
            raise Unanswered(f"No answer from a gateway at {self.url}: {reason}.") from error

    async def _pause_unless_held(self, began: float) -> None:
        """A gateway that is stopping, or short of memory, holds nobody."""
        if monotonic() - began < self._hold / 2:
            await asyncio.sleep(_FIRST_PAUSE_SECONDS)

    async def _request_patiently(
        self, method: str, path: str, headers: Mapping[str, str] = {}
    ) -> Answer:
        """For a request that is safe to repeat."""
        return await self._persist(_Patience(self._timeout), method, path, b"", headers)

    async def _persist(
        self, patience: "_Patience", method: str, path: str, body: bytes, headers: Mapping[str, str]
    ) -> Answer:
        while True:
            try:
                answer = await self.request(method, path, body, headers, seconds=patience.left())
            except Unanswered as silence:
                patience.has_sent |= not isinstance(silence.__cause__, aiohttp.ClientConnectorError)
                untrusted = isinstance(silence.__cause__, aiohttp.ClientConnectorCertificateError)
                if untrusted or not await patience.after_silence():
                    raise
            else:
                answer, patience.has_sent = answer._replace(after_retry=patience.has_sent), True
                patience.answered()
                if answer.status < 400 or answer.running or not answer.retryable:
                    return answer
                if not await patience.after_error(_retry_after(answer)):
                    return answer

    async def _secret(self) -> str:
        secret = self._key() if callable(self._key) else self._key
        return str(await secret if inspect.isawaitable(secret) else secret).strip()

    def _connections(self) -> aiohttp.ClientSession:
        if self._http is None:
            self._http = aiohttp.ClientSession(
                # No limit, or long polls could hold every connection and starve the starts.
                connector=aiohttp.TCPConnector(limit=0, ssl=self._tls or True),
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=aiohttp.ClientTimeout(),
                skip_auto_headers=["Content-Type"],  # Or no input would arrive as empty bytes.
            )
        return self._http


class _Patience:
    """A request is given up after `timeout` of silence, or `timeout` after its first error."""

    def __init__(self, timeout: float, retry: bool = True) -> None:
        self._timeout = timeout
        self._retry = retry
        self._answered_at = monotonic()
        self._first_error_at = math.inf
        self._pause = _FIRST_PAUSE_SECONDS
        self.has_sent = False

    def left(self) -> float:
        return max(self._answered_at + self._timeout - monotonic(), _FIRST_PAUSE_SECONDS)

    def answered(self) -> None:
        self._answered_at = monotonic()

    async def after_silence(self) -> bool:
        """Pause, if there is time for another try."""
        return await self._pause_before(self._answered_at + self._timeout, 0)

    async def after_error(self, retry_after: float) -> bool:
        self._first_error_at = min(self._first_error_at, monotonic())
        again = await self._pause_before(self._first_error_at + self._timeout, retry_after)
        self.answered()  # The pause was asked for, so it was no silence.
        return again

    async def _pause_before(self, give_up: float, at_least: float) -> bool:
        pause = at_least + self._pause * random.uniform(0.5, 1)
        self._pause = min(self._pause * 2, _LONGEST_PAUSE_SECONDS)
        if not self._retry or monotonic() + pause >= give_up:
            return False
        await asyncio.sleep(pause)
        return True


def _duration(seconds: float) -> str:
    return f"{math.ceil(seconds * 1000)}ms"


def _retry_after(answer: Answer) -> float:
    """The gateway gives seconds. A proxy may give a date."""
    text = answer.headers.get("Retry-After", "").strip()
    with suppress(ValueError):
        if text.isdecimal():
            return int(text)
        return max(parsedate_to_datetime(text).timestamp() - time(), 0)
    return 0
