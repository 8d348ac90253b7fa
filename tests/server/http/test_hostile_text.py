"""Text that a store might choke on, and text that no store may hold."""

import asyncio
import base64

from harness.gateways import in_process
from harness.shop import app

NUL = "a\0b"
CALL = "/nexus/endpoints/main/services"


async def test_a_nul_in_any_text_is_stored_or_refused_cleanly(database):
    async with in_process(app, database) as gateway:
        stored = {"shop/echo": 200, "trouble/fail": 424, "trouble/refuse": 409}
        for operation, status in stored.items():
            first = await gateway.start(operation, NUL, id="nul")
            again = await gateway.start(operation, NUL, id="nul")
            assert (first.status, again.replayed, again.body) == (status, True, first.body)
            assert rb"a\u0000b" in first.body

        temporal = f"{gateway.url}/namespaces/a%00b/nexus/callback"
        requests = [
            gateway.post("/nexus/endpoints/a%00b/services/shop/echo"),
            gateway.post(f"{CALL}/a%00b/echo"),
            gateway.post(f"{CALL}/shop/a%00b"),
            gateway.post(f"{CALL}/shop/echo", callback=f"{gateway.url}/{NUL}"),
            gateway.post(f"{CALL}/shop/echo", callback=temporal),
            gateway.post(f"{CALL}/shop/echo/cancel", token=NUL),
            gateway.get("/operations/a%00b"),
            gateway.get("/operations/a%00b/result"),
            gateway.post("/completions/a%00b"),
            gateway.get("/admin/endpoints/a%00b"),
            gateway.get("/admin/endpoints", cursor=NUL),
            gateway.post("/admin/endpoints", {"name": NUL}),
            gateway.post("/admin/endpoints", {"name": "nul", "description": NUL}),
            gateway.post("/admin/endpoints", {"name": "half", "description": "\ud800"}),
            gateway.post("/admin/keys", {"name": "nul", "allow": [f"main/{NUL}/*"]}),
            gateway.request("DELETE", "/admin/keys/a%00b"),
            *(
                gateway.get("/admin/operations", **{name: NUL})
                for name in ("endpoint", "request_id", "workflow_id", "state", "cursor")
            ),
        ]
        bystanders = [gateway.start("shop/echo", n) for n in range(1, 11)]
        replies = await asyncio.gather(*requests, *bystanders)
        assert [(n, reply) for n, reply in enumerate(replies) if reply.status >= 500] == []
        assert [reply.json for reply in replies[-10:]] == list(range(1, 11))
        assert (await gateway.get("/admin/operations")).status == 200


async def test_credentials_reach_neither_the_handler_nor_the_ledger(sqlite, tmp_path):
    keeps_its_input = {"shop/*": {"idempotency": "at_most_once"}}
    async with in_process(app, sqlite, policies=keeps_its_input) as gateway:
        key = (await gateway.post("/admin/keys", {"name": "k", "admin": True})).json["secret"]
        basic = base64.b64encode(f"k:{key}".encode()).decode()
        others = dict.fromkeys(("Cookie", "X-Api-Key", "Proxy-Authorization"), "swordfish")
        for authorization in (f"Bearer {key}", f"Basic {basic}"):
            headers = others | {"Authorization": authorization, "X-Tenant": "acme"}
            seen = (await gateway.start("shop/headers", headers=headers)).json
            assert set(seen) == {"accept", "user-agent", "x-tenant"}
            await gateway.start("shop/echo", headers=headers | {"X-Tenant": "only-in-the-input"})
        on_disk = b"".join(file.read_bytes() for file in tmp_path.glob("gateway.db*"))
    assert b"only-in-the-input" in on_disk
    assert [secret for secret in (key, basic, "swordfish") if secret.encode() in on_disk] == []
