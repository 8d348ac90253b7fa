"""What a script printed, and how a workflow ended."""

import asyncio
import json

from temporalio.client import WorkflowExecutionStatus

from harness.gateways import ROOT
from harness.waiting import eventually


async def answers_to(script, gateway):
    """Runs a script of interop/curl, which prints one JSON value to a line."""
    process = await asyncio.create_subprocess_exec(
        ROOT / "interop/curl" / script, gateway.url, stdout=asyncio.subprocess.PIPE
    )
    out, _ = await process.communicate()
    assert process.returncode == 0, out
    return [json.loads(line) for line in out.splitlines()]


def application_failure(answer):
    return answer["cause"]["details"]["applicationFailureInfo"]


async def ending_of(cluster, workflow_id):
    handle = cluster.handlers.get_workflow_handle(workflow_id)

    async def closed():
        status = (await handle.describe()).status
        return status != WorkflowExecutionStatus.RUNNING and status.name

    return await eventually(closed)
