"""The only module that imports OpenTelemetry. It is loaded when tracing is turned on."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.metadata import entry_points, version

from opentelemetry import context, trace
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExporter
from opentelemetry.trace import SpanKind, StatusCode
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator
from temporalio.contrib.opentelemetry import TracingInterceptor

from nexusgw.base.settings import SetupError
from nexusgw.telemetry.log_context import CallName, describe

_KINDS = {"attempt": SpanKind.INTERNAL, "run": SpanKind.INTERNAL, "callback": SpanKind.CLIENT}
_OTLP = {"http/protobuf": "otlp_proto_http", "grpc": "otlp_proto_grpc"}
_W3C = TraceContextTextMapPropagator()


class Tracer:
    def __init__(self, exporters: Sequence[str]) -> None:
        # An app that has set a provider keeps it. Otherwise its handlers' spans go through ours.
        if isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider):
            trace.set_tracer_provider(_provider(exporters))
        self._tracer = trace.get_tracer("nexusgw", version("nexusgw"))
        self.interceptor = TracingInterceptor()

    @contextmanager
    def span(
        self, step: str, parent: Mapping[str, str], about: CallName | None = None
    ) -> Iterator[None]:
        """Its name is fixed, since backends make labels of span names. `parent` is W3C headers."""
        token = context.attach(self.interceptor.text_map_propagator.extract(parent))
        try:
            with self._tracer.start_as_current_span(
                f"nexusgw.{step}",
                kind=_KINDS.get(step, SpanKind.SERVER),
                record_exception=False,  # An exception's text may quote a payload.
                set_status_on_exception=False,
            ):
                if about is not None:
                    self.name(about)
                try:
                    yield
                except BaseException as error:
                    self.end_with(type(error).__name__, failed=True)
                    raise
        finally:
            context.detach(token)

    def name(self, about: CallName) -> None:
        attributes = {f"nexusgw.{name}": value for name, value in describe(about).items()}
        trace.get_current_span().set_attributes(attributes)

    def link(self, headers: Mapping[str, str]) -> None:
        """Point from the current span to one in what may be another trace."""
        other = trace.get_current_span(_W3C.extract(headers)).get_span_context()
        if other.is_valid:
            trace.get_current_span().add_link(other)

    def end_with(self, outcome: str, *, failed: bool, **attributes: int | bool | None) -> None:
        span = trace.get_current_span()
        given = {"outcome": outcome, **attributes}
        span.set_attributes({f"nexusgw.{k}": v for k, v in given.items() if v is not None})
        if failed:
            span.set_status(StatusCode.ERROR, outcome)

    def headers(self) -> dict[str, str]:
        carrier: dict[str, str] = {}
        _W3C.inject(carrier)
        return carrier

    def ids(self) -> dict[str, str]:
        current = trace.get_current_span().get_span_context()
        if not current.is_valid:
            return {}
        return {"trace_id": f"{current.trace_id:032x}", "span_id": f"{current.span_id:016x}"}


def _provider(exporters: Sequence[str]) -> TracerProvider:
    """It reads its sampler and limits from the variables, and sends what is left at exit."""
    declared = OTELResourceDetector().detect().attributes
    provider = TracerProvider(resource=Resource.create({"service.name": "nexusgw", **declared}))
    for name in exporters:
        provider.add_span_processor(BatchSpanProcessor(_exporter(name)))
    return provider


def _exporter(name: str) -> SpanExporter:
    if name == "otlp":
        variables = ("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", "OTEL_EXPORTER_OTLP_PROTOCOL")
        protocol = next(filter(None, map(os.getenv, variables)), "http/protobuf").strip().lower()
        if protocol not in _OTLP:
            raise SetupError(f"The OTLP protocol is {protocol!r}. Use http/protobuf or grpc.")
        name = _OTLP[protocol]
    installed = entry_points(group="opentelemetry_traces_exporter")
    if name not in installed.names:
        raise SetupError(
            f"The trace exporter {name!r} is not installed. "
            f"Set OTEL_TRACES_EXPORTER to one of: {', '.join(sorted(installed.names))}, none."
        )
    exporter: SpanExporter = installed[name].load()()
    return exporter
