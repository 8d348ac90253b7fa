"""Calls through a `nexus` target and a `grpc` target, and directly to the server behind each."""

import asyncio
import time

import grpc
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from harness.names import accepts, free_port
from harness.waiting import eventually
from loadtest.bench.frame import Bound, Contender, WrongAnswers
from loadtest.bench.stage import ECHO, Stage
from loadtest.bench.wrk import Calls

BOUNDS: list[Bound] = []

_CONNECTIONS = 64


async def contenders(stage: Stage) -> dict[str, Contender]:
    gateway, worker, port = await stage.gateway(), await stage.temporal_route(), free_port()
    await stage.peer("grpc_health", port)
    await eventually(lambda: accepts(port))
    targets = {
        "worker": {"type": "nexus", "url": worker.url.removesuffix(f"/{ECHO}")},
        "health": {"type": "grpc", "address": f"127.0.0.1:{port}"},
    }
    for name, target in targets.items():
        await gateway.http.post("/admin/endpoints", {"name": name, "target": target})
    stub = HealthStub(await stage.keep(grpc.aio.insecure_channel(f"127.0.0.1:{port}")))

    async def directly(seconds: int) -> dict[str, float]:
        """wrk cannot speak gRPC, so this client is grpcio's, as in the gateway."""
        began = time.monotonic()
        counts = await asyncio.gather(*(_check(stub, began + seconds) for _ in range(_CONNECTIONS)))
        return {"calls/s": sum(counts) / (time.monotonic() - began)}

    endpoints = f"{gateway.http.url}/nexus/endpoints"
    check = f"{endpoints}/health/services/grpc.health.v1.Health/Check"
    return {
        "nexus target": Calls(f"{endpoints}/worker/services/{ECHO}"),
        "its upstream, Temporal's route": worker,
        "grpc target": Calls(check, body=b"{}", expected=b'{"status":"SERVING"}'),
        "its upstream, gRPC's health service": directly,
    }


async def _check(stub: HealthStub, until: float) -> int:
    calls = 0
    while time.monotonic() < until:
        if (await stub.Check(HealthCheckRequest())).status != HealthCheckResponse.SERVING:
            raise WrongAnswers("The health service is not serving.")
        calls += 1
    return calls
