import pytest

import nexusgw
from harness.gateways import in_process
from harness.names import unique


@pytest.fixture(scope="module")
async def gateway(cluster, tmp_path_factory):
    """It has no Python handlers. `declare` creates an endpoint and returns its name."""
    database = f"sqlite:///{tmp_path_factory.mktemp('gateway')}/gateway.db"
    async with in_process(nexusgw.App(), database, **cluster.settings) as gateway:

        async def declare(target, **spec):
            spec = {"name": unique("endpoint"), "target": target, **spec}
            reply = await gateway.post("/admin/endpoints", spec)
            assert reply.status == 201, reply
            return spec["name"]

        gateway.declare = declare
        yield gateway
