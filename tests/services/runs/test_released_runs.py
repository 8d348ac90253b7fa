import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from harness.gateways import in_process
from harness.runs import Runs, Started
from tests.services.runs import released_runs

RESULTS = {
    "race": "approved",
    "tie": 2,
    "shared_name": [0, 1, 2],
    "nested": [0, 1],
    "fallback": "invoice",
}


@pytest.mark.slow
async def test_runs_that_the_first_release_left_open_go_on_the_way_they_took(cluster, tmp_path):
    database = tmp_path / "gateway.db"
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript(Path(released_runs.__file__).with_suffix(".sql").read_text())
    settings = released_runs.SETTINGS | cluster.settings

    async with in_process(released_runs.app, f"sqlite:///{database}", **settings) as gateway:
        runs = Runs(gateway)
        tokens = {name: (await runs.call("get", runId=name))["token"] for name in RESULTS}
        started = [Started(runs, name, token) for name, token in tokens.items()]
        for run in started:
            await run.event("go")

        assert {run.id: await run.result() for run in started} == RESULTS
    assert released_runs.did == {"card": 1}
