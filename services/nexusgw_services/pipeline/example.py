"""The pipeline that `nexusgw dev` comes with."""

import sys
from typing import Any

from nexusgw.extension.service import Host
from nexusgw_services.pipeline.contract import Definition
from nexusgw_services.pipeline.sources import OwnTables
from nexusgw_services.pipeline.versions import PipelineNotFound, Version

_IS_ERROR = {"check": {"key": "level", "operator": "in", "value": ["error", "fatal"]}}
_DEFINITION = {
    "organisationId": "demo",
    "projectId": "shop",
    "pipelineId": "logs",
    "startNodeId": "hide-email",
    "nodes": {
        "hide-email": {
            "type": "transformation",
            "transformation_fn": "redact",
            "transformation_params": {"key": "$.user.email"},
            "next": ["by-level"],
        },
        "by-level": {
            "type": "route",
            "routes": [{"name": "errors", "filter": _IS_ERROR, "next": ["alert", "keep"]}],
            "default": ["keep"],
        },
        "alert": {"type": "end", "target_id": "alerts"},
        "keep": {"type": "end", "target_id": "archive"},
    },
    "targets": {"alerts": {"type": "object"}, "archive": {"type": "object"}},
}


def example_inputs() -> dict[str, Any]:
    """They name a pipeline of their own, so that trying them replaces nobody's."""
    address = {"organisationId": "demo", "projectId": "shop", "pipelineId": "example"}
    definition, data = _DEFINITION | address, {"level": "error", "user": {"email": "a@example.com"}}
    event = {"metadata": address, "log_data": data}
    return {
        "pipeline/put": definition,
        "pipeline/get": address,
        "pipeline/delete": address,
        "pipeline/list": {},
        "pipeline/test": {"definition": definition, "log_data": data},
        "pipeline/ingest": event,
        "pipeline/ingest_batch": [event],
    }


async def add_example(host: Host) -> str:
    """Someone's own changes to it are kept."""
    source, definition = OwnTables(host.database), Definition.model_validate(_DEFINITION)
    try:
        await source.pipeline_config(definition.address)
    except PipelineNotFound:
        await source.put(Version.of(definition))
    return (
        "Try an event on its pipeline:\n\n"
        f"""  echo '{{"level": "error"}}' | {sys.executable} -m nexusgw """
        f"pipeline test {definition.address} --url {host.settings.url}"
    )
