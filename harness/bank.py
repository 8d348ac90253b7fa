"""A service with a contract, for the client to call."""

import asyncio
from dataclasses import dataclass

import nexusrpc
from nexusrpc import HandlerError, HandlerErrorType, OperationError, OperationErrorState
from nexusrpc.handler import (
    CancelOperationContext,
    OperationHandler,
    StartOperationContext,
    StartOperationResultAsync,
    operation_handler,
    service_handler,
    sync_operation,
)
from temporalio.exceptions import ApplicationError

import nexusgw


@dataclass
class Charge:
    cents: int


@dataclass
class Receipt:
    cents: int
    payer: str | None = None


@nexusrpc.service(name="bank")
class Bank:
    charge: nexusrpc.Operation[Charge, Receipt] = nexusrpc.Operation(name="charge card")
    transfer: nexusrpc.Operation[Charge, Receipt]


class _Transfer(OperationHandler[Charge, Receipt]):
    def __init__(self, bank):
        self.bank = bank

    async def start(self, ctx: StartOperationContext, input: Charge) -> StartOperationResultAsync:
        self.bank.contexts.append(ctx)
        return StartOperationResultAsync("transfer-1")

    async def cancel(self, ctx: CancelOperationContext, token: str) -> None:
        self.bank.canceled.set()


@service_handler(service=Bank)
class BankHandler:
    """`charge` waits until the bank is `open`, and raises its `troubles` one to an attempt."""

    def __init__(self, *troubles):
        self.troubles, self.contexts = list(troubles), []
        self.entered, self.open, self.canceled = asyncio.Event(), asyncio.Event(), asyncio.Event()
        self.open.set()

    @property
    def app(self):
        return nexusgw.App(handlers=[self])

    @sync_operation
    async def charge(self, ctx: StartOperationContext, input: Charge) -> Receipt:
        self.contexts.append(ctx)
        self.entered.set()
        await self.open.wait()
        if self.troubles:
            raise self.troubles.pop(0)
        return Receipt(input.cents, nexusgw.caller().key)

    @operation_handler
    def transfer(self) -> OperationHandler[Charge, Receipt]:
        return _Transfer(self)


def busy():
    return HandlerError("The bank is busy", type=HandlerErrorType.UNAVAILABLE)


def declined():
    error = OperationError("Declined", state=OperationErrorState.FAILED)
    error.__cause__ = ApplicationError("No funds", {"short_by": 7}, type="NoFunds")
    return error
