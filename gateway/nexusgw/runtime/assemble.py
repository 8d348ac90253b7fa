"""Putting a gateway's parts together, and taking them apart."""

from collections.abc import AsyncIterator, Coroutine, Iterable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import Any

from temporalio.converter import DataConverter

from nexusgw._app import App
from nexusgw._tasks import repeat
from nexusgw.gateway import Gateway
from nexusgw.health import Health
from nexusgw.host.host import Host
from nexusgw.host.letters import own_kinds
from nexusgw.host.service import Service, WorkerSpec
from nexusgw.ledger.policy import with_defaults
from nexusgw.operations.operations import Operations
from nexusgw.outbound.client import OutboundClient
from nexusgw.registry.keyring import Keyring
from nexusgw.registry.registry import Registry
from nexusgw.runtime.workers import Workers
from nexusgw.settings import Settings
from nexusgw.store.objects import Objects
from nexusgw.store.store import Store
from nexusgw.targets.python.backing import BackingInterceptor
from nexusgw.targets.python.target import PythonTarget
from nexusgw.targets.targets import Targets
from nexusgw.targets.temporal import Temporal
from nexusgw.telemetry import changes, tracing
from nexusgw_services.dlq.service import open_dlq
from nexusgw_services.pipeline.service import open_pipeline
from nexusgw_services.runs.service import open_runs

_REFRESH_SECONDS = 1  # A change to an endpoint or a key reaches every replica within two.

Loops = list[Coroutine[Any, Any, None]]


@dataclass(frozen=True, slots=True)
class Assembly:
    gateway: Gateway
    workers: Workers
    python: PythonTarget

    def housekeeping(self) -> Loops:
        """The loops that every process runs, whether or not it serves calls."""
        gateway = self.gateway
        passes = (
            gateway.registry.refresh,
            gateway.keyring.refresh,
            gateway.health.check_database,
            gateway.health.check_temporal,
        )
        return [repeat(one_pass, _REFRESH_SECONDS) for one_pass in passes]

    def serving(self) -> Loops:
        """The loops of a process that serves calls."""
        passes = (timed for service in self.gateway.services for timed in service.passes)
        return [*self.gateway.operations.loops(), *(repeat(*timed) for timed in passes)]


@asynccontextmanager
async def assemble(settings: Settings, app: App) -> AsyncIterator[Assembly]:
    """Nothing runs in the background yet."""
    async with AsyncExitStack() as stack:
        converter = app.data_converter or DataConverter.default
        interceptors = [*tracing.configure(), BackingInterceptor()]
        temporal = await Temporal.configure(settings, converter, interceptors)
        store = await Store.open(settings.database)
        stack.push_async_callback(store.close)
        registry = Registry(store)
        await registry.ensure_built_in()
        keyring = Keyring(store, registry)
        await keyring.refresh()
        outbound = OutboundClient(settings)
        stack.push_async_callback(outbound.close)

        host = Host(settings, temporal, Objects(settings), outbound, store, registry, keyring)
        services = await _built_in(host, app)
        task_queue = app.task_queue or settings.task_queue
        handlers = [handler for service in services for handler in service.handlers]
        input_checks = _union(service.input_checks.items() for service in services)
        python = PythonTarget(app, handlers, temporal, task_queue, input_checks)
        targets = Targets(settings, registry, python, temporal, outbound)
        stack.callback(targets.close)

        policies = with_defaults(settings.policies, _union(s.policies.items() for s in services))
        errands = _union(service.errands.items() for service in services)
        operations = host.operations = Operations(
            settings, store, targets, outbound, policies, errands
        )
        stack.push_async_callback(operations.close)
        operations.ledger.listeners.append(changes.report)
        host.letter_kinds = own_kinds(operations, targets, registry)
        host.letter_kinds |= _union(service.letters.items() for service in services)

        own = WorkerSpec(task_queue, app.workflows, app.activities, app.worker_options)
        specs = _one_per_queue([own, *(spec for s in services for spec in s.workers)])
        gateway = Gateway(
            settings=settings,
            store=store,
            registry=registry,
            keyring=keyring,
            temporal=temporal,
            targets=targets,
            operations=operations,
            health=Health(store.database, temporal),
            services=services,
            task_queues=tuple(queue for spec in specs for queue in spec.polled()),
        )
        yield Assembly(gateway, Workers(specs, temporal, settings.shutdown_grace), python)


async def _built_in(host: Host, app: App) -> Sequence[Service]:
    return [
        await open_dlq(host),
        await open_pipeline(host),
        await open_runs(host, app.runs),
    ]


def _union(tables: Iterable[Iterable[tuple[str, Any]]]) -> dict[str, Any]:
    return {name: value for table in tables for name, value in table}


def _one_per_queue(specs: Iterable[WorkerSpec]) -> list[WorkerSpec]:
    """The first spec's options win."""
    merged: dict[str, WorkerSpec] = {}
    for spec in specs:
        first = merged.get(spec.task_queue, WorkerSpec(spec.task_queue))
        merged[spec.task_queue] = WorkerSpec(
            spec.task_queue,
            [*first.workflows, *spec.workflows],
            [*first.activities, *spec.activities],
            {**spec.options, **first.options},
        )
    return [spec for spec in merged.values() if spec.polled()]
