"""The data of every release opens whole. Workflow histories replay in each service's own tests."""

import json
import sqlite3
import tarfile
from contextlib import closing

import pytest

from harness.gateways import in_process
from harness.postgres import execute
from nexusgw.store.connect import sqlite_path
from tests.released import scenario, scenario_0_2
from tests.released.record import RELEASES


def as_far_as(answer, recorded):
    """An answer, less the fields that have been added since."""
    if isinstance(answer, dict) and isinstance(recorded, dict):
        return {key: as_far_as(answer[key], recorded[key]) for key in recorded if key in answer}
    if isinstance(answer, list) and isinstance(recorded, list) and len(answer) == len(recorded):
        return list(map(as_far_as, answer, recorded))
    return answer


async def restore(folder, database, scratch):
    sql = (folder / "database.sql").read_text()
    if path := sqlite_path(database):
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(sql)
    else:
        await execute(database, sql)
    with tarfile.open(folder / "objects.tar.gz") as archive:
        archive.extractall(scratch, filter="data")


@pytest.mark.parametrize("release", sorted(folder.name for folder in RELEASES.iterdir()))
async def test_a_released_database_reads_the_same_and_carries_on(
    release, database, cluster, tmp_path, monkeypatch
):
    folder = RELEASES / release / ("sqlite" if sqlite_path(database) else "postgres")
    facts = json.loads((folder / "facts.json").read_text())
    await restore(folder, database, tmp_path)
    settings = {"objects": str(tmp_path / "objects"), **scenario.SETTINGS, **cluster.settings}
    scenario.handled.clear()
    for name, value in scenario_0_2.ENVIRONMENT.items():
        monkeypatch.setenv(name, value)

    async with in_process(scenario_0_2.app, database, **settings) as gateway:
        for reading in facts["readings"]:
            answer = await scenario.read(gateway, reading, facts["key"])
            assert as_far_as(answer, reading["answer"]) == reading["answer"], reading

        joined = await gateway.start("bank/transfer", scenario.ORDER, id="open")
        assert (joined.status, joined.token) == (201, facts["open"]["token"])
        await scenario.complete(gateway, facts["open"]["inbox"])
        assert (await gateway.result(joined.token)).json == "sent"
        assert scenario.handled == []

        assert (await gateway.start("bank/stumble", scenario.ORDER, id="new")).status == 424
        queues = (await gateway.call("dlq/list", {})).json["queues"]
        counts = sorted(int(queue["count"]) for queue in queues)
        if release == "0.1.0":
            assert counts == [1, 2]
        else:
            assert counts == [1, 1, 2]  # One more queue holds the webhook's failed event.
            await scenario_0_2.carry_on(gateway, facts["added in 0.2.0"])
