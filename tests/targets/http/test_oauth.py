import asyncio
import base64
from urllib.parse import parse_qs

import pytest


@pytest.fixture
def with_oauth(front, receiver, monkeypatch):
    monkeypatch.setenv("CLIENT_SECRET", "s3:cr+t")
    client = {"client_id": "gateway", "client_secret": {"env": "CLIENT_SECRET"}, "scope": "a b"}

    def declare(**more):
        oauth = {"token_url": f"{receiver.url}/token", **client, **more}
        return front({"idempotency": "at_most_once"}, {"oauth": oauth})

    return declare


def tokens(*names, seconds=3600):
    return [(200, {"access_token": name, "expires_in": seconds}) for name in names]


def presented(receiver):
    return [sent.headers["Authorization"].removeprefix("Bearer ") for sent in receiver.at("/do")]


async def test_one_token_serves_many_calls(gateway, with_oauth, script, receiver):
    script("/token", *tokens("one", "two"))
    name = await with_oauth()
    await asyncio.gather(*(gateway.call("api/do", on=name) for _ in range(5)))
    [asked] = receiver.at("/token")
    assert presented(receiver) == ["one"] * 5
    assert parse_qs(asked.body.decode()) == {"grant_type": ["client_credentials"], "scope": ["a b"]}
    assert base64.b64decode(asked.headers["Authorization"][6:]) == b"gateway:s3%3Acr%2Bt"


async def test_the_secret_can_go_in_the_body(gateway, with_oauth, script, receiver):
    script("/token", *tokens("one"))
    await gateway.call("api/do", on=await with_oauth(client_auth="body"))
    [asked] = receiver.at("/token")
    assert parse_qs(asked.body.decode())["client_secret"] == ["s3:cr+t"]
    assert "Authorization" not in asked.headers


async def test_a_token_that_is_spent_is_renewed(gateway, with_oauth, script, receiver):
    script("/token", *tokens("one", "two", seconds=1e-9))
    name = await with_oauth()
    for _ in range(2):
        await gateway.call("api/do", on=name)
    assert presented(receiver) == ["one", "two"]


@pytest.mark.parametrize("then", [200, 401])
async def test_a_token_that_is_refused_is_renewed_once(gateway, with_oauth, script, receiver, then):
    script("/token", *tokens("one", "two", "three"))
    script("/do", (401, None), (then, None))
    assert (await gateway.call("api/do", on=await with_oauth())).status == then
    assert presented(receiver) == ["one", "two"]


async def test_with_no_token_the_service_is_not_called(gateway, with_oauth, script, receiver):
    script("/token", (401, {"error": "invalid_client", "sent": "s3:cr+t"}), *tokens("one"))
    name = await with_oauth()
    refused, again = [await gateway.call("api/do", id="same", on=name) for _ in range(2)]
    assert (refused.status, again.status, presented(receiver)) == (503, 200, ["one"])
    assert "HTTP 401, invalid_client" in refused.message
    assert b"s3:cr" not in refused.body
