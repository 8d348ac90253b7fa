"""Somebody whom the gateway has recognised, and what they may do."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Self

from nexusrpc import HandlerError

from nexusgw.app.caller import Caller
from nexusgw.base import services
from nexusgw.base.roles import ROLES, Role
from nexusgw.protocol.errors import unauthorized
from nexusgw.registry.endpoints import MAIN, Endpoint


@dataclass(frozen=True, slots=True)
class Principal:
    caller: Caller
    """Who owns the operations that they start."""
    role: Role | None = None
    allow: tuple[str, ...] = ()
    organisations: tuple[str, ...] = ()
    temporal: bool = False

    @property
    def name(self) -> str | None:
        return self.caller.key

    @property
    def actor(self) -> str:
        """Their name in the audit log."""
        claims = self.caller.claims
        # People can often change these, so the subject stands beside them.
        known_as = claims.get("email") or claims.get("preferred_username") or claims.get("name")
        if isinstance(known_as, str) and known_as.isprintable():
            return f"{known_as} ({self.name})"
        return self.name or "(loopback)"

    @property
    def admin(self) -> bool:
        return self.role == "admin"

    def has(self, role: Role) -> bool:
        return self.role is not None and ROLES.index(self.role) >= ROLES.index(role)

    def require(self, role: Role) -> Self:
        if not self.has(role):
            held = f"has the role {self.role}" if self.role else "has no role"
            raise self.refused(f"{held}, and this needs the role {role}.")
        return self

    def refused(self, reason: str) -> HandlerError:
        """The reason is a sentence that lacks only its subject."""
        if self.caller.claims:
            return unauthorized(f"{self.actor} {reason} Rights come from auth.oidc.grants.")
        return unauthorized(f"API key {self.name!r} {reason}")

    def owns(self, caller: Caller) -> bool:
        return caller.key == self.name

    def reaches(self, endpoint: Endpoint) -> bool:
        by_role = self.admin or (self.role is not None and endpoint.built_in)
        return by_role or any(self._grants_on(endpoint))

    def allows(self, endpoint: Endpoint, service: str, operation: str) -> bool:
        """Whether they may start it."""
        if self.role == "admin":
            return True
        return any(
            s in ("*", service) and o in ("*", operation) for s, o in self._grants_on(endpoint)
        ) or self.has(role_for(endpoint, service, operation))

    def has_exact_grant(self, endpoint: Endpoint, service: str, operation: str) -> bool:
        """Whether they have a grant that spells it out."""
        return (service, operation) in self._grants_on(endpoint)

    def is_trusted_with(self, endpoint: Endpoint, service: str, operation: str) -> bool:
        """Whether a built-in operation may reach beyond what is theirs. A `*` is not enough."""
        route = (endpoint, service, operation)
        return self.has(role_for(*route)) or self.has_exact_grant(*route)

    def _grants_on(self, endpoint: Endpoint) -> Iterator[tuple[str, str]]:
        """An API key's grants hold IDs, and those in the settings names. The two never clash."""
        for grant in self.allow:
            on, service, operation = grant.split("/", 2)
            if on in ("*", endpoint.id, endpoint.name) or (on == MAIN and endpoint.built_in):
                yield service, operation


ANYONE = Principal(Caller(), "admin")
"""Someone on loopback who needs no API key."""


def role_for(endpoint: Endpoint, service: str, operation: str) -> Role:
    """The least role that may start an operation with no grant."""
    return built_in_roles().get(f"{service}/{operation}", "admin") if endpoint.built_in else "admin"


@cache
def built_in_roles() -> dict[str, Role]:
    return {name: role for own in services.parts("roles", "ROLES") for name, role in own.items()}
