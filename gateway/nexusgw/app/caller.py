"""Who started the operation that a handler is running."""

from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import KW_ONLY, dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class Caller:
    """The identity that the gateway established for a call."""

    key: str | None = None
    """The name of the API key, if the call had one. For a JWT it is `ISSUER#SUBJECT`, and for a
    webhook's event `webhook:NAME`."""

    namespace: str | None = None
    """The calling namespace, if the caller is Temporal and has proved it."""

    _: KW_ONLY

    claimed_namespace: str | None = None
    """For a polled call, the namespace that its link names, which a workflow can forge. For any
    other call it equals `namespace`."""

    polled: bool = False
    """Whether the gateway took the call from a Temporal task queue."""

    claims: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)
    """The claims of the JWT that began the operation, if one did. A caller is the same caller
    with its next JWT, so they do not count in comparisons."""

    def __post_init__(self) -> None:
        if not self.polled:
            object.__setattr__(self, "claimed_namespace", self.namespace)


_WEBHOOK = "webhook:"  # No key's name has a colon.


def webhook_caller(name: str) -> Caller:
    return Caller(_WEBHOOK + name)


def is_webhook(caller: Caller) -> bool:
    return caller.key is not None and caller.key.startswith(_WEBHOOK)


def is_temporal(caller: Caller) -> bool:
    return caller.polled or caller.namespace is not None


current_caller: ContextVar[Caller] = ContextVar("nexusgw.caller")


def caller() -> Caller:
    """Inside a handler, return who called it. On a plain Temporal worker it knows nobody."""
    return current_caller.get(Caller())
