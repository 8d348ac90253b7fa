"""What is wrong with `[auth.oidc]` is said at start-up."""

import pytest

from harness.gated import app
from harness.gateways import in_process
from harness.issuer import issuing
from harness.keyed import PUBLIC_URL
from nexusgw.base.settings import SetupError, load_settings

GOOD = 'issuer = "https://login.example.com"\naudience = "nexusgw"\n'
ADMIN = {"claim": "sub", "value": "shop", "role": "admin"}


def loaded(tmp_path, text):
    (file := tmp_path / "nexusgw.toml").write_text(f"[auth.oidc]\n{text}")
    return load_settings(file).auth.oidc


def grant(fields):
    return GOOD + f'grants = [{{ claim = "groups", value = "support", {fields} }}]'


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (GOOD.replace("https", "http"), "auth.oidc.issuer: expected a URL that begins with https"),
        (GOOD.replace("https://", ""), "auth.oidc.issuer: expected a URL"),
        (GOOD.replace(".com", ".com?a"), "auth.oidc.issuer: must have no user"),
        (GOOD.replace("nexusgw", " "), "auth.oidc.audience"),
        (grant('role = "veiwer"'), "auth.oidc.grants.0.role: 'veiwer' is not a role"),
        (grant('allow = ["payments"]'), "auth.oidc.grants.0.allow.0: expected ENDPOINT/"),
        (grant('roles = ["viewer"]'), "auth.oidc.grants.0.roles: unknown name"),
        (grant("allow = []"), "the grant for groups = 'support' needs a role or allow"),
        (GOOD + 'client_id = "c"\nclient_secret = "hunter2"', "client_secret: a secret is a ref"),
        (GOOD + 'client_secret = { env = "S" }', "client_secret needs client_id"),
    ],
)
def test_a_wrong_setting_is_refused_by_name(tmp_path, text, said):
    with pytest.raises(SetupError) as refusal:
        loaded(tmp_path, text)
    assert said in str(refusal.value)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("ending", ["/", " ", "/.well-known/openid-configuration"])
def test_an_issuer_may_be_pasted_as_providers_show_it(tmp_path, ending):
    text = GOOD.replace(".com", f".com{ending}")
    assert loaded(tmp_path, text).issuer == "https://login.example.com"


@pytest.mark.parametrize(
    ("metadata", "status", "settings", "said"),
    [
        ({}, 404, {}, "answered HTTP 404. Check auth.oidc.issuer"),
        ({}, 403, {}, "Check auth.oidc.discovery_token"),
        ({"issuer": "https://other.test"}, 200, {}, "calls itself 'https://other.test'"),
        ({"jwks_uri": None}, 200, {}, "is not an identity provider's"),
        ({}, 200, {"client_id": "c"}, "Unset auth.oidc.client_id"),
        ({}, 200, {"client_id": "c", "client_secret": {"env": "UNSET_ONE"}}, "UNSET_ONE is not"),
    ],
)
async def test_a_wrong_provider_stops_the_start(sqlite, metadata, status, settings, said):
    async with issuing() as issuer:
        issuer.metadata |= metadata
        issuer.status = status
        with pytest.raises(SetupError, match=said):
            async with in_process(app, sqlite, auth=issuer.auth(**settings)):
                pass


async def test_a_provider_that_is_down_does_not_and_no_api_key_is_needed(sqlite):
    async with issuing() as issuer:
        pass
    async with in_process(app, sqlite, public_url=PUBLIC_URL, auth=issuer.auth()) as gateway:
        reply = await gateway.using(issuer.jwt()).start("shop/who")

    assert (reply.status, reply.headers["Nexus-Request-Retryable"]) == (503, "true")


async def test_the_provider_is_no_place_for_callbacks(sqlite):
    async with issuing() as issuer:
        issuer.metadata["issuer"] += "/"  # Some providers spell their names so.
        settings = {"public_url": PUBLIC_URL, "auth": issuer.auth(ADMIN)}
        async with in_process(app, sqlite, **settings) as gateway:
            holder = gateway.using(issuer.jwt(iss=f"{issuer.url}/"))
            plain = await holder.start("shop/who")
            with_callback = await holder.start("shop/who", callback=f"{issuer.url}/keys")

    assert (plain.status, with_callback.status) == (200, 400)
