"""Runs Checkout once and prints what it saw. Arguments: ADDRESS NAMESPACE ENDPOINT."""

import asyncio
import json
import sys
from datetime import timedelta
from typing import Any

from temporalio import workflow
from temporalio.client import Client
from temporalio.exceptions import ApplicationError, CancelledError, NexusOperationError
from temporalio.exceptions import TimeoutError as TemporalTimeoutError
from temporalio.worker import Worker

with workflow.unsafe.imports_passed_through():
    from google.protobuf.timestamp_pb2 import Timestamp

    from interop.python.payments import Payment, Payments


@workflow.defn
class Checkout:
    @workflow.run
    async def run(self, endpoint: str) -> dict[str, Any]:
        seen: dict[str, Any] = {}
        payments = workflow.create_nexus_client(service=Payments, endpoint=endpoint)

        # A synchronous operation and an asynchronous one are called alike.
        quote = await payments.execute_operation(Payments.quote, Payment("python-1", 2500))
        receipt = await payments.execute_operation(Payments.charge, Payment("python-1", 2500))
        seen["fee"], seen["receipt"] = quote.fee, receipt.id

        # A failure keeps its type and details.
        try:
            await payments.execute_operation(Payments.charge, Payment("python-2", 500_000))
        except NexusOperationError as error:
            if not isinstance(error.cause, ApplicationError):
                raise
            seen["failure"], seen["limit"] = error.cause.type, error.cause.details[0]["limit"]

        # Cancel, and wait for the work to end.
        hold = await payments.start_operation(Payments.hold, Payment("python-3", 2500))
        hold.cancel()
        try:
            await hold
        except NexusOperationError as error:
            seen["canceled"] = isinstance(error.cause, CancelledError)

        # After a timeout, the gateway cancels the work.
        try:
            await payments.execute_operation(
                Payments.hold,
                Payment("python-4", 2500),
                start_to_close_timeout=timedelta(seconds=2),
            )
        except NexusOperationError as error:
            seen["timedOut"] = isinstance(error.cause, TemporalTimeoutError)

        # No input and no result, a header, and a protobuf message.
        await payments.execute_operation(Payments.ping, None)
        seen["tenant"] = await payments.execute_operation(
            Payments.tenant, None, headers={"Tenant": "acme"}
        )
        paid = Timestamp(seconds=1_700_000_000)
        seen["settles"] = (await payments.execute_operation(Payments.settlement, paid)).seconds
        return seen


async def main(address: str, namespace: str, endpoint: str) -> None:
    client, name = await Client.connect(address, namespace=namespace), "checkout-python"
    async with Worker(client, task_queue=name, workflows=[Checkout]):
        seen = await client.execute_workflow(Checkout.run, endpoint, id=name, task_queue=name)
    print(json.dumps(seen))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
