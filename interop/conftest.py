"""One Temporal server and one gateway for every language. `make interop` builds the programs."""

import pytest

from harness.gateways import GatewayProcess


@pytest.fixture(scope="module")
async def gateway(cluster, tmp_path_factory):
    app, folder = "interop.python.payments:app", tmp_path_factory.mktemp("gateway")
    async with GatewayProcess(app, folder, **cluster.settings) as process:
        yield process.http
