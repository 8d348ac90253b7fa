import pytest

import nexusgw
from harness import runs_app
from harness.gateways import in_process
from harness.postgres import new_database
from harness.runs import Runs


async def await_go(run, payload):
    return await run.wait_for_event("go")


# Not in the harness's app, which the last release must be able to load.
single_file = nexusgw.RunHandler(await_go, concurrency_key="account-{account}")
app = nexusgw.App(runs={**runs_app.app.runs, "single_file": single_file})


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
async def gateway(request, cluster, tmp_path_factory, postgres_server):
    folder = tmp_path_factory.mktemp("runs")
    async with new_database(postgres_server) as postgres:
        database = postgres if request.param == "postgres" else f"sqlite:///{folder}/gateway.db"
        settings = {"objects": str(folder / "objects"), **cluster.settings}
        async with in_process(app, database, **settings) as gateway:
            yield gateway


@pytest.fixture
def runs(gateway):
    return Runs(gateway)


@pytest.fixture(scope="module")
async def unattended(cluster, tmp_path_factory):
    """A gateway with no workers, whose runs a `Driver` takes forward."""
    database = f"sqlite:///{tmp_path_factory.mktemp('unattended')}/gateway.db"
    async with in_process(app, database, workers=False, **cluster.settings) as gateway:
        yield gateway
