"""Which call the current task works on, for its log records and its spans."""

from contextvars import ContextVar

from nexusgw.ledger.records import Route

CallName = tuple[Route, str]
"""A route and a request ID."""

log_context: ContextVar[CallName | None] = ContextVar("nexusgw.log_context", default=None)
"""Never reset: each request, attempt and callback has a task of its own."""


def describe(about: CallName) -> dict[str, str]:
    route, request_id = about
    return {
        "endpoint": route.endpoint,
        "service": route.service,
        "operation": route.operation,
        "request_id": request_id,
    }
