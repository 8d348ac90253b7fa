"""The app's handlers, checked and made ready to run on the event loop."""

import ast
import asyncio
import contextvars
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
from nexusgw.temporal import sdk


def collect(instances: Sequence[object], executor: Executor) -> Handler:
    try:
        return Handler(instances, executor)
    except (TypeError, RuntimeError) as error:
        raise SetupError(f"Bad App(handlers=...): {error}") from None


def awaitable(
    handler: OperationHandler[Any, Any], executor: Executor
) -> MiddlewareSafeOperationHandler:
    if all(map(inspect.iscoroutinefunction, (handler.start, handler.cancel))):
        return cast(MiddlewareSafeOperationHandler, handler)
    return _Threaded(handler, executor)


class _Threaded(MiddlewareSafeOperationHandler):
    """Runs `def` methods in a thread, with the caller's context, and to their end."""

    def __init__(self, inner: OperationHandler[Any, Any], executor: Executor) -> None:
        self._inner = inner
        self._executor = executor

    async def start(self, ctx: StartOperationContext, input: Any) -> Any:
        return await self._run(self._inner.start, ctx, input)

    async def cancel(self, ctx: CancelOperationContext, token: str) -> None:
        await self._run(self._inner.cancel, ctx, token)

    async def _run(self, method: Callable[..., Any], *args: object) -> Any:
        if inspect.iscoroutinefunction(method):
            return await method(*args)
        job = self._executor.submit(contextvars.copy_context().run, method, *args)
        ended = asyncio.wrap_future(job)
        try:
            await asyncio.wait([ended])
        except asyncio.CancelledError:
            if job.cancel():
                raise
            # A thread cannot be interrupted, and a late success must still be recorded.
            await asyncio.wait([ended])
        result = ended.result()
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
