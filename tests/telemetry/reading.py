"""Reading what a gateway gives out: a scrape, its log, and the spans that it exports."""

import json
from contextlib import asynccontextmanager
from dataclasses import dataclass

import grpc
from aiohttp import web
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as otlp
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2_grpc as otlp_grpc
from prometheus_client.parser import text_string_to_metric_families

from harness.names import free_port, unique
from harness.receiver import receiving
from harness.waiting import eventually


class Scrape:
    def __init__(self, text):
        self.text = text
        self.families = list(text_string_to_metric_families(text))
        self.samples = [sample for family in self.families for sample in family.samples]

    def __call__(self, name, **labels):
        """The sum of the series that have these labels, or None if there is none."""
        values = [
            sample.value
            for sample in self.samples
            if sample.name == f"nexusgw_{name}" and labels.items() <= sample.labels.items()
        ]
        return sum(values) if values else None


async def scrape(client, until=lambda scraped: True):
    async def matching():
        reply = await client.get("/metrics")
        assert reply.status == 200, reply
        return until(scraped := Scrape(reply.body.decode())) and scraped

    return await eventually(matching)


async def declare(client, target, **spec):
    reply = await client.post("/admin/endpoints", {"name": unique("e"), "target": target, **spec})
    assert reply.status == 201, reply
    return reply.json["name"]


async def logged(process, words, **fields):
    """The first record that says these words and has these fields. Every line must be JSON."""

    def first():
        records = map(json.loads, process.output.split("\n")[:-1])
        found = (r for r in records if words in r["message"] and fields.items() <= r.items())
        return next(found, None)

    return await eventually(first)


@dataclass
class Span:
    name: str
    service: str
    trace: str
    id: str
    parent: str
    failed: bool
    attributes: dict
    linked_traces: list


class Collector(otlp_grpc.TraceServiceServicer):
    """Takes OTLP over HTTP at `url`, and over gRPC at `grpc_url`."""

    def __init__(self):
        self.spans, self.raw = [], b""

    async def span(self, trace, name, **attributes):
        wanted = {f"nexusgw.{key}": value for key, value in attributes.items()}.items()

        def first():
            named = (s for s in self.spans if (s.trace, s.name) == (trace, name))
            return next((s for s in named if wanted <= s.attributes.items()), None)

        return await eventually(first)

    async def lineage(self, span):
        """The names from the root of its trace down to this span."""
        if not span.parent:
            return [span.name]
        parent = await eventually(lambda: [s for s in self.spans if s.id == span.parent])
        return [*await self.lineage(parent[0]), span.name]

    async def Export(self, request, context=None):
        self.raw += request.SerializeToString()
        for batch in request.resource_spans:
            service = _plain(batch.resource.attributes)["service.name"]
            for span in (span for scope in batch.scope_spans for span in scope.spans):
                ids = (id.hex() for id in (span.trace_id, span.span_id, span.parent_span_id))
                failed = span.status.code == span.status.STATUS_CODE_ERROR
                links = [link.trace_id.hex() for link in span.links]
                self.spans.append(
                    Span(span.name, service, *ids, failed, _plain(span.attributes), links)
                )
        return otlp.ExportTraceServiceResponse()

    async def over_http(self, received):
        await self.Export(otlp.ExportTraceServiceRequest.FromString(received.body))
        return web.Response()


@asynccontextmanager
async def collecting():
    collector, server, address = Collector(), grpc.aio.server(), f"127.0.0.1:{free_port()}"
    otlp_grpc.add_TraceServiceServicer_to_server(collector, server)
    server.add_insecure_port(address)
    await server.start()
    try:
        async with receiving() as receiver:
            receiver.answers["/v1/traces"] = collector.over_http
            collector.url, collector.grpc_url = receiver.url, f"http://{address}"
            yield collector
    finally:
        await server.stop(0)


def _plain(attributes):
    return {a.key: getattr(a.value, a.value.WhichOneof("value")) for a in attributes}
