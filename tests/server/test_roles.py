"""Every route, page and built-in operation, tried with every role.

The walks read what each one declares, so a new one needs no line here, and fails without its own.
"""

import re

import pytest

from harness.keyed import keyed, new_key
from nexusgw.base.roles import ROLES
from nexusgw.registry.principals import built_in_roles
from nexusgw.server.console.routes import ConsoleRoutes
from nexusgw.server.http.server import application
from nexusgw_services import SERVICES

OURS = {"Sec-Fetch-Site": "same-origin"}
CALL = "/nexus/endpoints/{endpoint}/services/{service}/{operation}"

# These need no credential, or have a secret or a signature of their own.
OPEN = re.compile(r"/(healthz|readyz|completions/.*|webhooks/.*|console/(static/.*|sign-.*))")
# These go by the caller's grants, or by whose operation it is.
BY_CALLER = {
    CALL,
    f"{CALL}/cancel",
    "/operations/{token}",
    "/operations/{token}/result",
    "/nexus/endpoints/{endpoint}/services",
    "/nexus/endpoints/{endpoint}/openapi.json",
    "/metrics",
}


@pytest.fixture(scope="module")
async def gateway(tmp_path_factory):
    async with keyed(f"sqlite:///{tmp_path_factory.mktemp('roles')}/gateway.db") as gateway:
        yield gateway


@pytest.fixture(scope="module")
async def holders(gateway):
    """A client for each role. The one with no role may start any operation."""
    by_role = {role: await new_key(gateway, role=role, allow=[]) for role in ROLES}
    return {None: await new_key(gateway, "*"), **by_role}


def suffices(held, needed):
    return held is not None and ROLES.index(held) >= ROLES.index(needed)


def routes_of(gateway):
    app = application(gateway.parts)
    app.add_routes(ConsoleRoutes(gateway.parts).routes())
    for route in app.router.routes():
        if route.method != "HEAD" and not OPEN.fullmatch(path := route.resource.canonical):
            yield route.method.replace("*", "GET"), path, getattr(route.handler, "role", None)


def example_of(path):
    return re.sub(r"\{\w+\}", "0", path.replace("{part}", "input"))


def test_every_route_declares_a_role(gateway):
    undeclared = {path for _, path, role in routes_of(gateway) if role is None}
    assert undeclared == BY_CALLER, "give each new route its `needs(ROLE, handler)`"


def test_a_viewer_changes_nothing_and_configuration_is_for_admins(gateway):
    for method, path, role in routes_of(gateway):
        assert method == "GET" or role != "viewer", path
        if re.match("/admin/(keys|audit|apply|sync|eras)", path):
            assert role == "admin", path
        if "/endpoints" in path and not path.endswith(("/pause", "/resume")):
            assert role in ("admin", None), path


async def test_every_route_asks_who_is_there(gateway):
    for method, path, _ in routes_of(gateway):
        for visitor in (gateway.using(None), gateway.using("ngw_unknown")):
            reply = await visitor.request(method, example_of(path), headers=OURS)
            assert reply.status == 401, (method, path)


async def test_every_route_lets_in_its_role_and_no_lower_one(gateway, holders):
    for method, path, needed in routes_of(gateway):
        for held, client in holders.items() if needed else ():
            reply = await client.request(method, example_of(path), headers=OURS)
            assert (reply.status != 403) == suffices(held, needed), (held, method, path, reply)


async def test_every_built_in_operation_declares_a_role_and_lets_in_no_lower_one(gateway, holders):
    catalogue = (await gateway.get("/nexus/endpoints/main/services")).json["services"]
    built_in = [service for service in catalogue if service["name"] in SERVICES]
    names = {f"{s['name']}/{o['name']}" for s in built_in for o in s["operations"]}

    assert names == set(built_in_roles()), "give each new operation a line in its `roles.py`"
    for name, needed in built_in_roles().items():
        for held in ROLES:
            reply = await holders[held].start(name, {})
            assert (reply.status != 403) == suffices(held, needed), (held, name, reply)


async def test_a_role_below_admin_starts_none_of_the_apps_operations(gateway, holders):
    await gateway.post("/admin/endpoints", {"name": "other"})
    for role in ("viewer", "operator"):
        assert (await holders[role].start("shop/who")).status == 403
        assert (await holders[role].start("dlq/list", on="other")).status == 403


async def test_what_each_role_may_do_with_another_callers_operation(gateway, holders):
    owner = await new_key(gateway)
    token = (await owner.start("shop/who")).token

    async def statuses(client):
        shown, result = await client.get(f"/operations/{token}"), await client.result(token)
        return shown.status, result.status, (await client.cancel("shop/who", token)).status

    assert await statuses(owner) == (200, 200, 202)
    assert {role: await statuses(client) for role, client in holders.items()} == {
        None: (404, 404, 404),
        "viewer": (200, 403, 403),
        "operator": (200, 200, 202),
        "admin": (200, 200, 202),
    }
    refusal = await holders["viewer"].result(token)
    assert refusal.message.endswith("has the role viewer, and this needs the role operator.")
    records = [
        r for r in (await gateway.get("/admin/audit")).json["items"] if r["subject"] == token
    ]
    assert sorted((r["actor"], r["action"]) for r in records) == sorted(
        (holders[role].name, action)
        for role in ("operator", "admin")
        for action in ("payload.read", "operation.cancel")
    )


async def test_a_pipeline_that_an_admin_has_read_is_kept_from_an_operator(holders):
    admin, operator = holders["admin"], holders["operator"]
    named = {"organisationId": "o", "projectId": "p", "pipelineId": "secret"}
    definition = named | {
        "startNodeId": "end",
        "nodes": {"end": {"type": "end", "target_id": "a"}},
        "targets": {"a": {"type": "object"}},
    }
    put = await admin.start("pipeline/put", definition)
    assert put.status == 200, put
    token = (await admin.start("pipeline/get", named)).token

    for path in f"/operations/{token}/result", f"/console/operations/{token}/outcome":
        assert ((await admin.get(path)).status, (await operator.get(path)).status) == (200, 403)
    assert (await operator.get(f"/console/operations/{put.token}/input")).status == 403


async def test_any_role_reads_metrics(holders):
    statuses = [(await client.get("/metrics")).status for client in holders.values()]
    assert statuses == [403, 200, 200, 200]


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"role": "veiwer"}, "'veiwer' is not a role. Choose viewer, operator or admin"),
        ({"role": "viewer", "admin": True}, "cannot go with the role viewer"),
        ({}, "a --role or --admin"),
        ({"allow": ["role:operator/*/*"]}, "Unknown endpoint"),
    ],
)
async def test_a_wrong_role_is_refused_by_name(gateway, fields, said):
    assert said in (await gateway.post("/admin/keys", {"name": "wrong", **fields})).message


async def test_a_role_is_listed_and_survives_a_rotation(gateway):
    key = await new_key(gateway, "main/shop/who", role=" Viewer ")
    rotated = (await gateway.post(f"/admin/keys/{key.name}/rotate", {})).json

    assert (rotated["role"], rotated["allow"]) == ("viewer", ["main/shop/who"])
    assert (await gateway.using(rotated["secret"]).get("/admin/operations")).status == 200
    assert (await gateway.using(rotated["secret"]).start("shop/who")).status == 200
