import pytest

from harness.callers import calling
from harness.scripted import behind_temporal


@pytest.fixture(scope="module")
def cluster(polled_cluster):
    return polled_cluster


@pytest.fixture(scope="module")
async def callers(cluster):
    async with calling(cluster.callers) as callers:
        yield callers


@pytest.fixture(scope="module")
async def gateway(cluster, tmp_path_factory):
    async with behind_temporal(cluster, tmp_path_factory.mktemp("gateway")) as gateway:
        yield gateway


@pytest.fixture(scope="module")
def call(callers):
    def call(script, endpoint=None, **options):
        endpoint = endpoint or script.gateway.in_temporal
        return callers.start(endpoint, script.operation, script.id, **options)

    return call
