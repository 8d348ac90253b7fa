"""Restate as a contender, if `restate-server` and a `granian` with `restate-sdk` are on PATH."""

import json
import os
import shutil

from harness.children import Child
from harness.client import Http
from harness.gateways import ROOT
from harness.names import accepts, free_port
from harness.waiting import eventually
from loadtest.bench.stage import ECHO, Stage
from loadtest.bench.wrk import BODY, Calls


def is_installed() -> bool:
    return all(map(shutil.which, ("restate-server", "granian")))


async def echo(stage: Stage) -> Calls:
    """With an idempotency key, so that Restate too stores each call and its result."""
    service, ingress, admin, node = (free_port() for _ in range(4))
    granian = ["granian", "--interface", "asgi", "--port", service, "--no-access-log"]
    log = stage.folder / "granian.log"
    await stage.keep(Child([*granian, "loadtest.bench.restate_app:app"], log, cwd=ROOT))
    settings = {
        "RESTATE_BASE_DIR": str(stage.folder / "restate"),
        "RESTATE_DISABLE_TELEMETRY": "true",
        "RESTATE_LOG_FILTER": "warn",
        "RESTATE_LISTEN_MODE": "tcp",
        "RESTATE_BIND_ADDRESS": f"127.0.0.1:{node}",
        "RESTATE_ADVERTISED_ADDRESS": f"http://127.0.0.1:{node}",
        "RESTATE_ADMIN__BIND_ADDRESS": f"127.0.0.1:{admin}",
        "RESTATE_INGRESS__BIND_ADDRESS": f"127.0.0.1:{ingress}",
    }
    log = stage.folder / "restate.log"
    await stage.keep(Child(["restate-server"], log, env=os.environ | settings))
    for port in (service, admin, ingress):
        await eventually(lambda port=port: accepts(port))

    async def answers() -> bool:
        deployment = {"uri": f"http://127.0.0.1:{service}"}
        await Http(f"http://127.0.0.1:{admin}").post("/deployments", deployment)
        return (await Http(f"http://127.0.0.1:{ingress}").post(f"/{ECHO}", {})).status == 200

    await eventually(answers)
    return Calls(
        f"http://127.0.0.1:{ingress}/{ECHO}",
        expected=json.dumps(json.loads(BODY)).encode(),
        id_header="Idempotency-Key",
        probe="/restate/health",
    )
