"""The settings under `[auth]`: the identity provider, and what its people may do."""

import re
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, StringConstraints, model_validator
from yarl import URL

from nexusgw.base.policy import PositiveDuration
from nexusgw.base.roles import Grant, TypedRole
from nexusgw.base.sections import Secret, Section
from nexusgw.protocol.allow import is_loopback

DISCOVERY_PATH = "/.well-known/openid-configuration"


def secure_url(text: str) -> str:
    """Whoever could answer in the provider's place could make themselves an admin."""
    url = URL(text)
    if not url.host or url.scheme not in ("https", "http" if is_loopback(url.host) else ""):
        raise ValueError("expected a URL that begins with https://, or http:// on loopback")
    return text


def _site(text: str) -> str:
    """Paths are added to it."""
    if re.search(r"[?#]|//[^/]*@", text):
        raise ValueError("must have no user, password, query or fragment")
    return secure_url(text.strip().rstrip("/"))


def _issuer(text: str) -> str:
    return _site(text).removesuffix(DISCOVERY_PATH)  # Providers' pages often show that URL.


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _as_words(value: Any) -> Any:
    return value.split() if isinstance(value, str) else value


Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class ClaimGrant(Section):
    """What anyone may do whose JWT has this value in this claim."""

    claim: Text
    value: Text | bool | int
    role: TypedRole | None = None
    allow: Annotated[tuple[Grant, ...], BeforeValidator(_as_list)] = ()
    organisations: Annotated[tuple[str, ...], BeforeValidator(_as_list)] = ()

    @model_validator(mode="after")
    def _gives_something(self) -> Self:
        if not (self.role or self.allow):
            raise ValueError(f"the grant for {self.claim} = {self.value!r} needs a role or allow")
        return self


class Oidc(Section):
    issuer: Annotated[str, AfterValidator(_issuer)]
    audience: Text
    grants: tuple[ClaimGrant, ...] = ()
    discovery_token: Secret | None = None
    """For a provider that shows its keys only to those it knows, as Kubernetes does."""

    client_id: Text | None = None
    client_secret: Secret | None = None
    scopes: Annotated[tuple[Text, ...], BeforeValidator(_as_words)] = ("profile", "email")
    console_url: Annotated[str, AfterValidator(_site)] | None = None

    @model_validator(mode="after")
    def _secret_has_client(self) -> Self:
        if self.client_secret and not self.client_id:
            raise ValueError("client_secret needs client_id")
        return self


class Auth(Section):
    oidc: Oidc | None = None
    session_lifetime: PositiveDuration = 8 * 3600
