"""Sessions that begin with an API key, or with a JWT in its place."""

import time

import pytest

from harness.issuer import issuing
from harness.keyed import keyed, new_key
from harness.waiting import eventually
from tests.server.console.browsing import OURS

pytestmark = pytest.mark.server

SUPPORT = {"claim": "groups", "value": "support", "role": "viewer"}


async def sign_in(gateway, secret, path="/console/sign-in", **headers):
    form = f"key={secret}".encode()
    return await gateway.using(None).post(path, data=form, headers=OURS | headers)


def cookie_in(reply):
    cookies = (line.split(";")[0] for line in reply.headers.getall("Set-Cookie"))
    return {"Cookie": next(cookie for cookie in cookies if cookie.startswith("nexusgw_session"))}


async def is_shut(gateway, cookie):
    return (await gateway.using(None).get("/console", headers=cookie)).status in (401, 403)


async def test_a_copy_of_the_cookie_is_worth_nothing_after_signing_out(database):
    async with keyed(database) as one, keyed(database) as other:
        cookie, elsewhere = [cookie_in(await sign_in(one, one.key)) for _ in range(2)]
        stored = str(await one.parts.ledger.database.fetch("SELECT * FROM sessions"))
        assert one.key not in cookie["Cookie"] + stored
        assert cookie["Cookie"].partition("=")[2] not in stored
        assert (await other.using(None).get("/console", headers=cookie)).status == 200

        await one.using(None).post("/console/sign-out", headers=OURS | cookie)

        assert [await is_shut(gateway, cookie) for gateway in (one, other)] == [True, True]
        assert not await is_shut(other, elsewhere)


async def test_a_session_ends_with_its_secret_and_with_its_lifetime(sqlite):
    async with keyed(sqlite) as gateway, keyed(sqlite, auth={"session_lifetime": "1ms"}) as brief:
        viewer = await new_key(gateway, role="viewer")
        cookie = cookie_in(await sign_in(gateway, viewer.key))
        assert not await is_shut(gateway, cookie)

        await gateway.post(f"/admin/keys/{viewer.name}/rotate", {"overlap": "0s"})
        expiring = cookie_in(await sign_in(brief, brief.key))

        assert await is_shut(gateway, cookie)
        await eventually(lambda: is_shut(gateway, expiring))


async def test_the_cookie_of_the_last_release_opens_nothing_and_is_removed(sqlite):
    async with keyed(sqlite) as gateway:
        old = {"Cookie": f"nexusgw_key={gateway.key}"}
        reply = await sign_in(gateway, gateway.key, **old)

        assert await is_shut(gateway, old)
        assert any(line.startswith('nexusgw_key=""') for line in reply.headers.getall("Set-Cookie"))


async def test_a_jwt_signs_in_until_it_expires_and_under_todays_grants(sqlite):
    async with issuing() as issuer:
        expiry = int(time.time()) + 600
        async with keyed(sqlite, auth=issuer.auth(SUPPORT)) as gateway:
            cookie = cookie_in(await sign_in(gateway, issuer.jwt(groups=["support"], exp=expiry)))
            [(end,)] = await gateway.parts.ledger.database.fetch("SELECT expires_at FROM sessions")
            assert not await is_shut(gateway, cookie)
            assert end / 1000 == pytest.approx(expiry, abs=60)
        async with keyed(sqlite, auth=issuer.auth()) as gateway:
            assert await is_shut(gateway, cookie)


async def test_a_form_sent_with_no_session_is_said_to_be_undone_even_after_a_wrong_key(sqlite):
    async with keyed(sqlite) as gateway:
        anyone, referer = gateway.using(None), {"Referer": f"{gateway.url}/console/operations/7"}
        page = await anyone.post("/console/operations/7/cancel", headers=OURS | referer)
        for secret in ("ngw_wrong", gateway.key):
            assert b"was not carried out" in page.body
            action = page.body.decode().partition('action="')[2].partition('"')[0]
            page = await sign_in(gateway, secret, action.replace("&amp;", "&"))

        assert page.headers["Location"] == "/console/operations/7"
        assert "not%20carried%20out" in str(page.headers.getall("Set-Cookie"))
        assert (await anyone.get("/console/sign-in")).headers["Location"] == "/console"
