"""Policies: how much the gateway promises for an operation, and for how long."""

from collections.abc import Mapping
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, PlainSerializer

from nexusgw.protocol.durations import format_duration, parse_duration

Idempotency = Literal["on", "at_most_once", "off"]
OnDeadline = Literal["cancel", "abandon"]

_DAY = 86400


def _positive(seconds: float) -> float:
    if seconds <= 0:
        raise ValueError("must be longer than zero")
    return seconds


Duration = Annotated[
    float,
    BeforeValidator(lambda text: parse_duration(str(text))),
    PlainSerializer(format_duration),
]
"""Seconds, written as text such as `10m`."""

PositiveDuration = Annotated[Duration, AfterValidator(_positive)]


class Policy(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    idempotency: Idempotency = "on"
    on_deadline: OnDeadline = "cancel"
    handler_timeout: PositiveDuration = 600
    retention: PositiveDuration = 7 * _DAY
    max_open_time: PositiveDuration = 30 * _DAY


def _check_pattern(pattern: str) -> str:
    if pattern != "*" and "/" not in pattern:
        raise ValueError("expected SERVICE/OPERATION, SERVICE/* or *")
    return pattern


Policies = dict[Annotated[str, AfterValidator(_check_pattern)], Policy]

_DEFAULT = Policy()


def policy_for(policies: Mapping[str, Policy], service: str, operation: str) -> Policy:
    """Combine the policies that match, field by field. The most specific one wins."""
    policy = _DEFAULT
    for pattern in ("*", "*/*", f"{service}/*", f"{service}/{operation}"):
        if (match := policies.get(pattern)) is not None:
            policy = _overlaid(policy, match)
    return policy


def with_defaults(policies: Mapping[str, Policy], defaults: Mapping[str, Policy]) -> Policies:
    laid = {
        pattern: _overlaid(defaults.get(pattern, _DEFAULT), p) for pattern, p in policies.items()
    }
    return {**defaults, **laid}


def _overlaid(under: Policy, over: Policy) -> Policy:
    return under.model_copy(update={f: getattr(over, f) for f in over.model_fields_set})
