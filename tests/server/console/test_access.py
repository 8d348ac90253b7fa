"""Off loopback the console needs a role, and anywhere it takes forms only from itself."""

import re

import pytest
from playwright.async_api import expect

from harness import shop
from harness.gateways import in_process
from harness.keyed import PUBLIC_URL, keyed, new_key
from nexusgw.server.console.routes import ConsoleRoutes
from tests.server.console.browsing import OURS, audited, press, sees

CALL = "/console/endpoints/main?service=shop&operation=nothing"


@pytest.fixture(scope="module")
async def gateway(tmp_path_factory):
    async with keyed(f"sqlite:///{tmp_path_factory.mktemp('keyed')}/gateway.db") as gateway:
        yield gateway


def routes_of(gateway):
    routes = ConsoleRoutes(gateway.parts).routes()
    paths = ((r.method, re.sub(r"\{\w+(:.*)?\}", "0", r.path)) for r in routes)
    return [(method.replace("*", "GET"), path) for method, path in paths if "static" not in path]


async def sign_in(gateway, secret, headers=OURS, **query):
    anyone, form = gateway.using(None), f"key={secret}".encode()
    return await anyone.post("/console/sign-in", data=form, headers=headers, **query)


async def test_no_page_opens_without_a_role(gateway):
    visitors = [(gateway.using(None), 401), (gateway.using("ngw_x"), 401)]
    visitors.append((await new_key(gateway), 403))
    for method, path in routes_of(gateway):
        for visitor, status in visitors if "/sign-" not in path else ():
            reply = await visitor.request(method, path, headers=OURS)
            assert (reply.status, b"API key" in reply.body) == (status, True), (method, path)


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"Sec-Fetch-Site": "cross-site", "Origin": PUBLIC_URL},
        {"Sec-Fetch-Site": "same-site"},
        {"Origin": "https://elsewhere.test"},
        {"Origin": "null"},
    ],
)
async def test_no_form_is_taken_without_proof_that_it_is_the_consoles(gateway, headers):
    posts = [path for method, path in routes_of(gateway) if method == "POST"]
    assert len(posts) > 5
    for path in posts:
        reply = await gateway.post(path, data=f"key={gateway.key}".encode(), headers=headers)
        assert (reply.status, b"did not come from the console" in reply.body) == (403, True), path


async def test_a_browser_without_fetch_metadata_proves_it_by_its_origin(gateway):
    plain = await sign_in(gateway, gateway.key, {"Origin": gateway.url})
    proxied = await sign_in(gateway, gateway.key, {"Origin": PUBLIC_URL})

    assert (plain.status, proxied.status) == (303, 303)
    assert "Secure" not in plain.headers["Set-Cookie"]
    assert "Secure" in proxied.headers["Set-Cookie"]


@pytest.mark.parametrize(
    "back", ["https://elsewhere.test", "//elsewhere.test", "/console/\r\nA: b"]
)
async def test_signing_in_never_leads_off_the_console(gateway, back):
    assert (await sign_in(gateway, gateway.key, back=back)).headers["Location"] == "/console"


async def test_the_cookie_opens_nothing_but_the_console(gateway):
    cookie = {"Cookie": (await sign_in(gateway, gateway.key)).headers["Set-Cookie"].split(";")[0]}
    anyone = gateway.using(None)

    assert (await anyone.get("/console", headers=cookie)).status == 200
    assert (await anyone.get("/admin/keys", headers=cookie)).status == 401


async def test_every_answer_carries_the_policy(gateway):
    replies = [await gateway.get(path) for path in ("/console", "/console/nope")]
    for reply in (*replies, await gateway.using(None).get("/console")):
        policy = reply.headers["Content-Security-Policy"]
        assert set(re.findall("'(.+?)'", policy)) == {"none", "self"}
        assert "frame-ancestors 'none'" in policy
        assert reply.headers["Cache-Control"] == "no-store"
        assert reply.headers["Referrer-Policy"] == "same-origin"


async def test_signing_in_returns_to_the_page_and_lasts_until_the_key_is_revoked(page, gateway):
    admin, other = await new_key(gateway, admin=True), await new_key(gateway)
    await page.goto(CALL)
    for secret, said in [("hunter2", "not an active API key"), (other.key, "has no role")]:
        await page.get_by_label("API key").fill(secret)
        await press(page, "Sign in")
        await sees(page, said)

    await page.get_by_label("API key").fill(f" {admin.key} ")
    await press(page, "Sign in")

    await expect(page).to_have_url(CALL)
    await sees(page, "Bearer $NEXUSGW_KEY", "#curl")
    assert admin.key not in await page.content()
    [cookie] = await page.context.cookies()
    assert (cookie["httpOnly"], cookie["sameSite"], cookie["path"]) == (True, "Lax", "/console")
    await press(page, "Call")
    await sees(page, "Error 404")
    assert (await audited(gateway, "operation.call"))[0]["actor"] == admin.name

    await gateway.request("DELETE", f"/admin/keys/{admin.name}")
    assert (await page.goto("/console")).status == 401


async def test_signing_out_drops_the_cookie(bare_page, gateway):
    await bare_page.goto("/console")
    await bare_page.get_by_label("API key").fill(gateway.key)
    await press(bare_page, "Sign in")

    await press(bare_page, "Sign out")

    await sees(bare_page, "API key")
    assert not await bare_page.context.cookies()


async def test_on_loopback_no_key_is_needed_but_other_sites_are_refused(sqlite):
    async with in_process(shop.app, sqlite) as local:
        stale = await local.get("/console", headers={"Cookie": "nexusgw_key=ngw_of_another"})
        rebound = await local.get("/console", headers={"Host": "elsewhere.test"})
        forged = await local.post(CALL, headers={"Sec-Fetch-Site": "cross-site"})

    assert (stale.status, rebound.status, forged.status) == (200, 403, 403)
