import pytest

from harness.gateways import in_process
from harness.shop import app


@pytest.fixture(scope="module")
async def gateway(tmp_path_factory):
    async with in_process(app, f"sqlite:///{tmp_path_factory.mktemp('shop')}/db") as gateway:
        yield gateway
