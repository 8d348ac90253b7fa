"""What an API key is, and what it allows."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, model_validator

from nexusgw.base.settings import Section
from nexusgw.registry.endpoints import Endpoint

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}")


def _check_name(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise ValueError("a name has 1 to 100 letters, digits, dots, hyphens and underscores")
    return name


def _check_grant(grant: str) -> str:
    """Fill in what `main/*` leaves out."""
    parts = grant.strip().split("/", 2)
    if parts[-1] == "*":
        parts += ["*"] * (3 - len(parts))
    if len(parts) != 3 or any(not part or ("*" in part and part != "*") for part in parts):
        raise ValueError("expected ENDPOINT/SERVICE/OPERATION, each a whole name or *")
    return "/".join(parts)


class KeySpec(Section):
    """What an operator declares."""

    name: Annotated[str, AfterValidator(_check_name)]
    allow: tuple[Annotated[str, AfterValidator(_check_grant)], ...] = ()
    organisations: tuple[str, ...] = ()
    admin: bool = False
    temporal: bool = False
    """A Temporal cluster holds this key, so its callback URL may be believed."""

    @model_validator(mode="after")
    def _allows_something(self) -> Self:
        if not self.admin and not self.allow:
            raise ValueError("a key needs a grant (--allow ENDPOINT/SERVICE/OPERATION) or --admin")
        return self


class Credential(Section):
    digest: str
    """SHA-256. The secret is 256 random bits, so a slow hash would add nothing."""
    created_at: int
    expires_at: int | None = None


class Key(KeySpec):
    """The name owns the operations and request IDs. Its credentials come and go."""

    version: int = 1
    credentials: tuple[Credential, ...] = ()

    def allows(self, endpoint: Endpoint, service: str, operation: str | None = None) -> bool:
        """With no operation: whether it allows any in the service."""
        return self.admin or any(
            e in ("*", endpoint.id)
            and s in ("*", service)
            and (operation is None or o in ("*", operation))
            for e, s, o in (grant.split("/", 2) for grant in self.allow)
        )

    def names(self, endpoint_id: str, service: str, operation: str) -> bool:
        """Whether it is an admin's, or has a grant that spells the operation out."""
        spelt = {f"{endpoint}/{service}/{operation}" for endpoint in ("*", endpoint_id)}
        return self.admin or not spelt.isdisjoint(self.allow)

    def reaches(self, endpoint: Endpoint) -> bool:
        return self.admin or any(grant.split("/")[0] in ("*", endpoint.id) for grant in self.allow)

    def is_active(self, now: int) -> bool:
        return any(c.expires_at is None or c.expires_at > now for c in self.credentials)
