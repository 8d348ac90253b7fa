"""A handler that may have done its work leaves an outcome or a letter that says so."""

import asyncio
import dataclasses

import pytest
from temporalio.converter import DataConverter, PayloadCodec

from harness import scripted
from harness.gateways import in_process
from harness.scripted import Script, endpoint_with, letters_about
from harness.waiting import eventually
from nexusgw.protocol.errors import unavailable

SOON = {"Operation-Timeout": "1ms"}


async def kill_attempts(gateway):
    """They end without a word, and their leases run out."""
    await gateway.parts.engine.attempts._tasks.cancel()


async def categories(gateway, token):
    return [letter.category for letter in await letters_about(gateway, token)]


@pytest.mark.slow
@pytest.mark.parametrize("idempotency", ["at_most_once", "on"])
async def test_a_handler_that_dies_around_its_deadline_leaves_a_letter(
    alone, receiver, idempotency
):
    on = await endpoint_with(alone, idempotency=idempotency)
    script = Script(alone, "sync", held=True, on=on)
    token = await script.accepted(receiver.url, SOON)
    assert (await alone.result(token)).failure_type == "OperationTimeout"
    await kill_attempts(alone)
    assert await eventually(lambda: categories(alone, token), 10) == ["unknown_outcome"]
    assert script.dispatches == 1


@pytest.mark.parametrize("idempotency", ["at_most_once", "on"])
@pytest.mark.parametrize(
    ("error", "letters"), [(ConnectionError(), ["unknown_outcome"]), (unavailable("Not now."), [])]
)
async def test_a_handler_that_breaks_after_its_deadline_leaves_a_letter(
    alone, receiver, idempotency, error, letters
):
    on = await endpoint_with(alone, idempotency=idempotency)
    script = Script(alone, "sync", error, held=True, on=on)
    token = await script.accepted(receiver.url, SOON)
    await alone.result(token)
    script.release()
    await script.row(lambda row: row.lease is None)
    assert await categories(alone, token) == letters


@pytest.mark.parametrize(
    ("error", "letters"), [(ConnectionError(), ["unknown_outcome"]), (unavailable("Not now."), [])]
)
async def test_a_cancel_does_not_hide_an_attempt_that_broke(alone, receiver, error, letters):
    script = Script(alone, "sync", error, held=True)
    token = await script.accepted(receiver.url)
    await script.cancel(token)
    script.release()
    assert (await alone.result(token)).headers["Nexus-Operation-State"] == "canceled"
    assert await categories(alone, token) == letters


@pytest.mark.parametrize("cancel_first", [True, False])
async def test_a_cancel_ends_an_interrupted_call_that_has_no_callback(alone, cancel_first):
    script = Script(alone, "sync", held=True)
    token = (await script.start({"Request-Timeout": "20ms"})).token
    if cancel_first:
        await script.cancel(token)
    await kill_attempts(alone)
    await script.row(lambda row: row.lease is None)
    await script.cancel(token)
    assert (await alone.get(f"/operations/{token}/result", wait="10s")).status == 424
    assert await categories(alone, token) == ["unknown_outcome"]


class Flaky(PayloadCodec):
    down, refusals = False, 0

    async def encode(self, payloads):
        if self.down:
            self.refusals += 1
            raise ConnectionError
        return list(payloads)

    async def decode(self, payloads):
        return list(payloads)


@pytest.mark.slow
async def test_a_success_outlasts_a_codec_outage_longer_than_handler_timeout(sqlite):
    codec = Flaky()
    app = dataclasses.replace(scripted.app, data_converter=DataConverter(payload_codec=codec))
    policies = {"*": {"handler_timeout": "500ms"}}
    async with in_process(app, sqlite, policies=policies) as gateway:
        script, codec.down = Script(gateway, "sync", "paid", "paid twice"), True
        call = asyncio.create_task(script.start())
        await eventually(lambda: codec.refusals >= 3 or call.done())
        codec.down = False
        assert ((await call).json, script.dispatches) == ("paid", 1)
