import pytest

from harness import scripted
from harness.gateways import in_process
from harness.postgres import new_database


@pytest.fixture(scope="module")
async def gateway(cluster, tmp_path_factory):
    async with scripted.behind_temporal(cluster, tmp_path_factory.mktemp("gateway")) as gateway:
        yield gateway


@pytest.fixture(scope="module")
async def alone(request, postgres_server, tmp_path_factory):
    """A gateway with no Temporal, on SQLite unless the test asks for `postgres`."""
    async with new_database(postgres_server) as postgres:
        sqlite = f"sqlite:///{tmp_path_factory.mktemp('gateway')}/gateway.db"
        database = postgres if getattr(request, "param", None) == "postgres" else sqlite
        async with in_process(scripted.app, database, lease="1s") as gateway:
            yield gateway
