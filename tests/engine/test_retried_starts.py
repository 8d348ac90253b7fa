"""Temporal sends a start again if the answer is lost, each time with another callback token."""

import pytest
from aiohttp import web

from harness.callers import calling
from harness.histories import token_of
from harness.scripted import Script, behind_temporal
from nexusgw.protocol.errors import unavailable
from nexusgw.protocol.failures import handler_failure
from nexusgw.server import polling


async def test_a_retry_at_a_url_adds_no_callback(gateway, cluster, callers, receiver):
    async def lose_the_first_reply(received):
        headers = {k: v for k, v in received.headers.items() if k.startswith(("Nexus", "Temporal"))}
        url = cluster.settings["temporal_callback_url"].format(namespace=cluster.callers.namespace)
        reply = await gateway.start(script.operation, script.id, headers=headers, callback=url)
        status = 503 if len(receiver.requests) == 1 else reply.status
        return web.json_response(reply.json, status=status)

    script = Script(gateway, "external")
    receiver.answers[f"/{script.operation}"] = lose_the_first_reply
    async with cluster.endpoint(url=receiver.url) as endpoint:
        caller = await callers.start(endpoint.spec.name, script.operation, script.id)
        view = await gateway.operation(await token_of(caller))
        sent = {r.headers["Nexus-Callback-Temporal-Callback-Token"] for r in receiver.requests}
        assert (len(sent) > 1, len(view["callbacks"])) == (True, 1)
        await script.complete("paid")
        assert await caller.result() == "paid"


@pytest.mark.slow
async def test_a_retry_on_a_task_queue_adds_no_callback(polled_cluster, tmp_path, monkeypatch):
    async def lose_the_first_answer(temporal, task, answer):
        sent.append(task.request.start_operation.callback_header["temporal-callback-token"])
        await respond(temporal, task, answer if sent[1:] else handler_failure(unavailable("Lost.")))

    sent, respond = [], polling.respond
    monkeypatch.setattr(polling, "respond", lose_the_first_answer)
    async with (
        behind_temporal(polled_cluster, tmp_path) as gateway,
        calling(polled_cluster.callers) as callers,
    ):
        script = Script(gateway, "backed")
        caller = await callers.start(gateway.in_temporal, script.operation, script.id)
        view = await gateway.operation(await token_of(caller))
        assert (len(set(sent)) > 1, len(view["callbacks"])) == (True, 1)
        await script.workflow.signal("order", "succeed")
        assert (await caller.result(), script.dispatches) == ("done", 1)
