"""Servers are started once for each test process, and only if a test asks for them."""

import pytest
from hypothesis import settings

from harness.callers import calling
from harness.gated import Gate
from harness.postgres import new_database, shared_postgres
from harness.receiver import receiving
from harness.records import opened
from harness.temporal import TemporalServer, new_cluster, shared_cluster

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def cluster(request):
    """`both_routes` runs a test on each of the two below."""
    return request.getfixturevalue(getattr(request, "param", "url") + "_cluster")


@pytest.fixture(scope="session")
async def polled_cluster(tmp_path_factory):
    """It has no dynamic config, so only a gateway that polls can serve its workflows."""
    folder = tmp_path_factory.mktemp("temporal")
    async with await TemporalServer.create(folder, persistent=False, bare=True) as server:
        yield await new_cluster(server.address, server.http_url, polled=True)


@pytest.fixture(scope="session")
async def url_cluster(tmp_path_factory):
    async with shared_cluster(tmp_path_factory.mktemp("temporal")) as cluster:
        yield cluster


@pytest.fixture(scope="session")
async def callers(cluster):
    async with calling(cluster.callers) as callers:
        yield callers


@pytest.fixture(scope="session")
async def postgres_server():
    async with shared_postgres() as url:
        yield url


@pytest.fixture
async def postgres(postgres_server):
    """The URL of an empty database."""
    async with new_database(postgres_server) as url:
        yield url


@pytest.fixture
def sqlite(tmp_path):
    return f"sqlite:///{tmp_path}/gateway.db"


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.server)])
def database(request):
    """Runs the test on each store."""
    return request.getfixturevalue(request.param)


@pytest.fixture
async def receiver():
    async with receiving() as receiver:
        yield receiver


@pytest.fixture
async def ledger(database):
    async with opened(database) as ledger:
        yield ledger


@pytest.fixture
def gate(tmp_path):
    gate = Gate(tmp_path / "gate")
    yield gate
    gate.open()
