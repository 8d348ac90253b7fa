"""A gateway in place of Data Nadhi's workers: its pipelines in MongoDB, its records in MinIO."""

import asyncio
import base64
import hashlib
import json
import os
from contextlib import AsyncExitStack

import pytest
from aiohttp import web
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from pymongo import AsyncMongoClient

import nexusgw
from harness.gateways import in_process
from harness.minio import BUCKET, Minio
from harness.mongodb import MongoServer
from harness.pipelines import Pipeline, check, end, step, workflow_of
from harness.waiting import eventually

SEC_DB, TOKEN = "the installation's secret", "xoxb-from-mongodb"
pytestmark = pytest.mark.slow

IS_ERROR = {"errors": {"filter": {"and": [check("level", "et", "ERROR")]}, "next": ["alert"]}}
NODES = {
    "tag": step("Transformation.JSON.add_key", "branch", key="$.by.name", value="api")
    | {"name": "Tag", "input_type": "JSON", "output_type": "JSON", "position": [0, 0]},
    "branch": {"type": "condition-branching", "name": "Branch", "filters": IS_ERROR},
    "alert": end("ops") | {"message": "ignored"},
}


def encrypted(credentials, secret):
    key, iv = hashlib.sha256(secret.encode()).digest(), os.urandom(12)
    encryptor = Cipher(algorithms.AES(key), modes.GCM(iv)).encryptor()
    text = encryptor.update(json.dumps(credentials).encode()) + encryptor.finalize()
    return base64.b64encode(iv + encryptor.tag + text).decode()


@pytest.fixture(scope="module")
async def site(cluster, slack, tmp_path_factory):
    async def posted(_):
        return web.json_response({"ok": True})

    folder = tmp_path_factory.mktemp("data-nadhi")
    async with AsyncExitStack() as stack:
        servers = [await MongoServer.create(folder / "mongo"), await Minio.create(folder / "minio")]
        mongo, minio = await asyncio.gather(*map(stack.enter_async_context, servers))
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        variables = minio.variables | {"MONGO_URL": f"{mongo.url}/nadhi", "SEC_DB": SEC_DB}
        for name, value in variables.items():
            patch.setenv(name, value)
        mongodb = {"url": {"env": "MONGO_URL"}, "encryption_key": {"env": "SEC_DB"}}
        section = {"mongodb": mongodb, "slack_url": f"{slack.url}/nadhi"}
        slack.answers["/nadhi/chat.postMessage"] = posted
        settings = {"pipeline": section, "objects": f"s3://{BUCKET}", **cluster.settings}
        site = await stack.enter_async_context(
            in_process(nexusgw.App(), f"sqlite:///{folder}/gateway.db", **settings)
        )
        site.mongo, site.minio = mongo, minio
        site.collections = (await stack.enter_async_context(AsyncMongoClient(mongo.url))).nadhi
        yield site


async def saved(site, nodes=NODES, **fields):
    pipeline, db = Pipeline(site), site.collections
    ids, connector = pipeline.ids, {"connectorId": pipeline.ids["pipelineId"]}
    await db.Pipelines.insert_one(ids | {"active": True, "startNodeId": "tag"} | fields)
    await db.PipelineNodes.insert_many(ids | {"nodeId": n, "nodeConfig": nodes[n]} for n in nodes)
    await db.IntegrationConnectors.insert_one(
        {"organisationId": "acme", "projectId": "shop", "integrationType": "slack"}
        | connector
        | {"encryptedCredentials": encrypted({"slackBotToken": TOKEN}, SEC_DB)}
    )
    params = {"channel": "C1", "action": "template-message", "template": "{{ $.by.name }} failed"}
    await db.IntegrationTargets.insert_one(
        ids | connector | {"targetId": "ops", "destinationParams": params}
    )
    return pipeline


async def findings(site):
    found = (await site.get("/admin/doctor")).json["findings"]
    return [finding["code"] for finding in found if finding["check"] in ("objects", "mongodb")]


async def test_its_pipeline_posts_with_a_token_that_is_kept_nowhere(site, slack, cluster):
    pipeline = await saved(site)

    first = (await pipeline.ingest({"level": "ERROR"}, "m")).json

    [request] = slack.at("/nadhi/chat.postMessage")
    assert request.json == {"channel": "C1", "text": "api failed"}
    assert request.headers["Authorization"] == f"Bearer {TOKEN}"
    stored = await site.call("pipeline/get", pipeline.ids | {"version": first["version"]})
    assert (stored.json["nodes"].keys(), TOKEN.encode() in stored.body) == (NODES.keys(), False)
    for suffix in ("", "-transform"):
        events = (await workflow_of(cluster, pipeline, "m", suffix).fetch_history()).events
        assert not any(TOKEN.encode() in event.SerializeToString() for event in events)

    change = {"$set": {"nodeConfig.name": "Renamed"}}
    await site.collections.PipelineNodes.update_one(pipeline.ids | {"nodeId": "tag"}, change)
    second = (await pipeline.ingest({"level": "INFO"})).json
    assert (second["deliveries"], second["version"] != first["version"]) == ([], True)
    assert pipeline.ids in (await site.call("pipeline/list", {})).json["pipelines"]
    assert "MongoDB" in (await site.call("pipeline/delete", pipeline.ids)).message


@pytest.mark.parametrize(
    ("options", "kind"),
    [
        ({"startNodeId": "gone"}, "StartNodeNotFound"),
        ({"startNodeId": None}, "StartNodeNotFound"),
        ({"active": False}, "PipelineInactive"),
        ({"pipelineId": "another"}, "PipelineNotFound"),
        ({"nodes": NODES | {"alert": end("undefined")}}, "InvalidPipeline"),
    ],
)
async def test_a_pipeline_that_cannot_run_leaves_a_record(site, options, kind):
    pipeline = await saved(site, **options)

    assert (await pipeline.ingest({"n": 1}, "m")).failure_type == kind

    [record] = (await eventually(lambda: site.minio.records(f"{pipeline.name}/m"))).values()
    assert (record["error"]["type"], record["originalInput"]) == (kind, {"n": 1})
    assert "Traceback" in record["error"]["stack"]


async def test_outages_delay_an_event_and_its_record_and_lose_neither(site, cluster):
    pipeline = await saved(site, active=False)
    assert await findings(site) == ["OK", "OK"]
    await asyncio.gather(site.minio.kill(), site.mongo.stop())

    token, unwanted = await pipeline.start({}, "m"), await pipeline.start({}, "unwanted")

    assert await findings(site) == ["OBJECTS_DOWN", "MONGODB_DOWN"]

    async def waits_in_temporal():
        """Not in the worker, where a hundred such events would hold up every other workflow."""
        events = (await workflow_of(cluster, pipeline, "m").fetch_history()).events
        return any(event.HasField("timer_started_event_attributes") for event in events)

    await eventually(waits_in_temporal)
    await site.cancel("pipeline/ingest", unwanted)
    [letter] = await pipeline.has_letters(1)
    assert letter["error"].startswith("Canceled")
    await site.mongo.start()
    assert (await site.result(token)).failure_type == "PipelineInactive"

    async def was_tried():
        return any(message.tries for message in await site.parts.ledger.outbox.pending(10))

    await eventually(was_tried)
    await site.minio.start()
    assert len(await eventually(lambda: site.minio.records(f"{pipeline.name}/m"))) == 1
