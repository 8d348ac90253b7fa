"""Chromium signs in at a real provider. A proxy ends TLS, and two replicas take turns behind it."""

from contextlib import AsyncExitStack

import pytest
from playwright.async_api import expect

from harness.keyed import keyed, running
from harness.names import free_port
from harness.postgres import new_database
from harness.provider import OidcProvider, TlsProxy
from tests.server.console.browsing import audited, follow, press, sees

pytestmark = pytest.mark.slow

SECRET = "a secret: with + and %"
ACCOUNTS = {
    "support": {"email": "support@example.com", "groups": ["support"]},
    "on-call": {"email": "on-call@example.com", "groups": ["on-call"]},
    "guest": {"email": "guest@example.com", "groups": []},
}
GRANTS = [
    {"claim": "groups", "value": "support", "role": "viewer"},
    {"claim": "groups", "value": "on-call", "role": "operator"},
]


@pytest.fixture(scope="module")
async def gateway(postgres_server, tmp_path_factory):
    folder, (front, login, *ports) = tmp_path_factory.mktemp("sso"), [free_port() for _ in range(4)]
    site, issuer = f"https://console.localhost:{front}", f"https://127.0.0.1:{login}"
    (folder / "secret").write_text(SECRET)
    client = {"client_id": "console", "client_secret": SECRET}
    client["redirect_uris"] = [f"{site}/console/sign-in/callback"]
    oidc = {"issuer": issuer, "audience": "nexusgw", "grants": GRANTS, "scopes": "email groups"}
    oidc |= {"client_id": "console", "client_secret": {"file": folder / "secret"}}
    async with AsyncExitStack() as stack:
        keep = stack.enter_async_context
        provider = await keep(await OidcProvider.create(folder, issuer, client, ACCOUNTS))
        proxy = await keep(await TlsProxy.create(folder, {front: ports, login: [provider.port]}))
        database = await keep(new_database(postgres_server))
        auth, outbound = {"oidc": oidc | {"console_url": site}}, {"ca_file": proxy.ca_file}
        replicas = [
            await keep(keyed(database, port=n, auth=auth, outbound=outbound)) for n in ports
        ]
        first = replicas[0]
        first.site, first.issuer, first.replicas = site, issuer, replicas
        yield first


@pytest.fixture
async def page(browser, gateway):
    options = {"base_url": gateway.site, "ignore_https_errors": True}
    async with await browser.new_context(**options) as context:
        context.set_default_timeout(60_000)
        yield await context.new_page()


async def sign_in(page, name, answer="Go on"):
    await follow(page, "Sign in with 127.0.0.1")
    await page.get_by_label("Name").fill(name)
    await press(page, answer)


async def statuses_with(gateway, cookie):
    headers = {"Cookie": f"{cookie['name']}={cookie['value']}"}
    return [(await r.using(None).get("/console", headers=headers)).status for r in gateway.replicas]


async def test_a_session_begins_at_the_page_asked_for_and_ends_on_every_replica(page, gateway):
    await page.goto("/console/operations?state=failed")
    await sign_in(page, "support")

    await expect(page).to_have_url("/console/operations?state=failed")
    await sees(page, "support@example.com", "footer")
    [cookie] = [c for c in await page.context.cookies() if c["name"].startswith("nexusgw_s")]
    assert (cookie["secure"], cookie["httpOnly"], cookie["sameSite"]) == (True, True, "Lax")
    assert await statuses_with(gateway, cookie) == [200, 200]
    assert (await page.goto("/console/endpoints")).status == 403
    await sees(page, "has the role viewer, and this needs the role admin")

    await press(page, "Sign out")

    await sees(page, "Sign in with")
    assert await statuses_with(gateway, cookie) == [401, 401]


async def test_signing_in_again_returns_to_the_form_and_says_that_nothing_was_done(
    page, gateway, gate
):
    token = (await running(gateway, gate)).token
    await page.goto(here := f"/console/operations/{token}")
    await sign_in(page, "on-call")
    await page.get_by_text("Cancel…").click()
    async with gateway.parts.ledger.database.transaction() as transaction:
        await transaction.run("UPDATE sessions SET expires_at = 0")

    await press(page, "Cancel the operation")
    await sees(page, "Your session has ended")
    await follow(page, "Sign in with 127.0.0.1")  # The provider asks nothing this time.

    await expect(page).to_have_url(here)
    await sees(page, "was not carried out", "#notice")
    assert (await gateway.operation(token))["cancel"] is None
    await page.get_by_text("Cancel…").click()
    await press(page, "Cancel the operation")
    await expect(page.get_by_text("was not carried out")).to_have_count(0)
    [record] = await audited(gateway, "operation.cancel")
    assert record["actor"] == f"on-call@example.com ({gateway.issuer}#on-call)"


@pytest.mark.parametrize(
    ("name", "answer", "said"),
    [("guest", "Go on", "#guest) has no role"), ("support", "Refuse", "The person said no")],
)
async def test_a_failed_sign_in_says_why_and_a_key_still_works(page, gateway, name, answer, said):
    await page.goto("/console/callbacks")
    await sign_in(page, name, answer)
    await sees(page, said)

    await page.get_by_label("API key").fill(gateway.key)
    await press(page, "Sign in")

    await expect(page).to_have_url("/console/callbacks")


async def test_an_answer_serves_once_and_only_the_sign_in_that_asked_for_it(page, gateway):
    async def answer_in_the_page():
        async with page.expect_request("**/sign-in/callback?*") as returned:
            await page.get_by_label("Name").fill("guest")
            await press(page, "Go on")
        await sees(page, "has no role")
        return (await returned.value).url

    await page.goto("/console/sign-in/start")
    await page.goto("/console/sign-in/start")  # The first is left pending, as in another tab.
    answer = await answer_in_the_page()
    [pending] = [c["name"] for c in await page.context.cookies() if "nexusgw_sign_in" in c["name"]]
    state = answer.partition("state=")[2].partition("&")[0]

    await page.goto(answer)
    await sees(page, "was used already")
    await page.goto(answer.replace(state, pending.rpartition("_")[2]))
    await sees(page, "invalid_grant")
