"""Operations for a bad neighbour to abuse, and their well-behaved twins."""

import asyncio
import time
from pathlib import Path

import aiohttp
from nexusrpc.handler import (
    CancelOperationContext,
    OperationHandler,
    StartOperationContext,
    StartOperationResultAsync,
    operation_handler,
    service_handler,
    sync_operation,
)

import nexusgw
from loadtest.bench.app import Bench, Order
from loadtest.bench.lasting import Echo, Lasting

LARGE = 4 * 1024 * 1024 - 64


class _Cancelable(OperationHandler[str | None, None]):
    """Given a file, its cancel hangs until that exists. Given none, its cancel ends it at once."""

    async def start(
        self, ctx: StartOperationContext, file: str | None
    ) -> StartOperationResultAsync:
        return StartOperationResultAsync(f"{ctx.callback_url} {file or ''}")

    async def cancel(self, ctx: CancelOperationContext, token: str) -> None:
        inbox, _, file = token.partition(" ")
        while file and not Path(file).exists():
            await asyncio.sleep(0.2)
        headers = {"Nexus-Operation-State": "canceled"}
        if not file:
            async with aiohttp.request("POST", inbox, json={"message": "done"}, headers=headers):
                pass


@service_handler(name="unruly")
class Unruly:
    @sync_operation
    async def large_result(self, ctx: StartOperationContext, not_before: float) -> str:
        if (early := not_before - time.time()) > 0:
            await asyncio.sleep(early)
        return "x" * LARGE

    @sync_operation
    async def length(self, ctx: StartOperationContext, text: str) -> int:
        await asyncio.sleep(0.5)
        return len(text)

    @sync_operation
    async def count(self, ctx: StartOperationContext, numbers: list[float]) -> int:
        return len(numbers)

    @sync_operation
    async def never(self, ctx: StartOperationContext, text: str) -> None:
        await asyncio.Event().wait()

    @sync_operation
    def block(self, ctx: StartOperationContext, file: str) -> None:
        """Keeps its thread until the file exists."""
        while not Path(file).exists():
            time.sleep(0.2)

    @sync_operation
    def echo_in_thread(self, ctx: StartOperationContext, order: Order) -> Order:
        return order

    @operation_handler
    def cancelable(self) -> OperationHandler[str | None, None]:
        return _Cancelable()


app = nexusgw.App(handlers=[Bench(), Lasting(), Unruly()], workflows=[Echo])
