"""Record this version's stored data, once for each release: `python -m tests.released.record`."""

import asyncio
import json
import os
import sqlite3
import subprocess
import tarfile
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from harness.gateways import in_process
from harness.postgres import new_database, shared_postgres
from harness.receiver import receiving
from harness.temporal import shared_cluster
from nexusgw.base.programs import conda_prefix
from nexusgw.store.connect import sqlite_path
from tests.released import scenario, scenario_0_2

RELEASES = Path(__file__).with_name("data")


async def record(folder, cluster, database, scratch):
    folder.mkdir(parents=True)
    settings = {"objects": str(scratch / "objects"), **scenario.SETTINGS, **cluster.settings}
    app = scenario_0_2.app
    async with receiving() as receiver, in_process(app, database, **settings) as gateway:
        added = await scenario_0_2.play(gateway, receiver)
        facts = await scenario.play(gateway, receiver)
        facts["readings"] += added.pop("readings")
        facts["added in 0.2.0"] = added
        (folder / "database.sql").write_text(await dump(database))
        for reading in facts["readings"]:
            reading["answer"] = await scenario.read(gateway, reading, facts["key"])
    (folder / "facts.json").write_text(json.dumps(facts, indent=1, ensure_ascii=False) + "\n")
    with tarfile.open(folder / "objects.tar.gz", "w:gz") as archive:
        archive.add(scratch / "objects", "objects")


async def dump(database):
    if path := sqlite_path(database):
        with closing(sqlite3.connect(path)) as connection:
            return "".join(f"{line}\n" for line in connection.iterdump())
    pg_dump = await conda_prefix("postgresql=18") / "bin" / "pg_dump"
    sql = subprocess.check_output([pg_dump, "--inserts", "--no-owner", database], text=True)
    for_psql = ("--", "\\", "SET ")
    statements = (line for line in sql.splitlines() if line and not line.startswith(for_psql))
    return "".join(f"{line}\n" for line in statements)


async def main(scratch):
    release = RELEASES / version("nexusgw")
    async with shared_postgres() as server, new_database(server) as postgres:
        stores = {"sqlite": f"sqlite:///{scratch}/gateway.db", "postgres": postgres}
        for store, database in stores.items():
            (scratch / store).mkdir()
            async with shared_cluster(scratch / store) as cluster:
                await record(release / store, cluster, database, scratch / store)


if __name__ == "__main__":
    os.environ.update(scenario_0_2.ENVIRONMENT)
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch)))
