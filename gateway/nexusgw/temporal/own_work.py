"""Keeping a worker off the work of another ledger that shares its task queue.

A built-in workflow refers to rows, which another ledger lacks or has under the same IDs. So its
start names the ledger in a header, which it passes on to all that it starts. A worker that finds
another ledger's name fails the task before any code runs, and Temporal offers it again.
"""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any, NoReturn

from temporalio import client, worker, workflow
from temporalio.api.common.v1 import Payload
from temporalio.exceptions import ApplicationError

from nexusgw.protocol.content import json_payload

_HEADER = "nexusgw-ledger"
_IN_IDENTITY = " ledger="
_OFFER_AGAIN = timedelta(seconds=1)
_NOT_OURS = (
    "This task belongs to a gateway with another database, which shares this task queue. "
    "Run `nexusgw doctor`."
)


def worker_identity(identity: str, ledger_id: str) -> str:
    return f"{identity}{_IN_IDENTITY}{ledger_id}"


def ledger_in(identity: str) -> str | None:
    """The ledger of a poller, if it says."""
    return identity.partition(_IN_IDENTITY)[2] or None


class OwnWork(client.Interceptor, worker.Interceptor):
    """Given to the client, from which each worker takes it."""

    def __init__(self, ledger_id: str) -> None:
        self.workflows: set[str | None] = set()
        """The types of the built-in workflows. An app's workflows belong to no ledger."""
        self.mark = json_payload(ledger_id)

    def is_foreign(self, headers: Mapping[str, Payload]) -> bool:
        return headers.get(_HEADER, self.mark).data != self.mark.data

    def intercept_client(self, next: client.OutboundInterceptor) -> client.OutboundInterceptor:
        return _Starts(next, self)

    def intercept_activity(
        self, next: worker.ActivityInboundInterceptor
    ) -> worker.ActivityInboundInterceptor:
        return _Activities(next, self)

    def workflow_interceptor_class(
        self, input: worker.WorkflowInterceptorClassInput
    ) -> type[worker.WorkflowInboundInterceptor]:
        is_foreign = self.is_foreign

        class _Workflows(worker.WorkflowInboundInterceptor):
            def init(self, outbound: worker.WorkflowOutboundInterceptor) -> None:
                # An error here fails the task, and never the workflow.
                if is_foreign(headers := outbound.info().headers):
                    raise RuntimeError(_NOT_OURS)
                super().init(_PassOn(outbound) if _HEADER in headers else outbound)

        return _Workflows


class _Starts(client.OutboundInterceptor):
    def __init__(self, next: client.OutboundInterceptor, own: OwnWork) -> None:
        super().__init__(next)
        self._own = own

    async def start_workflow(
        self, input: client.StartWorkflowInput
    ) -> client.WorkflowHandle[Any, Any]:
        if input.workflow in self._own.workflows:
            input.headers = {**input.headers, _HEADER: self._own.mark}
        return await super().start_workflow(input)


class _Activities(worker.ActivityInboundInterceptor):
    def __init__(self, next: worker.ActivityInboundInterceptor, own: OwnWork) -> None:
        super().__init__(next)
        self._own = own

    async def execute_activity(self, input: worker.ExecuteActivityInput) -> Any:
        if self._own.is_foreign(input.headers):
            raise ApplicationError(_NOT_OURS, type="AnotherLedger", next_retry_delay=_OFFER_AGAIN)
        return await super().execute_activity(input)


class _PassOn(worker.WorkflowOutboundInterceptor):
    """A local activity needs no mark: it runs on the worker that has the workflow."""

    def start_activity(self, input: worker.StartActivityInput) -> workflow.ActivityHandle[Any]:
        input.headers = _marked(input.headers)
        return super().start_activity(input)

    async def start_child_workflow(
        self, input: worker.StartChildWorkflowInput
    ) -> workflow.ChildWorkflowHandle[Any, Any]:
        input.headers = _marked(input.headers)
        return await super().start_child_workflow(input)

    def continue_as_new(self, input: worker.ContinueAsNewInput) -> NoReturn:
        input.headers = _marked(input.headers)
        super().continue_as_new(input)


def _marked(headers: Mapping[str, Payload]) -> dict[str, Payload]:
    return {**headers, _HEADER: workflow.info().headers[_HEADER]}
