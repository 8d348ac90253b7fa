import asyncio
import json
import re

import pytest
from aiohttp import web
from temporalio.client import WorkflowFailureError

from harness.callers import failure_of
from harness.names import unique
from harness.pipelines import Pipeline, end, fork, hook, step, workflow_of
from harness.waiting import eventually
from nexusgw_services.pipeline.tables import Tables

BIG = 2**70 + 1


def come_back_in(seconds):
    async def answer(_):
        return web.Response(status=429, headers={"Retry-After": str(seconds)})

    return answer


async def test_an_event_is_changed_and_reaches_each_destination_once(on_each_store, receiver):
    pipeline = on_each_store
    nodes = {"drop": step("remove_key", "a", "b", key="card"), "a": end("a"), "b": end("b")}
    version = await pipeline.put({"a": hook(receiver, "/a"), "b": {"type": "object"}}, nodes)

    first = (await pipeline.ingest({"card": 4111, "n": BIG}, "m")).json
    again = (await pipeline.ingest({"n": "other"}, "m")).json

    [request] = receiver.requests
    assert request.json == {"n": BIG}
    assert (first["success"], first["version"], again) == (
        True,
        version,
        first | {"duplicate": True},
    )
    assert first["deliveries"][0] == {
        "nodeId": "a",
        "targetId": "a",
        "status": "delivered",
        "attempts": 1,
        "idempotencyKey": request.headers["Idempotency-Key"],
    }
    [key] = await pipeline.http.objects.keys(f"events/{pipeline.name}/b")
    assert await pipeline.http.objects.get(key) == b'{"n":%d}\n' % BIG


async def test_a_workflow_calls_it_and_sees_a_failure(pipeline, receiver, cluster, callers):
    await pipeline.put({"a": hook(receiver, "/a")})
    async with cluster.endpoint(url=await pipeline.http.services_url()) as endpoint:
        name = endpoint.spec.name
        result = await callers.call(name, "pipeline/ingest", pipeline.event({"n": BIG}, "m"))
        receiver.answers["/a"] = 400
        failure = await failure_of(await callers.start(name, "pipeline/ingest", pipeline.event({})))

    assert (result["success"], receiver.requests[0].json) == (True, {"n": BIG})
    assert failure.type == "DeliveryFailed"
    assert failure.details[0]["deliveries"][0]["status"] == "dead_lettered"
    queue = pipeline.http.parts.settings.task_queue
    both = [await workflow_of(cluster, pipeline, "m", end).describe() for end in ("", "-transform")]
    assert [(run.workflow_type, run.task_queue) for run in both] == [
        ("MainWorkflow", queue),
        ("TransformationWorkflow", f"{queue}-transform"),
    ]


async def test_the_workflow_can_be_started_with_an_event(pipeline, receiver, cluster):
    async def run(event):
        queue = pipeline.http.parts.settings.task_queue
        return await cluster.handlers.execute_workflow(
            "MainWorkflow", event, id=unique("log_process"), task_queue=queue
        )

    await pipeline.put({"a": hook(receiver, "/a")})

    result = await run(pipeline.event({"n": BIG}, "m"))

    assert (await pipeline.ingest({}, "m")).json == result | {"duplicate": True}
    assert [request.json for request in receiver.requests] == [{"n": BIG}]
    with pytest.raises(WorkflowFailureError) as failed:
        await run({"metadata": pipeline.ids})
    assert "log_data" in failed.value.cause.message


async def test_a_refused_delivery_is_one_letter_and_is_merged_alone(on_each_store, receiver):
    pipeline, receiver.answers["/bad"] = on_each_store, 400
    targets = {"good": hook(receiver, "/good"), "bad": hook(receiver, "/bad", rate=100)}
    await pipeline.put(
        targets,
        {"tag": step("add_key", "good", "bad", key="t", value=1)}
        | {name: end(name) for name in targets},
    )

    reply = await pipeline.ingest({"n": 1}, "m")

    assert (reply.status, reply.failure_type) == (424, "DeliveryFailed")
    [letter] = await pipeline.letters()
    assert (letter["category"], letter["target"]) == ("pipeline_delivery", "bad")
    assert letter["error"] == "DestinationError: HTTP 400"
    [(key, record)] = (await pipeline.records("m")).items()
    assert re.search(r"/m/TransformationWorkflow-send_to_destination-\d{20}-\w+\.json$", key)
    assert record.items() >= (pipeline.ids | {"nodeId": "bad", "targetId": "bad"}).items()
    assert (record["originalInput"], record["currentInput"]) == ({"n": 1}, {"n": 1, "t": 1})
    assert 'destinations.py", line' in record["error"]["stack"]

    await pipeline.merge()
    [back] = await pipeline.has_letters(1)
    assert back["failures"] == 2
    await pipeline.put(targets | {"bad": hook(receiver, "/mended")})
    await pipeline.merge()
    [mended] = await receiver.got("/mended")
    assert (mended.json, len(receiver.at("/good"))) == ({"n": 1, "t": 1}, 1)
    assert len({r.headers["Idempotency-Key"] for r in [*receiver.at("/bad"), mended]}) == 3


async def test_a_delivery_that_may_have_arrived_keeps_its_key(pipeline, receiver):
    statuses = iter([503, 400, 503, 200])

    async def answer(_):
        return web.Response(status=next(statuses))

    receiver.answers["/a"] = answer
    await pipeline.put({"a": hook(receiver, "/a")})

    assert (await pipeline.ingest({})).status == 424
    await pipeline.merge()

    assert len({r.headers["Idempotency-Key"] for r in await receiver.got("/a", 4)}) == 1


async def test_a_failed_node_is_merged_from_that_node(pipeline, receiver):
    targets = {"a": hook(receiver, "/a"), "b": hook(receiver, "/b")}
    nodes = {"fork": fork("a", "cast"), "a": end("a"), "b": end("b")}
    await pipeline.put(targets, nodes | {"cast": step("cast", "b", key="n", to="integer")})

    reply = await pipeline.ingest({"n": "1.5"}, "m")

    assert (reply.failure_type, len(receiver.requests)) == ("NodeFailed", 1)
    [record] = (await pipeline.records("m")).values()
    assert (record["nodeId"], record["error"]["type"]) == ("cast", "NodeError")
    assert 'functions.py", line' in record["error"]["stack"]
    await pipeline.put(targets, nodes | {"cast": step("cast", "b", key="n", to="number")})
    await pipeline.merge()
    assert [r.json for r in await receiver.got("/b")] == [{"n": 1.5}]
    assert (len(receiver.at("/a")), await pipeline.letters()) == (1, [])


async def test_an_event_for_a_missing_pipeline_waits_for_it(on_each_store, receiver):
    pipeline = on_each_store
    replies = [await pipeline.ingest({"n": n}, f"m{n}") for n in range(2)]

    assert {reply.failure_type for reply in replies} == {"PipelineNotFound"}
    [(key, record)] = (await pipeline.records("m0")).items()
    assert "/MainWorkflow-fetch_pipeline_config-" in key
    assert (record["originalInput"], record["currentInput"]) == ({"n": 0}, None)
    assert 'sources.py", line' in record["error"]["stack"]

    await pipeline.put({"a": hook(receiver, "/a")})
    assert (await pipeline.ingest({"n": 0}, "m0")).status == 200  # Its sender tried again.
    await pipeline.merge()
    await receiver.got("/a", 2)
    await eventually(pipeline.has_no_open_batch)
    assert [request.json for request in receiver.requests] == [{"n": 0}, {"n": 1}]


async def test_an_event_without_an_id_fails_and_is_kept(gateway):
    pipeline = Pipeline(gateway, project="")

    reply = await pipeline.ingest({"n": 1}, "m")

    assert (reply.failure_type, "projectId" in reply.body.decode()) == ("MissingIds", True)
    [merged] = await pipeline.merge()
    assert "names no pipeline" in merged["skipReason"]
    pipeline.name = pipeline.name.replace("//", "/unknown/")
    [record] = (await pipeline.records("m")).values()
    assert 'workflows.py", line' in record["error"]["stack"]


async def test_any_ids_work(on_each_store, receiver):
    pipeline = Pipeline(on_each_store.http, "../a\0-b", "é" * 128, "%2F/")
    receiver.answers["/a"] = 400
    await pipeline.put({"a\0": hook(receiver, "/a", rate=100), "..": {"type": "object"}})

    reply = await pipeline.ingest({"\0": "\ud800"}, "\0/..")

    assert (reply.failure_type, receiver.requests[0].json) == ("DeliveryFailed", {"\0": "\ud800"})
    assert await eventually(lambda: pipeline.http.objects.keys("..^2Fa^00-b"))


async def test_an_event_outlives_its_caller_and_stays_on_its_version(pipeline, receiver):
    receiver.answers["/old"] = 503
    await pipeline.put({"a": hook(receiver, "/old")})
    token = await pipeline.start({}, "m", headers={"Operation-Timeout": "100ms"})
    await receiver.got("/old")
    await pipeline.put({"a": hook(receiver, "/new")})

    assert (await pipeline.http.result(token)).status == 424
    del receiver.answers["/old"]

    assert (await pipeline.ingest({}, "m")).json["deliveries"][0]["status"] == "delivered"
    assert (receiver.at("/new"), await pipeline.letters()) == ([], [])


@pytest.mark.parametrize(
    ("ending", "reason"),
    [("cancel", "Canceled"), ("", "WorkflowEnded"), ("-transform", "TerminatedError")],
)
async def test_however_it_is_stopped_what_was_unsent_is_a_letter(
    pipeline, receiver, cluster, ending, reason
):
    receiver.answers["/later"] = come_back_in(600)
    await pipeline.put({"now": hook(receiver, "/now"), "later": hook(receiver, "/later")})
    token = await pipeline.start({}, "m")
    child = workflow_of(cluster, pipeline, "m", "-transform")
    await receiver.got("/now")

    async def is_asleep():
        kinds = [e.WhichOneof("attributes") for e in (await child.fetch_history()).events]
        done = kinds.count("activity_task_completed_event_attributes")
        return done == 2 and "timer_started_event_attributes" in kinds

    await eventually(is_asleep)

    if ending == "cancel":
        await pipeline.http.cancel("pipeline/ingest", token)
    else:
        await workflow_of(cluster, pipeline, "m", ending).terminate()

    state = (await pipeline.http.result(token)).headers["Nexus-Operation-State"]
    assert state == ("canceled" if ending == "cancel" else "failed")
    [letter] = await pipeline.has_letters(1)
    assert letter["target"] == "later"
    # The background pass may see a child that has ended before its parent does.
    assert letter["error"].startswith((reason, "WorkflowEnded"))
    receiver.answers.clear()
    await pipeline.merge()
    assert len({r.headers["Idempotency-Key"] for r in await receiver.got("/later", 2)}) == 1


async def test_a_batch_has_a_result_for_each_event(on_each_store, receiver):
    pipeline = on_each_store
    nodes = {"cast": step("cast", "a", "b", key="n", to="integer"), "a": end("a"), "b": end("b")}
    await pipeline.put({"a": hook(receiver, "/a", batchSize=400), "b": {"type": "object"}}, nodes)
    events = pipeline.events(1000)
    events[7], events[8] = pipeline.event({"n": "x"}, "m7"), events[0]

    result = (await pipeline.http.call("pipeline/ingest_batch", events)).json

    assert (result["success"], result["failed"], len(result["events"])) == (False, 1, 1000)
    assert result["events"][7]["errors"][0]["nodeId"] == "cast"
    assert result["events"][8] == result["events"][0] | {"duplicate": True}
    expected = [n for n in range(1000) if n not in (7, 8)]
    items = [item for request in receiver.requests for item in request.json]
    assert sorted(item["log_data"]["n"] for item in items) == expected
    assert (len(receiver.requests), len({item["idempotencyKey"] for item in items})) == (3, 998)
    [key] = await pipeline.http.objects.keys(f"events/{pipeline.name}/b")
    lines = (await pipeline.http.objects.get(key)).splitlines()
    assert [json.loads(line)["n"] for line in lines] == expected


@pytest.mark.parametrize("kind", ["application/x-ndjson", "application/x-www-form-urlencoded"])
async def test_a_batch_may_be_json_lines(pipeline, receiver, kind):
    async def send(*lines):
        return await pipeline.http.post(
            "/nexus/endpoints/main/services/pipeline/ingest_batch",
            data="\r\n".join(lines).encode("utf-8-sig"),
            headers={"Content-Type": kind, "Prefer": "wait=30"},
        )

    await pipeline.put({"a": hook(receiver, "/a")})
    lines = [json.dumps(pipeline.event({"n": BIG + n})) for n in range(3)]

    assert "Line 3 is not" in (await send(*lines[:2], lines[2][:-1])).message
    assert len((await send(lines[0], "", lines[1], "")).json["events"]) == 2
    assert len((await send(lines[2])).json["events"]) == 1
    assert sorted(request.json["n"] - BIG for request in receiver.requests) == [0, 1, 2]


async def test_batches_that_overlap_deliver_each_event_once(on_each_store, receiver):
    pipeline = on_each_store
    await pipeline.put({"a": hook(receiver, "/a")})
    events = pipeline.events(40)

    replies = await asyncio.gather(
        *(pipeline.http.call("pipeline/ingest_batch", e) for e in (events, events[::-1])),
        pipeline.ingest({"n": 3}, "m3"),
    )

    assert all(reply.json["success"] for reply in replies)
    assert sorted(request.json["n"] for request in receiver.requests) == list(range(40))


async def test_a_result_too_large_for_temporal_is_shortened(pipeline):
    nodes = {"split": step("split", "a", key="n"), "a": end("a")}
    await pipeline.put({"a": {"type": "object"}}, nodes)
    events = [pipeline.event({"n": list(range(1000))}, f"m{n}") for n in range(11)]

    result = (await pipeline.http.call("pipeline/ingest_batch", events)).json

    assert result["events"][0] == {"messageId": "m0", "success": True, "delivered": 1000}
    [letter] = await pipeline.letters()
    assert (result["failed"], letter["error"].partition(":")[0]) == (1, "TooMuchWork")


async def test_a_bad_batch_is_refused_whole(pipeline):
    other = Pipeline(pipeline.http).event({})
    for events, said in [
        (pipeline.events(1001), "at most 1000"),
        ([], "at least 1"),
        ([*pipeline.events(2), other], "Event 2 is for another pipeline"),
        ([*pipeline.events(2), pipeline.event("text")], "2.log_data"),
        (None, ""),
    ]:
        reply = await pipeline.http.start("pipeline/ingest_batch", events)
        assert (reply.status, said in reply.message) == (400, True), reply


async def test_retention_forgets_only_what_is_closed(on_each_store, receiver):
    pipeline, receiver.answers["/a"] = on_each_store, 200
    await pipeline.put({"a": hook(receiver, "/a")})
    await pipeline.ingest({}, "done")
    receiver.answers["/a"] = come_back_in(600)
    token = await pipeline.start({}, "open")
    await receiver.got("/a", 2)
    database = pipeline.http.parts.ledger.database

    await Tables(pipeline.http.parts.ledger, sealer=None).purge(database.now() + 1000)

    receiver.answers.clear()
    assert "duplicate" not in (await pipeline.ingest({}, "done")).json
    await pipeline.http.cancel("pipeline/ingest", token)
    [letter] = await pipeline.has_letters(1)
    assert letter["payload"]["metadata"]["messageId"] == "open"
