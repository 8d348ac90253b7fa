import pytest

from nexusgw.ledger.ledger import Ledger


@pytest.fixture
async def store(database):
    store = await Ledger.open(database)
    yield store
    await store.close()
