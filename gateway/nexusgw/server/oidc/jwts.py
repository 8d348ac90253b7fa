"""Verifying the identity provider's JWTs. No message here quotes a JWT's signature."""

import time
from contextlib import suppress
from typing import Any, NamedTuple

import jwt
import msgspec
from nexusrpc import HandlerError

from nexusgw.protocol.errors import quoted, unauthenticated
from nexusgw.registry.claims import principal_with
from nexusgw.registry.principals import Principal
from nexusgw.server.oidc.provider import Jwk, Provider

Claims = dict[str, Any]

# Each with the type of its key. None has a shared secret, which a public key could be passed as.
_ALGORITHMS = {
    **dict.fromkeys(("RS256", "RS384", "RS512", "PS256", "PS384", "PS512"), "RSA"),
    **dict.fromkeys(("ES256", "ES384", "ES512"), "EC"),
    "EdDSA": "OKP",
}
_SKEW_SECONDS = 60  # The provider's clock may be ahead. An expiry gets no such grace.
_SUBJECT_CHARACTERS = 255  # OpenID Connect's limit.
_REMEMBERED = 10_000


class _Verified(NamedTuple):
    principal: Principal
    expires_at: float
    keys: list[Jwk]


class Jwts:
    def __init__(self, provider: Provider) -> None:
        self.provider = provider
        self._verified: dict[str, _Verified] = {}

    async def holder_of(self, text: str) -> Principal:
        """A JWT is verified once, and again if the provider's keys change."""
        known, keys = self._verified.get(text), self.provider.keys
        if known and known.keys is keys and time.time() < known.expires_at:
            return known.principal
        settings = self.provider.settings
        claims = await self.verify(text, settings.audience)
        principal = principal_with(claims, settings)
        if len(self._verified) >= _REMEMBERED:
            del self._verified[next(iter(self._verified))]
        self._verified[text] = _Verified(principal, claims["exp"], self.provider.keys)
        return principal

    async def verify(self, text: str, audience: str) -> Claims:
        """The signature comes last, so that only a JWT that could pass may cost a fetch."""
        header, claims = _read(text)
        if (algorithm := str(header.get("alg"))) not in _ALGORITHMS:
            raise _refused(
                f"is signed with {quoted(algorithm)}. Use one of {', '.join(_ALGORITHMS)}."
            )
        _check_parties(claims, self.provider.settings.issuer, audience)
        _check_times(claims)
        if not (keys := await self.provider.keys_named(header.get("kid"))):
            raise _refused(
                f"is signed with the key {quoted(str(header['kid']))}, which its issuer does not "
                "publish. Get a new one."
            )
        if not any(_is_signed_by(key, text, algorithm) for key in keys):
            raise _refused("has a signature that does not match. Check that it was copied whole.")
        return claims


def _read(text: str) -> tuple[dict[str, Any], Claims]:
    """The claims are stored with operations, so the ledger's own JSON library must take them."""
    try:
        parts = jwt.PyJWS().decode_complete(text, options={"verify_signature": False})
        return parts["header"], msgspec.json.decode(parts["payload"], type=Claims)
    except (jwt.PyJWTError, ValueError, RecursionError):
        raise _refused("cannot be read. Check that it was copied whole, with no quotes.") from None


def _check_parties(claims: Claims, issuer: str, audience: str) -> None:
    if (named := str(claims.get("iss", ""))).rstrip("/") != issuer:
        raise _refused(f"was issued by {quoted(named)}, and this gateway trusts {issuer}.")
    meant = claims.get("aud", [])
    if audience not in (meant := meant if isinstance(meant, list) else [meant]):
        raise _refused(
            f"is for the audience {quoted(', '.join(map(str, meant)))}. "
            f"Ask the identity provider for one with the audience {audience!r}."
        )
    subject = claims.get("sub")
    is_text = isinstance(subject, str) and subject.isprintable()
    if not (is_text and 0 < len(str(subject)) <= _SUBJECT_CHARACTERS):
        raise _refused(f"needs a claim `sub` of 1 to {_SUBJECT_CHARACTERS} printable characters.")


def _check_times(claims: Claims) -> None:
    now, begins, ends = time.time(), claims.get("nbf", 0), claims.get("exp")
    if not (isinstance(begins, int | float) and isinstance(ends, int | float)):
        raise _refused("needs a claim `exp`. It and `nbf` must be numbers of seconds.")
    if ends <= now:
        raise _refused(f"expired {int(now) - int(ends)} s ago. Get a new one.")
    if begins > now + _SKEW_SECONDS:
        raise _refused(f"is not valid for another {int(begins) - int(now)} s. Check the clocks.")


def _is_signed_by(key: Jwk, text: str, algorithm: str) -> bool:
    purpose = (key.get("kty"), key.get("use", "sig"), key.get("alg", algorithm))
    if purpose == (_ALGORITHMS[algorithm], "sig", algorithm):
        with suppress(jwt.PyJWTError):
            jwt.PyJWS().decode(text, jwt.PyJWK(key, algorithm), [algorithm])
            return True
    return False


def _refused(reason: str) -> HandlerError:
    return unauthenticated(f"The JWT {reason}")
