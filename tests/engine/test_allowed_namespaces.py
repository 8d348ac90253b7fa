"""The policy that limits an operation to named calling namespaces."""

import pytest
from nexusrpc import HandlerErrorType

from harness.callers import calling, failure_of
from harness.gated import app
from harness.keyed import keyed, new_key
from harness.scripted import behind_temporal
from nexusgw.base.policy import Policy

TEMPLATE = "https://temporal.test/namespaces/{namespace}/nexus/callback"


def calling_from(namespace):
    return {"callback": TEMPLATE.format(namespace=namespace), "headers": {"Prefer": "wait=60"}}


async def test_only_a_namespace_that_is_proved_and_named_may_call(sqlite):
    policies = {"*": {"allowed_namespaces": ["billing"]}, "dlq/*": {"allowed_namespaces": ["*"]}}
    settings = {"temporal_callback_url": TEMPLATE, "outbound": {"allow": ["https://temporal.test"]}}
    async with keyed(sqlite, policies=policies, **settings) as admin:
        temporal, plain = await new_key(admin, temporal=True), await new_key(admin)
        await admin.post("/admin/endpoints", {"name": "other", "policies": policies})

        for on in ("main", "other"):
            allowed = await temporal.start("shop/who", on=on, **calling_from("billing"))
            refused = [
                await temporal.start("shop/who", on=on, **calling_from("orders")),
                await plain.start("shop/who", on=on, **calling_from("billing")),
                await admin.start("shop/who", on=on),
            ]
            assert allowed.json["namespace"] == "billing"
            assert [reply.status for reply in refused] == [403, 403, 403]
            assert "comes from 'orders'" in refused[0].message
        assert len((await admin.get("/admin/operations")).json["items"]) == 2
        assert (await admin.start("dlq/list", {})).status == 200


async def test_a_polled_call_is_refused_whatever_namespace_it_claims(polled_cluster, tmp_path):
    policies = {"shop/who": {"allowed_namespaces": [polled_cluster.callers.namespace]}}
    async with (
        behind_temporal(polled_cluster, tmp_path, app, policies=policies) as gateway,
        calling(polled_cluster.callers) as callers,
    ):
        refusal = await failure_of(await callers.start(gateway.in_temporal, "shop/who"))

    assert refusal.type is HandlerErrorType.UNAUTHORIZED
    assert "cannot prove its namespace" in refusal.message


@pytest.mark.parametrize("given", [[], [" "], "billing, orders"])
def test_a_list_that_nobody_could_meet_is_refused(given):
    with pytest.raises(ValueError, match="allowed_namespaces"):
        Policy(allowed_namespaces=given)
