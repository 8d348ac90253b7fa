"""Which call the current task works on, for its log records and its spans."""

from contextvars import ContextVar

from nexusgw.ledger.records import Route

Subject = tuple[Route, str]
"""A route and a request ID."""

subject: ContextVar[Subject | None] = ContextVar("nexusgw.subject", default=None)
"""Never reset: each request, attempt and callback has a task of its own."""


def describe(about: Subject) -> dict[str, str]:
    route, request_id = about
    return {
        "endpoint": route.endpoint,
        "service": route.service,
        "operation": route.operation,
        "request_id": request_id,
    }
