"""After an erasure, no table and no object holds the subject's data, in any encoding."""

import asyncio
import base64
import hashlib
import hmac
import json
import sqlite3
import zlib
from contextlib import AsyncExitStack, closing
from dataclasses import replace

import pytest
from temporalio.converter import DataConverter

from harness.gateways import in_process
from harness.issuer import issuing
from harness.minio import BUCKET, Minio
from harness.names import unique
from harness.pipelines import Pipeline, end, fork, hook, step
from harness.runs import Runs, Started
from harness.waiting import eventually
from nexusgw.store.connect import sqlite_path
from nexusgw.store.objects import Objects
from tests.server.erasure.dumps import dump, holds, places
from tests.server.erasure.shop import POLICIES, Shop, app_with, erase, order
from tests.services.pipeline.conftest import Zip

EVERYWHERE = {
    *(
        "operations",
        "other_request_ids",
        "inputs",
        "outbox",
        "dead_letters",
        "history",
        "runs",
        "run_entries",
    ),
    *("pipeline_batches", "pipeline_parcels", "pipeline_objects"),
    *("objects:runs", "objects:events", "objects:acme"),
}


@pytest.fixture
async def gateway(database, cluster, tmp_path, monkeypatch):
    """On SQLite it has a folder for its objects. On PostgreSQL it has MinIO, and a codec."""
    monkeypatch.setenv("GITHUB_SECRET", "shared")
    webhook = {"verify": "github", "secret": {"env": "GITHUB_SECRET"}, "operation": "shop/decline"}
    subjects = {
        "runs/execute": {"subject": "{payload.customer.id}"},
        "pipeline/ingest": {"subject": "{log_data.customer.id}"},
    }
    settings = {"policies": POLICIES | subjects, "webhooks": {"github": webhook}}
    app = app_with(Shop())
    async with AsyncExitStack() as exits:
        minio = None
        if not sqlite_path(database):
            minio = await exits.enter_async_context(await Minio.create(tmp_path))
            for name, value in minio.variables.items():
                monkeypatch.setenv(name, value)
            settings |= {"objects": f"s3://{BUCKET}", "pipeline": {"codec": True}}
            app = app_with(
                Shop(), data_converter=replace(DataConverter.default, payload_codec=Zip())
            )
        issuer = await exits.enter_async_context(issuing())
        settings["auth"] = issuer.auth({"claim": "sub", "value": "shop", "role": "admin"})
        async with in_process(app, database, **settings, **cluster.settings) as gateway:
            gateway.objects, gateway.issuer = Objects(gateway.parts.settings), issuer
            gateway.minio = minio
            yield gateway


async def call_in_every_way(gateway, receiver, input):
    note = input["note"]
    headers = {"X-Note": note, "Nexus-Link": f'<https://a.example/{note}>; type="note"'}
    for name in ("buy", "in_turn", "decline", "refuse", "crash", "ship"):
        await gateway.call(f"shop/{name}", input, headers=headers)
    await gateway.start("shop/buy", input, id=note, headers={"Idempotency-Key": unique("order")})
    for path, name in (("/heard", "stumble"), ("/refused", "buy")):
        waits = {"Nexusgw-Delay": "1ms", "Nexus-Callback-Note": note}
        callback = f"{receiver.url}{path}?note={note}"
        await gateway.call(f"shop/{name}", input, headers=headers | waits, callback=callback)
    token = (await gateway.start("shop/crash", input)).token
    word = {"done": True, "note": note}
    assert (await gateway.post(f"/admin/operations/{token}/settle", word)).status == 200
    delayed = await gateway.start("shop/buy", input, headers={"Nexusgw-Delay": "1h"})
    cancel = {"Nexus-Operation-Token": delayed.token, "X-Note": note}
    assert (await gateway.start("shop/buy/cancel", headers=cancel)).status == 202

    polled = {"method": "POST", "path": "/jobs", "poll": {"path": "/job", "every": "100ms"}}
    target = {"type": "http", "url": receiver.url, "operations": {"api/do": polled}}
    rest = unique("rest")
    spec = {"name": rest, "target": target, "policies": {"*": {"subject": "{customer.id}"}}}
    assert (await gateway.post("/admin/endpoints", spec)).status == 201
    assert (await gateway.call("api/do", input, on=rest, headers=headers)).status == 200

    body = json.dumps(input).encode()
    signed = {
        "X-Hub-Signature-256": f"sha256={hmac.new(b'shared', body, hashlib.sha256).hexdigest()}",
        "X-GitHub-Delivery": unique("event"),
        "X-GitHub-Event": "push",
        "Content-Type": "application/json",
    }
    assert (await gateway.post("/webhooks/main/github", data=body, headers=signed)).status == 202


async def run_twice(gateway, input):
    note, runs = input["note"], Runs(gateway)
    for fail in (False, True):
        options = {"tags": {"note": note}, "concurrencyKey": note, "retry": {"maxAttempts": 1}}
        run = await runs.start("onboard", input, **options)
        await run.event("decision", {"fail": fail, "note": note})
        await run.outcome()
        await asyncio.gather(run.get(), run.history(), runs.call("list"))
        await runs.call("artifact", runId=run.id, name="large")
    return run


async def put_pipeline(gateway, receiver):
    pipeline = Pipeline(gateway)
    targets = {
        "archive": {"type": "object"},
        "hook": hook(receiver, "/refused"),
        "call": {"type": "nexus", "service": "shop", "operation": "buy"},
    }
    nodes = {"fork": fork(*targets, "broken")} | {name: end(name) for name in targets}
    nodes["broken"] = step("split", "archive", key="note")
    await pipeline.put(targets, nodes)
    return pipeline


async def merge_and_read_every_queue(gateway):
    async def merge_and_read(key):
        assert (await gateway.call("dlq/read", {"key": key})).status == 200
        if key["category"] != "run":  # It would wait for another event.
            assert (await gateway.call("dlq/merge", {"key": key, "rerun": True})).status == 200

    keys = [queue["key"] for queue in (await gateway.call("dlq/list", {})).json["queues"]]
    await asyncio.gather(*map(merge_and_read, keys))
    return {key["category"] for key in keys}


@pytest.mark.slow
async def test_nothing_of_the_subject_is_left_and_nothing_of_another_is_lost(
    gateway, database, receiver, cluster, callers
):
    ada, bo, ledger = unique("ada"), unique("bo"), gateway.parts.ledger
    receiver.answers["/refused"] = 400
    pipeline = await put_pipeline(gateway, receiver)

    async def leave_data(name, endpoint):
        input, http = order(name, name), gateway.using(gateway.issuer.jwt(address=name))
        run, *_ = await asyncio.gather(
            run_twice(http, input),
            call_in_every_way(http, receiver, input),
            pipeline.ingest(input, message_id=name),
            callers.call(endpoint, "shop/buy", input, id=f"checkout-{name}"),
        )
        return run

    async def settled():
        reports = [await erase(gateway, subject=name, dry_run=True) for name in (ada, bo)]
        return not any(report["open"] for report in reports) and reports

    async with cluster.endpoint_for(gateway) as endpoint:
        run, _ = await asyncio.gather(*(leave_data(n, endpoint.spec.name) for n in (ada, bo)))
    await eventually(settled)
    assert await merge_and_read_every_queue(gateway) == {
        *("callback", "unknown_outcome", "failed_event"),
        *("run", "pipeline_event", "pipeline_delivery"),
    }
    counted, others = await eventually(settled)
    assert places(ada, await dump(ledger.database, gateway.objects)) == EVERYWHERE

    report = await erase(gateway, subject=ada)

    dumped = await dump(ledger.database, gateway.objects)
    assert places(ada, dumped) == set()
    assert places(bo, dumped) == EVERYWHERE
    assert await erase(gateway, subject=bo, dry_run=True) == others
    assert report == counted | {"dry_run": False}
    assert f"ship-{ada}" in [workflow["id"] for workflow in report["workflows"]]
    assert (await erase(gateway, subject=ada))["erased"] == {}

    if gateway.minio:  # An erasure that breaks off is finished by asking again.
        await gateway.minio.kill()
        assert (await gateway.post("/admin/erasures", {"subject": bo})).status == 503
        await gateway.minio.start()
        assert (await erase(gateway, subject=bo))["erased"]["runs"] == 2
        assert places(bo, await dump(ledger.database, gateway.objects)) == set()

    # What was used up stays so: the run's ID, and the event's message ID.
    again = await Runs(gateway).execute("onboard", order(bo), runId=run.id)
    assert (again.status, await Started(Runs(gateway), run.id, run.token).history()) == (409, [])
    if path := sqlite_path(database):
        with closing(sqlite3.connect(path)) as connection:
            connection.execute("VACUUM INTO ?", [str(copy := path.with_name("vacuumed.db"))])
        assert not holds(copy.read_bytes(), ada, layers=2)
    deliveries = len(receiver.at("/refused"))
    assert (await pipeline.ingest(order(bo), message_id=ada)).json["duplicate"]
    assert len(receiver.at("/refused")) == deliveries


@pytest.mark.parametrize(
    "encode",
    [
        lambda data: b"x" + base64.b64encode(b"y" + data),
        lambda data: b"0" + data.hex().encode(),
        lambda data: "".join(f"%{byte:02X}" for byte in data).encode(),
        lambda data: "".join(f"\\u{byte:04x}" for byte in data).encode(),
        lambda data: data.decode().encode("utf-16"),
        lambda data: base64.urlsafe_b64encode(base64.b64encode(b"\n" + zlib.compress(data))),
    ],
)
def test_the_search_sees_through_each_encoding(encode):
    assert holds(encode(b"ada-0123456789"), "ada-0123456789")
    assert not holds(encode(b"ada-0123456780"), "ada-0123456789")
