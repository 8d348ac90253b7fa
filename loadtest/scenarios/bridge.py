"""Runs a caller workflow for each HTTP request, since Temporal's SDK cannot share gevent's process.

It prints its URL, and ends when its input closes. TLS and API keys come from the SDK's environment.
"""

import asyncio
import sys

from aiohttp import web
from temporalio.client import Client, WorkflowFailureError
from temporalio.envconfig import ClientConfig

from harness.callers import calling


async def main(address: str, namespace: str, endpoint: str) -> None:
    config = ClientConfig.load_client_connect_config()
    client = await Client.connect(**config | {"target_host": address, "namespace": namespace})

    async def call(request: web.Request) -> web.Response:
        asked = await request.json()
        try:
            return web.json_response(await callers.call(endpoint, **asked))
        except WorkflowFailureError as error:
            return web.Response(status=424, text=str(error.cause.__cause__ or error.cause))

    app = web.Application()
    app.router.add_post("/", call)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.01)
    async with calling(client) as callers:
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        print(f"http://127.0.0.1:{runner.addresses[0][1]}/", flush=True)
        await asyncio.to_thread(sys.stdin.read)
        await runner.cleanup()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
