"""Callbacks: retried, paced, given up on, and unable to hold each other up."""

import asyncio
from datetime import datetime

import pytest
from aiohttp import web

from harness import scripted
from harness.gateways import in_process
from harness.names import free_port
from harness.receiver import receiving
from harness.scripted import Script, letters_about
from nexusgw.engine import outbox

TEMPORAL = "/namespaces/shop/nexus/callback"


async def completed(gateway, *urls):
    script = Script(gateway, "external")
    [token] = set(await asyncio.gather(*map(script.accepted, urls)))
    await script.complete("paid")
    return token


async def callback_of(gateway, token, until=lambda callback: callback["state"] != "pending"):
    return (await gateway.operation(token, lambda v: until(v["callbacks"][0])))["callbacks"][0]


def in_turn(*statuses):
    answers = iter(statuses)

    async def answer(received):
        return web.Response(status=next(answers))

    return answer


async def test_a_callback_is_sent_again_unchanged_until_it_is_accepted(alone, receiver):
    receiver.answers["/hook"] = in_turn(503, 204)
    token = await completed(alone, f"{receiver.url}/hook")
    callback = await callback_of(alone, token)
    assert (callback["state"], callback["tries"]) == ("delivered", 2)
    first, second = receiver.at("/hook")
    assert (first.headers, first.body) == (second.headers, b'"paid"')
    assert await letters_about(alone, token) == []


async def test_a_receiver_that_is_down_is_tried_again(alone):
    token = await completed(alone, f"http://127.0.0.1:{free_port()}/hook")
    callback = await callback_of(alone, token, lambda callback: callback["tries"])
    assert (callback["state"], "connection failed" in callback["answer"]) == ("pending", True)


async def test_retry_after_is_honoured(alone, receiver):
    async def later(received):
        return web.Response(status=429, headers={"Retry-After": "3600"})

    receiver.answers["/hook"] = later
    token = await completed(alone, f"{receiver.url}/hook")
    next_try = (await callback_of(alone, token, lambda callback: callback["tries"]))["next_try_at"]
    closed = (await alone.operation(token))["closed_at"]
    pause = datetime.fromisoformat(next_try) - datetime.fromisoformat(closed)
    assert pause.total_seconds() >= 3600


@pytest.mark.parametrize("status", [307, 400, 404, 501])
async def test_a_final_refusal_is_a_dead_letter(alone, receiver, status):
    async def refuse(received):
        return web.Response(status=status, headers={"Location": "/elsewhere"})

    receiver.answers["/hook"] = refuse
    token = await completed(alone, f"{receiver.url}/hook?secret=1")
    assert (await callback_of(alone, token))["state"] == "dead"
    [letter] = await letters_about(alone, token)
    assert (letter.category, letter.reason) == ("callback", f"HTTP {status}")
    assert (letter.target, letter.operation.state) == (f"{receiver.url}/hook", "succeeded")
    assert len(receiver.requests) == 1


async def test_a_404_from_temporal_means_that_the_caller_is_gone(alone, receiver):
    gone = {"metadata": {"type": "nexus.HandlerError"}, "details": {"type": "NOT_FOUND"}}

    async def as_temporal(received):
        return web.json_response(gone, status=404)

    receiver.answers[TEMPORAL] = as_temporal
    token = await completed(alone, receiver.url + TEMPORAL)
    assert (await callback_of(alone, token))["state"] == "caller_gone"
    assert await letters_about(alone, token) == []


async def test_a_404_from_a_proxy_in_front_of_temporal_is_a_dead_letter(alone, receiver):
    receiver.answers[TEMPORAL] = 404
    token = await completed(alone, receiver.url + TEMPORAL)
    assert (await callback_of(alone, token))["state"] == "dead"
    assert [letter.reason for letter in await letters_about(alone, token)] == ["HTTP 404"]


async def test_a_result_that_temporal_refuses_is_followed_by_a_failure(alone, receiver):
    receiver.answers[TEMPORAL] = in_turn(400, 200)
    token = await completed(alone, receiver.url + TEMPORAL)
    _, stand_in = await receiver.got(TEMPORAL, 2)
    assert stand_in.json["details"]["applicationFailureInfo"]["type"] == "ResultUndeliverable"
    assert token in stand_in.json["message"]
    assert [x.category for x in await letters_about(alone, token)] == ["undeliverable_result"]
    assert (await alone.result(token)).json == "paid"


async def test_a_thousand_callbacks_that_hang_do_not_hold_up_a_healthy_one(
    database, receiver, monkeypatch
):
    async with receiving() as stuck, in_process(scripted.app, database) as gateway:
        # No hanging send ends by itself, so the healthy one cannot have waited for its slot.
        outbound = gateway.parts.engine._outbound
        post, go_on = outbound.post, asyncio.Event()
        monkeypatch.setattr(outbound, "post", lambda *a, **k: post(*a, **k, timeout=600))
        monkeypatch.setattr(outbox, "_CLAIM_MS", 600_000)

        async def hang(received):
            await go_on.wait()
            return web.Response()

        stuck.answers["/hook"] = hang
        scripts = [Script(gateway, "external") for _ in range(40)]
        for n in range(25):
            await asyncio.gather(*(s.accepted(f"{stuck.url}/hook?n={n}") for s in scripts))
        await asyncio.gather(*(script.complete() for script in scripts))
        await stuck.got("/hook", 32)

        await completed(gateway, f"{receiver.url}/healthy")
        await receiver.got("/healthy")
        assert len(stuck.requests) == 32

        go_on.set()
        assert len(await stuck.got("/hook", 1000)) == 1000
