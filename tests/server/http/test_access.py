"""What a key lets its holder do, and when the holder is taken for Temporal."""

import base64

import pytest
from temporalio.client import WorkflowFailureError
from yarl import URL

from harness.callers import failure_of, nexus_events
from harness.gated import app
from harness.gateways import in_process
from harness.histories import cancel_once_started
from harness.keyed import keyed, new_key, running
from harness.names import unique
from harness.receiver import receiving
from nexusgw.server.http.server import application


@pytest.fixture(scope="module")
async def admin(tmp_path_factory):
    """`hooks` is a receiver that stands in for Temporal too."""
    async with receiving() as hooks:
        settings = {
            "outbound": {"allow": [hooks.url]},
            "temporal_callback_url": f"{hooks.url}/namespaces/{{namespace}}/nexus/callback",
        }
        async with keyed(f"sqlite:///{tmp_path_factory.mktemp('access')}/db", **settings) as admin:
            admin.hooks = hooks
            await admin.post("/admin/endpoints", {"name": "other"})
            yield admin


def basic(text):
    return f"Basic {base64.b64encode(text.encode()).decode()}"


async def test_a_key_is_taken_as_bearer_or_basic_and_never_reaches_the_handler(admin):
    client, anyone = await new_key(admin), admin.using(None)
    key = client.key
    for header in (f"Bearer {key}", f"bearer  {key}", basic(f"any:{key}"), basic(f"{key}:")):
        reply = await anyone.start("shop/who", headers={"Authorization": header})
        assert reply.json["key"] == client.name
        assert "authorization" not in reply.json["headers"]

    for header in ("", "Bearer", key, f"Bearer {key}0", "Bearer ngw_é", "Basic %", "Basic /w=="):
        reply = await anyone.start("shop/who", headers={"Authorization": header})
        assert (reply.status, reply.failure_type) == (401, "UNAUTHENTICATED")
        assert key not in reply.message


@pytest.mark.parametrize(
    ("grants", "statuses"),
    [
        (["*"], [200, 200, 404]),
        (["main/*"], [200, 403, 404]),
        (["*/shop/who"], [200, 200, 403]),
        (["main/*/who"], [200, 403, 403]),
        (["main/shop/hold", "other/shop/*"], [403, 200, 403]),
        (["main/Shop/who", "main/shop/wh"], [403, 403, 403]),
    ],
)
async def test_a_grant_allows_what_it_names(admin, grants, statuses):
    client = await new_key(admin, *grants)
    calls = [("main", "shop/who"), ("other", "shop/who"), ("main", "shop/unknown")]

    assert [(await client.start(name, on=on)).status for on, name in calls] == statuses


async def test_a_grant_follows_its_endpoint_and_not_the_name(admin):
    old, new = unique("old"), unique("new")
    await admin.post("/admin/endpoints", {"name": old})
    client = await new_key(admin, f"{old}/*")
    await admin.request("PUT", f"/admin/endpoints/{old}", {"name": new, "version": 1})
    await admin.post("/admin/endpoints", {"name": old})

    assert [(await client.start("shop/who", on=on)).status for on in (new, old)] == [200, 403]
    assert (await client.start("shop/who", on="none")).message.endswith(f"endpoints: {new}.")


async def test_every_admin_route_needs_an_admin_key(admin):
    client = await new_key(admin, temporal=True)
    app = application(admin.parts)
    routes = [(r.method, r.resource.canonical) for r in app.router.routes()]
    routes = [(method, path) for method, path in routes if path.startswith("/admin")]
    assert len(routes) > 10

    for method, path in routes:
        path = path.replace("{", "").replace("}", "")
        assert (await client.using(None).request(method, path)).status == 401, path
        assert (await client.request(method, path)).status == 403, path
    assert (await client.using(None).get("/readyz")).status == 200


async def test_a_key_cannot_read_cancel_replay_or_complete_anothers_operation(admin, gate):
    owner, other = await new_key(admin), await new_key(admin)
    done = await owner.start("shop/who", id="order-1")
    token = (await running(owner, gate, id="order-2", callback=admin.hooks.url)).token

    unknown = await other.get("/operations/unknown")
    for reply in (
        await other.get(f"/operations/{token}"),
        await other.result(done.token),
        await other.cancel("shop/hold", token),
    ):
        assert (reply.status, reply.body) == (404, unknown.body)

    same_id = await other.start("shop/who", id="order-1")
    assert (same_id.replayed, same_id.json["key"]) == (False, other.name)
    assert (await running(other, gate, id="order-2")).token != token

    for client in (other, owner):  # The inbox has a secret of its own, which no caller sees.
        headers = {"Nexus-Operation-State": "succeeded"}
        assert (await client.post(f"/completions/{token}", 0, headers=headers)).status == 404

    view = await admin.operation(token)
    assert (view["state"], view["cancel"]) == ("running", None)
    gate.open()
    assert (await owner.result(token)).status == 200


async def test_the_caller_is_temporal_only_with_its_key_and_its_exact_callback_url(admin):
    temporal, plain = await new_key(admin, temporal=True), await new_key(admin)
    exact = f"{admin.hooks.url}/namespaces/orders/nexus/callback"

    async def namespace(client, url):
        return (await client.call("shop/who", callback=url)).json["namespace"]

    assert await namespace(temporal, exact) == "orders"
    assert await namespace(plain, exact) is None
    assert await namespace(admin, exact) is None
    for near in (f"{exact}/", f"{exact}?a=b", *(exact.replace("orders", n) for n in ("a/b", ".."))):
        assert await namespace(temporal, near) is None


async def test_namespaces_that_share_a_key_do_not_share_request_ids(admin):
    temporal = await new_key(admin, temporal=True)
    urls = [f"{admin.hooks.url}/namespaces/{name}/nexus/callback" for name in "aba"]

    replies = [await temporal.call("shop/who", id="order-1", callback=url) for url in urls]

    assert [(r.json["namespace"], r.replayed) for r in replies] == [
        ("a", False),
        ("b", False),
        ("a", True),
    ]


async def test_on_loopback_no_key_is_needed_but_other_sites_are_refused(sqlite):
    async with in_process(app, sqlite) as gateway:
        for headers, status in [
            ({}, 200),
            ({"Origin": gateway.url}, 200),
            ({"Origin": "https://site.test"}, 403),
            ({"Origin": "null"}, 403),
            ({"Host": "site.test"}, 403),
            ({"Authorization": "Bearer ngw_unknown"}, 401),
        ]:
            assert (await gateway.start("shop/who", headers=headers)).status == status, headers


async def test_a_workflow_calls_and_cancels_with_the_key_in_the_url(cluster, callers, sqlite):
    settings = {"public_url": None, "require_keys": True, **cluster.settings}
    async with keyed(sqlite, **settings) as admin:
        key = await new_key(admin, "main/shop/*", temporal=True)
        url = URL(await admin.services_url())
        async with (
            cluster.endpoint(url=str(url.with_user("temporal").with_password(key.key))) as good,
            cluster.endpoint(url=str(url)) as keyless,
        ):
            who = await callers.call(good.spec.name, "shop/who")
            assert (who["key"], who["namespace"]) == (key.name, cluster.callers.namespace)

            refusal = await failure_of(await callers.start(keyless.spec.name, "shop/who"))
            assert refusal.type.name == "UNAUTHENTICATED"
            as_bearer = {"Authorization": f"Bearer {key.key}"}
            who = await callers.call(keyless.spec.name, "shop/who", headers=as_bearer)
            assert who["key"] == key.name

            caller = await callers.start(good.spec.name, "shop/later", unique("work"))

            await cancel_once_started(caller)
            with pytest.raises(WorkflowFailureError):
                await caller.result()
            assert "CANCELED" in await nexus_events(caller)
