"""Single events that share a batch."""

import asyncio
from contextlib import suppress

import pytest
from aiohttp import web
from temporalio.service import RPCError

from harness.gateways import GatewayProcess, nexusgw
from harness.names import unique
from harness.pipelines import Pipeline, end, hook, step, to_each
from harness.waiting import eventually
from nexusgw.base.tasks import Outage
from nexusgw_services.pipeline import coalescing
from nexusgw_services.pipeline.tables import Tables

RELEASED_VERSION = "f7b74ad500d0f992605f52ecf0930d5c"  # As 0.1.0 named the plain pipeline.
HELD = {"held": True}


async def put(pipeline, targets, nodes=None, coalesce="5s"):
    definition = pipeline.definition(targets, nodes) | {"coalesce": coalesce}
    return await pipeline.http.call("pipeline/put", definition)


def hold_back(receiver, path):
    """The receiver answers an event that is `HELD` only once the returned flag is set."""

    async def answer(request):
        if request.json == HELD:
            await released.wait()
        return web.Response()

    released, receiver.answers[path] = asyncio.Event(), answer
    return released


@pytest.fixture
def together(monkeypatch):
    """Starts events that fill one batch, so that none depends on the clock."""

    async def start(pipeline, *events, **options):
        monkeypatch.setattr(coalescing, "_EVENTS", len(events))
        return await asyncio.gather(*(pipeline.start(data, id, **options) for id, data in events))

    return start


async def test_each_event_of_a_shared_batch_has_its_own_outcome_and_dead_letters(
    on_each_store, receiver, together
):
    async def refuse_two(request):
        return web.Response(status=400 if request.json["n"] == 2 else 200)

    pipeline, http = on_each_store, on_each_store.http
    receiver.answers["/a"] = refuse_two
    nodes = {"cast": step("cast", "end", key="n", to="integer"), "end": end("a")}
    await put(pipeline, {"a": hook(receiver, "/a")}, nodes)

    tokens = await together(pipeline, ("ok", {"n": "1"}), ("no", {"n": "2"}), ("odd", {"n": "x"}))
    ok, refused, odd = [await http.result(token) for token in tokens]

    assert (ok.json["messageId"], ok.json["deliveries"][0]["status"]) == ("ok", "delivered")
    assert (refused.failure_type, odd.failure_type) == ("DeliveryFailed", "NodeFailed")
    letters = {letter["payload"]["metadata"]["messageId"] for letter in await pipeline.letters()}
    assert letters == {"no", "odd"}
    assert sorted(request.json["n"] for request in receiver.requests) == [1, 2]


async def test_they_share_an_object_and_a_repeat_is_delivered_once(pipeline, together):
    await put(pipeline, {"a": {"type": "object"}})

    tokens = await together(pipeline, ("a", {"n": 1}), ("b", {"n": 2}), ("a", {"n": 1}))
    results = [(await pipeline.http.result(token)).json for token in tokens]

    [key] = await pipeline.http.objects.keys(f"events/{pipeline.name}")
    assert sorted((await pipeline.http.objects.get(key)).split()) == [b'{"n":1}', b'{"n":2}']
    assert [result["messageId"] for result in results] == ["a", "b", "a"]
    assert sum(result.get("duplicate", False) for result in results) == 1


async def test_a_cancel_stops_no_event_of_the_batch(pipeline, receiver, together):
    released, http = hold_back(receiver, "/a"), pipeline.http
    await put(pipeline, {"a": hook(receiver, "/a")})
    tokens = await together(pipeline, ("a", HELD), ("b", HELD))

    await http.cancel("pipeline/ingest", tokens[0])
    ledger = http.parts.ledger
    await ledger.wait(await ledger.by_token(tokens[0]), 30, lambda op: op.cancel.due_at is None)
    released.set()

    assert [(await http.result(token)).status for token in tokens] == [200, 200]


async def test_erasing_one_operation_takes_its_dead_letter_and_no_others(
    pipeline, receiver, together
):
    receiver.answers["/a"] = 400
    await put(pipeline, {"a": hook(receiver, "/a", batchSize=2)})
    tokens = await together(pipeline, ("a", {"n": 1}), ("b", {"n": 2}))
    await eventually(pipeline.has_no_open_batch)

    erased = await nexusgw("operation", "erase", tokens[1], "--yes", url=pipeline.http.url)

    assert (erased.status, "Cannot be erased whole" in erased.out) == (0, True)
    assert len(receiver.requests) == 1
    assert [letter["payload"]["log_data"] for letter in await pipeline.letters()] == [{"n": 1}]


async def test_erasure_says_that_a_shared_batch_stays(on_each_store, together):
    pipeline, http = on_each_store, on_each_store.http
    await put(pipeline, {"a": {"type": "object"}})
    token, _ = await together(pipeline, ("a", {}), ("b", {}))
    await eventually(pipeline.has_no_open_batch)

    report = (await http.post("/admin/erasures", {"token": token})).json

    assert (report["open"], [kept["token"] for kept in report["kept"]]) == ([], [token])
    assert not report["erased"].keys() & {"pipeline_results", "archived_objects"}
    [repeat] = await together(pipeline, ("b", {}))
    assert (await http.result(repeat)).json["deliveries"][0]["status"] == "delivered"


async def test_an_event_that_had_a_batch_to_itself_is_erased_whole(pipeline, together):
    await put(pipeline, {"a": {"type": "object"}})
    [token] = await together(pipeline, ("a", {}))
    await eventually(pipeline.has_no_open_batch)

    report = (await pipeline.http.post("/admin/erasures", {"token": token})).json

    assert report["erased"].items() >= {"pipeline_results": 1, "archived_objects": 1}.items()
    assert report["kept"] == []


async def test_an_event_whose_start_is_retried_is_no_duplicate_of_itself(
    pipeline, receiver, together, monkeypatch
):
    async def lose_the_reply(self, address, event, window):
        await add(self, address, event, window)
        raise Outage("The database is unavailable")

    async def start(id, data):
        event = pipeline.event(data, id)
        return await pipeline.http.start("pipeline/ingest", event, headers=key(id))

    def key(id):
        return {"Idempotency-Key": pipeline.name + id}

    add, released = coalescing.Coalescer.add, hold_back(receiver, "/a")
    await put(pipeline, {"a": hook(receiver, "/a")})
    with monkeypatch.context() as patch:
        patch.setattr(coalescing.Coalescer, "add", lose_the_reply)
        patch.setattr(coalescing, "_EVENTS", 2)
        replies = await asyncio.gather(start("a", {}), start("b", HELD))
    await receiver.got("/a", 2)

    [token] = await together(pipeline, ("a", {}), headers=key("a"))
    result = (await pipeline.http.result(token)).json
    released.set()

    assert [reply.status for reply in replies] == [503, 503]
    assert (result["success"], "duplicate" in result, len(receiver.requests)) == (True, False, 2)


@pytest.mark.slow
@pytest.mark.parametrize("operation", ["ingest", "ingest_batch"])
async def test_a_repeat_that_waits_past_retention_gets_its_outcome(
    pipeline, receiver, together, cluster, operation
):
    async def has_reported():
        with suppress(RPCError):  # The outbox has yet to start it.
            history = await (await pipeline.last_workflow(cluster)).fetch_history()
            return any(b"report_results" in event.SerializeToString() for event in history.events)

    ledger, released = pipeline.http.parts.ledger, hold_back(receiver, "/a")
    await put(pipeline, {"a": hook(receiver, "/a")})
    await together(pipeline, ("a", HELD))
    await receiver.got("/a")
    event = pipeline.event({}, "a")
    repeat = await pipeline.http.start(f"pipeline/{operation}", event)
    await eventually(has_reported)

    await Tables(ledger, sealer=None).purge(ledger.now() + 1000)
    released.set()

    result = (await pipeline.http.result(repeat.token)).json
    [result] = result.get("events", [result])
    assert (result["duplicate"], result["deliveries"][0]["status"]) == (True, "delivered")


@pytest.mark.slow
async def test_events_get_their_outcomes_though_the_workflows_are_terminated(
    pipeline, receiver, together, cluster
):
    receiver.answers["/a"] = 503
    await put(pipeline, {"a": hook(receiver, "/a")})
    tokens = await together(pipeline, ("a", {}), ("b", {}))
    await receiver.got("/a", 2)

    await (await pipeline.last_workflow(cluster)).terminate()

    replies = [await pipeline.http.result(token) for token in tokens]
    assert [reply.failure_type for reply in replies] == ["DeliveryFailed"] * 2
    assert len(await pipeline.letters()) == 2


async def test_an_event_with_a_subject_has_workflows_of_its_own(pipeline):
    await put(pipeline, {"a": {"type": "object"}})

    token = await pipeline.start({}, headers={"Nexusgw-Subject": "customer-1"})

    assert (await pipeline.http.operation(token))["workflow"]["id"].startswith("log_process-")


async def test_a_lone_event_goes_when_its_time_is_up(pipeline, receiver):
    await put(pipeline, {"a": hook(receiver, "/a")}, coalesce="999.6ms")

    assert (await pipeline.ingest({}, "m")).json["success"]
    assert (await pipeline.ingest({}, "m")).json["duplicate"]
    assert (await pipeline.http.call("pipeline/get", pipeline.ids)).json["coalesce"] == "1s"


@pytest.mark.parametrize("coalesce", ["6s", "0s", "0.4ms", 100, "soon"])
async def test_put_refuses_what_is_no_short_duration(pipeline, coalesce):
    reply = await put(pipeline, {"a": {"type": "object"}}, coalesce=coalesce)
    assert (reply.status, "coalesce" in reply.message) == (400, True)


async def test_a_pipeline_without_the_option_keeps_its_version(gateway):
    targets = {"a": {"type": "object"}}
    version = await Pipeline(gateway, pipeline="plain").put(targets, to_each(targets))
    assert version == RELEASED_VERSION


@pytest.mark.slow
async def test_a_kill_after_the_201_loses_no_event_and_no_outcome(cluster, receiver, tmp_path):
    async with GatewayProcess(
        None, tmp_path, task_queue=unique("q"), **cluster.settings
    ) as process:
        pipeline = Pipeline(process.http)
        receiver.answers["/a"] = 503
        await put(pipeline, {"a": hook(receiver, "/a")}, coalesce="200ms")
        tokens = await asyncio.gather(*(pipeline.start({"n": n}) for n in range(10)))

        await process.kill()
        receiver.answers["/a"] = 200
        await process.start()

        assert [(await process.http.result(token)).status for token in tokens] == [200] * 10
    assert {request.json["n"] for request in receiver.requests} == set(range(10))
