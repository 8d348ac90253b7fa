"""The handlers that are measured, on the gateway and on a stock worker alike."""

import asyncio
import time
from dataclasses import dataclass
from typing import Any

from google.protobuf.field_mask_pb2 import FieldMask
from nexusrpc.handler import StartOperationContext, service_handler, sync_operation

import nexusgw


@dataclass
class Order:
    amount: int
    currency: str
    order: str


@dataclass
class Paths:
    paths: list[str]


@dataclass
class Sale:
    id: int
    price: float
    score: float
    sku: str


@service_handler(name="bench")
class Bench:
    @sync_operation
    async def echo(self, ctx: StartOperationContext, order: Order) -> Order:
        return order

    @sync_operation
    async def echo_paths(self, ctx: StartOperationContext, paths: Paths) -> Paths:
        return paths

    @sync_operation
    async def echo_sales(self, ctx: StartOperationContext, sales: list[Sale]) -> list[Sale]:
        return sales

    @sync_operation
    async def echo_any(self, ctx: StartOperationContext, value: Any) -> Any:
        return value

    @sync_operation
    async def echo_message(self, ctx: StartOperationContext, paths: FieldMask) -> FieldMask:
        return paths

    @sync_operation
    async def nap(self, ctx: StartOperationContext, seconds: float) -> float:
        """Gives the time at which it ended."""
        await asyncio.sleep(seconds)
        return time.time()


app = nexusgw.App(handlers=[Bench()])
