import pytest
from aiohttp import web

from tests.targets.http.store import LASTING, serving, store


@pytest.fixture(scope="module")
async def service():
    async with serving(store()) as service:
        yield service


@pytest.fixture(scope="module")
def target(service):
    url = service.url
    return {"type": "http", "url": url, "openapi": f"{url}/openapi.json", "operations": LASTING}


@pytest.fixture(scope="module")
async def shop(gateway, target):
    return await gateway.declare(target)


@pytest.fixture
def script(receiver):
    """`script(path, *replies)` gives the replies in turn, and then the last for ever."""

    def script(path, *replies):
        async def answer(_):
            status, body, *headers = replies[min(len(receiver.at(path)), len(replies)) - 1]
            kind = "body" if isinstance(body, bytes) else "data"
            return web.json_response(**{kind: body}, status=status, headers=dict(*headers))

        receiver.answers[path] = answer

    return script


@pytest.fixture
def front(gateway, receiver):
    """Declares `api/do` as a POST to the receiver's `/do`, and returns the endpoint's name."""

    def front(policy=None, target=None, **declared):
        operations = {"api/do": {"method": "POST", "path": "/do", **declared}}
        spec = {"type": "http", "url": receiver.url, "operations": operations, **(target or {})}
        return gateway.declare(spec, policies={"*": policy or {}})

    return front
