"""Putting the service's parts together."""

from nexusgw.extension.service import Host, Policy, Service, WorkerSpec
from nexusgw.extension.settings import SetupError
from nexusgw_services.pipeline.activities import PipelineActivities
from nexusgw_services.pipeline.coalescing import Coalescer
from nexusgw_services.pipeline.destinations import Destinations
from nexusgw_services.pipeline.erasure import EventEraser, StoredObjects
from nexusgw_services.pipeline.example import add_example, example_inputs
from nexusgw_services.pipeline.failures import (
    DELIVERY_LETTER,
    EVENT_LETTER,
    RECORD_MESSAGE,
    Failures,
)
from nexusgw_services.pipeline.handlers import Pipelines
from nexusgw_services.pipeline.letters import SEND_MESSAGE, DeliveryLetters, EventLetters
from nexusgw_services.pipeline.planning import Planner
from nexusgw_services.pipeline.sealing import Sealer
from nexusgw_services.pipeline.sending import Sender
from nexusgw_services.pipeline.settings import MongoDB, PipelineSettings
from nexusgw_services.pipeline.sources import OwnTables, Source
from nexusgw_services.pipeline.starting import START_MESSAGE, BatchStarter
from nexusgw_services.pipeline.tables import Tables
from nexusgw_services.pipeline.upkeep import PipelineUpkeep
from nexusgw_services.pipeline.workflows import MainWorkflow, TransformationWorkflow

_READ = Policy.model_validate({"idempotency": "off", "retention": "10m"})
_INGEST = Policy(on_deadline="abandon")
_ROUNDS_AT_ONCE = 1000  # They mostly wait, and a destination that hangs must not take every slot.


async def open_service(host: Host) -> Service:
    mongodb = host.settings_of(PipelineSettings).pipeline.mongodb
    source, sealer, objects = _source(host, mongodb), Sealer(host), StoredObjects(host)
    tables, failures = Tables(host, sealer), Failures(host, sealer, objects)
    sender = Sender(host, tables, failures, Destinations(host, source, objects))
    starter = BatchStarter(host, tables)
    coalescer = Coalescer(host, tables, starter)
    steps = PipelineActivities(source, tables, Planner(tables, failures), sender, coalescer)
    events = EventLetters(starter, sealer)
    deliveries = DeliveryLetters(host, source, sender, failures, sealer)
    upkeep, settings = PipelineUpkeep(host, source, tables, steps, objects), host.settings

    fetching = [steps.fetch_pipeline_config, steps.fetch_workflow_config]
    passes = [upkeep.purge, upkeep.rescue] if host.temporal.configured else [upkeep.purge]
    checks = {"objects": upkeep.probe_objects, "pipelines": upkeep.check_paths}
    if mongodb is not None:
        checks["mongodb"] = upkeep.probe_mongodb
    return Service(
        handlers=[Pipelines(host, source, tables, coalescer)],
        workers=[
            WorkerSpec(
                host.deployment.task_queue,
                [MainWorkflow],
                [steps.store_event, *fetching, steps.log_failure, steps.report_results],
            ),
            WorkerSpec(
                f"{host.deployment.task_queue}-transform",
                [TransformationWorkflow],
                [steps.transform, steps.send_to_destination],
                {"max_concurrent_activities": _ROUNDS_AT_ONCE, "activity_executor": None},
            ),
        ],
        policies={
            **{f"pipeline/{name}": _READ for name in ("get", "list", "test")},
            **{f"pipeline/{name}": _INGEST for name in ("ingest", "ingest_batch")},
        },
        letters={EVENT_LETTER: events, DELIVERY_LETTER: deliveries},
        messages={
            RECORD_MESSAGE: failures.write_record,
            START_MESSAGE: starter.start,
            SEND_MESSAGE: deliveries.send,
        },
        eraser=EventEraser(host, objects),
        confidential=[f"pipeline/{name}" for name in ("put", "get", "list", "test")],
        passes=[(one_pass, settings.reconcile_interval) for one_pass in passes],
        checks=checks,
        examples=example_inputs,
        trusted_only={"pipeline/put", "pipeline/delete"},
        add_example=lambda: add_example(host),
    )


def _source(host: Host, mongodb: MongoDB | None) -> Source:
    if mongodb is None:
        return OwnTables(host.database)
    try:
        from nexusgw_services.pipeline.mongodb import DataNadhi
    except ImportError:
        raise SetupError("pipeline.mongodb needs: pip install 'nexusgw[mongodb]'") from None
    return DataNadhi(host.database, mongodb)
