"""JWTs from an identity provider, in the place of API keys."""

import asyncio
import json
import logging
import time
from types import SimpleNamespace

import jwt
import pytest

from harness.issuer import AUDIENCE, SigningKey, issuing
from harness.keyed import keyed, new_key
from harness.names import unique
from harness.waiting import eventually
from nexusgw.server.oidc import jwts, provider

pytestmark = pytest.mark.server

GRANTS = [
    {"claim": "sub", "value": "shop", "allow": ["main/shop/*"]},
    {"claim": "sub", "value": "rival", "allow": "main/shop/*"},
    {"claim": "groups", "value": "support", "role": "viewer"},
    {"claim": "groups", "value": "on-call", "role": "operator"},
    {"claim": "realm_access.roles", "value": "boss", "role": "admin"},
    {"claim": "https://example.com/staff", "value": True, "role": "viewer"},
    {"claim": "scope", "value": "read", "role": "viewer"},
    {"claim": "email", "value": "ada@example.com", "role": "operator"},
    {"claim": "sub", "value": "early", "allow": ["later/*"]},
]


@pytest.fixture(scope="module")
async def shared(tmp_path_factory):
    database = f"sqlite:///{tmp_path_factory.mktemp('jwts')}/gateway.db"
    async with issuing() as issuer, keyed(database, auth=issuer.auth(*GRANTS)) as gateway:
        yield issuer, gateway


@pytest.fixture
def issuer(shared):
    yield shared[0]
    shared[0].status = 200


@pytest.fixture
async def gateway(shared, issuer, monkeypatch):
    """It has read the keys, and reads them again whenever it is asked to."""
    monkeypatch.setattr(provider, "_PAUSE_SECONDS", 0)
    await shared[1].parts.jwts.provider.refresh()
    return shared[1]


async def who(gateway, text, **options):
    return await gateway.using(text).start("shop/who", **options)


async def findings(gateway):
    return {found["code"]: found for found in (await gateway.get("/admin/doctor")).json["findings"]}


@pytest.mark.parametrize("algorithm", ["RS256", "PS384", "ES256", "EdDSA"])
async def test_a_handler_is_told_the_claims(issuer, gateway, algorithm):
    issuer.keys.append(SigningKey(algorithm))

    seen = (await who(gateway, issuer.jwt(aud=["other", AUDIENCE], tenant="é\0"))).json

    assert (seen["key"], seen["claims"]["tenant"]) == (f"{issuer.url}#shop", "é\0")


async def test_the_issuer_and_subject_own_the_operation_whichever_jwt_they_bring(issuer, gateway):
    namesake = (await gateway.post("/admin/keys", {"name": "shop", "allow": ["*"]})).json["secret"]
    first = await who(gateway, issuer.jwt(jti="1"), id="once")
    again = await who(gateway, issuer.jwt(jti="2"), id="once")

    assert (again.token, again.replayed, again.json["claims"]["jti"]) == (first.token, True, "1")
    for other in (issuer.jwt(sub="rival"), namesake):
        assert (await who(gateway, other, id="once")).token != first.token
        assert (await gateway.using(other).result(first.token)).status == 404


@pytest.mark.parametrize(
    ("claims", "role"),
    [
        ({}, None),
        ({"groups": "support"}, "viewer"),
        ({"groups": ["support-two", "Support", ["support"], None]}, None),
        ({"groups": ["on-call", "support"]}, "operator"),
        ({"realm_access": {"roles": ["boss"]}}, "admin"),
        ({"roles": ["boss"]}, None),
        ({"https://example.com/staff": "true"}, "viewer"),
        ({"https://example.com/staff": 1}, None),
        ({"scope": "write read"}, "viewer"),
        ({"email": "ada@example.com", "email_verified": True}, "operator"),
        ({"email": "ada@example.com", "email_verified": False}, None),
    ],
)
async def test_grants_give_roles_by_claims(issuer, gateway, claims, role):
    text = issuer.jwt(sub="person", **claims)
    assert (await gateway.parts.jwts.holder_of(text)).role == role
    assert (await gateway.using(text).start("dlq/list", {})).status == (200 if role else 403)


async def test_a_jwt_with_no_grant_is_told_whose_it_is(issuer, gateway):
    reply = await who(gateway, issuer.jwt(sub="stranger"))

    assert reply.status == 403
    assert f"{issuer.url}#stranger has no grant for 'main/shop/who'" in reply.message


async def test_a_grant_may_name_an_endpoint_that_comes_later(issuer, gateway):
    text = issuer.jwt(sub="early")
    assert "'later'" in (await findings(gateway))["GRANT_UNUSED"]["message"]
    assert (await who(gateway, text, on="later")).status == 404

    await gateway.post("/admin/endpoints", {"name": "later"})

    assert (await who(gateway, text, on="later")).status == 200
    assert (await who(gateway, text)).status == 403


async def test_the_audit_names_the_person(issuer, gateway):
    person = issuer.jwt(sub="u-17", email="bo@example.com", realm_access={"roles": ["boss"]})
    await new_key(gateway.using(person))

    [record] = (await gateway.get("/admin/audit", limit=1)).json["items"]
    assert record["actor"] == f"bo@example.com ({issuer.url}#u-17)"


async def test_a_pipeline_never_calls_as_a_jwts_holder(issuer, gateway):
    boss = gateway.using(issuer.jwt(realm_access={"roles": ["boss"]}))
    address = dict.fromkeys(("organisationId", "projectId", "pipelineId"), "a")
    graph = {"startNodeId": "out", "nodes": {"out": {"type": "end", "target_id": "t"}}}
    target = {"type": "nexus", "service": "shop", "operation": "who"}

    async def put(**more):
        return await boss.start("pipeline/put", address | graph | {"targets": {"t": target | more}})

    assert "may name an API key" in (await put()).message
    assert (await put(key=(await new_key(gateway)).name)).status == 200


def raw(issuer, payload):
    key = issuer.keys[-1]
    return jwt.PyJWS().encode(payload.encode(), key.private, key.algorithm, {"kid": key.id})


def forged(issuer):
    other = SigningKey(issuer.keys[-1].algorithm)
    other.id = issuer.keys[-1].id
    return issuer.jwt(other)


def under(issuer, algorithm, secret):
    claims = jwt.decode(issuer.jwt(), options={"verify_signature": False})
    return jwt.encode(claims, secret, algorithm, {"kid": issuer.keys[-1].id})


REFUSED = {
    "s ago. Get a new one": lambda i: i.jwt(exp=int(time.time()) - 5),
    "needs a claim `exp`": lambda i: i.jwt(exp=None),
    "must be numbers": lambda i: i.jwt(nbf="soon"),
    "Check the clocks": lambda i: i.jwt(nbf=int(time.time()) + 1800),
    "audience 'billing'. Ask": lambda i: i.jwt(aud="billing"),
    "audience 'nexusgw-console'": lambda i: i.jwt(aud="nexusgw-console"),
    "audience ''": lambda i: i.jwt(aud=None),
    "issued by 'https://other.test'": lambda i: i.jwt(iss="https://other.test"),
    "needs a claim `sub`": lambda i: i.jwt(sub=None),
    "printable characters": lambda i: i.jwt(sub="a\0b"),
    "signed with 'none'": lambda i: under(i, "none", None),
    "signed with 'HS256'": lambda i: under(i, "HS256", "s" * 32),
    "signature that does not match": forged,
    "does not match. Check": lambda i: under(i, "RS256", SigningKey("RS256").private),
    "issuer does not publish": lambda i: i.jwt(SigningKey()),
    "cannot be read": lambda i: "zzzzzzzzz.b.c",
    "with no quotes": lambda i: f"é{i.jwt()}",
    "be read. Check": lambda i: raw(i, '{"a":' + "[" * 5000),
    "copied whole": lambda i: raw(i, json.dumps({"name": "\ud800"})),
    "An opaque access token will not do": lambda i: unique("opaque"),
}


@pytest.mark.parametrize("reason", REFUSED)
async def test_a_refusal_gives_its_reason_and_logs_no_jwt(issuer, gateway, caplog, reason):
    caplog.set_level(logging.DEBUG)
    text = REFUSED[reason](issuer)

    reply = await who(gateway, text)

    assert (reply.status, reply.headers["Nexus-Request-Retryable"]) == (401, "false")
    assert reason in reply.message
    assert not [
        part for part in text.split(".") if part[8:] and part in caplog.text + reply.message
    ]


async def test_a_jwt_that_has_been_seen_still_expires(issuer, gateway, monkeypatch):
    text, later = issuer.jwt(), time.time() + 3601
    assert (await who(gateway, text)).status == 200

    monkeypatch.setattr(jwts, "time", SimpleNamespace(time=lambda: later))

    assert "expired" in (await who(gateway, text)).message


async def test_a_rotation_is_followed_and_a_withdrawn_key_stops_working(issuer, gateway):
    old = issuer.jwt()
    assert (await who(gateway, old)).status == 200

    issuer.keys = [SigningKey()]

    assert (await who(gateway, issuer.jwt())).status == 200
    assert (await who(gateway, old)).status == 401


@pytest.mark.parametrize("status", [503, 404])
async def test_while_the_provider_is_down_known_keys_serve_and_others_wait(issuer, gateway, status):
    known, issuer.status = issuer.keys[-1], status
    issuer.keys.append(SigningKey())

    reply = await who(gateway, issuer.jwt())

    assert (reply.status, reply.headers["Nexus-Request-Retryable"]) == (503, "true")
    assert (await who(gateway, issuer.jwt(known, jti=unique("new")))).status == 200
    assert "earlier still work" in (await findings(gateway))["PROVIDER_UNREADABLE"]["message"]
    issuer.status = 200
    assert (await who(gateway, issuer.jwt())).status == 200


async def test_a_stream_of_unknown_key_ids_costs_one_reading(sqlite, monkeypatch):
    monkeypatch.setattr(provider, "_PAUSE_SECONDS", 3600)
    async with issuing() as issuer, keyed(sqlite, auth=issuer.auth(*GRANTS)) as gateway:
        await eventually(lambda: issuer.readings == 2)  # The check at start-up, and the first pass.
        texts = [issuer.jwt(SigningKey()) for _ in range(40)]
        replies = await asyncio.gather(*(who(gateway, text) for text in texts[:30]))
        replies += [await who(gateway, text) for text in texts[30:]]

        assert issuer.readings == 3
        assert sorted(reply.status for reply in replies) == [401] + [503] * 39
        assert (await who(gateway, issuer.jwt())).status == 200


async def test_a_gateway_with_no_provider_says_so(issuer, sqlite):
    async with keyed(sqlite) as gateway:
        assert "only if auth.oidc is set" in (await who(gateway, issuer.jwt())).message
