"""`outbound.proxy`, through tinyproxy."""

import shutil
import ssl
from contextlib import asynccontextmanager

import grpc
import pytest
import trustme

from harness.gateways import in_process
from harness.names import free_port
from harness.receiver import receiving
from harness.scripted import Script, app
from harness.tinyproxy import Tinyproxy
from nexusgw.base.settings import Settings
from nexusgw.outbound.client import NotAllowed, OutboundClient, Unreachable
from tests.targets.bank import Bank

pytestmark = pytest.mark.skipif(not shutil.which("tinyproxy"), reason="needs tinyproxy")

CHECK = "grpc.health.v1.Health/Check"


@pytest.fixture(scope="module")
async def proxy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("proxy")
    (folder / "secret").write_text("gateway:open-sesame\n")
    (folder / "wrong").write_text("gateway:guess\n")
    async with Tinyproxy(folder, "gateway", "open-sesame") as proxy:
        proxy.setting, proxy.wrong = (
            {"url": proxy.url, "credential": {"file": folder / name}}
            for name in ("secret", "wrong")
        )
        yield proxy


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    authority = trustme.CA()
    authority.file = tmp_path_factory.mktemp("authority") / "ca.pem"
    authority.cert_pem.write_to_path(authority.file)
    return authority


@pytest.fixture(scope="module")
def bank(tmp_path_factory):
    return Bank(tmp_path_factory.mktemp("bank"))


@pytest.fixture(scope="module")
async def gateway(proxy, authority, tmp_path_factory):
    database = f"sqlite:///{tmp_path_factory.mktemp('gateway')}/gateway.db"
    outbound = {"proxy": proxy.setting, "ca_file": authority.file}
    async with in_process(app, database, outbound=outbound) as gateway:
        yield gateway


@pytest.fixture(params=["http", "https"])
async def server(request, authority):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    async with receiving(context if request.param == "https" else None) as server:
        server.method = "CONNECT" if request.param == "https" else "POST"
        yield server


@asynccontextmanager
async def client_with(public_url=None, **outbound):
    client = OutboundClient(Settings(outbound=outbound, public_url=public_url))
    try:
        yield client
    finally:
        await client.close()


async def test_a_target_is_reached_through_it(gateway, proxy, server):
    operations = {"api/do": {"method": "POST", "path": "/do"}}
    target = {"type": "http", "url": server.url, "operations": operations}
    await gateway.post("/admin/endpoints", {"name": server.method, "target": target})
    assert (await gateway.call("api/do", {}, on=server.method)).status == 200
    assert proxy.asked_for(server.url) == [server.method]
    assert "Proxy-Authorization" not in server.requests[0].headers


async def test_a_callback_goes_through_it(gateway, proxy, server):
    script = Script(gateway, "external")
    await script.accepted(f"{server.url}/done")
    await script.complete()
    assert (await server.got("/done"))[0].json == "done"
    assert proxy.asked_for(server.url) == [server.method]


@pytest.mark.parametrize("secure", [False, True])
async def test_grpc_goes_through_a_tunnel(gateway, proxy, bank, authority, secure):
    cert = authority.issue_cert("127.0.0.1")
    pair = (cert.private_key_pem.bytes(), cert.cert_chain_pems[0].bytes())
    credentials = grpc.ssl_server_credentials([pair]) if secure else None
    async with bank.serving(credentials=credentials) as address:
        tls = {"ca_file": str(authority.file)} if secure else None
        spec = {
            "name": f"bank-{secure}",
            "target": {"type": "grpc", "address": address, "tls": tls},
        }
        await gateway.post("/admin/endpoints", spec)
        assert (await gateway.call(CHECK, on=spec["name"])).json == {"status": "SERVING"}
    assert set(proxy.asked_for(address)) == {"CONNECT"}


async def test_an_exception_is_reached_directly(proxy, receiver, bank, sqlite):
    exceptions = {"exceptions": [receiver.url, "grpc://127.0.0.1:*"]}
    async with (
        in_process(app, sqlite, outbound={"proxy": proxy.setting | exceptions}) as gateway,
        bank.serving() as address,
    ):
        assert (await gateway.parts.targets._outbound.post(receiver.url, {}, b"")).status == 200
        target = {"type": "grpc", "address": address}
        await gateway.post("/admin/endpoints", {"name": "bank", "target": target})
        assert (await gateway.call(CHECK, on="bank")).status == 200
    assert proxy.asked_for(receiver.url) + proxy.asked_for(address) == []


async def test_the_allow_list_still_holds(proxy, receiver):
    allow = [f"{receiver.url}/open"]
    async with client_with("https://gateway.test", proxy=proxy.setting, allow=allow) as client:
        assert (await client.post(f"{receiver.url}/open", {}, b"")).status == 200
        with pytest.raises(NotAllowed):
            await client.post(f"{receiver.url}/shut", {}, b"")
    assert proxy.asked_for(receiver.url) == ["POST"]


@pytest.mark.parametrize("fault", ["no credential", "wrong credential", "down"])
async def test_a_proxy_that_fails_has_sent_nothing(proxy, server, authority, fault):
    if (fault, server.method) == ("wrong credential", "POST"):
        pytest.skip("tinyproxy answers 401 for this, as the server itself might")
    setting = {
        "no credential": proxy.url,
        "wrong credential": proxy.wrong,
        "down": f"http://127.0.0.1:{free_port()}",
    }[fault]
    async with client_with(proxy=setting, ca_file=authority.file) as client:
        with pytest.raises(Unreachable) as raised:
            await client.post(server.url, {}, b"")
    assert (raised.value.maybe_sent, server.requests) == (False, [])


async def test_the_environments_proxy_is_not_used(proxy, receiver, monkeypatch):
    monkeypatch.setenv("http_proxy", proxy.url)
    async with client_with() as client:
        assert (await client.post(receiver.url, {}, b"")).status == 200
