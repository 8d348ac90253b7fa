"""The app's handlers, checked and made ready to run on the event loop."""

import ast
import inspect
import textwrap
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from typing import Any, cast

from nexusrpc.handler import (
    CancelOperationContext,
    Handler,
    MiddlewareSafeOperationHandler,
    OperationHandler,
    StartOperationContext,
)

from nexusgw.base.settings import SetupError
from nexusgw.targets.dispatch import Dispatch
from nexusgw.targets.python.backing import starting
from nexusgw.targets.python.threads import Threads
from nexusgw.temporal import sdk


def collect(instances: Sequence[object], executor: Executor) -> Handler:
    try:
        return Handler(instances, executor)
    except (TypeError, RuntimeError) as error:
        raise SetupError(f"Bad App(handlers=...): {error}") from None


def awaitable(
    handler: OperationHandler[Any, Any], threads: Threads
) -> MiddlewareSafeOperationHandler:
    if all(map(inspect.iscoroutinefunction, (handler.start, handler.cancel))):
        return cast(MiddlewareSafeOperationHandler, handler)
    return _Threaded(handler, threads)


class _Threaded(MiddlewareSafeOperationHandler):
    """Runs `def` methods in a thread."""

    def __init__(self, inner: OperationHandler[Any, Any], threads: Threads) -> None:
        self._inner = inner
        self._threads = threads

    async def start(self, ctx: StartOperationContext, input: Any) -> Any:
        return await self._run(starting.get().call.dispatch, self._inner.start, ctx, input)

    async def cancel(self, ctx: CancelOperationContext, token: str) -> None:
        await self._run(Dispatch(), self._inner.cancel, ctx, token)

    async def _run(self, dispatch: Dispatch, method: Callable[..., Any], *args: object) -> Any:
        if inspect.iscoroutinefunction(method):
            return await method(*args)
        result = await self._threads.run(dispatch, method, *args)
        return await result if inspect.isawaitable(result) else result


def workflow_types(workflows: Sequence[type]) -> set[str] | None:
    """Their names in Temporal, or None if one of them is dynamic and takes any name."""
    names = {sdk.workflow_type(cls) for cls in workflows}
    return None if None in names else {name for name in names if name}


def check_workflows(services: Sequence[object], workflows: Sequence[type]) -> None:
    """Refuse to start if a handler plainly starts a workflow that no worker would run."""
    registered = workflow_types(workflows)
    for service in services:
        for started in _started_on_default_queue(type(service)):
            if registered is not None and sdk.workflow_type(started) not in registered:
                raise SetupError(
                    f"{type(service).__name__} starts workflow {started.__name__}, "
                    "which is not registered. Add it to App(workflows=...)."
                )


def _started_on_default_queue(service: type) -> Iterator[type]:
    """Finds `start_workflow(Name.run, ...)`. Other spellings are caught when they are called."""
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(service)))
    except (OSError, TypeError, SyntaxError):
        return
    for node in ast.walk(tree):
        match node:
            case ast.Call(
                func=ast.Attribute(attr="start_workflow"),
                args=[ast.Attribute(value=ast.Name(id=name)), *_],
            ) if not any(keyword.arg in ("task_queue", None) for keyword in node.keywords):
                found = getattr(inspect.getmodule(service), name, None)
                if isinstance(found, type) and sdk.workflow_type(found):
                    yield found
