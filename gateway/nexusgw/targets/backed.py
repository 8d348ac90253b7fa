"""What the targets share whose operations may have a workflow behind them."""

from nexusgw.ledger.records import Operation, Outcome, Started, Workflow
from nexusgw.targets.target import Target
from nexusgw.temporal.workflows import Workflows, started


class WorkflowBacked(Target):
    workflows: Workflows

    async def recover(self, operation: Operation, now: int) -> Started | None:
        if operation.workflow is None or operation.workflow.messaged:
            return None
        workflow = await self.workflows.recover(operation, now)
        return started(workflow) if workflow else None

    async def look_up(self, operation: Operation) -> Outcome | None:
        return await self.workflows.outcome(operation.workflow) if operation.workflow else None

    async def wait_for(self, operation: Operation) -> Outcome | None:
        workflow = operation.workflow
        return await self.workflows.wait_for_outcome(workflow) if workflow else None

    async def started_by_gateway(self, workflow: Workflow) -> bool:
        return await self.workflows.started_by_gateway(workflow)
