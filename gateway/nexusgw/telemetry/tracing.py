"""Tracing, as the rest of the gateway sees it. While it is off, all of this does nothing.

An operation stores the context of the request that opened it. Whatever is done for it later, on
any replica, is a child of that span.
"""

import os
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Literal

from temporalio.client import Interceptor

from nexusgw.base.log import log
from nexusgw.ledger.records import Operation, Route
from nexusgw.telemetry.log_context import log_context

if TYPE_CHECKING:
    from nexusgw.telemetry.otel import Tracer

Step = Literal["attempt", "cancel", "complete", "callback", "run"]

_SWITCHES = (
    "OTEL_TRACES_EXPORTER",
    "OTEL_EXPORTER_OTLP_ENDPOINT",
    "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT",
)
_NO_SPAN = nullcontext()

tracer: "Tracer | None" = None


def configure() -> list[Interceptor]:
    """Turn tracing on if the standard variables ask for it. Returns Temporal's interceptor."""
    global tracer
    if tracer is None and (exporters := _exporters()):
        try:
            from nexusgw.telemetry.otel import Tracer

            tracer = Tracer(exporters)
        except ImportError as error:
            # Not fatal: a platform may set these variables for every program that it runs.
            log.warning("Tracing is off (%s). Install nexusgw[opentelemetry].", error)
    return [tracer.interceptor] if tracer else []


def working_on(
    operation: Operation, step: Step, headers: Mapping[str, str] | None = None
) -> AbstractContextManager[None]:
    """Name the operation in this task's log records, and open a span in its trace."""
    log_context.set(about := (operation.route, operation.request_id))
    if tracer is None:
        return _NO_SPAN
    return tracer.span(step, {**(headers or {}), **(operation.trace or {})}, about)


def starting(headers: Mapping[str, str]) -> AbstractContextManager[None]:
    """Open the span of a start request, as a child of its caller's."""
    if tracer is None:
        return _NO_SPAN
    return tracer.span(
        "start", {name: headers.get(name, "") for name in ("traceparent", "tracestate")}
    )


def serving(route: Route, request_id: str) -> None:
    """Name a start request in this task's log records and in its span."""
    log_context.set(about := (route, request_id))
    if tracer is not None:
        tracer.name(about)


def link_to(operation: Operation) -> None:
    """Lead from a repeated request's span to the trace in which the work is done."""
    if tracer is not None and operation.trace:
        tracer.link(operation.trace)


def ended(outcome: str, *, failed: bool) -> None:
    """Say what the current span came to."""
    if tracer is not None:
        tracer.end_with(outcome, failed=failed)


def answered(outcome: str, status: int, *, replayed: bool) -> None:
    """Say what a start came to. A polled call gives the status that it would have had over HTTP."""
    if tracer is not None:
        tracer.end_with(outcome, failed=status >= 500, status=status, replayed=replayed)


def headers() -> dict[str, str]:
    """The W3C headers that make the current span a parent."""
    return tracer.headers() if tracer else {}


def _exporters() -> list[str]:
    switches = [os.getenv(name, "").strip().lower() for name in _SWITCHES]
    if not any(switches) or os.getenv("OTEL_SDK_DISABLED", "").strip().lower() == "true":
        return []
    names = map(str.strip, (switches[0] or "otlp").split(","))
    return [name for name in names if name not in ("", "none")]
