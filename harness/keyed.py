"""A gateway that is off loopback by its public URL, though it binds only 127.0.0.1."""

from contextlib import asynccontextmanager

from harness.gated import app
from harness.gateways import in_process
from harness.names import unique
from harness.records import opened
from nexusgw.registry.keyring import Keyring
from nexusgw.registry.keys import KeySpec
from nexusgw.registry.registry import Registry

PUBLIC_URL = "https://gateway.test"


@asynccontextmanager
async def keyed(database, **settings):
    """Its client holds an admin key."""
    async with opened(database) as store:
        spec = KeySpec(name=unique("admin"), admin=True)
        _, secret = await Keyring(store.database, Registry(store.database)).create(spec, "test")
    async with in_process(app, database, **{"public_url": PUBLIC_URL} | settings) as gateway:
        gateway.key = secret
        yield gateway


async def new_key(admin, /, *allow, **fields):
    """A client that holds a new key, whose name is in `name`."""
    spec = {"name": unique("key"), "allow": allow or ["*"], **fields}
    reply = await admin.post("/admin/keys", spec)
    assert reply.status == 201, reply
    client = admin.using(reply.json["secret"])
    client.name = spec["name"]
    return client


async def running(client, gate, **options):
    """The reply to a call whose handler waits at the gate: 201 with a callback, else 408."""
    headers = {"Request-Timeout": "50ms"}
    return await client.start("shop/hold", gate.path, headers=headers, **options)
