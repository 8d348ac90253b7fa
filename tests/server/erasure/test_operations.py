"""Subjects, and erasing operations, with no Temporal."""

import asyncio
import json
import unicodedata

import pytest

from harness.gateways import in_process, nexusgw
from harness.names import unique
from harness.postgres import new_database
from harness.waiting import eventually
from nexusgw.ledger import erasure, rules
from nexusgw.ledger.records import Input, Outcome
from nexusgw.protocol.content import json_payload
from nexusgw.server.erasure import Erasure
from tests.server.erasure.shop import POLICIES, Shop, app_with, erase, order

ASYNC = {"Prefer": "respond-async, wait=0.001"}


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
async def gateway(request, postgres_server, tmp_path_factory):
    folder, shop = tmp_path_factory.mktemp("erasure"), Shop()
    policies = POLICIES | {"shop/decline": {"retention": "1ms"}}
    async with new_database(postgres_server) as postgres:
        database = postgres if request.param == "postgres" else f"sqlite:///{folder}/gateway.db"
        async with in_process(app_with(shop), database, policies=policies) as gateway:
            gateway.shop = shop
            yield gateway


@pytest.fixture
def ada():
    return unique("ada")


async def test_a_repeat_of_an_erased_call_gets_a_final_error_and_runs_nothing(gateway, ada):
    first = await gateway.start("shop/buy", order(ada, ada), id=ada)
    other = await gateway.start("shop/buy", order(unique("bo")))

    assert (await erase(gateway, subject=ada))["erased"] == {"operations": 1}

    for reply in (
        await gateway.start("shop/buy", order(ada, ada), id=ada),
        await gateway.start("shop/buy", order(ada, "another input"), id=ada),
        await gateway.result(first.token),
    ):
        assert (reply.status, reply.headers["Nexus-Request-Retryable"]) == (409, "false")
        assert "erased" in reply.message
        assert "succeeded" in reply.message
    assert gateway.shop.calls[ada] == 1
    view = await gateway.operation(first.token)
    assert (view["state"], view["request_id"], view["links"]) == ("succeeded", ada, [])
    assert view["erased_at"] >= view["closed_at"]
    assert (await gateway.result(other.token)).body == other.body
    assert (await erase(gateway, subject=ada))["erased"] == {}


async def test_a_dry_run_changes_nothing_and_only_the_real_one_is_audited(gateway, ada):
    token = (await gateway.start("shop/crash", order(ada))).token
    counts = {"operations": 1, "inputs": 1, "dead_letters": 1}

    async def audited(name):
        records = (await gateway.get("/admin/audit")).json["items"]
        assert ada not in json.dumps(records)
        return [(r["action"], r["detail"]) for r in records if r["subject"] == name]

    trial = await erase(gateway, subject=ada, dry_run=True)
    assert (trial["erased"], await audited(trial["name"])) == (counts, [])
    assert (await gateway.result(token)).failure_type == "OutcomeUnknown"

    assert await erase(gateway, subject=ada) == trial | {"dry_run": False}
    assert await audited(trial["name"]) == [("erase", {"erased": counts, "open": 0})]


async def test_what_is_open_is_listed_and_goes_on_untouched(gateway, ada, receiver):
    gateway.shop.gate.clear()
    receiver.answers["/done"] = 503
    callback = f"{receiver.url}/done"
    token = (await gateway.start("shop/wait", order(ada), headers=ASYNC, callback=callback)).token
    delayed = await gateway.start("shop/buy", order(ada), headers={"Nexusgw-Delay": "1h"})

    report = await erase(gateway, subject=ada)
    running = [{"token": t, "reason": "it is still running"} for t in (token, delayed.token)]
    assert (report["erased"], report["open"]) == ({}, running)

    gateway.shop.gate.set()
    await gateway.cancel("shop/buy", delayed.token)
    await gateway.result(delayed.token)
    await receiver.got("/done")
    report = await erase(gateway, subject=ada)
    assert report["erased"] == {"operations": 1, "inputs": 1}
    assert report["open"] == [{"token": token, "reason": "a callback is still to be sent"}]

    receiver.answers["/done"] = 200
    await gateway.operation(token, lambda view: view["callbacks"][0]["state"] == "delivered")
    assert receiver.at("/done")[-1].json == order(ada)
    report = await erase(gateway, subject=ada)
    assert report["erased"] == {"operations": 1, "inputs": 1, "callbacks": 1}


async def test_a_subject_is_one_however_it_was_given(gateway):
    number = int(unique("")[1:], 16)
    name = f"zoë {number}"
    in_header = {"Nexusgw-Subject": unicodedata.normalize("NFD", name)}
    await gateway.start("shop/buy", order(f" {name} "))
    await gateway.start("shop/buy", order(number))
    both = await gateway.start("shop/buy", order(number), headers=in_header)
    only_header = await gateway.start("shop/buy", {"note": "no customer"}, headers=in_header)

    assert (both.status, only_header.status) == (200, 200)
    assert "nexusgw-subject" not in both.json["headers"]
    for subject, total in ((f"{name}\r\n", 3), (number, 2), (str(number), 2), (name.upper(), 0)):
        assert (await erase(gateway, subject=subject, dry_run=True))["total"] == total


async def test_a_subject_that_only_a_repeat_names_finds_the_operation(gateway, ada):
    payer = unique("payer")
    await gateway.start("shop/buy", order(ada), id=ada)
    for _ in range(2):
        headers = {"Nexusgw-Subject": payer}
        assert (await gateway.start("shop/buy", order(ada), id=ada, headers=headers)).replayed
    for subject in ada, payer:
        assert (await erase(gateway, subject=subject, dry_run=True))["total"] == 1


@pytest.mark.parametrize("input", [{"note": "n"}, order(None), order(" "), order({"a": 1})])
async def test_a_call_whose_subject_cannot_be_found_is_refused_and_not_stored(gateway, ada, input):
    reply = await gateway.start("shop/buy", input, id=ada)
    assert reply.status == 400
    assert "subject" in reply.message
    assert (await gateway.start("shop/buy", order(ada), id=ada)).status == 200


@pytest.mark.parametrize(
    ("request_", "status", "said"),
    [
        ({}, 400, "either subject or token"),
        ({"subject": "a", "token": "b"}, 400, "either subject or token"),
        ({"subject": " "}, 400, "printable text"),
        ({"subject": "a\0"}, 400, "printable text"),
        ({"subject": "a" * 100_000}, 400, "printable text"),
        ({"subject": "a", "dryrun": True}, 400, "dryrun"),
        ({"subject": "a", "cursor": "f" * 16}, 400, "cursor"),
        ({"token": "nothing"}, 404, "No operation"),
        ({"token": "0" * 48}, 404, "No operation"),
    ],
)
async def test_a_bad_request_is_refused_with_its_cause(gateway, request_, status, said):
    reply = await gateway.post("/admin/erasures", request_)
    assert reply.status == status
    assert said in reply.message


async def test_a_dead_letter_is_found_after_its_operation_has_expired(gateway, ada, receiver):
    ledger, erasure = gateway.parts.ledger, Erasure(gateway.parts)
    receiver.answers["/done"] = 400
    options = {"headers": {"Nexusgw-Delay": "1ms"}, "callback": f"{receiver.url}/done"}
    tokens = [(await gateway.start("shop/decline", order(ada), **options)).token for _ in "ab"]
    tokens.append((await gateway.start("shop/decline", order(ada))).token)

    async def expired():
        await gateway.parts.engine.sweeper.purge()
        return not any([await ledger.by_token(token) for token in tokens])

    async def indexed_after_review():
        digest = await ledger.subjects.digest(ada)
        await ledger.subjects.review_at(dict.fromkeys((await erasure.page(digest, 0))[0], 0))
        await erasure.review()
        return await ledger.subjects.count(digest)

    await eventually(expired)
    assert await indexed_after_review() == 2
    assert (await erase(gateway, token=tokens[0]))["erased"] == {"dead_letters": 1}
    assert (await erase(gateway, subject=ada))["erased"] == {"dead_letters": 1}
    assert await indexed_after_review() == 0


async def test_nothing_that_comes_late_brings_data_back(gateway, ada):
    ledger = gateway.parts.ledger
    before = await ledger.by_token((await gateway.start("shop/crash", order(ada, ada))).token)
    await erase(gateway, subject=ada)

    success = Outcome.success(json_payload(ada))
    after = await ledger.change(before, lambda op, now: rules.finish(op, now, "stale", success))
    [letter] = await ledger.dead_letters.about(before.id)
    assert (letter.record.category, letter.record.result) == ("late_result", None)
    assert letter.record.operation.outcome == after.outcome != before.outcome

    input = Input(json_payload(ada).SerializeToString(), {}, ())
    with pytest.raises(Exception, match="erased"):
        await ledger.change(before, lambda op, now: rules.accept(op, now, input, None, None))
    assert await ledger.operations.input_of(before.id) is None


async def test_an_erasure_that_broke_off_is_finished_by_the_next(gateway, ada):
    ledger, other_id = gateway.parts.ledger, unique("other")
    headers = {"Idempotency-Key": unique("order"), "Nexus-Request-Id": other_id}
    token = (await gateway.start("shop/buy", order(ada, ada), headers=headers)).token
    await ledger.change(await ledger.by_token(token), erasure.erase)  # Only its first step.
    kept = "SELECT 1 FROM other_request_ids WHERE request_id = $1"
    assert await ledger.database.fetch(kept, other_id)

    await erase(gateway, subject=ada)
    assert not await ledger.database.fetch(kept, other_id)


async def test_the_console_shows_an_erased_operation(gateway, ada):
    token = (await gateway.start("shop/crash", order(ada, ada))).token
    await erase(gateway, token=token)

    page = await gateway.get(f"/console/operations/{token}")
    assert page.status == 200
    assert b"They were erased" in page.body
    assert b"Outcome unknown" in page.body
    assert "an unknown outcome" in (await gateway.result(token)).message
    assert ada.encode() not in page.body
    assert b"erased" in (await gateway.get(f"/console/operations/{token}/outcome")).body


@pytest.mark.slow
async def test_the_command_asks_first_and_shows_its_progress(gateway, ada):
    replies = await asyncio.gather(*(gateway.start("shop/buy", order(ada)) for _ in range(61)))
    delayed = await gateway.start("shop/buy", order(ada), headers={"Nexusgw-Delay": "1h"})

    for answer in (b"n\n", b""):
        ran = await nexusgw("erase", "--subject", ada, url=gateway.url, stdin=answer)
        assert (ran.status, "To erase for good: 61 operations." in ran.err) == (1, True), ran
    one = await nexusgw("operation", "erase", replies[0].token, "--yes", "--json", url=gateway.url)
    assert one.json["erased"] == {"operations": 1}

    ran = await nexusgw("erase", "--subject", ada, url=gateway.url, stdin=b"y\n")
    assert "Examined 50 of 62 operations.\nExamined 62 of 62 operations." in ran.err
    assert "Erased: 60 operations." in ran.out
    assert (ran.status, delayed.token in ran.out) == (1, True)
