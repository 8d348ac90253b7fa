"""What a caller workflow's history holds, on a real Temporal server."""

import asyncio

import pytest
from nexusrpc import Link
from temporalio.api.enums.v1 import EventType
from temporalio.api.operatorservice import v1 as operator
from temporalio.client import WorkflowFailureError
from temporalio.exceptions import CancelledError, TimeoutError, TimeoutType

from harness.callers import failure_of, nexus_events
from harness.histories import cancel_once_started, event, token_of
from harness.names import unique
from harness.scripted import Script, endpoint_with, letters_about
from harness.temporal import both_routes

pytestmark = both_routes

HOLD = {"Prefer": "wait=9"}  # So that a slow machine does not bring an early 201.


@pytest.fixture(scope="module")
def call(gateway, callers):
    def call(script, endpoint=gateway.in_temporal, **options):
        return callers.start(endpoint, script.operation, script.id, **options)

    return call


@pytest.fixture(scope="module", autouse=True)
async def slow(gateway, call):
    """Begun first and checked last, so that its 15 s pass while the other tests run."""
    script = Script(gateway, "sync", lambda ctx: asyncio.sleep(15, "paid"))
    return script, await call(script)


async def test_a_synchronous_call_is_scheduled_under_the_ledgers_request_id(
    gateway, cluster, callers, call
):
    caller = await call(Script(gateway, "sync", "paid"), headers=HOLD)
    assert await caller.result() == "paid"
    events = await nexus_events(caller)
    assert list(events) == ["SCHEDULED", "COMPLETED"]
    request_id = events["SCHEDULED"].nexus_operation_scheduled_event_attributes.request_id
    [view] = (await gateway.get("/admin/operations", request_id=request_id)).json["items"]
    assert (view["state"], view["caller"]["key"]) == ("succeeded", None)
    proved, claimed = view["caller"]["namespace"], view["caller"].get("claimed_namespace")
    namespace = callers.client.namespace
    assert (proved, claimed) == ((None, namespace) if cluster.polled else (namespace, None))


async def test_an_asynchronous_call_is_started_with_the_gateways_token(gateway, call):
    caller = await call(Script(gateway, "backed", order="succeed"))
    assert await caller.result() == "done"
    assert list(await nexus_events(caller)) == ["SCHEDULED", "STARTED", "COMPLETED"]
    assert (await gateway.result(await token_of(caller))).json == "done"


async def test_a_failure_keeps_its_type_details_and_causes(gateway, call):
    caller = await call(Script(gateway, "backed", order="fail"))
    failure = await failure_of(caller)
    assert (failure.type, failure.details) == ("Declined", ({"code": 51},))
    assert (failure.cause.type, failure.cause.message) == ("Bank", "No funds")
    assert list(await nexus_events(caller)) == ["SCHEDULED", "STARTED", "FAILED"]


async def test_canceling_the_caller_cancels_the_workflow(gateway, call):
    caller = await call(Script(gateway, "backed"))
    await cancel_once_started(caller)
    with pytest.raises(WorkflowFailureError):
        await caller.result()
    events = [name for name in await nexus_events(caller) if name != "CANCEL_REQUEST_COMPLETED"]
    assert events == ["SCHEDULED", "STARTED", "CANCEL_REQUESTED", "CANCELED"]


async def test_each_of_the_callers_timeouts_is_a_timeout(gateway, call):
    async def timing_out(script, **options):
        caller = await call(script, **options)
        failure = await failure_of(caller)
        assert isinstance(failure, TimeoutError)
        assert list(await nexus_events(caller))[-1] == "TIMED_OUT"
        return failure.type

    # A slow handler gets a 201, so only an error keeps a start from succeeding.
    assert await asyncio.gather(
        timing_out(Script(gateway, "backed"), schedule_to_close=4),
        timing_out(Script(gateway, "sync", ConnectionError()), schedule_to_start=3, headers=HOLD),
        timing_out(Script(gateway, "backed"), start_to_close=0.1),  # Temporal waits a second.
    ) == [TimeoutType.SCHEDULE_TO_CLOSE, TimeoutType.SCHEDULE_TO_START, TimeoutType.START_TO_CLOSE]


async def test_a_workflow_does_not_outlive_its_callers_timeout(gateway, call):
    script = Script(gateway, "backed")
    token = await token_of(await call(script, start_to_close=0.5))
    with pytest.raises(WorkflowFailureError) as ended:
        await script.workflow.result()
    assert isinstance(ended.value.cause, CancelledError)
    assert (await gateway.result(token)).failure_type == "OperationTimeout"


async def test_a_caller_that_was_terminated_is_recorded_as_gone(gateway, call):
    script = Script(gateway, "backed")
    caller = await call(script)
    token = await token_of(caller)
    await caller.terminate()
    await script.workflow.signal("order", "succeed")
    await gateway.operation(token, lambda view: view["callbacks"][0]["state"] == "caller_gone")


@pytest.mark.parametrize("odd", ["", "a b", "a+b", "a/b", "a,b", "a;b", "a%2Fb", "a?b#c", "é支払"])
async def test_links_lead_both_ways_whatever_the_workflow_ids(gateway, cluster, call, odd):
    script = Script(gateway, "backed", order="succeed", id=unique(f"backing{odd}"))
    caller = await call(script, id=unique(f"caller{odd}"))
    await caller.result()
    [forward] = [link.workflow_event for link in (await event(caller, "STARTED")).links]
    assert (forward.namespace, forward.workflow_id, forward.run_id) == (
        cluster.handlers.namespace,
        script.workflow.id,
        (await script.workflow.describe()).run_id,
    )
    began = (await script.workflow.fetch_history()).events[0]
    callbacks = began.workflow_execution_started_event_attributes.completion_callbacks
    [back] = [link.workflow_event for owner in (began, *callbacks) for link in owner.links]
    assert (back.namespace, back.workflow_id) == (cluster.callers.namespace, caller.id)
    assert back.event_ref.event_type == EventType.EVENT_TYPE_NEXUS_OPERATION_SCHEDULED


@pytest.mark.parametrize("held", [False, True], ids=["inline", "by callback"])
async def test_a_link_that_temporal_would_refuse_is_left_out(gateway, call, held):
    def linking(ctx):
        urls = ["?q=100%", "/%zz", "#%", "?a;b", ":port/", " b/", "/a b,é", "%41/"]
        ctx.outbound_links.extend(Link(f"https://shop.example{url}", "page") for url in urls)
        ctx.outbound_links.append(Link("https://shop.example", "com.example.order-page"))
        ctx.outbound_links.append(Link("1:1", "page"))
        return "paid"

    script = Script(gateway, "sync", linking, held=held)
    caller = await call(script, schedule_to_close=30)
    if held:
        await token_of(caller)
        script.release()
    assert await caller.result() == "paid"


async def test_results_and_cancels_survive_a_rename_on_both_sides(gateway, cluster, call):
    queue = unique("nexus") if cluster.polled else None
    name = await endpoint_with(gateway, poll=queue)
    async with cluster.endpoint_for(gateway, name) as endpoint:
        finishing, canceled = Script(gateway, "backed"), Script(gateway, "backed")
        callers = [await call(script, endpoint.spec.name) for script in (finishing, canceled)]
        tokens = [await token_of(caller) for caller in callers]

        renamed = {"name": unique("renamed"), "version": 1, "poll": queue}
        assert (await gateway.request("PUT", f"/admin/endpoints/{name}", renamed)).status == 200
        endpoint.spec.name = renamed["name"]
        await cluster.callers.operator_service.update_nexus_endpoint(
            operator.UpdateNexusEndpointRequest(id=endpoint.id, version=1, spec=endpoint.spec),
            retry=True,
        )

        await finishing.workflow.signal("order", "succeed")
        await cancel_once_started(callers[1])
        assert await callers[0].result() == "done"
        await event(callers[1], "CANCELED")
        assert (await gateway.operation(tokens[1]))["state"] == "canceled"


async def test_a_business_key_joins_two_workflows_to_one_operation(gateway, call):
    script = Script(gateway, "backed")
    callers = [await call(script, headers={"Idempotency-Key": script.id}) for _ in range(2)]
    assert len({await token_of(caller) for caller in callers}) == 1
    await script.workflow.signal("order", "succeed")
    assert [await caller.result() for caller in callers] == ["done", "done"]
    assert script.dispatches == 1


@pytest.mark.parametrize("held", [False, True], ids=["inline", "by callback"])
async def test_a_result_too_large_for_temporal_fails_its_caller_and_can_be_polled(
    gateway, call, held
):
    script = Script(gateway, "sync", "x" * (2 << 20), held=held)
    caller = await call(script)
    if held:
        await token_of(caller)
        script.release()
    failure = await failure_of(caller)
    assert (failure.type, "too large" in failure.message) == ("ResultUndeliverable", True)
    token = failure.details[0]["token"]
    assert len((await gateway.result(token)).json) == 2 << 20
    assert [x.category for x in await letters_about(gateway, token)] == ["undeliverable_result"]


async def test_the_largest_result_that_the_gateway_passes_on_arrives(gateway, call):
    size = (2 << 20) - 31  # With its quotes and metadata, one byte under the limit.
    largest, over = [await call(Script(gateway, "sync", "x" * n)) for n in (size, size + 1)]
    assert (await failure_of(over)).type == "ResultUndeliverable"
    await event(largest, "COMPLETED")


async def test_a_15_second_synchronous_handler_runs_once_and_its_caller_gets_the_result(slow):
    script, caller = slow
    assert (await caller.result(), script.dispatches) == ("paid", 1)
    assert not script.contexts[0].task_cancellation.is_cancelled()
