"""Workflow histories in files. Each stands for the workflows that users of a release have open."""

import base64
import json
import re
import socket
import sys
import tempfile
from contextlib import asynccontextmanager
from pathlib import Path

from temporalio.client import WorkflowHistory
from temporalio.worker import Replayer

from harness.gateways import ROOT, in_process
from harness.temporal import shared_cluster
from nexusgw.temporal.own_work import OwnWork


@asynccontextmanager
async def recording(app, version):
    """A gateway that calls itself that release, and its Temporal."""
    with tempfile.TemporaryDirectory() as folder:
        async with shared_cluster(Path(folder)) as cluster:
            settings = {"build": f"nexusgw-{version}", **cluster.settings}
            async with in_process(app, f"sqlite:///{folder}/gateway.db", **settings) as gateway:
                yield gateway, cluster


def save(histories, folder, version):
    """It never overwrites a recording."""
    for name, history in histories.items():
        events = json.loads(history.to_json(), object_hook=_anonymous)["events"]
        with (folder / f"{name}-{version}.json").open("x") as file:
            file.write('{"events": [\n' + ",\n".join(map(json.dumps, events)) + "\n]}\n")


async def replay(file, *workflows):
    """With the interceptor that a worker of the recorded ledger has. Release 0.1.0 named none."""
    events = WorkflowHistory.from_json(file.stem, file.read_text()).events
    started = events[0].workflow_execution_started_event_attributes
    mark = started.header.fields.get("nexusgw-ledger")
    own = OwnWork(json.loads(mark.data) if mark else "any")
    history = WorkflowHistory(started.workflow_id or file.stem, events)
    await Replayer(workflows=workflows, interceptors=[own]).replay_workflow(history)


def _anonymous(fields):
    """Workers name their host, and stack traces their files, in payloads too."""
    for name, value in fields.items():
        if name == "data" and isinstance(value, str):
            text = _without_machine(base64.b64decode(value).decode())
            fields[name] = base64.b64encode(text.encode()).decode()
        elif isinstance(value, str):
            fields[name] = _without_machine(value)
    return fields


def _without_machine(text):
    for folder in (sys.prefix, sys.base_prefix, ROOT):
        text = text.replace(f"{folder}/", "")
    return re.sub(rf"\d+@{re.escape(socket.gethostname())}", "worker", text)
