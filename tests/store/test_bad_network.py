"""PostgreSQL behind a network that is slow, or that loses things."""

import pytest

from harness.network import bad_network
from harness.records import insert, opened, operation
from nexusgw.store.database import CommitUnknown


@pytest.fixture
async def network(postgres):
    async with bad_network(postgres) as network:
        yield network


@pytest.fixture
async def ledger(network):
    async with opened(network.url) as ledger:
        yield ledger


async def test_a_commit_whose_reply_is_lost_is_not_called_a_failure(network, ledger):
    network.latency, network.commit_replies_to_lose = 0.01, 1

    with pytest.raises(CommitUnknown):
        await insert(ledger, operation(1))

    assert await ledger.operations.get(1) == operation(1)
