"""What a team hands to the gateway."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nexusrpc.handler import OperationHandlerMiddleware
    from temporalio.converter import DataConverter

    from nexusgw.app.run import RunFunction, RunHandler


@dataclass(frozen=True, kw_only=True)
class App:
    """Service handlers, with the workflows and activities that back them."""

    handlers: Sequence[object] = ()
    """Instances of `nexusrpc.handler.service_handler` classes."""

    workflows: Sequence[type] = ()
    activities: Sequence[Callable[..., Any]] = ()

    runs: Mapping[str, RunFunction | RunHandler] = field(default_factory=dict)
    """Functions `async def f(run, payload)`, by the names that `runs/execute` knows them by."""

    data_converter: DataConverter | None = None
    """Used for handlers, workflows and activities alike. Default: Temporal's."""

    task_queue: str | None = None
    """Where the workflows and activities run. Default: the `task_queue` setting."""

    middleware: Sequence[OperationHandlerMiddleware] = ()

    worker_options: Mapping[str, Any] = field(default_factory=dict)
    """Arguments for `temporalio.worker.Worker`.

    `interceptors` and `nexus_task_executor` also apply to the handlers, as on a worker.
    """
