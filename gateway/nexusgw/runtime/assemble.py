"""Putting a gateway's parts together, and taking them apart."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import Any

from temporalio.converter import DataConverter

from nexusgw.app.app import App
from nexusgw.base.log import log
from nexusgw.base.loops import Loop
from nexusgw.base.policy import with_defaults
from nexusgw.base.services import parts
from nexusgw.base.settings import Settings
from nexusgw.engine.engine import Engine
from nexusgw.ledger.ledger import Ledger
from nexusgw.outbound.client import OutboundClient
from nexusgw.payloads.inputs import has_checks, with_checks
from nexusgw.registry.audit import AuditLog
from nexusgw.registry.deployment import Deployment
from nexusgw.registry.keyring import Keyring
from nexusgw.registry.registry import Registry
from nexusgw.registry.replicas import ANNOUNCE_SECONDS, Replicas
from nexusgw.runtime.host import Host
from nexusgw.runtime.letters import own_kinds
from nexusgw.runtime.lifespan import within_lifespan
from nexusgw.server.erasure import REVIEW_SECONDS, Erasure
from nexusgw.server.gateway import Gateway
from nexusgw.server.health import Health
from nexusgw.server.oidc.jwts import Jwts
from nexusgw.server.oidc.provider import REFRESH_SECONDS, Provider
from nexusgw.server.polling import Polling
from nexusgw.server.service import Service
from nexusgw.server.webhooks.events import check_operations
from nexusgw.server.webhooks.signatures import check_secrets
from nexusgw.store.migrate import migrate, service_schemas
from nexusgw.store.objects import Objects
from nexusgw.targets.python.backing import BackingInterceptor
from nexusgw.targets.python.hosted import type_obstacles
from nexusgw.targets.python.target import PythonTarget
from nexusgw.targets.targets import Targets
from nexusgw.telemetry import logs, metrics, tracing
from nexusgw.temporal.connection import Temporal
from nexusgw.temporal.own_work import OwnWork
from nexusgw.temporal.sdk import workflow_type
from nexusgw.temporal.workers import Workers, WorkerSpec

_REFRESH_SECONDS = 1  # A change to an endpoint or a key reaches every replica within two.
_POLLING_SECONDS = 0.2


@dataclass(frozen=True, slots=True)
class Assembly:
    gateway: Gateway
    workers: Workers
    replicas: Replicas
    python: PythonTarget
    polling: Polling

    def housekeeping(self) -> list[Loop]:
        """The loops that every process runs, whether or not it serves calls."""
        gateway, health = self.gateway, self.gateway.health
        vital = (gateway.registry.refresh, gateway.keyring.refresh, health.check_database)
        return [
            *(Loop(one_pass, _REFRESH_SECONDS, vital=True) for one_pass in vital),
            Loop(health.check_temporal, _REFRESH_SECONDS),
            Loop(health.check_loops, _REFRESH_SECONDS),
        ]

    def serving(self) -> list[Loop]:
        """The loops of a process that serves calls."""
        passes = [timed for service in self.gateway.services for timed in service.passes]
        if jwts := self.gateway.jwts:
            passes.append((jwts.provider.refresh, REFRESH_SECONDS))
        polling = Loop(self.polling.adjust, _POLLING_SECONDS)
        own = (
            *self.gateway.engine.loops(),
            polling,
            Loop(Erasure(self.gateway).review, REVIEW_SECONDS),
            Loop(self.replicas.announce, ANNOUNCE_SECONDS),
        )
        return [*own, *(Loop(*timed) for timed in passes)]


@asynccontextmanager
async def assemble(
    settings: Settings, app: App, stop: asyncio.Event | None = None
) -> AsyncIterator[Assembly]:
    """Nothing runs in the background yet. `stop` interrupts a lifespan that is still starting."""
    async with AsyncExitStack() as stack:
        ledger = await Ledger.open(settings.database, settings.lease)
        stack.push_async_callback(ledger.close)
        ledger.database.on_commit = metrics.committed
        deployment = await Deployment.load(ledger.database, settings)
        own_work = OwnWork(deployment.ledger_id)
        converter = app.data_converter or DataConverter.default
        interceptors = [*tracing.configure(), BackingInterceptor(), own_work]
        if settings.temporal is not None:
            logs.forward_core_logs()
        temporal = await Temporal.configure(settings, converter, interceptors)
        check_secrets(settings.webhooks)
        check_operations(settings.webhooks)
        registry = Registry(ledger.database, settings)
        await registry.ensure_built_in()
        keyring = Keyring(ledger.database, registry, settings.auth.oidc)
        await keyring.refresh()
        outbound = OutboundClient(settings)
        stack.push_async_callback(outbound.close)
        client = temporal.client if temporal.configured else None
        app = await stack.enter_async_context(within_lifespan(app, client, stop or asyncio.Event()))

        for schema in service_schemas():
            await migrate(ledger.database, schema)
        audit = AuditLog(ledger.database)
        host = Host(
            settings,
            app,
            deployment,
            temporal,
            Objects(settings),
            outbound,
            ledger,
            registry,
            keyring,
            audit,
        )
        services: list[Service] = [
            await opener(host) for opener in parts("service", "open_service")
        ]
        task_queue = app.task_queue or deployment.app_task_queue
        handlers = [handler for service in services for handler in service.handlers]
        input_checks = _union(service.input_checks.items() for service in services)
        replicas = Replicas(ledger.database)
        python = PythonTarget(app, handlers, temporal, task_queue, input_checks, replicas)
        replicas.offer = python.offer()
        targets = Targets(settings, registry, python, temporal, outbound)
        stack.callback(targets.close)

        policies = with_defaults(settings.policies, _union(s.policies.items() for s in services))
        messages = _union(service.messages.items() for service in services)
        engine = host.engine = Engine(
            settings, ledger, targets, outbound, temporal, policies, messages
        )
        stack.push_async_callback(engine.close)
        host.letter_kinds = own_kinds(engine, ledger, targets, registry)
        host.letter_kinds |= _union(service.letters.items() for service in services)

        own = WorkerSpec(task_queue, app.workflows, app.activities, app.worker_options)
        built_in = [spec for service in services for spec in service.workers]
        own_work.workflows.update(workflow_type(cls) for spec in built_in for cls in spec.workflows)
        specs = _one_per_queue([own, *built_in])
        gateway = Gateway(
            settings=settings,
            ledger=ledger,
            deployment=deployment,
            audit=audit,
            registry=registry,
            keyring=keyring,
            jwts=Jwts(Provider(oidc, outbound)) if (oidc := settings.auth.oidc) else None,
            temporal=temporal,
            targets=targets,
            engine=engine,
            health=Health(ledger.database, temporal),
            services=services,
            task_queues=tuple(queue for spec in specs for queue in spec.polled()),
            obstacles=await _obstacles(converter, python, services),
        )
        yield Assembly(
            gateway,
            Workers(specs, temporal, settings.shutdown_grace, deployment.ledger_id),
            replicas,
            python,
            Polling(gateway),
        )


async def _obstacles(
    converter: DataConverter, python: PythonTarget, services: Iterable[Service]
) -> list[str]:
    """Only warnings, since the value that would fail may never come."""
    # An app's own converter knows types of its own.
    signatures = await python.app_only().describe() if has_checks(with_checks(converter)) else ()
    found = [obstacle for signature in signatures for obstacle in type_obstacles(signature)]
    found += [obstacle for service in services for obstacle in service.obstacles]
    for obstacle in found:
        log.warning("%s", obstacle)
    return found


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
