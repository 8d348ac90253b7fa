"""What the gateway is measured against. Each runs in a process of its own, on uvloop."""

import asyncio
import sys

import grpc
import uvloop
from aiohttp import web
from grpc_health.v1 import health, health_pb2_grpc
from grpc_reflection.v1alpha import reflection
from temporalio.client import Client
from temporalio.worker import Worker

from loadtest.bench.app import Bench
from loadtest.bench.lasting import Echo, Lasting
from loadtest.bench.runs import Empty


async def stock_worker(address: str, namespace: str, task_queue: str) -> None:
    """The same handler on a Temporal worker with the SDK's defaults."""
    client = await Client.connect(address, namespace=namespace)
    await Worker(client, task_queue=task_queue, nexus_service_handlers=[Bench()]).run()


async def lasting_worker(address: str, namespace: str, task_queue: str) -> None:
    """The same, with the workflow that backs an operation."""
    client = await Client.connect(address, namespace=namespace)
    handlers = [Bench(), Lasting()]
    await Worker(
        client, task_queue=task_queue, nexus_service_handlers=handlers, workflows=[Echo]
    ).run()


async def empty_workflows(address: str, namespace: str, task_queue: str) -> None:
    client = await Client.connect(address, namespace=namespace)
    await Worker(client, task_queue=task_queue, workflows=[Empty]).run()


async def bare_echo(port: str) -> None:
    """It parses nothing and records nothing, so it shows what HTTP alone costs."""

    async def echo(request: web.Request) -> web.Response:
        return web.Response(body=await request.read(), content_type="application/json")

    app = web.Application()
    app.router.add_post("/{path:.*}", echo)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", int(port)).start()
    await asyncio.Event().wait()


async def grpc_health(port: str) -> None:
    server = grpc.aio.server()
    health_pb2_grpc.add_HealthServicer_to_server(health.aio.HealthServicer(), server)
    reflection.enable_server_reflection([health.SERVICE_NAME], server)
    server.add_insecure_port(f"127.0.0.1:{port}")
    await server.start()
    await server.wait_for_termination()


if __name__ == "__main__":
    peer, *arguments = sys.argv[1:]
    uvloop.run(globals()[peer](*arguments))
