"""A workflow that writes down the signals and updates that it is sent."""

from typing import Any

from temporalio import workflow
from temporalio.exceptions import ApplicationError
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

from harness.names import unique


@workflow.defn
class Mailbox:
    """The item "close" ends it, and "renew" makes it continue as new with what it has."""

    @workflow.init
    def __init__(self, items: list | None = None):
        self.items, self.last = items or [], None

    @workflow.run
    async def run(self, items: list | None = None) -> list:
        await workflow.wait_condition(lambda: self.last in ("close", "renew"))
        await workflow.wait_condition(workflow.all_handlers_finished)
        if self.last == "renew":
            workflow.continue_as_new(self.items)
        return self.items

    @workflow.signal
    def put(self, item: Any):
        if item in ("close", "renew"):
            self.last = item
        else:
            self.items.append(item)

    @workflow.update
    def add(self, item: Any) -> int:
        self.put(item)
        return len(self.items)

    @add.validator
    def check(self, item: Any):
        if item == "junk":
            raise ApplicationError("No junk", type="Junk")


@workflow.defn
class Hasty:
    @workflow.run
    async def run(self) -> None:
        pass


def mailbox_worker(client):
    workflows, runner = [Mailbox, Hasty], UnsandboxedWorkflowRunner()
    return Worker(client, task_queue=unique("mail"), workflows=workflows, workflow_runner=runner)
