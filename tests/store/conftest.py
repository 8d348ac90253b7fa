import pytest

from nexusgw.store.store import Store


@pytest.fixture
async def store(database):
    store = await Store.open(database)
    yield store
    await store.close()
