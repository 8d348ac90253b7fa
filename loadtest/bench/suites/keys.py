"""The echo with an API key and without."""

from loadtest.bench.frame import Bound, Contender
from loadtest.bench.stage import ECHO, Stage, calls_to

BOUNDS = [Bound("calls/s", "with a key", "without", at_least=0.95)]


async def contenders(stage: Stage) -> dict[str, Contender]:
    """One gateway serves both: on loopback it asks for no key, but checks any that is sent."""
    gateway = await stage.gateway()
    key = await gateway.http.post("/admin/keys", {"name": "bench", "allow": [f"main/{ECHO}"]})
    return {
        "with a key": calls_to(gateway, headers={"Authorization": f"Bearer {key.json['secret']}"}),
        "without": calls_to(gateway),
    }
