"""Signed events for the echo's handler, each with a new ID, beside the echo."""

import hmac

from harness.waiting import eventually
from loadtest.bench.frame import Bound, Contender, WrongAnswers
from loadtest.bench.stage import ECHO, Stage, calls_to
from loadtest.bench.wrk import BODY, Calls

BOUNDS = [Bound("calls/s", "webhook", "Python echo", at_least=0.6)]

_SECRET = "for the benchmark"


async def contenders(stage: Stage) -> dict[str, Contender]:
    # GitHub signs only the body, so wrk can give each event its own ID.
    webhook = {
        "verify": "github",
        "secret": {"env": "WEBHOOK_SECRET"},
        "id": {"header": "Nexus-Request-Id"},
        "operation": ECHO,
    }
    gateway = await stage.gateway(env={"WEBHOOK_SECRET": _SECRET}, webhooks={"bench": webhook})
    signature = hmac.digest(_SECRET.encode(), BODY, "sha256").hex()
    posts = Calls(
        f"{gateway.http.url}/webhooks/main/bench",
        status=202,
        expected=b"",
        headers={"X-Hub-Signature-256": f"sha256={signature}"},
        watch=gateway,
    )

    async def none_is(state: str) -> bool:
        return not (await gateway.http.get("/admin/operations", state=state, limit=1)).json["items"]

    async def events(seconds: int) -> dict[str, float]:
        """A 202 says nothing of the handler, so the ledger is asked afterwards."""
        figures = await posts(seconds)
        await eventually(lambda: none_is("running"))
        if not await none_is("failed"):
            raise WrongAnswers("An event that was acknowledged has failed.")
        return figures

    return {"webhook": events, "Python echo": calls_to(gateway)}
