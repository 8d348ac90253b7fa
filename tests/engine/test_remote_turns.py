"""Calls to another server take turns just as those to a handler do."""

import asyncio

import pytest
from aiohttp import web

from harness import turns
from harness.gateways import in_process
from harness.waiting import eventually

TARGETS = {
    "nexus": {},
    "http": {"operations": {"bank/charge": {"method": "POST", "path": "/bank/charge"}}},
}


@pytest.mark.parametrize("kind", TARGETS)
@pytest.mark.parametrize("policy", [{"serialize_by": "{account}"}, {"max_concurrency": 1}])
async def test_the_server_gets_one_call_at_a_time_in_order(sqlite, receiver, kind, policy):
    let_go = asyncio.Event()

    async def charge(request):
        await let_go.wait()
        return web.json_response(request.json["n"])

    receiver.answers["/bank/charge"] = charge
    target = {"type": kind, "url": receiver.url, **TARGETS[kind]}
    async with in_process(turns.app, sqlite) as gateway:
        declared = {"name": "bank", "target": target, "policies": {"bank/*": policy}}
        assert (await gateway.post("/admin/endpoints", declared)).status == 201
        at_once, tokens = {"Prefer": "respond-async, wait=0"}, []
        for n in range(3):
            order = {"account": "a", "n": n}
            reply = await gateway.start("bank/charge", order, on="bank", headers=at_once)
            tokens.append(reply.token)
        await receiver.got("/bank/charge")

        async def the_last_waits():
            return (await gateway.get(f"/operations/{tokens[-1]}")).json["waiting_for"]

        await eventually(the_last_waits)
        assert len(receiver.requests) == 1
        let_go.set()

        assert [(await gateway.result(token)).json for token in tokens] == [0, 1, 2]
        assert [request.json["n"] for request in receiver.requests] == [0, 1, 2]
