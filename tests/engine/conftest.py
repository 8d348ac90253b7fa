import pytest

from harness import scripted, turns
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


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
async def pair(request, postgres_server, tmp_path_factory):
    """Two replicas of `harness.turns.app` on PostgreSQL or, on SQLite, one of them twice."""
    if request.param == "sqlite":
        database = f"sqlite:///{tmp_path_factory.mktemp('gateway')}/gateway.db"
        async with in_process(turns.app, database) as gateway:
            yield gateway, gateway
        return
    async with (
        new_database(postgres_server) as database,
        in_process(turns.app, database) as first,
        in_process(turns.app, database) as second,
    ):
        yield first, second
