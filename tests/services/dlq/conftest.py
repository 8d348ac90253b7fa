import pytest
from nexusrpc.handler import StartOperationContext, service_handler, sync_operation

import nexusgw
from harness.gateways import in_process
from harness.postgres import new_database
from harness.queues import Dlq


@service_handler(name="till")
class Till:
    def __init__(self):
        self.charges, self.is_broken = [], False

    @sync_operation
    async def charge(self, ctx: StartOperationContext, cents: int) -> int:
        self.charges.append(cents)
        if self.is_broken:
            raise ConnectionResetError
        return cents


@pytest.fixture(scope="module")
def till():
    return Till()


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
async def gateway(request, cluster, till, tmp_path_factory, postgres_server):
    policies = {"till/*": {"idempotency": "at_most_once"}}
    async with new_database(postgres_server) as postgres:
        sqlite = f"sqlite:///{tmp_path_factory.mktemp('dlq')}/gateway.db"
        database = postgres if request.param == "postgres" else sqlite
        app = nexusgw.App(handlers=[till])
        async with in_process(app, database, policies=policies, **cluster.settings) as gateway:
            yield gateway


@pytest.fixture
def dlq(gateway):
    return Dlq(gateway, gateway.parts.ledger)
