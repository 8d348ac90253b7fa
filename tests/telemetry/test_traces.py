"""Traces, as a collector receives them from the real OTLP exporters."""

import asyncio
import secrets
import sys

import pytest
from aiohttp import web
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from temporalio.client import Client
from temporalio.contrib.opentelemetry import TracingInterceptor

from harness.callers import calling, failure_of
from harness.gateways import GatewayProcess
from harness.names import unique
from harness.waiting import eventually
from nexusgw.base.settings import SetupError
from nexusgw.telemetry import otel, tracing
from tests.targets.bank import Bank
from tests.telemetry.app import APP
from tests.telemetry.reading import collecting, declare, logged


@pytest.fixture(scope="module")
async def collector():
    async with collecting() as collector:
        yield collector


@pytest.fixture(scope="module")
async def process(collector, cluster, tmp_path_factory):
    env = {"OTEL_EXPORTER_OTLP_ENDPOINT": collector.url, "OTEL_BSP_SCHEDULE_DELAY": "20"}
    settings = {"task_queue": (queue := unique("queue")), **cluster.settings}
    async with GatewayProcess(APP, tmp_path_factory.mktemp("t"), env=env, **settings) as process:
        process.queue = queue
        yield process


@pytest.fixture
def gateway(process):
    return process.http


def new_trace(flags="01"):
    trace = secrets.token_hex(16)
    return trace, {"traceparent": f"00-{trace}-{'1' * 16}-{flags}", "tracestate": "shop=1"}


def child_of(span):
    return f"00-{span.trace}-{span.id}-01"


async def test_one_trace_runs_from_the_caller_workflow_to_the_callback(process, collector, cluster):
    provider, exporter = TracerProvider(), OTLPSpanExporter(f"{collector.url}/v1/traces")
    provider.add_span_processor(BatchSpanProcessor(exporter, schedule_delay_millis=20))
    tracer = provider.get_tracer("caller")
    client = Client(**cluster.callers.config() | {"interceptors": [TracingInterceptor(tracer)]})
    async with (
        calling(client) as callers,
        cluster.endpoint(url=await process.http.services_url()) as endpoint,
    ):
        with tracer.start_as_current_span("checkout") as root:
            assert await callers.call(endpoint.spec.name, "depot/deliver", "tea") == "packed tea"
    await asyncio.to_thread(provider.shutdown)

    trace = f"{root.get_span_context().trace_id:032x}"
    called = ["checkout", "StartWorkflow:CallOnce", "StartNexusOperation:depot/deliver"]
    below_start = {
        "RunWorkflow:Deliver": ["nexusgw.attempt", "StartWorkflow:Deliver"],
        "RunActivity:pack": ["nexusgw.attempt", "StartWorkflow:Deliver", "StartActivity:pack"],
        "nexusgw.callback": [],
    }
    for name, between in below_start.items():
        span = await collector.span(trace, name)
        assert await collector.lineage(span) == [*called, "nexusgw.start", *between, name]
        assert span.service == "nexusgw"
    packing = await logged(process, "Packing", trace_id=trace)
    found = await process.http.get("/admin/operations", q=packing["workflow_id"])
    assert [operation["operation"] for operation in found.json["items"]] == ["deliver"]
    await logged(process, "Delivering", trace_id=trace)


async def test_a_handler_and_its_log_are_inside_the_attempt(process, gateway, collector):
    trace, headers = new_trace()
    seen = (await gateway.start("shop/headers", headers=headers, id="order-1")).json
    await gateway.start("depot/chatter", headers=headers)

    attempt = await collector.span(trace, "nexusgw.attempt", request_id="order-1")
    assert (seen["traceparent"], seen["tracestate"]) == (child_of(attempt), "shop=1")
    start = await collector.span(trace, "nexusgw.start", request_id="order-1")
    assert (start.parent, attempt.parent) == ("1" * 16, start.id)
    assert start.attributes == {
        "nexusgw.endpoint": "main",
        "nexusgw.service": "shop",
        "nexusgw.operation": "headers",
        "nexusgw.request_id": "order-1",
        "nexusgw.outcome": "succeeded",
        "nexusgw.status": 200,
        "nexusgw.replayed": False,
    }
    chatter = await collector.span(trace, "nexusgw.attempt", operation="chatter")
    await logged(process, "Reporting", trace_id=trace, span_id=chatter.id)


async def test_a_run_and_its_log_are_in_the_trace_of_its_call(process, gateway, collector):
    trace, headers = new_trace()
    request = {"handler": "restock", "retry": {"maxAttempts": 1}}
    await gateway.start("runs/execute", request, headers=headers, id="restock-1")

    run = await collector.span(trace, "nexusgw.run", request_id="restock-1")
    assert run.parent == (await collector.span(trace, "nexusgw.start")).id
    await logged(process, "Restocking", request_id="restock-1", trace_id=trace, span_id=run.id)
    await logged(process, "A run raised", request_id="restock-1", operation="execute")
    page = (await gateway.get("/console/operations", q="restock-1")).headers["Location"]
    assert trace.encode() in (await gateway.get(page)).body


async def test_a_replay_links_to_the_trace_that_did_the_work(gateway, collector):
    (first, headers), (second, again) = new_trace(), new_trace()
    for sent in (headers, again):
        await gateway.start("shop/echo", 1, headers=sent, id=first)
    assert (await collector.span(second, "nexusgw.start", replayed=True)).linked_traces == [first]


async def test_each_kind_of_target_is_given_the_trace(process, collector, receiver, tmp_path):
    gateway, (trace, headers) = process.http, new_trace()

    async def attempt_at(target, operation, value):
        on = await declare(gateway, target)
        reply = await gateway.call(operation, value, on=on, headers=headers)
        assert reply.status == 200, reply
        return reply, await collector.span(trace, "nexusgw.attempt", endpoint=on)

    nexus = {"type": "nexus", "url": receiver.url}
    _, attempt = await attempt_at(nexus | {"headers": {"allow": []}}, "s/traced", 1)
    assert receiver.at("/s/traced")[0].headers["traceparent"] == child_of(attempt)
    await attempt_at(nexus | {"headers": {"drop": ["trace*"]}}, "s/untraced", 1)
    assert trace not in str(receiver.at("/s/untraced")[0].headers)

    async with Bank(tmp_path).serving() as address:
        grpc = {"type": "grpc", "address": address}
        reply, attempt = await attempt_at(grpc, "bank.v1.Bank/Transfer", {})
    assert reply.json["metadata"]["traceparent"] == child_of(attempt)

    declared = {"s/o": {"workflow": "Deliver", "task_queue": process.queue}}
    _, attempt = await attempt_at({"type": "workflow", "operations": declared}, "s/o", "tea")
    assert (await collector.span(trace, "RunWorkflow:Deliver")).parent == attempt.id


async def test_a_cancel_and_a_completion_join_the_trace(gateway, collector, receiver):
    async def started(_):
        return web.json_response({"token": "theirs", "state": "running"}, status=201)

    receiver.answers["/s/o"], (trace, headers) = started, new_trace()
    on = await declare(gateway, {"type": "nexus", "url": receiver.url})
    headers["Nexus-Callback-Traceparent"] = "the caller's own"
    reply = await gateway.start("s/o", 1, on=on, headers=headers, callback=f"{receiver.url}/done")
    await gateway.cancel("s/o", reply.token, on=on)
    inbox = receiver.at("/s/o")[0].query["callback"].removeprefix(gateway.url)
    await gateway.post(inbox, "swordfish", headers={"Nexus-Operation-State": "succeeded"})

    start = await collector.span(trace, "nexusgw.start", outcome="started")
    for step in ("cancel", "complete", "callback"):
        assert (await collector.span(trace, f"nexusgw.{step}")).parent == start.id
    assert receiver.at("/done")[0].headers.getall("traceparent") == ["the caller's own"]
    for secret in (reply.token, inbox.rpartition("/")[2], "swordfish"):
        assert secret.encode() not in collector.raw


async def test_a_fault_fails_its_spans_and_keeps_its_text_out(gateway, collector):
    trace, headers = new_trace()
    await gateway.start("trouble/crash", headers=headers)
    await gateway.start("shop/nothing", headers=headers)
    assert (await collector.span(trace, "nexusgw.attempt", outcome="retry")).failed
    assert (await collector.span(trace, "nexusgw.start", outcome="internal")).failed
    assert not (await collector.span(trace, "nexusgw.start", outcome="not_found")).failed
    assert b"swordfish" not in collector.raw


async def test_a_polled_start_has_the_same_span_as_one_over_http(gateway, collector, cluster):
    queue, (trace, headers) = unique("nexus"), new_trace()
    await gateway.post("/admin/endpoints", {"name": unique("polled"), "poll": queue})
    async with calling(cluster.callers) as callers, cluster.endpoint(task_queue=queue) as endpoint:
        await failure_of(await callers.start(endpoint.spec.name, "shop/nothing", headers=headers))

    assert not (await collector.span(trace, "nexusgw.start", outcome="not_found")).failed
    await collector.span(trace, "nexusgw.start", status=404, replayed=False)


async def test_the_callers_sampling_holds_and_a_broken_header_begins_a_trace(gateway, collector):
    unsampled, headers = new_trace("00")
    seen = (await gateway.start("shop/headers", headers=headers)).json["traceparent"]
    assert (seen[3:35], seen[-2:]) == (unsampled, "00")

    seen = (await gateway.start("shop/headers", headers={"traceparent": "é-1"})).json["traceparent"]
    assert (await collector.span(seen[3:35], "nexusgw.start")).parent == ""
    assert unsampled not in {span.trace for span in collector.spans}


async def test_another_process_sends_the_callback_in_the_same_trace(collector, receiver, tmp_path):
    def replica(name):
        env = {
            "OTEL_SERVICE_NAME": name,
            "OTEL_EXPORTER_OTLP_PROTOCOL": "grpc",
            "OTEL_EXPORTER_OTLP_ENDPOINT": collector.grpc_url,
            "OTEL_BSP_SCHEDULE_DELAY": "3600000" if name == "first" else "20",
        }
        return GatewayProcess(APP, tmp_path, env=env)

    async def started(_):
        return web.json_response({"token": "theirs", "state": "running"}, status=201)

    receiver.answers["/s/o"], (trace, headers) = started, new_trace()
    async with replica("first") as first:
        on = await declare(first.http, {"type": "nexus", "url": receiver.url})
        await first.http.start("s/o", on=on, headers=headers, callback=f"{receiver.url}/done")
        assert await first.stop() == 0  # Its spans are sent only now.
    async with replica("second") as second:
        inbox = receiver.at("/s/o")[0].query["callback"].removeprefix(first.http.url)
        await second.http.post(inbox, 1, headers={"Nexus-Operation-State": "succeeded"})
        callback = await collector.span(trace, "nexusgw.callback", outcome="delivered")

    start = await collector.span(trace, "nexusgw.start")
    assert (start.service, callback.service, callback.parent) == ("first", "second", start.id)
    [sent] = await eventually(lambda: receiver.at("/done"))
    assert (sent.headers["traceparent"], sent.headers["tracestate"]) == (
        child_of(callback),
        "shop=1",
    )


@pytest.mark.parametrize(
    "variables",
    [
        {"OTEL_SERVICE_NAME": "shop", "OTEL_EXPORTER_OTLP_ENDPOINT": ""},
        {"OTEL_TRACES_EXPORTER": "console", "OTEL_SDK_DISABLED": "TRUE"},
        {"OTEL_TRACES_EXPORTER": "none", "OTEL_EXPORTER_OTLP_ENDPOINT": "http://127.0.0.1:1"},
    ],
)
def test_these_variables_leave_it_off(variables, monkeypatch):
    monkeypatch.setattr("os.environ", variables)
    assert tracing.configure() == []


def test_without_the_extra_it_says_so_and_goes_on(monkeypatch, caplog):
    monkeypatch.setenv("OTEL_TRACES_EXPORTER", "console")
    monkeypatch.delitem(sys.modules, otel.__name__)
    monkeypatch.setitem(sys.modules, "opentelemetry", None)
    assert tracing.configure() == []
    assert "Install nexusgw[opentelemetry]" in caplog.text


@pytest.mark.parametrize(
    ("variables", "said"),
    [
        ({"OTEL_TRACES_EXPORTER": "jaegger"}, "'jaegger' is not installed"),
        ({"OTEL_TRACES_EXPORTER": "otlp", "OTEL_EXPORTER_OTLP_PROTOCOL": "http"}, "http/protobuf"),
    ],
)
def test_an_exporter_that_cannot_be_had_stops_the_start(variables, said, monkeypatch):
    monkeypatch.setattr("os.environ", variables)
    with pytest.raises(SetupError, match=said):
        tracing.configure()
