import asyncio
from datetime import timedelta

import nexusgw
import pytest
from nexusrpc import HandlerError, OperationError

from payments.contract import Charge, Payments

CHARGE = Charge("order-1", 400)


async def test_a_duplicate_holds_the_money_once(shop, cards):
    first = await shop.call(Payments.authorize, CHARGE, request_id="order-1")
    assert await shop.call(Payments.authorize, CHARGE, request_id="order-1") == first
    assert len(cards.holds) == 1


async def test_a_changed_amount_is_refused(shop):
    await shop.call(Payments.authorize, CHARGE, request_id="order-1")
    with pytest.raises(HandlerError, match="different input"):
        await shop.call(Payments.authorize, Charge("order-1", 500), request_id="order-1")


async def test_a_declined_card_fails_the_operation(shop):
    with pytest.raises(OperationError) as raised:
        await shop.call(Payments.authorize, Charge("order-1", 500_000))
    assert raised.value.__cause__.type == "CardDeclined"


async def test_a_merchant_sees_only_its_own_payments(gateway, shop, client):
    payment = await shop.call(Payments.authorize, CHARGE)
    assert await shop.call(Payments.get, payment.id) == payment
    with pytest.raises(HandlerError, match="no such payment"):
        await gateway.client(key="rival").call(Payments.get, payment.id)
    with pytest.raises(HandlerError, match="API key"):
        await client.call(Payments.get, payment.id)


async def test_two_merchants_may_use_the_same_request_id(gateway, shop):
    ours = await shop.call(Payments.authorize, CHARGE, request_id="1")
    theirs = await gateway.client(key="rival").call(Payments.authorize, CHARGE, request_id="1")
    assert ours.id != theirs.id


async def authorize_through_a_crash(gateway, shop, cards):
    cards.answering.clear()
    calling = asyncio.create_task(shop.call(Payments.authorize, CHARGE))
    await cards.asked.wait()
    await gateway.crash()
    cards.answering.set()
    return await calling


async def test_after_a_crash_the_provider_gets_the_same_idempotency_key(gateway, shop, cards):
    payment = await authorize_through_a_crash(gateway, shop, cards)
    assert cards.holds == [payment.id, payment.id]


@pytest.mark.nexusgw(policies={"payments/authorize": {"idempotency": "at_most_once"}})
async def test_under_at_most_once_a_crash_is_left_to_a_person(gateway, shop, cards):
    with pytest.raises(nexusgw.OutcomeUnknown):
        await authorize_through_a_crash(gateway, shop, cards)
    [letter] = await gateway.dead_letters()
    assert (letter.category, len(cards.holds)) == ("unknown_outcome", 1)


async def test_a_slow_authorization_ends_in_a_callback(gateway, shop, cards):
    cards.answering.clear()
    handle = await shop.start(Payments.authorize, CHARGE, callback_url=gateway.callback_url)
    cards.answering.set()
    callback = await gateway.wait_for_callback(handle.token)
    assert callback.json()["state"] == "authorized"


async def test_a_provider_that_never_answers_meets_the_deadline(gateway, shop, cards):
    cards.answering.clear()
    handle = await shop.start(Payments.authorize, CHARGE, operation_timeout=timedelta(days=1))
    await gateway.advance(timedelta(days=1, minutes=1))
    with pytest.raises(OperationError) as raised:
        await handle.result()
    assert raised.value.__cause__.type == "OperationTimeout"


@pytest.mark.nexusgw(temporal=True)
async def test_a_payment_is_captured_once(shop, cards):
    payment = await shop.call(Payments.authorize, CHARGE)
    for _ in range(2):
        assert (await shop.call(Payments.capture, payment.id)).state == "captured"
    assert len(cards.captures) == 1
