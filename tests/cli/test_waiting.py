"""Putting calls off, pausing, and listing what waits."""

from harness.waiting import eventually


async def test_an_operator_pauses_sees_what_waits_and_resumes(cli, gateway):
    assert (await cli("operation", "pause", "shop/echo")).out == "Paused on main: shop/echo\n"
    prompt = {"Prefer": "respond-async", "Request-Timeout": "2ms"}
    paused = (await gateway.start("shop/echo", "now", headers=prompt)).token
    later = (await cli("call", "shop/echo", "1", "--delay", "24h", "--no-wait")).out.strip()

    async def rows():
        _, *rows = (await cli("operation", "list", "--waiting")).out.splitlines()
        return len(rows) == 2 and rows

    delayed, waiting = await eventually(rows)
    assert delayed.split()[:3] == [later, "main/shop/echo", "delay"]
    assert waiting.split()[:3] == [paused, "main/shop/echo", "pause"]

    assert (await cli("endpoint", "pause", "main", "--json")).json["paused"] == [
        "*",
        "shop/echo",
    ]
    assert (await cli("endpoint", "resume", "main")).out == "Paused on main: nothing\n"
    assert (await gateway.result(paused)).json == "now"
    actions = [record["action"] for record in (await gateway.get("/admin/audit")).json["items"]]
    assert actions[:3] == ["endpoint.resume", "endpoint.pause", "endpoint.pause"]


async def test_a_time_is_refused_by_name(cli):
    assert "with its zone" in (await cli("call", "shop/echo", "1", "--at", "noon")).err
    both = await cli("call", "shop/echo", "1", "--at", "2030-01-31T09:00Z", "--delay", "1h")
    assert (both.status, "not both" in both.err) == (2, True)
