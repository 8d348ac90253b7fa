"""OAuth 2.0 access tokens, by the client credentials grant (RFC 6749, section 4.4)."""

import asyncio
import json
import re
import time
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import quote_plus, urlencode

from nexusgw.base.settings import Secret
from nexusgw.outbound.client import OutboundClient, Unreachable
from nexusgw.outbound.credentials import read_secret
from nexusgw.outbound.urls import basic
from nexusgw.protocol import limits
from nexusgw.protocol.errors import unavailable

_ASSUMED_SECONDS = 300  # For a server that does not say how long its token lasts.
_USED_PART = 0.9
_ERROR_CODE = re.compile(r"[a-z_]{1,40}")


@dataclass
class AccessTokens:
    """One token serves every call until it is nearly spent, and one request renews it."""

    outbound: OutboundClient
    token_url: str
    client_id: str
    client_secret: Secret
    client_auth: str
    scope: str | None
    audience: str | None
    _header: str = field(default="", init=False, repr=False)
    _renew_at: float = field(default=0, init=False)
    _renewal: asyncio.Task[str] | None = field(default=None, init=False, repr=False)

    async def authorization(self) -> str:
        if time.monotonic() < self._renew_at:
            return self._header
        if self._renewal is None or self._renewal.done():
            self._renewal = asyncio.create_task(self._renew())
        return await asyncio.shield(self._renewal)

    def forget(self, refused: str) -> None:
        if refused == self._header:
            self._renew_at = 0

    async def _renew(self) -> str:
        asked_at, (headers, form) = time.monotonic(), self._request()
        try:
            reply = await self.outbound.request(
                "POST", self.token_url, headers, form, reply_bytes=limits.ALL_HEADERS_BYTES
            )
        except Unreachable as error:
            raise unavailable(f"the OAuth server gave no token: {error}") from None
        code = ""
        with suppress(ValueError, TypeError, RecursionError):
            match answer := json.loads(reply.body):
                case {"access_token": str(token)} if reply.status == 200 and token.isprintable():
                    seconds = float(answer.get("expires_in") or _ASSUMED_SECONDS)
                    self._header = f"Bearer {token}"
                    self._renew_at = asked_at + seconds * _USED_PART
                    return self._header
                case {"error": str(error_code)} if _ERROR_CODE.fullmatch(error_code):
                    code = f", {error_code}"
        raise unavailable(f"the OAuth server gave no token (HTTP {reply.status}{code})")

    def _request(self) -> tuple[dict[str, str], bytes]:
        secret = read_secret(self.client_secret)
        headers = {
            "accept": "application/json",
            "content-type": "application/x-www-form-urlencoded",
        }
        form = {"grant_type": "client_credentials", "scope": self.scope, "audience": self.audience}
        if self.client_auth == "body":
            form |= {"client_id": self.client_id, "client_secret": secret}
        else:
            pair = f"{quote_plus(self.client_id)}:{quote_plus(secret)}"
            headers["authorization"] = basic(pair.encode())
        return headers, urlencode({name: v for name, v in form.items() if v is not None}).encode()
