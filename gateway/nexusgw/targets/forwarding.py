"""The headers that go on to a target outside this process."""

from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from typing import Any

from nexusgw.base.settings import Secret
from nexusgw.outbound.credentials import read_secret
from nexusgw.registry.targets import HeaderRules, WorkflowHeaderRules
from nexusgw.telemetry import tracing

# These speak of the call to the gateway. The raw request ID above all must stop here: two callers
# who chose the same one would share an operation upstream.
_FOR_THE_GATEWAY = frozenset(
    {"nexus-request-id", "idempotency-key", "request-timeout", "operation-timeout"}
    | {"prefer", "accept", "origin", "user-agent", "temporal-nexus-failure-support"}
)


def passing(headers: Mapping[str, str], rules: HeaderRules) -> dict[str, str]:
    """The caller's headers that the rules let through, under the caller's names."""
    return {
        name: value
        for name, value in headers.items()
        if name not in _FOR_THE_GATEWAY
        and _matches(name, rules.allow)
        and not _matches(name, rules.drop)
    }


def forwarded(headers: Mapping[str, str], rules: HeaderRules) -> dict[str, Any]:
    """All that the target is sent. Values are text, but for the trace of a workflow."""
    passed = passing(headers, rules)
    kept = {name: value for name, value in passed.items() if name not in rules.rename}
    renamed = {new: passed[old] for old, new in rules.rename.items() if old in passed}
    fixed = {name: read_secret(v) if isinstance(v, Secret) else v for name, v in rules.set.items()}
    return kept | _trace(rules) | renamed | fixed


def _trace(rules: HeaderRules) -> dict[str, Any]:
    """It is the gateway's own, so it needs no `allow`."""
    trace = tracing.headers()
    if not trace or _matches("traceparent", rules.drop):
        return {}
    if isinstance(rules, WorkflowHeaderRules):
        return {"_tracer-data": trace}  # Where the tracing interceptor of every SDK looks.
    return {name: value for name, value in trace.items() if not _matches(name, rules.drop)}


def _matches(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)
