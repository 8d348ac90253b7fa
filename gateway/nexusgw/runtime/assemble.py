"""Putting a gateway's parts together, and taking them apart."""

from collections.abc import AsyncIterator, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import Any

from temporalio.converter import DataConverter

from nexusgw._app import App
from nexusgw._tasks import repeat
from nexusgw.gateway import Gateway
from nexusgw.health import Health
from nexusgw.operations.operations import Operations
from nexusgw.outbound.client import OutboundClient
from nexusgw.registry.keyring import Keyring
from nexusgw.registry.registry import Registry
from nexusgw.runtime.workers import Workers, WorkerSpec
from nexusgw.settings import Settings
from nexusgw.store.store import Store
from nexusgw.targets.python.backing import BackingInterceptor
from nexusgw.targets.python.target import PythonTarget
from nexusgw.targets.runs import Runs
from nexusgw.targets.targets import Targets
from nexusgw.targets.temporal import Temporal

_REFRESH_SECONDS = 1  # A change to an endpoint or a key reaches every replica within two.


@dataclass(frozen=True, slots=True)
class Assembly:
    gateway: Gateway
    workers: Workers
    python: PythonTarget

    def housekeeping(self) -> list[Coroutine[Any, Any, None]]:
        """The loops that every process runs, whether or not it serves calls."""
        gateway = self.gateway
        passes = (
            gateway.registry.refresh,
            gateway.keyring.refresh,
            gateway.health.check_database,
            gateway.health.check_temporal,
        )
        return [repeat(one_pass, _REFRESH_SECONDS) for one_pass in passes]


@asynccontextmanager
async def assemble(settings: Settings, app: App) -> AsyncIterator[Assembly]:
    """Nothing runs in the background yet."""
    async with AsyncExitStack() as stack:
        converter = app.data_converter or DataConverter.default
        temporal = await Temporal.configure(settings, converter, [BackingInterceptor()])
        task_queue = app.task_queue or settings.task_queue
        python = PythonTarget(app, [], temporal, task_queue)

        store = await Store.open(settings.database)
        stack.push_async_callback(store.close)
        registry = Registry(store)
        await registry.ensure_built_in()
        keyring = Keyring(store, registry)
        await keyring.refresh()
        outbound = OutboundClient(settings)
        stack.push_async_callback(outbound.close)
        targets = Targets(settings, registry, python, temporal, outbound)
        stack.callback(targets.close)
        operations = Operations(settings, store, targets, Runs(temporal), outbound)
        stack.push_async_callback(operations.close)

        specs = [WorkerSpec(task_queue, app.workflows, app.activities, app.worker_options)]
        specs = [spec for spec in specs if spec.workflows or spec.activities]
        health = Health(store.database, temporal)
        gateway = Gateway(
            settings=settings,
            store=store,
            registry=registry,
            keyring=keyring,
            temporal=temporal,
            targets=targets,
            operations=operations,
            health=health,
            task_queues=tuple(queue for spec in specs for queue in spec.polled()),
        )
        yield Assembly(gateway, Workers(specs, temporal, settings.shutdown_grace), python)
