"""Service-account tokens from a real Kubernetes API server."""

import json

import pytest

from harness.gated import app
from harness.gateways import in_process
from harness.keyed import PUBLIC_URL
from harness.kubernetes import kubernetes
from nexusgw.base.settings import SetupError

ACCOUNTS = "/api/v1/namespaces/shop/serviceaccounts"


async def token_of(cluster, account, *audiences):
    await cluster.request("POST", ACCOUNTS, {"metadata": {"name": account}})
    asked = {"spec": {"audiences": audiences}}
    _, text = await cluster.request("POST", f"{ACCOUNTS}/{account}/token", asked)
    return json.loads(text)["status"]["token"]


@pytest.mark.slow
async def test_a_pod_calls_with_its_service_account(tmp_path, sqlite):
    async with kubernetes(tmp_path) as cluster:
        await cluster.request("POST", "/api/v1/namespaces", {"metadata": {"name": "shop"}})
        grants = [
            {"claim": "sub", "value": "system:serviceaccount:shop:api", "allow": ["main/shop/*"]},
            {"claim": "kubernetes.io.namespace", "value": "shop", "role": "viewer"},
        ]
        oidc = {"issuer": cluster.url, "audience": "nexusgw", "grants": grants}
        settings = {"public_url": PUBLIC_URL, "outbound": {"ca_file": cluster.ca_file}}
        with pytest.raises(SetupError, match="discovery_token"):
            async with in_process(app, sqlite, auth={"oidc": oidc}, **settings):
                pass

        (own := tmp_path / "token").write_text(await token_of(cluster, "gateway"))
        oidc["discovery_token"] = {"file": own}
        async with in_process(app, sqlite, auth={"oidc": oidc}, **settings) as gateway:
            api = gateway.using(await token_of(cluster, "api", "nexusgw"))
            other = gateway.using(await token_of(cluster, "other", "nexusgw"))
            for_the_cluster = gateway.using(await token_of(cluster, "api"))

            claims = (await api.start("shop/who")).json["claims"]
            assert claims["kubernetes.io"]["serviceaccount"]["name"] == "api"
            assert (await other.start("shop/who")).status == 403
            assert (await other.get("/admin/operations")).status == 200
            assert "audience 'nexusgw'" in (await for_the_cluster.start("shop/who")).message
