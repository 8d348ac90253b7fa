"""A service with an operation for each kind of input."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from google.type.money_pb2 import Money
from nexusrpc import HandlerError, HandlerErrorType, OperationError, OperationErrorState
from nexusrpc.handler import StartOperationContext, service_handler, sync_operation
from pydantic import BaseModel, Field

from nexusgw import App

gates = defaultdict(asyncio.Event)
"""`echo_late` returns a value once its gate is set."""


@dataclass
class Line:
    sku: str
    cents: int


@dataclass
class Order:
    """What a customer wants."""

    customer: str
    lines: list[Line] = field(default_factory=list)
    speed: Literal["slow", "fast"] = "slow"
    note: str | None = None


@dataclass
class Price:
    currency_code: str
    units: int


@dataclass
class Scan:
    image: bytes
    at: datetime


class Refund(BaseModel):
    order: str = Field(min_length=3)
    cents: int = Field(gt=0)


@service_handler(name="shop")
class Shop:
    @sync_operation
    async def echo(self, ctx: StartOperationContext, value: Any) -> Any:
        return value

    @sync_operation
    async def echo_late(self, ctx: StartOperationContext, value: int) -> int:
        await gates[value].wait()
        return value

    @sync_operation
    async def order(self, ctx: StartOperationContext, order: Order) -> Order:
        """Place an order.

        It is returned as it was understood.
        """
        return order

    @sync_operation
    async def refund(self, ctx: StartOperationContext, refund: Refund) -> int:
        return refund.cents

    @sync_operation
    async def double(self, ctx: StartOperationContext, money: Money) -> Money:
        return Money(currency_code=money.currency_code, units=money.units * 2 % 2**63)

    @sync_operation
    async def double_price(self, ctx: StartOperationContext, price: Price) -> Price:
        return Price(price.currency_code, price.units * 2)

    @sync_operation
    async def scan(self, ctx: StartOperationContext, scan: Scan) -> list[str]:
        return [scan.image.hex(), scan.at.isoformat()]

    @sync_operation
    async def blob(self, ctx: StartOperationContext, data: bytes) -> bytes:
        return data[::-1]

    @sync_operation
    async def headers(self, ctx: StartOperationContext, _: None) -> dict[str, str]:
        return dict(ctx.headers)


@service_handler(name="trouble")
class Trouble:
    @sync_operation
    async def fail(self, ctx: StartOperationContext, message: str) -> None:
        raise OperationError(message, state=OperationErrorState.FAILED)

    @sync_operation
    async def give_up(self, ctx: StartOperationContext, message: str) -> None:
        raise OperationError(message, state=OperationErrorState.CANCELED)

    @sync_operation
    async def refuse(self, ctx: StartOperationContext, message: str) -> None:
        raise HandlerError(message, type=HandlerErrorType.CONFLICT)

    @sync_operation
    async def crash(self, ctx: StartOperationContext, _: None) -> None:
        raise RuntimeError("the password is swordfish")

    @sync_operation
    async def bloat(self, ctx: StartOperationContext, size: int) -> bytes:
        return b"x" * size


app = App(handlers=[Shop(), Trouble()])
