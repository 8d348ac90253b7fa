"""What the identity provider publishes: its endpoints and its signing keys.

What was last read serves for as long as the provider is down. A request may make the gateway read
again, since it may be the first to bring a new key, but all requests together only so often.
"""

import asyncio
import time
from collections.abc import Callable, Mapping
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, Field, ValidationError

from nexusgw.base.log import log
from nexusgw.base.oidc import DISCOVERY_PATH, Oidc, secure_url
from nexusgw.base.sections import SetupError
from nexusgw.base.tasks import Outage
from nexusgw.outbound.client import OutboundClient, Reply, Unreachable
from nexusgw.protocol import limits
from nexusgw.protocol.errors import describe_invalid, quoted, unavailable

Document = TypeVar("Document", bound=BaseModel)
SecureURL = Annotated[str, AfterValidator(secure_url)]
Jwk = dict[str, Any]

REFRESH_SECONDS = 300  # How long a key that the provider has withdrawn may still be believed.
_PAUSE_SECONDS = 10  # Between two readings that requests ask for.
_TIMEOUT_SECONDS = 4  # A reading is two requests, and Temporal waits 10 s for its answer.


class ProviderMetadata(BaseModel):
    issuer: str
    jwks_uri: SecureURL
    authorization_endpoint: SecureURL | None = None
    token_endpoint: SecureURL | None = None
    userinfo_endpoint: SecureURL | None = None
    token_endpoint_auth_methods_supported: list[str] = ["client_secret_basic"]


class _KeySet(BaseModel):
    keys: list[Jwk] = Field(min_length=1)


class Provider:
    def __init__(self, settings: Oidc, outbound: OutboundClient) -> None:
        self.settings = settings
        self.keys: list[Jwk] = []
        """It stays the same object for as long as the keys are the same."""
        self.trouble: str | None = None
        """Why the last reading failed, if it did."""
        self._metadata: ProviderMetadata | None = None
        self._outbound = outbound
        self._asking = asyncio.Lock()
        self._pause_until = 0.0

    async def check(self) -> None:
        """At start-up. A wrong setting stops it, and a provider that is down does not."""
        if self.settings.client_secret:
            self.settings.client_secret.read()
        try:
            await self._read()
        except Outage as error:
            self._note(error)

    async def refresh(self) -> None:
        try:
            await self._read()
        except (Outage, SetupError) as error:
            self._note(error)

    async def metadata(self) -> ProviderMetadata:
        await self._read_unless(lambda: self._metadata)
        assert self._metadata is not None
        return self._metadata

    async def keys_named(self, key_id: str | None) -> list[Jwk]:
        """It is empty only if the provider has just said so. With no ID, it is all of them."""

        def known() -> list[Jwk]:
            return [key for key in self.keys if key_id in (None, key.get("kid"))]

        await self._read_unless(known)
        return known()

    async def request(
        self, method: str, url: str, headers: Mapping[str, str], body: bytes = b""
    ) -> Reply:
        """Raises `Outage` for all that may mend itself."""
        try:
            reply = await self._outbound.request(
                method,
                url,
                {"Accept": "application/json, application/jwk-set+json", **headers},
                body,
                to_provider=True,
                timeout=_TIMEOUT_SECONDS,
                reply_bytes=limits.MIB,
            )
        except Unreachable as error:
            raise Outage(f"The identity provider cannot be reached: {error}") from None
        if reply.status >= 500 or reply.status in (408, 429):
            raise Outage(f"The identity provider answered HTTP {reply.status}")
        return reply

    async def _read_unless(self, is_known: Callable[[], object]) -> None:
        """Temporal takes a 401 as final, so what is missing is never judged from memory."""
        if is_known():
            return
        async with self._asking:
            if is_known():
                return
            if may_ask := time.monotonic() >= self._pause_until:
                await self.refresh()
                self._pause_until = time.monotonic() + _PAUSE_SECONDS
        if self.trouble is not None:
            raise unavailable(
                "The gateway cannot read the identity provider's keys just now. Try again, and if "
                "that does not help, run `nexusgw doctor`."
            )
        if not may_ask:
            raise unavailable(
                "The JWT's signing key was not among the identity provider's a moment ago. "
                f"Try again in {_PAUSE_SECONDS} s."
            )

    async def _read(self) -> None:
        settings = self.settings
        metadata = await self._document(settings.issuer + DISCOVERY_PATH, ProviderMetadata)
        if metadata.issuer.rstrip("/") != settings.issuer:
            raise SetupError(
                f"auth.oidc.issuer is {settings.issuer}, but the provider there calls itself "
                f"{quoted(metadata.issuer)}. Use that."
            )
        if settings.client_id and not (metadata.authorization_endpoint and metadata.token_endpoint):
            raise SetupError(f"Nobody can sign in at {settings.issuer}. Unset auth.oidc.client_id.")
        keys = (await self._document(metadata.jwks_uri, _KeySet)).keys
        self._metadata, self.trouble = metadata, None
        if keys != self.keys:
            self.keys = keys

    async def _document(self, url: str, kind: type[Document]) -> Document:
        token = self.settings.discovery_token
        headers = {"Authorization": f"Bearer {token.read()}"} if token else {}
        reply = await self.request("GET", url, headers)
        if reply.status != 200:
            wrong = "discovery_token" if reply.status in (401, 403) else "issuer"
            raise SetupError(f"{url} answered HTTP {reply.status}. Check auth.oidc.{wrong}.")
        try:
            return kind.model_validate_json(reply.body)
        except ValidationError as error:
            raise SetupError(
                f"{url} is not an identity provider's ({describe_invalid(error)}). "
                "Check auth.oidc.issuer."
            ) from None

    def _note(self, error: Exception) -> None:
        if (trouble := f"{str(error).rstrip('.')}.") != self.trouble:
            log.warning("The keys of %s were not read. %s", self.settings.issuer, trouble)
        self.trouble = trouble
