"""From the claims of a JWT that has been verified, to what its holder may do."""

from collections.abc import Iterator, Mapping
from typing import Any

from nexusgw.app.caller import Caller
from nexusgw.base.oidc import Oidc
from nexusgw.base.roles import ROLES
from nexusgw.registry.principals import Principal

_SPACE_SEPARATED = ("scope", "scp")


def principal_with(claims: Mapping[str, Any], oidc: Oidc | None) -> Principal:
    """Grants add up. Stored claims get those of today's settings, and none under a new issuer."""
    issuer, held = claims["iss"].rstrip("/"), set(_values_in(claims))
    offered = oidc.grants if oidc and oidc.issuer == issuer else ()
    grants = [grant for grant in offered if (grant.claim, _as_text(grant.value)) in held]
    return Principal(
        # No key's name has a colon, and no issuer has a fragment, so this is nobody else's.
        Caller(f"{issuer}#{claims['sub']}", claims=claims),
        max((grant.role for grant in grants if grant.role), key=ROLES.index, default=None),
        tuple(allowed for grant in grants for allowed in grant.allow),
        tuple(organisation for grant in grants for organisation in grant.organisations),
    )


def _values_in(claims: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Each value with its dotted name. A name may have dots of its own, as `kubernetes.io` has."""
    for name, value in claims.items():
        if name == "email" and _as_text(claims.get("email_verified")) == "false":
            continue  # Anyone can type an address into their own profile.
        if isinstance(value, dict):
            yield from _values_in(value, f"{prefix}{name}.")
        elif isinstance(value, str) and name in _SPACE_SEPARATED:
            yield from ((prefix + name, word) for word in value.split())
        else:
            items = value if isinstance(value, list) else [value]
            yield from ((prefix + name, _as_text(i)) for i in items if isinstance(i, str | int))


def _as_text(value: object) -> str:
    """Providers differ on whether `true` and numbers are strings."""
    return str(value).lower() if isinstance(value, bool) else str(value)
