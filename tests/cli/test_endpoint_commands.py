"""`endpoint apply` declares our endpoints, and `endpoint sync` makes Temporal's point at them."""

import asyncio
import json

import pytest
from temporalio.api.operatorservice.v1 import DeleteNexusEndpointRequest
from yarl import URL

from harness.gated import app
from harness.gateways import in_process, nexusgw
from harness.keyed import keyed, new_key
from harness.names import unique
from nexusgw.temporal.registry import read_registry

DECLARED = {
    "name": "billing",
    "description": "Café",
    "policies": {"shop/*": {"retention": "30d", "idempotency": "off"}},
}
YAML = """\
# Reviewed with the code.
endpoints:
  - name: billing
    description: Café
    policies:
      shop/*: {retention: 30d, idempotency: off}
"""
TOML = """\
[[endpoints]]
name = "billing"
description = "Café"
policies."shop/*" = { retention = "720h", idempotency = "off" }
"""


def actions(report):
    return [step["action"] for step in report["endpoints"]]


async def test_a_file_is_applied_once_however_it_was_saved(sqlite, tmp_path):
    files = {
        "plain.yaml": YAML.encode(),
        "windows.YML": YAML.replace("\n", "\r\n").encode("utf-8-sig"),
        "powershell.json": json.dumps({"endpoints": [DECLARED]}, indent="\t").encode("utf-16"),
        "other units.toml": TOML.encode(),
    }
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)

    async with in_process(app, sqlite) as gateway:

        async def apply(name, *options):
            arguments = ("endpoint", "apply", tmp_path / name, "--json", *options)
            return actions((await nexusgw(*arguments, url=gateway.url)).json)

        assert await apply("plain.yaml", "--dry-run") == ["create"]
        assert (await gateway.get("/admin/endpoints/billing")).status == 404
        assert await apply("plain.yaml") == ["create"]
        assert await asyncio.gather(*map(apply, list(files)[1:])) == [["none"]] * 3
        stored = (await gateway.get("/admin/endpoints/billing")).json
        assert {**DECLARED, "version": 1}.items() <= stored.items()

        changed = await gateway.post("/admin/apply", {"endpoints": [{"name": "billing"}]})
        assert actions(changed.json) == ["update"]
        updated = (await gateway.get("/admin/endpoints/billing")).json
        assert (updated["id"], updated["policies"]) == (stored["id"], {})


async def test_a_file_with_one_mistake_changes_nothing(sqlite):
    async with in_process(app, sqlite) as gateway:
        for mistake, said in [
            (DECLARED, "declared twice"),
            ({"name": "other", "polices": {}}, "endpoints.1.polices: unknown name"),
            ({"name": "other", "policies": {"*": {"retention": 30}}}, "a unit"),
            ({**DECLARED, "name": "main"}, "takes its policies from the settings"),
        ]:
            reply = await gateway.post("/admin/apply", {"endpoints": [DECLARED, mistake]})
            assert (reply.status, said in reply.message) == (400, True), reply
        assert (await gateway.get("/admin/endpoints/billing")).status == 404


@pytest.fixture
async def admin(cluster, sqlite):
    """Temporal's endpoints that point at this gateway are deleted afterwards."""
    async with keyed(sqlite, public_url=None, require_keys=True, **cluster.settings) as admin:

        async def in_temporal():
            theirs = await read_registry(cluster.callers)
            host = admin.url.removeprefix("http://")
            return [entry for entry in theirs if f"{host}/" in entry.spec.target.external.url]

        admin.in_temporal = in_temporal
        yield admin
        for entry in await in_temporal():
            request = DeleteNexusEndpointRequest(id=entry.id, version=entry.version)
            await cluster.callers.operator_service.delete_nexus_endpoint(request, retry=True)


async def test_sync_creates_an_endpoint_and_keeps_its_id_and_key_through_a_rename(admin, callers):
    name, renamed, key = unique("ours"), unique("ours"), await new_key(admin, temporal=True)
    id = (await admin.post("/admin/endpoints", {"name": name})).json["id"]

    async def sync(**request):
        return (await admin.post("/admin/sync", {"endpoints": [id], **request})).json

    def command(*options, **more):
        return nexusgw("endpoint", "sync", name, *options, url=admin.url, key=admin.key, **more)

    dry = await command("--dry-run")
    assert "create" in dry.out
    assert "calls will get 401" in dry.out
    assert "--temporal" in (await sync(temporal_key=admin.key))["message"]
    assert await admin.in_temporal() == []

    done = await command("--temporal-key-file", "-", "--json", stdin=f"{key.key}\r\n".encode())
    assert actions(done.json) == ["create"]
    assert (await callers.call(name, "shop/who"))["key"] == key.name
    assert actions(await sync()) == ["none"]
    (created,) = await admin.in_temporal()

    await admin.request("PUT", f"/admin/endpoints/{id}", {"name": renamed, "version": 1})
    assert actions(await sync()) == ["update"]
    (updated,) = await admin.in_temporal()
    assert (updated.id, updated.spec.name) == (created.id, renamed)
    assert updated.spec.target == created.spec.target

    secret = (await admin.post(f"/admin/keys/{key.name}/rotate", {})).json["secret"]
    assert actions(await sync(temporal_key=secret)) == ["update"]
    assert URL((await admin.in_temporal())[0].spec.target.external.url).password == secret

    audit = await admin.get("/admin/audit")
    assert [record["action"] for record in audit.json["items"]].count("endpoint.sync") == 3
    assert "ngw_" not in done.out + done.err + audit.body.decode()


async def test_sync_takes_over_a_workers_endpoint_only_when_told_to(admin, cluster, callers):
    key = await new_key(admin, temporal=True)
    async with (
        cluster.endpoint(task_queue="old-worker") as theirs,
        cluster.endpoint(url="http://127.0.0.1:99999/never-called"),
    ):
        name = theirs.spec.name
        await admin.post("/admin/endpoints", {"name": name})
        refused = await nexusgw("endpoint", "sync", name, url=admin.url, key=admin.key)
        assert (refused.status, "--take-over" in refused.out) == (1, True)
        assert await admin.in_temporal() == []

        request = {"endpoints": [name], "take_over": True, "temporal_key": key.key}
        assert actions((await admin.post("/admin/sync", request)).json) == ["update"]
        assert [entry.id for entry in await admin.in_temporal()] == [theirs.id]
        assert (await callers.call(name, "shop/who"))["key"] == key.name
