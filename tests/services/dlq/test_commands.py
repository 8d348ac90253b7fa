import pytest

from harness.gateways import nexusgw

pytestmark = pytest.mark.parametrize("gateway", ["sqlite"], indirect=True)


async def test_list_read_merge_and_job(dlq, gateway, receiver):
    async def run(*args):
        return await nexusgw("dlq", *args, url=gateway.url)

    key = await dlq.fill(f"{receiver.url}/hook", [2**63 - 1, "\x1b[2J"])
    queue = (key["category"], key["source"])
    assert key["source"] in (await run("list")).out
    [found] = (
        await run("read", *queue, "--text", "922337", "--since", "2020-01-01", "--json")
    ).json
    assert found["payload"]["result"] == 2**63 - 1

    assert (await run("merge", *queue)).out == "Dead letters sent again: 2.\n"
    await receiver.got("/hook", 2)
    assert (await run("job", *key.values(), "--json")).json["processed"] == 2


async def test_delete_asks_first(dlq, gateway, receiver):
    key = await dlq.fill(receiver.url, [1, 2])
    declined = await nexusgw("dlq", "delete", *key.values(), stdin=b"n\n", url=gateway.url)
    assert "for good: 2" in declined.err
    assert (declined.status, await dlq.results(key)) == (1, [1, 2])
    agreed = await nexusgw("dlq", "delete", *key.values(), stdin=b"y\n", url=gateway.url)
    assert (agreed.status, await dlq.results(key)) == (0, [])


async def test_an_ambiguous_queue_is_not_guessed(dlq, gateway, receiver):
    for _ in range(2):
        await dlq.fill(receiver.url, [1], category="late_result")
    ran = await nexusgw("dlq", "delete", "late_result", "--yes", url=gateway.url)
    assert (ran.status, "2 queues match" in ran.err) == (2, True)
