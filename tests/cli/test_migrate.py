"""`migrate`, on both stores."""

import sqlite3
from contextlib import closing

import pytest

from harness.gateways import nexusgw
from harness.names import free_port
from nexusgw.base.settings import SetupError
from nexusgw.runtime.migrations import pending_migrations, run_migrations
from nexusgw.store.connect import connect, open_database

SERVICES = {"pipeline/0001_pipeline.sql", "runs/0001_runs.sql"}
EVERYTHING = {"gateway/0001_ledger.sql", *SERVICES}


async def has_table(url, name):
    database = await connect(url)
    try:
        return await database.has_table(name)
    finally:
        await database.close()


@pytest.mark.slow
async def test_the_check_fails_until_the_migrations_that_it_lists_have_run(database):
    checked = await nexusgw("migrate", "--check", "--database", database)
    assert checked.status == 1
    assert set(checked.out.splitlines()) >= EVERYTHING
    assert "Run `nexusgw migrate`" in checked.err
    assert not await has_table(database, "schema_versions")

    migrated = await nexusgw("migrate", database=database)
    assert (migrated.status, migrated.out) == (0, f"{checked.out}The database is up to date.\n")
    assert await has_table(database, "run_entries")

    checked = await nexusgw("migrate", "--check", database=database)
    assert (checked.status, checked.out, checked.err) == (0, "The database is up to date.\n", "")


async def test_each_schema_is_counted_by_itself(database):
    await (await open_database(database)).close()
    assert set(await pending_migrations(database)) & EVERYTHING == SERVICES
    await run_migrations(database)
    assert await pending_migrations(database) == []


async def test_a_schema_from_a_newer_release_is_refused(database):
    await run_migrations(database)
    opened = await connect(database)
    async with opened.transaction() as transaction:
        await transaction.run("UPDATE schema_versions SET version = 999 WHERE component = 'runs'")
    await opened.close()
    with pytest.raises(SetupError, match="version 999 of the runs schema"):
        await pending_migrations(database)


async def test_a_check_creates_no_file_and_no_folder(tmp_path):
    assert set(await pending_migrations(f"sqlite:///{tmp_path}/new/gateway.db")) >= EVERYTHING
    assert list(tmp_path.iterdir()) == []


async def test_a_check_leaves_a_backup_as_it_was(sqlite, tmp_path):
    await (await open_database(sqlite)).close()
    backup = tmp_path / "backups" / "gateway.db"
    backup.parent.mkdir()
    with closing(sqlite3.connect(tmp_path / "gateway.db")) as original:
        original.execute("VACUUM INTO ?", [str(backup)])
    before = backup.read_bytes()
    assert set(await pending_migrations(f"sqlite:///{backup}")) >= SERVICES
    assert (list(backup.parent.iterdir()), backup.read_bytes()) == ([backup], before)


async def test_a_database_that_cannot_be_read_is_explained(tmp_path):
    (tmp_path / "notes.txt").write_text("This is no database. " * 100)
    for url in (f"sqlite:///{tmp_path}/notes.txt", f"postgresql://me@127.0.0.1:{free_port()}/x"):
        with pytest.raises(SetupError, match="Cannot open the database"):
            await pending_migrations(url)
