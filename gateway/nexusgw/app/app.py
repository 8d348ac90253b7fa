"""What a team hands to the gateway."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from nexusgw.app.arguments import require_converter, require_list, wrong

if TYPE_CHECKING:
    from nexusrpc.handler import OperationHandlerMiddleware
    from temporalio.converter import DataConverter

    from nexusgw.app.run import RunFunction, RunHandler

# The argument is a `temporalio.client.Client`, or None if the gateway has no Temporal. It is `Any`
# here so that a lifespan that knows which it will get can say so.
Lifespan = Callable[[Any], AbstractAsyncContextManager["App | None"]]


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

    lifespan: Lifespan | None = None
    """Opens what the app needs before its first call, and closes it after the last.

    It runs once in each process, and is given Temporal's client, or None. If it yields an `App`,
    that one's handlers, workflows, activities, middleware and runs are added to these.
    """

    def __post_init__(self) -> None:
        handlers = "instances of @service_handler classes"
        require_list("App", "handlers", self.handlers, handlers, _is_handler)
        require_list("App", "workflows", self.workflows, "@workflow.defn classes", inspect.isclass)
        require_list("App", "activities", self.activities, "@activity.defn functions", callable)
        middleware = "OperationHandlerMiddleware instances"
        require_list("App", "middleware", self.middleware, middleware, _is_middleware)
        require_converter("App", self.data_converter)
        if not isinstance(self.runs, Mapping):
            raise wrong("App", "runs", "a dict of functions by name", self.runs)
        if not isinstance(self.worker_options, Mapping):
            raise wrong("App", "worker_options", "a dict of arguments", self.worker_options)
        if not isinstance(self.task_queue, str | None):
            raise wrong("App", "task_queue", "a string", self.task_queue)
        if self.lifespan is not None and not _may_be_lifespan(self.lifespan):
            expected = "a function under @contextlib.asynccontextmanager"
            raise wrong("App", "lifespan", expected, self.lifespan)


def _is_handler(value: object) -> bool:
    import nexusrpc  # Whoever has a handler has imported this.

    # nexusrpc also takes the `ServiceHandler` that it would make of an instance.
    return bool(nexusrpc.get_service_definition(type(value))) or hasattr(
        value, "operation_handlers"
    )


def _is_middleware(value: object) -> bool:
    return hasattr(value, "intercept") and not inspect.isclass(value)


def _may_be_lifespan(value: object) -> bool:
    undecorated = inspect.isasyncgenfunction(value) or inspect.iscoroutinefunction(value)
    return callable(value) and not undecorated
