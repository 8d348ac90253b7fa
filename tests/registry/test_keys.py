"""Making keys, changing them, and the record of it."""

import asyncio
import json
import ssl

import aiohttp
import pytest
import trustme

from harness.client import Http
from harness.gated import app
from harness.gateways import in_process, nexusgw
from harness.keyed import PUBLIC_URL, keyed, new_key
from harness.names import free_port
from harness.waiting import eventually
from nexusgw.base.settings import SetupError


async def status(client):
    return (await client.start("shop/who")).status


async def test_off_loopback_it_starts_only_once_the_database_has_a_key(database):
    def serving():
        return in_process(app, database, public_url=PUBLIC_URL)

    with pytest.raises(SetupError, match="nexusgw key create admin --admin --database"):
        await serving().__aenter__()
    create = ("key", "create", "first", "--allow", "main/shop/who", "--database", database)
    created = await nexusgw(*create)

    assert "not shown again" in created.err
    async with serving() as gateway:
        assert await status(gateway) == 401
        assert await status(gateway.using(created.out.strip())) == 200


async def test_the_commands_take_a_key_through_its_life(sqlite, tmp_path):
    async with keyed(sqlite) as admin:

        def key(*args):
            return nexusgw("key", *args, url=admin.url, key=admin.key)

        grants = ("--allow", "main/shop/*", "--organisation", "acme", "--temporal")
        first = (await key("create", "shop", *grants, "--json")).json["secret"]
        again, bare, missing, second = await asyncio.gather(
            key("create", "shop", "--admin"),
            key("create", "bare"),
            key("revoke", "shoq"),
            key("rotate", "shop", "--overlap", "1h"),
        )
        assert (again.status, bare.status, missing.status) == (4, 4, 4)
        assert "Choose another name, or rotate that one" in again.err
        assert "needs a grant" in bare.err
        assert "Unknown key 'shoq'" in missing.err
        secrets = (first, second.out.strip())
        assert [await status(admin.using(secret)) for secret in secrets] == [200, 200]

        table, listed = await asyncio.gather(key("list"), key("list", "--json"))
        assert table.out.splitlines()[-1].split() == [
            "shop",
            "yes",
            "no",
            "yes",
            "main/shop/*",
            "acme",
        ]
        assert [s["expires_at"] is None for s in listed.json[-1]["secrets"]] == [False, True]

        assert (await key("revoke", "shop")).out == "Revoked shop.\n"
        assert [await status(admin.using(secret)) for secret in secrets] == [401, 401]
        stored = b"".join(file.read_bytes() for file in tmp_path.glob("gateway.db*"))

    assert b"main/shop" not in stored, "a grant holds the endpoint's ID"
    assert b"acme" in stored
    for secret in secrets:
        assert secret not in table.out + listed.out + stored.decode(errors="replace")


async def test_a_rotation_overlaps_and_keeps_operations_and_request_ids(database):
    async with keyed(database) as admin:
        old = await new_key(admin)
        first = await old.start("shop/who", id="order-1")

        async def rotate(overlap):
            reply = await admin.post(f"/admin/keys/{old.name}/rotate", {"overlap": overlap})
            assert reply.headers["Cache-Control"] == "no-store"
            return admin.using(reply.json["secret"])

        new = await rotate("1h")
        replay = await new.start("shop/who", id="order-1")
        assert (replay.replayed, replay.json) == (True, first.json)
        assert (await new.result(first.token)).json == first.json
        assert await status(old) == 200

        newer = await rotate("0s")
        newest = await rotate("1h")  # A longer overlap does not bring an expired secret back.
        assert [await status(c) for c in (old, new, newer, newest)] == [401, 401, 200, 200]


async def test_a_new_key_works_on_every_replica_at_once_and_a_revoked_one_soon_on_none(database):
    async with keyed(database) as one, keyed(database) as two:
        client = await new_key(one)
        elsewhere = two.using(client.key)
        assert await status(elsewhere) == 200

        await one.request("DELETE", f"/admin/keys/{client.name}")

        async def refused():
            return await status(elsewhere) == 401

        await eventually(refused)
        assert (await two.post(f"/admin/keys/{client.name}/rotate", {})).status == 409
        assert await status(await new_key(two, name=client.name)) == 200
        assert await refused()


async def test_a_key_that_could_not_work_as_meant_is_refused(sqlite):
    async with keyed(sqlite) as admin:
        for spec, code, said in [
            ({"name": "a b", "admin": True}, 400, "a name has"),
            ({"name": "a", "allow": ["main/shop"]}, 400, "ENDPOINT/SERVICE/OPERATION"),
            ({"name": "a", "allow": ["main/sh*/who"]}, 400, "a whole name or *"),
            ({"name": "a", "allow": ["mian/*"]}, 404, "Known endpoints: main"),
            ({"name": "a", "admin": True, "credentials": []}, 400, "credentials: unknown name"),
        ]:
            reply = await admin.post("/admin/keys", spec)
            assert (reply.status, said in reply.message) == (code, True), reply


async def test_each_change_is_audited_with_who_made_it_and_no_secret(sqlite):
    async with keyed(sqlite) as first:
        ada = await new_key(first, name="ada", admin=True)
        shop = await new_key(ada, name="shop")
        await ada.post("/admin/keys/shop/rotate", {})
        await ada.request("DELETE", "/admin/keys/shop")
        await ada.post("/admin/endpoints", {"name": "billing"})
        await ada.request("PUT", "/admin/endpoints/billing", {"name": "bills", "version": 1})
        assert (await ada.post("/admin/endpoints", {"name": "bills"})).status == 409
        await ada.request("DELETE", "/admin/endpoints/bills")

        page = (await ada.get("/admin/audit", limit=4)).json
        trail = page["items"] + (await ada.get("/admin/audit", cursor=page["next"])).json["items"]
        assert (await ada.get("/admin/audit", cursor="next")).status == 400

    assert [(r["action"], r["subject"]) for r in reversed(trail) if r["actor"] == "ada"] == [
        ("key.create", "shop"),
        ("key.rotate", "shop"),
        ("key.revoke", "shop"),
        ("endpoint.create", "billing"),
        ("endpoint.update", "bills"),
        ("endpoint.delete", "bills"),
    ]
    assert shop.key not in json.dumps(trail)
    assert "digest" not in json.dumps(trail)


async def test_the_listener_speaks_tls_and_nothing_else(sqlite, tmp_path):
    authority, trusting, port = trustme.CA(), ssl.create_default_context(), free_port()
    authority.configure_trust(trusting)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    pem = tmp_path / "server.pem"
    tls = {"cert_file": pem, "key_file": pem}
    with pytest.raises(SetupError, match=r"Cannot load tls\.cert_file"):
        await keyed(sqlite, tls=tls).__aenter__()
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)

    async with keyed(sqlite, tls=tls, port=port) as admin:
        url = f"https://127.0.0.1:{port}"
        assert await status(Http(url, admin.key, trusting)) == 200
        with pytest.raises(aiohttp.ClientError):
            await status(Http(f"http://127.0.0.1:{port}", admin.key))
        trusted, untrusted = await asyncio.gather(
            nexusgw("key", "list", url=url, key=admin.key, ca_file=str(tmp_path / "ca.pem")),
            nexusgw("key", "list", url=url, key=admin.key),
        )
    assert (trusted.status, untrusted.status) == (0, 5)
