import json
import re
from contextlib import AsyncExitStack

import pytest
from obstore.store import S3Store
from temporalio.client import Client

from harness.callers import calling
from harness.client import Http
from harness.gateways import ROOT
from harness.pipelines import Pipeline
from tests.deploy.plain import Plain, compose_config

ADA = {"name": "Ada"}
PASSWORD = "not/for@a:url"


@pytest.fixture(scope="module")
async def config():
    ran = await compose_config(POSTGRES_PASSWORD=PASSWORD)
    assert (ran.returncode, ran.stderr) == (0, "")
    return ran.stdout


async def test_compose_asks_for_a_database_password():
    ran = await compose_config()
    assert ran.returncode != 0
    assert "POSTGRES_PASSWORD" in ran.stderr


def test_every_image_is_pinned_and_ours_does_not_run_as_root(config):
    dockerfile = (ROOT / "Dockerfile").read_text()
    images = [s["image"] for s in json.loads(config)["services"].values() if "build" not in s]
    for image in images + re.findall(r"^FROM (\S+)", dockerfile, re.MULTILINE):
        assert re.search(r":\d+\.\d+", image), image
    assert re.search(r"^USER [1-9]", dockerfile.rpartition("\nFROM ")[2], re.MULTILINE)


def test_whatever_listens_has_a_health_check_and_is_published_on_loopback_only(config):
    for name, service in json.loads(config)["services"].items():
        assert ("expose" in service) == ("healthcheck" in service), name
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", ())), name


@pytest.mark.slow
async def test_the_services_work_together_as_plain_processes(config, tmp_path):
    async with AsyncExitStack() as exits:
        plain = Plain(config, tmp_path, exits)
        await plain.up()
        admin_key = tmp_path / "volumes" / "keys" / "admin"
        stranger = Http(f"http://127.0.0.1:{plain.ports['proxy', '8480']}")
        admin = stranger.using(admin_key.read_text().strip())
        client = await Client.connect(f"127.0.0.1:{plain.ports['temporal', '7233']}")
        callers = await exits.enter_async_context(calling(client))

        assert (await stranger.start("greeter/greet", ADA)).status == 401
        first = await admin.start("greeter/greet", ADA, id="once")
        assert first.json == {"message": "Hello, Ada!"}
        later = await callers.call("main", "greeter/greet_later", ADA)
        assert later == {"message": "Hello at last, Ada!"}

        findings = (await admin.get("/admin/doctor")).json["findings"]
        assert [finding["code"] for finding in findings if finding["check"] == "objects"] == ["OK"]

        # The worker, a process of its own, writes to SeaweedFS and calls an operation of a gateway.
        pipeline = Pipeline(admin)
        greet = {"type": "nexus", "service": "greeter", "operation": "greet"}
        await pipeline.put({"archive": {"type": "object"}, "greet": greet})
        assert (await pipeline.ingest(ADA)).json["success"]
        s3 = f"http://127.0.0.1:{plain.ports['seaweedfs', '8333']}"
        [archived] = await _bucket(s3).list_async(f"events/{pipeline.name}").collect_async()
        assert (await Http(s3).get(f"/failure-logs/{archived['path']}")).status == 403

        # A second `up` keeps the keys, and one gateway can leave without a caller noticing.
        await plain.run("first-keys")
        assert admin_key.read_text().strip() == admin.key
        assert await plain.processes["gateway-1"].stop() == 0
        for _ in range(2):
            again = await admin.start("greeter/greet", ADA, id="once")
            assert (again.replayed, again.token) == (True, first.token)


def _bucket(url):
    credentials = {"access_key_id": "gateway", "secret_access_key": PASSWORD}
    return S3Store("failure-logs", endpoint=url, client_options={"allow_http": True}, **credentials)
