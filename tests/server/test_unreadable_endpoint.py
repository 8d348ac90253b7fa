"""An endpoint that a newer version wrote affects only itself."""

from harness.gateways import in_process
from harness.shop import app
from tests.store.test_unreadable_rows import rewrite


async def test_operators_still_see_everything_beside_an_endpoint_of_an_unknown_type(database):
    async with in_process(app, database) as gateway:
        await gateway.post("/admin/endpoints", {"name": "newer"})
        await gateway.call("shop/echo", 1, on="newer")
        await gateway.post("/admin/endpoints/newer/pause", {})
        for header in {"Prefer": "respond-async, wait=0"}, {"Nexusgw-Delay": "1h"}:
            assert (await gateway.start("shop/echo", 1, on="newer", headers=header)).status == 201
        await gateway.parts.engine.lines.give_turns()
        tables = gateway.parts.ledger.database
        await rewrite(
            tables, "endpoints", "name", "newer", lambda r: r.update(target={"type": "x"})
        )
        await gateway.parts.registry.refresh()

        paths = ["/console", "/console/waiting", "/console/operations", "/admin/operations"]
        statuses = {path: (await gateway.get(path)).status for path in [*paths, "/metrics"]}
        assert set(statuses.values()) == {200}, statuses
