"""Handlers that give the metrics, the traces and the logs something to see."""

import logging
import os
import sys
import warnings
from datetime import timedelta
from typing import Any

from nexusrpc import LazyValue
from nexusrpc.handler import (
    OperationHandler,
    StartOperationContext,
    StartOperationResultSync,
    operation_handler,
    service_handler,
    sync_operation,
)
from pydantic import BaseModel
from temporalio import activity, nexus, workflow

import nexusgw

with workflow.unsafe.imports_passed_through():
    from harness.shop import Shop, Trouble

APP = "tests.telemetry.app:app"


class Card(BaseModel):
    number: int


@activity.defn
async def pack(item: str) -> str:
    logging.getLogger("depot").info("Packing")
    return f"packed {item}"


@workflow.defn
class Deliver:
    @workflow.run
    async def run(self, item: str) -> str:
        workflow.logger.info("Delivering")
        return await workflow.execute_activity(
            pack, item, start_to_close_timeout=timedelta(minutes=1)
        )


@workflow.defn
class Stumble:
    @workflow.run
    async def run(self) -> None:
        raise RuntimeError("A bug fails the workflow task, which the SDK's core logs.")


class _Anything(OperationHandler[LazyValue, str]):
    async def start(self, ctx, input):
        return StartOperationResultSync(ctx.operation)

    async def cancel(self, ctx, token):
        raise NotImplementedError


@service_handler(name="depot")
class Depot:
    @nexus.workflow_run_operation
    async def deliver(
        self, ctx: nexus.WorkflowRunOperationContext, item: str
    ) -> nexus.WorkflowHandle[str]:
        return await ctx.start_workflow(Deliver.run, item, id=f"deliver-{ctx.request_id}")

    @sync_operation
    def chatter(self, ctx: StartOperationContext, _: Any) -> str:
        """A careless handler, in a thread."""
        logging.getLogger("depot").info("Reporting to %s", ctx.callback_url, extra={"shelf": 7})
        nexus.logger.info("Through the SDK")
        warnings.warn("Old shelf", stacklevel=1)
        return ctx.callback_url

    @sync_operation
    async def read_card(self, ctx: StartOperationContext, number: str) -> int:
        return Card(number=number).number

    @sync_operation
    async def modules(self, ctx: StartOperationContext, _: None) -> list[str]:
        return list(sys.modules)

    @sync_operation
    async def pid(self, ctx: StartOperationContext, _: None) -> int:
        return os.getpid()

    @operation_handler(dynamic=True)
    def anything(self) -> OperationHandler[LazyValue, str]:
        return _Anything()


async def restock(run, item):
    logging.getLogger("depot").info("Restocking")
    raise LookupError("No such shelf")


app = nexusgw.App(
    handlers=[Depot(), Shop(), Trouble()],
    workflows=[Deliver, Stumble],
    activities=[pack],
    runs={"restock": restock},
)
