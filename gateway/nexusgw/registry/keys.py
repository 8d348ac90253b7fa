"""What an API key is, and what it allows."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, model_validator

from nexusgw.app.caller import Caller
from nexusgw.base.roles import Grant, Role, TypedRole
from nexusgw.base.settings import Section
from nexusgw.registry.principals import Principal

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}")

# A role is stored as a grant on an endpoint that cannot exist. Release 0.1.0 stops reading all keys
# if one has a field that it does not know. This way it gives the key only its other grants, and
# keeps the role when it rotates the key.
_STORED_ROLES: dict[str, Role] = {"role:viewer/*/*": "viewer", "role:operator/*/*": "operator"}


def _check_name(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise ValueError("a name has 1 to 100 letters, digits, dots, hyphens and underscores")
    return name


class KeySpec(Section):
    """What an operator declares."""

    name: Annotated[str, AfterValidator(_check_name)]
    allow: tuple[Grant, ...] = ()
    organisations: tuple[str, ...] = ()
    role: TypedRole | None = None
    admin: bool = False
    """The same as the role `admin`."""
    temporal: bool = False
    """A Temporal cluster holds this key, so its callback URL may be believed."""

    @model_validator(mode="after")
    def _allows_something(self) -> Self:
        if not (self.admin or self.role or self.allow):
            raise ValueError(
                "an API key needs a grant (--allow ENDPOINT/SERVICE/OPERATION), a --role or --admin"
            )
        if self.admin and self.role not in (None, "admin"):
            raise ValueError(
                f"--admin is the role admin, so it cannot go with the role {self.role}"
            )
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

    @classmethod
    def from_stored(cls, record: str) -> Self:
        key = cls.model_validate_json(record)
        role = "admin" if key.admin else next(filter(None, map(_STORED_ROLES.get, key.allow)), None)
        allow = tuple(grant for grant in key.allow if grant not in _STORED_ROLES)
        return key.model_copy(update={"role": role, "allow": allow})

    def stored(self) -> str:
        """With no defaults, so that an older release can read it until a newer field is set."""
        role = [grant for grant, role in _STORED_ROLES.items() if role == self.role]
        fields = {"allow": (*self.allow, *role), "role": None}
        return self.model_copy(update=fields).model_dump_json(exclude_defaults=True)

    def principal(self) -> Principal:
        caller = Caller(self.name)
        return Principal(caller, self.role, self.allow, self.organisations, self.temporal)

    def is_active(self, now: int) -> bool:
        return any(c.expires_at is None or c.expires_at > now for c in self.credentials)
