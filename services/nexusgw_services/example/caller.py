"""A workflow in namespace `default` that calls the example service.

Run it beside `nexusgw dev`: python -m nexusgw_services.example.caller
"""

import asyncio
import sys
import uuid

from temporalio import workflow
from temporalio.client import Client
from temporalio.worker import Worker

with workflow.unsafe.imports_passed_through():
    from nexusgw_services.example.service import Greeter, Person


@workflow.defn
class GreetTwice:
    @workflow.run
    async def run(self, name: str) -> list[str]:
        greeter = workflow.create_nexus_client(service=Greeter, endpoint="main")
        first = await greeter.execute_operation(Greeter.greet, Person(name))
        second = await greeter.execute_operation(Greeter.greet_later, Person(name))
        return [first.message, second.message]


async def main(address: str = "127.0.0.1:7233") -> None:
    client = await Client.connect(address, namespace="default")
    async with Worker(client, task_queue="example-caller", workflows=[GreetTwice]):
        messages = await client.execute_workflow(
            GreetTwice.run, "Ada", id=f"greet-twice-{uuid.uuid4()}", task_queue="example-caller"
        )
    print(*messages, sep="\n")


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
