"""Policies: how much the gateway promises for an operation, and for how long."""

from collections.abc import Mapping
from typing import Annotated, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    StringConstraints,
)

from nexusgw.protocol.durations import format_duration, parse_duration
from nexusgw.protocol.rates import parse_rate
from nexusgw.protocol.templates import Template, check_path, paths_in

Idempotency = Literal["on", "at_most_once", "off"]
OnDeadline = Literal["cancel", "abandon"]

ANY_CALLER = "*"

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


def _check_rate(rate: object) -> object:
    parse_rate(str(rate))
    return rate


def _check_key(template: str) -> str:
    """With no path, every call would have the same key, which its author hardly meant."""
    if not [check_path(path) for path in paths_in(template)]:
        raise ValueError(
            "expected an input field in braces, such as {account}. "
            "To run all calls one at a time, set max_concurrency = 1"
        )
    return template


KeyTemplate = Annotated[Template, AfterValidator(_check_key)]
_Count = Annotated[int, Field(ge=1, le=10**9)]
_Namespace = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Policy(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    idempotency: Idempotency = "on"
    on_deadline: OnDeadline = "cancel"
    handler_timeout: PositiveDuration = 600
    retention: PositiveDuration = 7 * _DAY
    max_open_time: PositiveDuration = 30 * _DAY
    subject: Template | None = None
    serialize_by: KeyTemplate | None = None
    max_concurrency: _Count | None = None
    rate: Annotated[str, BeforeValidator(_check_rate)] | None = None
    max_queued: _Count | None = None
    allowed_namespaces: Annotated[tuple[_Namespace, ...], Field(min_length=1)] = (ANY_CALLER,)


def _check_pattern(pattern: str) -> str:
    if pattern != "*" and "/" not in pattern:
        raise ValueError("expected SERVICE/OPERATION, SERVICE/* or *")
    return pattern


Pattern = Annotated[str, AfterValidator(_check_pattern)]
Policies = dict[Pattern, Policy]

_DEFAULT = Policy()


def patterns_for(service: str, operation: str) -> tuple[str, ...]:
    """Those that match an operation, with the most specific last."""
    return "*", "*/*", f"{service}/*", f"{service}/{operation}"


def policy_for(policies: Mapping[str, Policy], service: str, operation: str) -> Policy:
    """Combine the policies that match, field by field. The most specific one wins."""
    policy = _DEFAULT
    for pattern in patterns_for(service, operation):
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
