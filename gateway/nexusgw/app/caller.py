"""Who started the operation that a handler is running."""

from contextvars import ContextVar
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Caller:
    """The identity that the gateway established for a call."""

    key: str | None = None
    """The name of the API key, if the call had one."""

    namespace: str | None = None
    """The calling namespace, if the caller is Temporal."""


current_caller: ContextVar[Caller] = ContextVar("nexusgw.caller")


def caller() -> Caller:
    """Inside a handler, return who called it. On a plain Temporal worker both fields are None."""
    return current_caller.get(Caller())
