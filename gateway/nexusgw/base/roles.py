"""Roles and grants: the two ways in which an API key or a JWT is given rights."""

from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, BeforeValidator

from nexusgw.protocol.errors import quoted

Role = Literal["viewer", "operator", "admin"]
ROLES: tuple[Role, ...] = get_args(Role)
"""Each may do all that the one before it may."""


def _check_role(role: object) -> str:
    if (name := str(role).strip().lower()) not in ROLES:
        raise ValueError(f"{quoted(str(role))} is not a role. Choose viewer, operator or admin")
    return name


def _check_grant(grant: str) -> str:
    """Fill in what `main/*` leaves out."""
    parts = grant.strip().split("/", 2)
    if parts[-1] == "*":
        parts += ["*"] * (3 - len(parts))
    if len(parts) != 3 or any(not part or ("*" in part and part != "*") for part in parts):
        raise ValueError("expected ENDPOINT/SERVICE/OPERATION, each a whole name or *")
    return "/".join(parts)


TypedRole = Annotated[Role, BeforeValidator(_check_role)]
"""A role as somebody typed it."""

Grant = Annotated[str, AfterValidator(_check_grant)]
"""The operations that may be started, as `ENDPOINT/SERVICE/OPERATION`."""
