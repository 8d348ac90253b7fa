"""`call`, `operation` and `endpoint`."""

import asyncio
import ssl

import pytest
import trustme
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from harness.gateways import nexusgw
from harness.names import free_port
from harness.shop import gates
from harness.waiting import eventually


async def test_a_body_comes_from_an_argument_a_file_or_standard_input(cli, tmp_path):
    text = '{"name": "Zoë"}\r\n'
    (tmp_path / "from windows.json").write_bytes(text.encode("utf-16"))
    for body in (text, f"@{tmp_path}/from windows.json", "-"):
        ran = await cli("call", "main/shop/echo", body, stdin=text.encode("utf-8-sig"))
        assert ran.json == {"name": "Zoë"}


@pytest.mark.parametrize(
    ("arguments", "status", "text"),
    [
        (["trouble/fail", '"no funds"'], 1, "Failed: no funds"),
        (["echo"], 2, "SERVICE/OPERATION"),
        (["shop/echo", "@absent.json"], 2, "Cannot read absent.json"),
        (["shop/echo", "-H", "tenant"], 2, "'NAME: VALUE'"),
        (["trouble/give_up", '"enough"'], 3, "Canceled: enough"),
        (["trouble/refuse", r'"\u001b[2J\nno"'], 4, r"\x1b[2J\nno"),
        (["shop/order", "{}"], 4, "customer: required"),
        (["shop/echo", "--timeout", "5"], 4, "such as 30s"),
        (["trouble/crash", "--request-id", "r1"], 4, "add --request-id r1"),
    ],
)
async def test_the_exit_status_tells_the_outcome(cli, arguments, status, text):
    ran = await cli("call", *arguments)
    assert (ran.status, ran.out) == (status, "")
    assert text in ran.err.splitlines()[-1]


async def test_no_gateway_is_exit_status_5(cli):
    ran = await cli("operation", "list", "--url", f"127.0.0.1:{free_port()}")
    assert ran.status == 5
    assert "Start one, or give --url." in ran.err


async def test_a_private_authority_is_trusted_through_its_variable(cli, tmp_path, monkeypatch):
    async def no_operations(request):
        return web.json_response({"items": [], "next": None})

    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    await (server := RawTestServer(no_operations)).start_server(ssl=tls)
    async with server:
        for file, status in [("", 5), (tmp_path / "absent.pem", 2), (tmp_path / "ca.pem", 0)]:
            monkeypatch.setenv("NEXUSGW_CA_FILE", str(file))
            ran = await cli("operation", "list", "--url", server.make_url("/"))
            assert (ran.status, "NEXUSGW_CA_FILE" in ran.err) == (status, status != 0)


async def test_headers_go_in_and_bytes_come_out_as_they_are(cli):
    assert (await cli("call", "shop/headers", "-H", "X-Tenant: Zoë")).json["x-tenant"] == "Zoë"
    ran = await cli("call", "shop/blob", "abc", "-H", "Content-Type: application/octet-stream")
    assert ran.out == "cba"


async def test_a_call_that_outlasts_its_request_is_joined(cli, gateway):
    calling = asyncio.create_task(cli("call", "shop/echo_late", "7", "-H", "Request-Timeout: 1ms"))
    await eventually(lambda: 7 in gates)
    # A later request with a longer timeout has expired, so the command's first one has too.
    later = await gateway.start("shop/echo_late", 7, headers={"Request-Timeout": "50ms"})
    gates[7].set()
    assert (later.status, (await calling).json) == (408, 7)
    operations = (await cli("operation", "list", "--json")).json
    assert [operation["attempts"] for operation in operations] == [1, 1]


async def test_operations_are_listed_shown_and_canceled(cli, gateway):
    assert (await cli("operation", "list")).out.strip() == "No operations match."
    good = await gateway.start("shop/echo", id="[red]good")
    bad = await gateway.start("trouble/fail", "no funds")

    table = (await cli("operation", "list")).out
    assert {line.split()[0] for line in table.splitlines()[1:]} == {good.token, bad.token}
    for option, reply in [("--state=failed", bad), ("--request-id=[red]good", good)]:
        found = (await cli("operation", "list", option, "--json")).json
        assert [operation["token"] for operation in found] == [reply.token]
    assert len((await cli("operation", "list", "--limit=1", "--json")).json) == 1
    assert "[red]good" in (await cli("operation", "show", f" {good.token}\n")).out
    assert "already closed: failed" in (await cli("operation", "cancel", bad.token)).out
    assert (await cli("operation", "show", "a/b")).status == 4


async def test_an_endpoint_is_created_changed_and_deleted(cli):
    policy = "shop/*:idempotency=off"
    created = (await cli("endpoint", "create", "reads", "--policy", policy, "--json")).json
    assert created["policies"] == {"shop/*": {"idempotency": "off"}}
    assert (await cli("call", "reads/shop/echo", "1")).json == 1

    changes = ["--name=lookups", "--description=[b]Old", "--policy=shop/*:idempotency="]
    assert (await cli("endpoint", "update", "reads", *changes)).status == 0
    shown = (await cli("endpoint", "show", created["id"], "--json")).json
    assert (shown["name"], shown["version"], shown["policies"]) == ("lookups", 2, {})
    assert "[b]Old" in (await cli("endpoint", "list")).out

    limit = "--policy=*:allowed_namespaces=shop, billing"
    policies = (await cli("endpoint", "update", "lookups", limit, "--json")).json["policies"]
    assert policies == {"*": {"allowed_namespaces": ["shop", "billing"]}}

    assert (await cli("endpoint", "delete", "lookups")).out == "Deleted lookups.\n"
    assert [e["name"] for e in (await cli("endpoint", "list", "--json")).json] == ["main"]


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        ("create main", "the app's endpoint. Choose another name."),
        ("create under_score", "letters, digits and hyphens"),
        ("create reads --policy shop/*:retension=1d", "retension: unknown name"),
        ("update main --description x --version 7", "is at version 1, not 7"),
        ("delete main", "cannot be deleted"),
        ("show mian", "Known endpoints: main."),
    ],
)
async def test_a_refused_change_to_an_endpoint_is_one_line(cli, arguments, text):
    ran = await cli("endpoint", *arguments.split())
    assert (ran.status, ran.err.count("\n")) == (4, 1)
    assert text in ran.err


@pytest.mark.parametrize(("encoding", "printed"), [("ascii", "Zoë 🙂"), ("cp850", "\\u20ac")])
@pytest.mark.slow
async def test_any_text_is_printed_under_any_locale(gateway, monkeypatch, encoding, printed):
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONIOENCODING": encoding}
    for name, value in locale.items():
        monkeypatch.setenv(name, value)
    ran = await nexusgw("call", "shop/echo", f'"{printed}"', url=gateway.url)
    assert (ran.status, ran.out) == (0, f'"{printed}"\n')
