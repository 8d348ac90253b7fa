"""A service with one synchronous operation and one that a workflow backs.

Only the last line is particular to nexusgw: the same class runs on a plain Temporal worker.
"""

from dataclasses import dataclass

from nexusrpc.handler import StartOperationContext, service_handler, sync_operation
from temporalio import nexus, workflow

import nexusgw


@dataclass
class Person:
    name: str


@dataclass
class Greeting:
    message: str


@workflow.defn
class GreetLater:
    @workflow.run
    async def run(self, person: Person) -> Greeting:
        await workflow.sleep(1)
        return Greeting(f"Hello at last, {person.name}!")


@service_handler(name="greeter")
class Greeter:
    @sync_operation
    async def greet(self, ctx: StartOperationContext, person: Person) -> Greeting:
        """Greet someone at once."""
        return Greeting(f"Hello, {person.name}!")

    @nexus.workflow_run_operation
    async def greet_later(
        self, ctx: nexus.WorkflowRunOperationContext, person: Person
    ) -> nexus.WorkflowHandle[Greeting]:
        """Greet someone after a second, from a workflow."""
        return await ctx.start_workflow(GreetLater.run, person, id=f"greet-{ctx.request_id}")


app = nexusgw.App(handlers=[Greeter()], workflows=[GreetLater])
