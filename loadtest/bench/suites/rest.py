"""An `http` target in front of bare aiohttp, beside the echo."""

from loadtest.bench.frame import Bound, Contender
from loadtest.bench.stage import ECHO, Stage, calls_to
from loadtest.bench.wrk import Calls

BOUNDS = [Bound("calls/s", "http target", "Python echo", at_least=0.5)]


async def contenders(stage: Stage) -> dict[str, Contender]:
    gateway, service = await stage.gateway(), await stage.bare_aiohttp()
    target = {
        "type": "http",
        "url": service.url.removesuffix(f"/{ECHO}"),
        "operations": {ECHO: {"method": "POST", "path": f"/{ECHO}"}},
    }
    await gateway.http.post("/admin/endpoints", {"name": "rest", "target": target})
    url = f"{gateway.http.url}/nexus/endpoints/rest/services/{ECHO}"
    return {"http target": Calls(url, watch=gateway), "Python echo": calls_to(gateway)}
