"""What the gateway is measured against. Each runs in a process of its own, on uvloop."""

import asyncio
import sys

import uvloop
from aiohttp import web
from temporalio.client import Client
from temporalio.worker import Worker

from loadtest.bench.app import Bench


async def stock_worker(address: str, namespace: str, task_queue: str) -> None:
    """The same handler on a Temporal worker with the SDK's defaults."""
    client = await Client.connect(address, namespace=namespace)
    await Worker(client, task_queue=task_queue, nexus_service_handlers=[Bench()]).run()


async def bare_echo(port: str) -> None:
    """It parses nothing and records nothing, so it is the limit of this stack."""

    async def echo(request: web.Request) -> web.Response:
        return web.Response(body=await request.read(), content_type="application/json")

    app = web.Application()
    app.router.add_post("/{path:.*}", echo)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", int(port)).start()
    await asyncio.Event().wait()


if __name__ == "__main__":
    peer, *arguments = sys.argv[1:]
    uvloop.run({"stock_worker": stock_worker, "bare_echo": bare_echo}[peer](*arguments))
