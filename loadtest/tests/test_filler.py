"""The large ledger of the benchmarks is one that the gateway can read, on either store."""

from collections import Counter

from harness.records import opened
from loadtest.bench.filler import DEAD, fill, name
from nexusgw.ledger.identifiers import first_id_at, id_in
from nexusgw.ledger.tables.search import Filter


async def test_a_copy_is_a_whole_operation_of_its_own(database):
    await fill(database, 3000)

    async with opened(database) as store:
        everything = await store.operations.search(Filter(), None, 5000)
        assert len({o.token for o in everything}) == len({o.request_id for o in everything}) == 3000
        for each in everything:
            assert id_in(each.token) == each.id
            assert first_id_at(each.created_at) <= each.id < first_id_at(each.created_at + 1)
        counts = {(c.endpoint_id, c.state): c.operations for c in await store.operations.counts()}
        assert counts == Counter((each.route.endpoint_id, each.state) for each in everything)

        [found] = await store.operations.search(Filter(name("order", DEAD, 2)), None, 9)
        for kind in ("checkout", "capture"):
            assert await store.operations.search(Filter(name(kind, DEAD, 2)), None, 9) == [found]
        [delivery] = await store.outbox.of(found.id)
        [letter] = await store.dead_letters.about(found.id)
        assert (delivery.operation_id, letter.record.operation) == (found.id, found)
        assert letter.input == await store.operations.input_of(found.id) is not None
        assert (await store.outbox.backlog())[0] == 15
        assert await store.outbox.count_due(store.now() + 3_600_000) == 0
