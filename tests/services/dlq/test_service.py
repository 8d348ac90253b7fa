import pytest

from harness.names import unique
from harness.waiting import eventually
from nexusgw_proto.dlq.v1 import dlq_pb2 as pb

HOUR = 3_600_000


async def test_list_gives_each_queue_with_its_count_and_ages(dlq, receiver):
    now = dlq.store.now()
    key = await dlq.fill(f"{receiver.url}/a?secret=1", [1, 2], at=[now - 2 * HOUR, now - HOUR])
    [queue] = [queue for queue in (await dlq.call("list"))["queues"] if queue["key"] == key]
    assert (key["target"], queue["count"]) == (f"{receiver.url}/a", "2")
    assert 7200 <= int(queue["oldestAgeSeconds"]) < 7300
    assert queue["maxMessageId"] == (await dlq.messages(key))[-1]["id"]


async def test_read_pages_and_filters(dlq, receiver):
    results = [2**63 - 1, "Zoë", {"card": "VISA"}, 4]
    key = await dlq.fill(
        receiver.url, results, reason="HTTP 40{n}", at=[n * HOUR + 1 for n in range(4)]
    )
    first = await dlq.call("read", key, pageSize=3)
    assert await dlq.results(key, pageSize=3) == results[:3]
    last = await dlq.call("read", key, pageSize=1, pageToken=first["nextPageToken"])
    assert (last["messages"][0]["error"], "nextPageToken" in last) == ("HTTP 403", False)

    window = {"since": "1970-01-01T01:00:00Z", "until": "1970-01-01T03:00:00Z"}
    assert await dlq.results(key, filter=window) == results[1:3]
    assert await dlq.results(key, filter={"reason": "http 402"}) == [results[2]]
    assert await dlq.results(key, filter={"text": "ZOË"}) == ["Zoë"]
    assert await dlq.results(key, maxMessageId=first["messages"][1]["id"]) == results[:2]


async def test_a_merge_stops_at_the_maximum_and_follows_the_filter(dlq, receiver):
    key = await dlq.fill(f"{receiver.url}/hook", ["red", "blue", "red too", "red late"])
    ids = [message["id"] for message in await dlq.messages(key)]
    request = {"maxMessageId": ids[2], "filter": {"text": "red"}, "batchSize": 2}

    dry = await dlq.call("merge", key, dryRun=True, **request)
    assert (dry["processed"], len(await dlq.messages(key)), receiver.requests) == ("2", 4, [])

    done = await dlq.call("merge", key, **request)
    assert done == {
        "key": key,
        "jobType": "merge",
        "state": "completed",
        "maxMessageId": ids[2],
        "lastProcessedMessageId": ids[2],
        "total": "3",
        "examined": "3",
        "processed": "2",
    }
    assert sorted(got.json for got in await receiver.got("/hook", 2)) == ["red", "red too"]
    assert await dlq.results(key) == ["blue", "red late"]
    assert await dlq.call("progress", key) == done


async def test_a_message_that_fails_again_comes_back_with_its_count(dlq, receiver):
    receiver.answers["/gone"] = 410
    key = await dlq.fill(f"{receiver.url}/gone", [1])
    for failures in (2, 3):
        assert (await dlq.call("merge", key))["processed"] == "1"
        [again] = await eventually(lambda: dlq.messages(key))
        assert again["failures"] == failures
    assert len(receiver.requests) == 2


async def test_delete_removes_only_what_was_asked(dlq, receiver):
    key, other = await dlq.fill(receiver.url, [1, 2, 3]), await dlq.fill(receiver.url, [4])
    ids = [message["id"] for message in await dlq.messages(key)]
    assert "processed" not in await dlq.call("delete", key, maxMessageId=0)
    assert (await dlq.call("delete", key, maxMessageId=ids[1]))["processed"] == "2"
    assert (await dlq.results(key), await dlq.results(other), receiver.requests) == ([3], [4], [])


async def test_a_second_job_is_refused_and_a_cancel_loses_nothing(dlq, gateway, receiver, cluster):
    key = await dlq.fill(f"{receiver.url}/slow", [1, 2, 3])
    first = await gateway.start("dlq/merge", {"key": key, "rate": 0.001})
    await receiver.got("/slow")
    second = await gateway.start("dlq/delete", {"key": key})
    assert second.status == 409
    assert f"a merge, with token {first.token}" in second.message

    handle = cluster.handlers.get_workflow_handle(
        (await gateway.operation(first.token))["workflow"]["id"]
    )

    async def queried():
        progress = await handle.query("dlq-job-progress-query", result_type=pb.Progress)
        return progress.processed and progress

    progress = await eventually(queried)
    assert (progress.processed, progress.job_type, progress.key) == (1, "merge", pb.Key(**key))
    assert (await dlq.call("progress", key))["token"] == first.token

    await gateway.cancel("dlq/merge", first.token)
    assert (await gateway.result(first.token)).headers["Nexus-Operation-State"] == "canceled"
    ended = await dlq.call("progress", key)
    assert (ended["state"], ended["processed"]) == ("canceled", "1")
    assert ([got.json for got in receiver.requests], await dlq.results(key)) == ([1], [2, 3])


async def test_a_terminated_job_is_not_called_running(dlq, gateway, receiver, cluster):
    key = await dlq.fill(f"{receiver.url}/slow", [1, 2])
    token = (await gateway.start("dlq/merge", {"key": key, "rate": 0.001})).token
    await receiver.got("/slow")

    workflow = (await gateway.operation(token))["workflow"]["id"]
    await cluster.handlers.get_workflow_handle(workflow).terminate()

    assert ((await dlq.call("progress", key))["state"], await dlq.results(key)) == ("canceled", [2])


async def test_a_letter_that_cannot_be_shown_stops_nothing(dlq, receiver):
    key = await dlq.fill(receiver.url, [1], category="pipeline_event")  # It has no event.

    [message] = await dlq.messages(key)

    assert "unreadable" in message["payload"]
    assert (await dlq.call("merge", key, filter={"text": "unreadable"}))["skipped"] == "1"
    assert (await dlq.call("delete", key))["processed"] == "1"


async def test_an_unknown_outcome_is_rerun_only_when_asked(dlq, gateway, till):
    till.charges, till.is_broken = [], True
    lost = await gateway.start("till/charge", 250, id=unique("charge"))
    key = {"category": "unknown_outcome", "source": "main/till/charge"}
    [message] = await dlq.messages(key)
    assert (message["payload"]["token"], message["payload"]["input"]) == (lost.token, 250)

    refused = await dlq.call("merge", key)
    assert (refused["skipped"], "rerun" in refused["skipReason"], till.charges) == (
        "1",
        True,
        [250],
    )

    await dlq.call("merge", key, rerun=True)
    [again] = await eventually(lambda: dlq.messages(key))
    rerun = await gateway.operation(again["payload"]["token"])
    assert (again["failures"], rerun["rerun_of"]) == (2, lost.token)

    till.is_broken = False
    await dlq.call("merge", key, rerun=True)
    listed = (await gateway.get("/admin/operations")).json["items"]
    [last] = [view for view in listed if view["rerun_of"] == rerun["token"]]
    assert ((await gateway.result(last["token"])).json, till.charges) == (250, [250] * 3)
    assert (await gateway.result(lost.token)).failure_type == "OutcomeUnknown"


async def test_a_late_result_can_be_deleted_but_never_sent_again(dlq, receiver):
    key = await dlq.fill(receiver.url, [1], category="late_result")
    assert (await dlq.call("merge", key, rerun=True))["skipped"] == "1"
    assert (await dlq.call("delete", key))["processed"] == "1"
    assert receiver.requests == []


@pytest.mark.parametrize(
    ("operation", "fields", "named"),
    [
        ("merge", {"batchSize": -1}, "batchSize"),
        ("delete", {"batchSize": 1001}, "batchSize"),
        ("merge", {"rate": -1}, "rate"),
        ("delete", {"rerun": True}, "for merge"),
        ("merge", {"key": None}, "key is required"),
        ("read", {"pageToken": "x"}, "pageToken"),
    ],
)
async def test_a_bad_request_is_refused_at_the_start(gateway, operation, fields, named):
    reply = await gateway.start(f"dlq/{operation}", {"key": {"category": "callback"}} | fields)
    assert reply.status == 400
    assert named in reply.message


async def test_a_grant_must_name_the_operation(gateway):
    async def status_with(grant):
        key = (await gateway.post("/admin/keys", {"name": unique("key"), "allow": [grant]})).json
        return (await gateway.using(key["secret"]).start("dlq/list", {})).status

    assert [await status_with(g) for g in ("*", "main/dlq/*", "main/dlq/list")] == [403, 403, 200]


async def test_only_the_main_endpoint_serves_it(gateway):
    await gateway.post("/admin/endpoints", {"name": "other"})
    reply = await gateway.start("dlq/list", {}, on="other")
    assert (reply.status, reply.message) == (404, "Unknown service 'dlq'. Known services: till.")


async def test_a_workflow_calls_it_with_protobuf(dlq, gateway, cluster, callers, receiver):
    key = pb.Key(**await dlq.fill(receiver.url, [1]))
    async with cluster.endpoint(url=await gateway.services_url()) as endpoint:
        done = await callers.call(endpoint.spec.name, "dlq/delete", pb.JobRequest(key=key))
    assert (done.key, done.processed) == (key, 1)
