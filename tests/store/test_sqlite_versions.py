"""What the gateway needs of SQLite, and what it knows of its faults."""

import sqlite3

import pytest

from nexusgw.base.settings import SetupError
from nexusgw.store.connect import open_database
from nexusgw.store.sqlite import may_corrupt_shared_files


async def test_a_version_that_is_too_old_is_refused_before_a_file_is_made(
    sqlite, tmp_path, monkeypatch
):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.34.1")

    with pytest.raises(SetupError, match=r"has SQLite 3\.34\.1, and the gateway needs 3\.35"):
        await open_database(sqlite)

    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("faulty", "fixed"),
    [
        ((3, 44, 5), (3, 44, 6)),
        ((3, 50, 6), (3, 50, 7)),
        ((3, 51, 2), (3, 51, 3)),
        ((3, 45, 9), (3, 53, 0)),
    ],
)
def test_the_wal_reset_fault_is_known_with_its_backports(faulty, fixed):
    assert may_corrupt_shared_files(faulty)
    assert not may_corrupt_shared_files(fixed)
