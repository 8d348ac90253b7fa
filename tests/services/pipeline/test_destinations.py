import asyncio
import time

import pytest
from aiohttp import web
from nexusrpc import HandlerError, HandlerErrorType

from harness.pipelines import Pipeline, hook, workflow_of
from harness.waiting import eventually

POST = "/chat.postMessage"
SECRET = "xoxb-never-in-history"


@pytest.fixture(autouse=True)
def token(monkeypatch):
    monkeypatch.setenv("ACME_TOKEN", SECRET)


def channel(**fields):
    return {
        "type": "slack",
        "channel": "#ops",
        "token": {"env": "ACME_TOKEN"},
        "rate": 100,
    } | fields


def says(slack, *responses):
    waiting = iter(responses)

    async def answer(_):
        return next(waiting)

    slack.requests.clear()
    slack.answers[POST] = answer


def ok(**fields):
    return web.json_response({"ok": not fields} | fields)


async def test_an_event_cannot_mention_a_channel_but_a_template_can(pipeline, slack):
    says(slack, ok(), ok())
    await pipeline.put({"a": channel(template="<!here> {{ $.text }}"), "b": channel()})

    assert (await pipeline.ingest({"text": "<!channel> & é"})).status == 200

    assert sorted(request.json["text"] for request in slack.requests) == [
        "<!here> &lt;!channel&gt; &amp; é",
        '{"text": "&lt;!channel&gt; &amp; é"}',
    ]
    assert slack.requests[0].json["channel"] == "#ops"
    assert slack.requests[0].headers["Authorization"] == f"Bearer {SECRET}"


async def test_slack_is_tried_again_only_while_its_error_may_pass(pipeline, slack):
    limited = web.Response(status=429, headers={"Retry-After": "1"})
    says(slack, limited, ok(error="service_unavailable"), ok(error="channel_not_found"))
    await pipeline.put({"a": channel()})

    assert (await pipeline.ingest({})).status == 424

    [letter] = await pipeline.letters()
    assert (len(slack.requests), "channel_not_found" in letter["error"]) == (3, True)


async def test_targets_share_the_rate_of_their_slack_channel_and_of_no_other(gateway, slack):
    says(slack, ok(), ok(), ok())
    first, second, third = (Pipeline(gateway) for _ in range(3))
    for pipeline, name in ((first, "#Busy"), (second, "busy"), (third, "#calm")):
        await pipeline.put({"a": channel(channel=name, rate=0.001)})
    await first.ingest({})

    token = await second.start({})

    async def has_a_later_turn():
        sql = "SELECT 1 FROM pipeline_parcels WHERE due_at > $1 AND record LIKE $2"
        later, name = time.time_ns() // 10**6 + 600_000, f"%{second.ids['pipelineId']}%"
        return await gateway.parts.ledger.database.fetch(sql, later, name)

    await eventually(has_a_later_turn)
    await third.ingest({})
    assert [request.json["channel"] for request in slack.requests] == ["#Busy", "#calm"]
    await gateway.cancel("pipeline/ingest", token)


async def test_neither_a_secret_nor_an_event_enters_history(pipeline, receiver, cluster):
    receiver.answers["/a"] = 401
    await pipeline.put({"a": hook(receiver, "/a", headers={"X-Api-Key": {"env": "ACME_TOKEN"}})})

    reply = await pipeline.ingest({"card": "four-one-one-one"}, "m")

    assert receiver.requests[0].headers["X-Api-Key"] == SECRET
    assert SECRET not in str([reply.body, await pipeline.letters(), await pipeline.records("m")])
    for suffix in ("", "-transform"):
        history = await workflow_of(cluster, pipeline, "m", suffix).fetch_history()
        stored = b"".join(event.SerializeToString() for event in history.events)
        assert pipeline.ids["pipelineId"].encode() in stored
        assert SECRET.encode() not in stored
        assert b"four-one-one-one" not in stored


async def test_retries_come_to_an_end(pipeline, receiver):
    receiver.answers["/a"] = 503
    unset = {"Authorization": {"env": "NOT_SET_ANYWHERE"}}
    await pipeline.put(
        {"a": hook(receiver, "/a", retries=1), "b": hook(receiver, "/b", retries=0, headers=unset)}
    )

    assert (await pipeline.ingest({})).status == 424

    assert [request.path for request in receiver.requests] == ["/a", "/a"]
    assert [letter["error"] for letter in await pipeline.letters()] == [
        "DestinationError: HTTP 503",
        "SetupError: The secret in $NOT_SET_ANYWHERE is not set.",
    ]


@pytest.mark.parametrize(
    ("answers", "status"),
    [pytest.param([504, 409, 200], 200, marks=pytest.mark.slow), ([409], 424)],
)
async def test_a_409_means_still_running_only_to_a_retry(pipeline, receiver, answers, status):
    async def answer(_):
        return web.Response(status=answers[len(receiver.requests) - 1])

    receiver.answers["/a"] = answer
    await pipeline.put({"a": hook(receiver, "/a")})

    assert (await pipeline.ingest({})).status == status

    keys = [request.headers["Idempotency-Key"] for request in receiver.requests]
    assert keys == keys[:1] * len(answers)


async def test_destinations_run_in_parallel(pipeline, receiver):
    both = asyncio.Barrier(2)

    async def when_both_have_come(_):
        await both.wait()
        return web.Response()

    receiver.answers = {"/a": when_both_have_come, "/b": when_both_have_come}
    await pipeline.put({name: hook(receiver, f"/{name}", retries=0) for name in "ab"})

    assert (await pipeline.ingest({})).status == 200


async def test_a_rate_holds_across_calls(on_each_store, receiver):
    pipeline, began = on_each_store, time.monotonic()
    await pipeline.put({"a": hook(receiver, "/a", rate=10)})

    await asyncio.gather(
        pipeline.http.call("pipeline/ingest_batch", pipeline.events(12)),
        *(pipeline.ingest({}) for _ in range(4)),
    )

    assert len(receiver.requests) == 16
    assert time.monotonic() - began >= 1.5


async def test_one_delivery_of_a_batched_request_is_merged_under_its_own_key(pipeline, receiver):
    receiver.answers["/a"] = 503
    await pipeline.put({"a": hook(receiver, "/a", batchSize=10, retries=0)})
    await pipeline.http.call("pipeline/ingest_batch", pipeline.events(3))
    [key], first = await pipeline.queues(), (await pipeline.letters())[0]

    receiver.answers.clear()
    await pipeline.http.call("dlq/merge", {"key": key, "maxMessageId": first["id"]})

    together, alone = await receiver.got("/a", 2)
    assert (len(together.json), alone.json) == (3, together.json[:1])
    assert len(await pipeline.letters()) == 2


async def test_another_operation_is_a_destination(pipeline, till):
    note = {"type": "nexus", "service": "till", "operation": "note"}
    await pipeline.put({"a": note, "b": note | {"operation": "nothing"}})

    assert (await pipeline.ingest({"from": pipeline.name})).status == 424

    await eventually(lambda: (None, {"from": pipeline.name}) in till.calls)
    [letter] = await pipeline.letters()
    assert (letter["target"], "Unknown operation" in letter["error"]) == ("b", True)


async def test_an_operation_that_refuses_in_the_end_is_a_letter(pipeline, till):
    kinds = (HandlerErrorType.UNAVAILABLE, HandlerErrorType.BAD_REQUEST)
    till.errors[:] = [HandlerError("The till is shut.", type=kind) for kind in kinds]
    await pipeline.put({"a": {"type": "nexus", "service": "till", "operation": "charge"}})

    assert (await pipeline.ingest({"from": pipeline.name})).failure_type == "DeliveryFailed"

    [letter] = await pipeline.letters()
    assert letter["error"] == "OperationFailed: The till is shut."
    await pipeline.merge()
    await eventually(lambda: ("charge", {"from": pipeline.name}) in till.calls)
