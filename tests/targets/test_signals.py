import asyncio

import pytest
from temporalio.service import RPCError, RPCStatusCode

from harness.mailbox import mailbox_worker
from harness.names import unique
from harness.waiting import eventually
from nexusgw.targets.signals import Signaling

both_kinds = pytest.mark.parametrize("kind", ["signal", "update"])


@pytest.fixture(scope="module")
async def queue(cluster):
    async with mailbox_worker(cluster.handlers) as worker:
        yield worker.task_queue


@pytest.fixture(scope="module")
async def mail(gateway, queue):
    signal, update = {"id": "{box}", "signal": "put"}, {"id": "{box}", "update": "add"}
    start = {"workflow": "Mailbox", "task_queue": queue}
    operations = {
        "mail/signal": signal,
        "mail/update": update,
        "mail/start-signal": signal | start,
        "mail/start-update": update | start,
        "mail/first-only": signal | start | {"on_reuse": "reject"},
        "mail/junk": update | start | {"id": "junk-box"},
        "mail/hasty": update | start | {"workflow": "Hasty"},
    }
    return await gateway.declare({"type": "workflow", "operations": operations})


@pytest.fixture
async def box(cluster, queue):
    started = await cluster.handlers.start_workflow("Mailbox", id=unique("box"), task_queue=queue)
    return cluster.handlers.get_workflow_handle(started.id)


async def contents(box):
    await box.signal("put", "close")
    return await box.result()


async def renew(box):
    old = (await box.describe()).run_id
    await box.signal("put", "renew")

    async def renewed():
        return (await box.describe()).run_id != old

    await eventually(renewed)


def around_first_send(monkeypatch, around):
    """`around` is given the first send, to make when it likes."""
    send, pending = Signaling._send, [around]

    def patched(self, run):
        return pending.pop()(lambda: send(self, run)) if pending else send(self, run)

    monkeypatch.setattr(Signaling, "_send", patched)


@pytest.mark.parametrize(("kind", "result"), [("signal", b""), ("update", b"1")])
async def test_duplicates_reach_the_workflow_once(gateway, mail, box, kind, result):
    sent = {"box": box.id}
    calls = (gateway.call(f"mail/{kind}", sent, id=box.id, on=mail) for _ in range(3))
    replies = await asyncio.gather(*calls)
    assert [(reply.status, reply.body) for reply in replies] == [(200, result)] * 3
    assert box.id in replies[0].headers["Nexus-Link"]
    assert await contents(box) == [sent]


async def test_a_workflow_gets_the_result_of_an_update(gateway, mail, box, cluster, callers):
    async with cluster.endpoint_for(gateway, mail) as endpoint:
        assert await callers.call(endpoint.spec.name, "mail/update", {"box": box.id}) == 1


@both_kinds
async def test_calls_that_race_start_one_workflow(gateway, mail, cluster, kind):
    box = cluster.handlers.get_workflow_handle(unique("box"))
    sent = [{"box": box.id, "n": n} for n in range(4)]
    await asyncio.gather(*(gateway.call(f"mail/start-{kind}", one, on=mail) for one in sent))
    assert sorted(await contents(box), key=lambda item: item["n"]) == sent


@both_kinds
async def test_a_workflow_that_is_not_running_is_a_final_error(gateway, mail, box, kind):
    await contents(box)
    for name, said in [(box.id, "has ended"), ("nobody", "does not exist")]:
        reply = await gateway.call(f"mail/{kind}", {"box": name}, on=mail)
        assert (reply.status, reply.headers["Nexus-Request-Retryable"]) == (404, "false")
        assert said in reply.message


async def test_on_reuse_decides_whether_an_ended_workflow_starts_again(gateway, mail, box):
    await contents(box)
    assert (await gateway.call("mail/first-only", {"box": box.id}, on=mail)).status == 409
    assert (await gateway.call("mail/start-signal", {"box": box.id}, on=mail)).status == 200
    assert await contents(box) == [{"box": box.id}]


async def test_a_workflow_that_does_not_wait_is_started_once(gateway, mail, cluster, monkeypatch):
    box = cluster.handlers.get_workflow_handle(unique("box"))

    async def after_its_end(send):
        await box.result()
        return await send()

    around_first_send(monkeypatch, after_its_end)
    reply = await gateway.call("mail/hasty", {"box": box.id}, on=mail)
    assert (reply.status, "has ended" in reply.message) == (404, True)


async def test_a_rejected_update_fails_the_operation(gateway, mail):
    reply = await gateway.call("mail/junk", "junk", on=mail)
    assert (reply.status, reply.failure_type) == (424, "Junk")


@both_kinds
async def test_a_run_that_ends_first_passes_it_to_the_next(gateway, mail, box, kind, monkeypatch):
    async def too_late(send):
        await renew(box)
        return await send()

    around_first_send(monkeypatch, too_late)
    assert (await gateway.call(f"mail/{kind}", {"box": box.id}, on=mail)).status == 200
    assert await contents(box) == [{"box": box.id}]


@both_kinds
@pytest.mark.parametrize("meanwhile", [renew, contents])
async def test_a_lost_reply_is_not_sent_to_a_later_run(
    gateway, mail, box, kind, meanwhile, monkeypatch
):
    async def lose_the_reply(send):
        await send()
        await meanwhile(box)
        raise RPCError("lost", RPCStatusCode.UNAVAILABLE, b"")

    around_first_send(monkeypatch, lose_the_reply)
    sent, run_id = {"box": box.id}, (await box.describe()).run_id
    assert (await gateway.call(f"mail/start-{kind}", sent, id=box.id, on=mail)).status == 503
    again = await gateway.call(f"mail/start-{kind}", sent, id=box.id, on=mail)
    assert (again.status, run_id in again.headers["Nexus-Link"]) == (200, True)
    if meanwhile is renew:
        assert await contents(box) == [sent]
    else:
        assert (await box.describe()).run_id == run_id


@pytest.mark.parametrize(
    ("declared", "said"),
    [
        ({"signal": "put"}, "needs id"),
        ({"signal": "put", "update": "add", "id": "x"}, "not both"),
        ({"signal": "put", "id": "x", "workflow": "Mailbox"}, "needs task_queue"),
        ({"id": "x"}, "give workflow, signal or update"),
    ],
)
async def test_a_declaration_that_cannot_work_is_refused(gateway, declared, said):
    target = {"type": "workflow", "operations": {"mail/put": declared}}
    reply = await gateway.post("/admin/endpoints", {"name": "bad", "target": target})
    assert (reply.status, said in reply.message) == (400, True)
