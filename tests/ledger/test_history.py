"""An operation's history, and the notes that count its handler's runs."""

import pytest
from msgspec.structs import replace

from harness.records import RETENTION, closed, insert, letter, opened, operation, revised
from nexusgw.ledger import rules
from nexusgw.ledger.records import Change, Lease
from nexusgw.ledger.tables import dead_letters, history
from nexusgw.ledger.tables.search import Filter


@pytest.fixture
async def ledger(database):
    async with opened(database) as ledger:
        yield ledger


async def test_it_lasts_as_long_as_the_operation_or_any_of_its_letters(ledger):
    kept, gone = closed(1), closed(2)
    await insert(ledger, kept, gone)
    for about, refs in ((kept, "ab"), (gone, "c")):
        letters = tuple(replace(letter(ref, about), category="late_result") for ref in refs)
        assert await ledger.operations.update(Change(revised(about), letters=letters))
    first, second, third = [
        *await ledger.dead_letters.about(1),
        *await ledger.dead_letters.about(2),
    ]
    await ledger.dead_letters.delete(third)
    assert history.says_done(await ledger.history.of(2))

    assert await ledger.operations.purge(1000 + RETENTION, 10) == 2

    assert not await ledger.history.of(2)
    await ledger.dead_letters.delete(first)
    assert len(await ledger.history.of(1)) == 2
    await ledger.dead_letters.delete(second)
    assert not await ledger.history.of(1)


async def test_a_letter_that_was_filed_with_no_entry_leaves_one(ledger):
    await insert(ledger, about := closed(1))
    statement = dead_letters.insertion(replace(letter("a", about), category="late_result"))
    async with ledger.database.transaction() as transaction:
        await transaction.run(statement.sql, [statement.args])

    await ledger.dead_letters.delete(*await ledger.dead_letters.about(1))

    assert history.says_done(await ledger.history.of(1))


def test_a_takeover_with_no_input_says_only_that_the_first_attempt_was_interrupted():
    taken = rules.claim(operation(1, lease=Lease("dead", 1)), 2000, "next", 100).operation

    left = rules.release(taken, 2001, "next", None, dispatched=False).operation

    assert [note.text.partition(":")[0] for note in left.notes] == ["Attempt 1 was interrupted"]
    assert left.attempts - left.unreached == 1


async def test_an_overridden_request_id_is_found_until_its_operation_is_purged(ledger):
    await insert(ledger, closed(1, other_request_id="sent"), closed(2))

    for filter in (Filter(text="sent"), Filter(request_id="sent")):
        assert [found.id for found in await ledger.operations.search(filter, None, 9)] == [1]
    await ledger.operations.purge(1000 + RETENTION, 10)
    assert not await ledger.database.fetch("SELECT * FROM other_request_ids")
