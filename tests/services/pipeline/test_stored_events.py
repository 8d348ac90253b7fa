"""The settings `pipeline.codec` and `pipeline.failure_record_retention`."""

import json
from dataclasses import replace

import pytest
from google.protobuf.json_format import ParseDict
from temporalio.api.common.v1 import Payload
from temporalio.converter import DataConverter, PayloadCodec

import nexusgw
from harness.gateways import in_process
from harness.names import unique
from harness.pipelines import Pipeline, hook
from harness.waiting import eventually
from nexusgw.base.settings import SetupError
from nexusgw.store.objects import Objects
from tests.server.erasure.dumps import dump, places


class Cipher(PayloadCodec):
    """Enough to hide a text from a search. It fails as often as it is told to."""

    outages = 0

    async def encode(self, payloads):
        hidden = (self._flip(payload.SerializeToString()) for payload in payloads)
        return [Payload(metadata={"encoding": b"binary/hidden"}, data=data) for data in hidden]

    async def decode(self, payloads):
        return [
            self._shown(p) if p.metadata["encoding"] == b"binary/hidden" else p for p in payloads
        ]

    def _shown(self, payload):
        shown = Payload.FromString(self._flip(payload.data))
        if self.outages and shown.data.startswith(b'[{"message_id"'):  # A stored batch.
            self.outages -= 1
            raise ConnectionError("The key service is down.")
        return shown

    def _flip(self, data):
        return bytes(byte ^ 0xA5 for byte in data)


@pytest.mark.slow
async def test_the_codec_hides_an_event_wherever_it_is_stored(sqlite, cluster, receiver):
    cipher, secret = Cipher(), unique("card")
    app = nexusgw.App(data_converter=replace(DataConverter.default, payload_codec=cipher))
    async with in_process(app, sqlite, pipeline={"codec": True}, **cluster.settings) as gateway:
        gateway.objects, pipeline = Objects(gateway.parts.settings), Pipeline(gateway)
        await pipeline.put({"bad": hook(receiver, "/bad"), "slow": hook(receiver, "/slow")})
        receiver.answers |= {"/bad": 400, "/slow": 503}
        cipher.outages = 1
        # As from a caller that has the codec: an input is stored as it came.
        event = json.dumps(pipeline.event({"card": secret}, "m1")).encode()
        [sent] = await cipher.encode([Payload(metadata={"encoding": b"json/plain"}, data=event)])
        envelope = {"Content-Type": "application/x-temporal-payload"}
        started = await gateway.start(
            "pipeline/ingest", data=sent.SerializeToString(), headers=envelope
        )

        [record] = (await pipeline.records("m1")).values()
        [letter] = await pipeline.has_letters(1)
        assert places(secret, await dump(gateway.parts.ledger.database, gateway.objects)) == set()

        [original] = await cipher.decode([ParseDict(record["originalInput"], Payload())])
        assert json.loads(original.data) == letter["payload"]["log_data"] == {"card": secret}
        receiver.answers.clear()
        await gateway.result(started.token)
        await pipeline.merge()
        assert [got.json for got in await receiver.got("/bad", 2)] == [{"card": secret}] * 2
        assert (receiver.at("/slow")[-1].json, cipher.outages) == ({"card": secret}, 0)


async def test_the_setting_is_refused_where_it_would_hide_nothing(sqlite):
    with pytest.raises(SetupError, match=r"pipeline\.codec needs"):
        async with in_process(nexusgw.App(), sqlite, pipeline={"codec": True}):
            pass


@pytest.mark.slow
async def test_failure_records_go_after_their_retention_and_archives_stay(
    sqlite, cluster, receiver
):
    settings = {"reconcile_interval": "100ms", **cluster.settings}
    receiver.answers["/bad"] = 400
    async with in_process(nexusgw.App(), sqlite, **settings) as gateway:
        gateway.objects, pipeline = Objects(gateway.parts.settings), Pipeline(gateway)
        await pipeline.put({"bad": hook(receiver, "/bad"), "archive": {"type": "object"}})
        for message_id in ("m1", "m2"):
            await pipeline.ingest({"n": 1}, message_id)
            [key] = await pipeline.records(message_id)
        await gateway.objects.delete([key])  # One has been removed by hand.

    brief = {"failure_record_retention": "1ms", "retention": "1ms"}
    async with in_process(nexusgw.App(), sqlite, pipeline=brief, **settings) as later:

        async def forgotten():
            return not await later.parts.ledger.database.fetch("SELECT 1 FROM pipeline_objects")

        await eventually(forgotten)
        assert await gateway.objects.keys(pipeline.name) == []
        assert len(await gateway.objects.keys("events")) == 2
        assert len(await later.dead_letters()) == 2
