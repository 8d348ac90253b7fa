"""The handlers that are measured, on the gateway and on a stock worker alike."""

import asyncio
import time
from dataclasses import dataclass

from nexusrpc.handler import StartOperationContext, service_handler, sync_operation

import nexusgw


@dataclass
class Order:
    amount: int
    currency: str
    order: str


@service_handler(name="bench")
class Bench:
    @sync_operation
    async def echo(self, ctx: StartOperationContext, order: Order) -> Order:
        return order

    @sync_operation
    async def nap(self, ctx: StartOperationContext, seconds: float) -> float:
        """Gives the time at which it ended."""
        await asyncio.sleep(seconds)
        return time.time()


app = nexusgw.App(handlers=[Bench()])
