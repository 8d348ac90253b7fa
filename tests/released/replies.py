"""The fields of the gateway's JSON replies, found by asking a gateway that has something to say."""

from harness.gateways import in_process
from harness.receiver import receiving
from tests.released import scenario

_OPAQUE = ("target", "policies", "input", "output", "example", "detail")
"""Inside these is a declaration, which is pinned by itself, or something that has no fixed form."""


async def reply_fields(folder):
    database = f"sqlite:///{folder}/replies.db"
    async with (
        receiving() as receiver,
        in_process(scenario.app, database, **scenario.SETTINGS) as gateway,
    ):
        tours = _calls(gateway, receiver), _administration(gateway)
        replies = [pair for tour in tours async for pair in tour]
    for request, reply in replies:
        assert reply.status in (200, 201), (request, reply)
    return {f"reply {request} {path}" for request, reply in replies for path in _paths(reply.json)}


async def _calls(gateway, receiver):
    """One operation owes a callback, and others are unknown, put off and canceled."""
    receiver.answers["/down"] = 503
    started = await gateway.start("bank/transfer", {}, callback=f"{receiver.url}/down")
    await scenario.complete(gateway, scenario.inboxes[-1].removeprefix(gateway.url))
    await gateway.operation(started.token, lambda view: view["callbacks"][0]["tries"])
    yield "GET /admin/callbacks", await gateway.get("/admin/callbacks")
    sending = {"token": started.token}
    yield "POST /admin/callbacks/send", await gateway.post("/admin/callbacks/send", sending)

    unknown = await gateway.start("bank/stumble", {})
    settle, settlement = "/admin/operations/{token}/settle", {"done": True, "note": "It arrived."}
    yield f"POST {settle}", await gateway.post(settle.format(token=unknown.token), settlement)

    later = {"Nexusgw-Delay": "1d", "Nexusgw-Subject": "payer"}
    delayed = await gateway.start("bank/charge", {}, headers=later)
    await gateway.start("bank/charge", {}, headers={"Nexusgw-Subject": "payer"})
    canceled = await gateway.start("bank/charge", {}, headers={"Nexusgw-Delay": "1d"})
    await gateway.cancel("bank/charge", canceled.token)
    for reply in (started, unknown, delayed, canceled):
        yield "GET /operations/{token}", await gateway.get(f"/operations/{reply.token}")
    yield "GET /admin/operations", await gateway.get("/admin/operations")
    yield "POST /admin/erasures", await gateway.post("/admin/erasures", {"subject": "payer"})


async def _administration(gateway):
    applying = {"endpoints": [{"name": "cards", "target": {"type": "python"}}]}
    yield "POST /admin/apply", await gateway.post("/admin/apply", applying)
    for action in ("pause", "resume"):
        route = f"/admin/endpoints/{{endpoint}}/{action}"
        yield f"POST {route}", await gateway.post(route.format(endpoint="cards"))
    yield "POST /admin/keys", await gateway.post("/admin/keys", {"name": "till", "role": "viewer"})
    yield "POST /admin/keys/{name}/rotate", await gateway.post("/admin/keys/till/rotate")
    for route in (
        "/admin/audit",
        "/admin/doctor",
        "/admin/endpoints",
        "/admin/endpoints/{endpoint}",
        "/admin/keys",
        "/nexus/endpoints/{endpoint}/services",
        "/readyz",
    ):
        yield f"GET {route}", await gateway.get(route.format(endpoint="main"))


def _paths(value, prefix=""):
    if isinstance(value, list):
        for item in value:
            yield from _paths(item, prefix)
    elif isinstance(value, dict):
        for name, item in value.items():
            yield f"{prefix}{name}"
            if name not in _OPAQUE:
                yield from _paths(item, f"{prefix}{name}.")
