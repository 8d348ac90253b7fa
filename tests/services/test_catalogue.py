"""What the catalogue says of the built-in services is what they do."""

import pytest

from harness.gateways import in_process
from harness.runs_app import app


@pytest.fixture(scope="module")
async def gateway(cluster, tmp_path_factory):
    database = f"sqlite:///{tmp_path_factory.mktemp('catalogue')}/gateway.db"
    async with in_process(app, database, **cluster.settings) as gateway:
        yield gateway


async def examples_for(client):
    services = (await client.get("/nexus/endpoints/main/services")).json["services"]
    return {f"{s['name']}/{o['name']}": o["example"] for s in services for o in s["operations"]}


async def test_every_example_is_accepted_by_its_own_operation(gateway):
    examples = await examples_for(gateway)
    assert {"dlq/read", "pipeline/put", "runs/execute"} <= examples.keys()
    for name, example in examples.items():
        reply = await gateway.start(name, example)
        assert reply.status in (200, 201, 404), (name, reply)  # It may name what is not there.


async def test_a_key_is_shown_exactly_what_it_is_not_refused(gateway):
    spec = {"name": "wide", "allow": ["main/*", "main/dlq/list"], "organisations": ["*"]}
    wide = gateway.using((await gateway.post("/admin/keys", spec)).json["secret"])
    shown = await examples_for(wide)
    for name, example in (await examples_for(gateway)).items():
        assert ((await wide.start(name, example)).status != 403) == (name in shown), name
    assert [name for name in shown if name.startswith("dlq/")] == ["dlq/list"]
