"""Signing a person in by OpenID Connect's authorization code flow, with PKCE (RFC 7636)."""

import base64
import hashlib
import secrets
from contextlib import suppress
from typing import Any
from urllib.parse import quote_plus, urlencode

import msgspec
from yarl import URL

from nexusgw.outbound.client import Reply
from nexusgw.protocol.errors import quoted, unauthenticated
from nexusgw.server.oidc.jwts import Claims, Jwts
from nexusgw.server.oidc.provider import ProviderMetadata


class Challenge(msgspec.Struct, frozen=True):
    """What ties the provider's answer to the browser that asked for it."""

    state: str = msgspec.field(default_factory=lambda: secrets.token_hex(16))
    nonce: str = msgspec.field(default_factory=lambda: secrets.token_hex(16))
    verifier: str = msgspec.field(default_factory=lambda: secrets.token_hex(32))


class CodeFlow:
    def __init__(self, jwts: Jwts, client_id: str, redirect_url: str) -> None:
        self._jwts = jwts
        self._provider = jwts.provider
        self._client_id = client_id
        self._redirect_url = redirect_url

    async def url_for(self, challenge: Challenge) -> str:
        """Where the person goes to prove who they are."""
        endpoint = (await self._provider.metadata()).authorization_endpoint or ""
        digest = hashlib.sha256(challenge.verifier.encode()).digest()
        query = {
            "response_type": "code",
            "client_id": self._client_id,
            "redirect_uri": self._redirect_url,
            "scope": " ".join(dict.fromkeys(("openid", *self._provider.settings.scopes))),
            "state": challenge.state,
            "nonce": challenge.nonce,
            "code_challenge": base64.urlsafe_b64encode(digest).decode().rstrip("="),
            "code_challenge_method": "S256",
        }
        return str(URL(endpoint).update_query(query))

    async def claims_for(self, code: str, challenge: Challenge) -> Claims:
        """Who came back with this code."""
        metadata = await self._provider.metadata()
        issued = await self._redeem(metadata, code, challenge.verifier)
        claims = await self._jwts.verify(issued["id_token"], self._client_id)
        meant_for = (claims.get("nonce"), claims.get("azp", self._client_id))
        if meant_for != (challenge.nonce, self._client_id):
            raise unauthenticated("The identity provider answered another sign-in. Try again.")
        more = await self._user_info(metadata, issued.get("access_token"))
        return more | claims if more.get("sub") == claims["sub"] else claims

    async def _redeem(self, metadata: ProviderMetadata, code: str, verifier: str) -> dict[str, Any]:
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        form = {
            "grant_type": "authorization_code",
            "code": code,
            "code_verifier": verifier,
            "redirect_uri": self._redirect_url,
        }
        if (secret := self._provider.settings.client_secret) is None:
            form["client_id"] = self._client_id
        elif "client_secret_basic" in metadata.token_endpoint_auth_methods_supported:
            pair = f"{quote_plus(self._client_id)}:{quote_plus(secret.read())}"
            headers["Authorization"] = f"Basic {base64.b64encode(pair.encode()).decode()}"
        else:
            form |= {"client_id": self._client_id, "client_secret": secret.read()}
        url, body = metadata.token_endpoint or "", urlencode(form, errors="replace").encode()
        reply = await self._provider.request("POST", url, headers, body)
        if not isinstance((issued := _object_in(reply)).get("id_token"), str):
            raise unauthenticated(
                "The identity provider did not confirm the sign-in "
                f"({quoted(str(issued.get('error', reply.status)))}). Try again, and if that does "
                "not help, have auth.oidc.client_id and client_secret checked."
            )
        return issued

    async def _user_info(self, metadata: ProviderMetadata, access_token: object) -> Claims:
        """Many providers leave groups and addresses out of the ID token, and give them here."""
        if not (metadata.userinfo_endpoint and access_token):
            return {}
        headers = {"Authorization": f"Bearer {access_token}"}
        return _object_in(await self._provider.request("GET", metadata.userinfo_endpoint, headers))


def _object_in(reply: Reply) -> dict[str, Any]:
    with suppress(ValueError):
        return msgspec.json.decode(reply.body, type=dict[str, Any])
    return {}
