"""Opening a database, and bringing its schema up to date."""

import asyncio
import sqlite3
import stat
import threading

import asyncpg
import pytest

from harness.names import free_port
from harness.records import opened
from harness.waiting import eventually
from nexusgw.base.settings import SetupError
from nexusgw.ledger.ledger import Ledger
from nexusgw.store.migrate import Schema, all_schemas, migrate, stored_version

_SQLITE_SHAPE = {
    "columns": """
        SELECT t.name, c.name, lower(c.type), c."notnull" OR c.pk > 0
        FROM sqlite_schema t, pragma_table_info(t.name) c
        WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite%'
    """,
    "indexes": """
        SELECT t.name, (SELECT group_concat(name) FROM pragma_index_info(i.name)),
            i."unique", i.partial
        FROM sqlite_schema t, pragma_index_list(t.name) i WHERE t.type = 'table'
        UNION SELECT name, group_concat(part), 1, 0 FROM (
            SELECT t.name, c.name AS part FROM sqlite_schema t, pragma_table_info(t.name) c
            WHERE t.type = 'table' AND c.pk > 0 ORDER BY t.name, c.pk
        ) GROUP BY name
    """,
    "references": """
        SELECT t.name, k."table", k.on_delete = 'CASCADE'
        FROM sqlite_schema t, pragma_foreign_key_list(t.name) k WHERE t.type = 'table'
    """,
}
_POSTGRES_SHAPE = {
    "columns": """
        SELECT table_name, column_name, data_type, is_nullable = 'NO'
        FROM information_schema.columns WHERE table_schema = 'public'
    """,
    "indexes": """
        SELECT relname, (
            SELECT string_agg(pg_get_indexdef(indexrelid, n, true), ',' ORDER BY n)
            FROM generate_series(1, indnatts) n
        ), indisunique, indpred IS NOT NULL
        FROM pg_index JOIN pg_class ON oid = indrelid WHERE relnamespace = 'public'::regnamespace
    """,
    "references": """
        SELECT conrelid::regclass::text, confrelid::regclass::text, confdeltype = 'c'
        FROM pg_constraint WHERE contype = 'f'
    """,
}
_SQLITE_NAMES = {"bigint": "integer", "bytea": "blob"}


def schema_of(tmp_path, *sources):
    for dialect in ("sqlite", "postgres"):
        (tmp_path / dialect).mkdir(exist_ok=True)
        for number, source in enumerate(sources, start=1):
            text = source[dialect] if isinstance(source, dict) else source
            kind = ".concurrently" if "INDEX" in text else ""
            (tmp_path / dialect / f"{number:04}_step{kind}.sql").write_text(text)
    return Schema("service", tmp_path)


async def test_both_dialects_give_the_same_shape(sqlite, postgres):
    async def shape(url, query):
        async with opened(url) as ledger:
            rows = await ledger.database.fetch(query)
        return {
            tuple(_SQLITE_NAMES.get(v, v.replace('"', "")) if isinstance(v, str) else v for v in r)
            for r in rows
        }

    for part, query in _SQLITE_SHAPE.items():
        assert await shape(sqlite, query) == await shape(postgres, _POSTGRES_SHAPE[part]) != set()
    for schema in all_schemas():
        names = [[file.name for file in schema.scripts(d)] for d in ("sqlite", "postgres")]
        assert names[0] == names[1]


async def test_replicas_that_start_together_migrate_once(database, tmp_path):
    schema = schema_of(tmp_path, "CREATE TABLE runs (n BIGINT);\nINSERT INTO runs VALUES (1);\n")
    together = threading.Barrier(6)

    async def replica():
        together.wait(60)
        async with opened(database) as ledger:
            await migrate(ledger.database, schema)
            return len(await ledger.database.fetch("SELECT n FROM runs"))

    replicas = (asyncio.to_thread(asyncio.run, replica()) for _ in range(together.parties))
    assert await asyncio.gather(*replicas) == [1] * together.parties


async def test_a_new_sqlite_file_is_opened_although_another_process_is_writing_it(tmp_path):
    other = sqlite3.connect(tmp_path / "new.db", isolation_level=None, check_same_thread=False)
    other.execute("BEGIN IMMEDIATE")
    threading.Timer(0.2, other.close).start()

    async with opened(f"sqlite:///{tmp_path}/new.db") as ledger:
        assert await stored_version(ledger.database, "gateway") > 0
        assert await ledger.database.fetch("PRAGMA journal_mode") == [("wal",)]


async def test_an_upgrade_runs_only_what_is_new_and_all_of_it_or_none(ledger, tmp_path):
    database, create = ledger.database, "CREATE TABLE runs (n BIGINT);\n"
    await migrate(database, schema_of(tmp_path, create))

    with pytest.raises((sqlite3.Error, asyncpg.PostgresError)):
        await migrate(database, schema_of(tmp_path, create, "INSERT INTO runs VALUES (2)", "oops"))
    assert await stored_version(database, "service") == 1
    assert await database.fetch("SELECT n FROM runs") == []

    steps = (f"INSERT INTO runs VALUES ({n})" for n in (2, 3))
    await migrate(database, schema_of(tmp_path, create, *steps))
    assert await stored_version(database, "service") == 3
    assert [n for (n,) in await database.fetch("SELECT n FROM runs ORDER BY n")] == [2, 3]


async def test_a_script_runs_as_it_is_written(ledger, tmp_path):
    table = """
        CREATE TABLE fees (record TEXT, note TEXT);  -- A comment; with a semicolon.
        CREATE TABLE seen (note TEXT);
    """
    trigger = {
        "sqlite": """
            CREATE TRIGGER noting AFTER INSERT ON fees BEGIN
                INSERT INTO seen VALUES (json_extract(new.record, '$.route'));
                INSERT INTO seen VALUES (new.note);
            END;
        """,
        "postgres": """
            CREATE FUNCTION noting() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                INSERT INTO seen VALUES (new.record::json ->> 'route');
                INSERT INTO seen VALUES (new.note);
                RETURN new;
            END $$;
            CREATE TRIGGER noting AFTER INSERT ON fees FOR EACH ROW EXECUTE FUNCTION noting();
        """,
    }
    row = """INSERT INTO fees VALUES ('{"route": "charge"}', '$5;\n each')"""
    await migrate(ledger.database, schema_of(tmp_path, table, trigger, row))

    seen = await ledger.database.fetch(
        "SELECT note FROM seen WHERE note IN ($1, '$5;\n each')", "charge"
    )
    assert {note for (note,) in seen} == {"charge", "$5;\n each"}


_INDEX = {
    "sqlite": "CREATE UNIQUE INDEX IF NOT EXISTS runs_n ON runs (n)",
    "postgres": "CREATE UNIQUE INDEX CONCURRENTLY IF NOT EXISTS runs_n ON runs (n)",
}


async def test_writes_go_on_while_an_index_is_built(postgres, tmp_path):
    table = "CREATE TABLE runs (n BIGINT)"
    async with opened(postgres) as one, opened(postgres) as two:
        await migrate(one.database, schema_of(tmp_path, table))
        writer = await asyncpg.connect(postgres)
        await writer.execute("BEGIN; INSERT INTO runs VALUES (1)")  # The build waits for this.
        schema = schema_of(tmp_path, table, _INDEX, "INSERT INTO runs VALUES (3)")
        building = asyncio.gather(*(migrate(each.database, schema) for each in (one, two)))
        await eventually(lambda: one.database.fetch("SELECT 1 FROM pg_stat_progress_create_index"))

        async with two.database.transaction() as transaction:
            await transaction.run("INSERT INTO runs VALUES (2)")
        await writer.execute("COMMIT")
        await writer.close()
        await building

        assert await stored_version(one.database, "service") == 3
        assert sorted(n for (n,) in await one.database.fetch("SELECT n FROM runs")) == [1, 2, 3]


async def test_an_index_that_could_not_be_built_is_built_by_the_next_try(ledger, tmp_path):
    database, clashes = ledger.database, (sqlite3.IntegrityError, asyncpg.UniqueViolationError)
    table = "CREATE TABLE runs (n BIGINT); INSERT INTO runs VALUES (1), (1)"
    with pytest.raises(clashes):
        await migrate(database, schema_of(tmp_path, table, _INDEX))
    assert await stored_version(database, "service") == 1
    async with database.transaction() as transaction:
        await transaction.run("DELETE FROM runs")

    await migrate(database, schema_of(tmp_path, table, _INDEX))

    assert await stored_version(database, "service") == 2
    with pytest.raises(clashes):
        async with database.transaction() as transaction:
            await transaction.run("INSERT INTO runs VALUES (1), (1)")


async def test_a_newer_schema_is_refused(ledger, database):
    async with ledger.database.transaction() as transaction:
        await transaction.run("UPDATE schema_versions SET version = 99")

    with pytest.raises(SetupError, match=r"version 99 of the gateway schema.*Upgrade nexusgw"):
        await Ledger.open(database)


async def test_a_sqlite_file_is_private_and_synced_at_each_commit(tmp_path):
    async with opened(f"sqlite:///{tmp_path}/new folder/gateway.db") as ledger:
        async with ledger.database.transaction() as transaction:
            assert await transaction.run("PRAGMA synchronous") == [(2,)]
        modes = {stat.S_IMODE(file.stat().st_mode) for file in (tmp_path / "new folder").iterdir()}
        assert modes == {0o600}


@pytest.mark.parametrize(
    ("url", "said"),
    [
        ("gateway.db", "must be sqlite:///PATH or postgresql://"),
        ("sqlite:///:memory:", "must be sqlite:///PATH"),
        ("mysql://me:hunter2@127.0.0.1:{port}/db", "must be sqlite:///PATH"),
        ("sqlite:///{folder}", "Cannot open the database"),
        ("sqlite:///{folder}/notes.txt", "not a database"),
        ("postgresql://me:hunter2@127.0.0.1:{port}/db", "Cannot open the database"),
        ("postgresql://127.0.0.1:hunter2/x@127.0.0.1:{port}/db", "Percent-encode"),
        ("postgresql://me:hunter2@127.0.0.1:{port}/db?sslmode=yes", "malformed"),
    ],
)
async def test_a_database_that_cannot_be_opened_is_one_line_with_no_password(tmp_path, url, said):
    (tmp_path / "notes.txt").write_text("Some other file. " * 20)

    with pytest.raises(SetupError, match=said) as raised:
        await Ledger.open(url.format(folder=tmp_path, port=free_port()))
    assert "hunter2" not in str(raised.value)
    assert "\n" not in str(raised.value)
