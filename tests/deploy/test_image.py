"""What the Dockerfile installs, made by its own commands in a folder and not in a container."""

import re
import sys

import pytest

from harness.callers import calling
from harness.gateways import ROOT
from harness.installs import run, without_checkout
from harness.names import free_port, unique
from harness.pages import Server

DOCKERFILE = (ROOT / "Dockerfile").read_text()
PYTHON = f"FROM python:{sys.version_info.major}.{sys.version_info.minor}."

pytestmark = [
    pytest.mark.slow,
    pytest.mark.timeout(600),
    pytest.mark.skipif(PYTHON not in DOCKERFILE, reason="`make newest` has the image's Python"),
]


async def test_it_serves_a_workflow_without_py_rattler(polled_cluster, tmp_path):
    prefix, port, queue = tmp_path / "opt", free_port(), unique("queue")
    [install] = re.findall(r"^RUN python( -m venv(?:.*\\\n)*.*)", DOCKERFILE, re.MULTILINE)
    await run("sh", "-c", sys.executable + install.replace("/opt/nexusgw", str(prefix)), cwd=ROOT)
    assert list(prefix.glob("lib/*/site-packages/temporalio"))
    assert not list(prefix.glob("lib/*/site-packages/*rattler*"))

    command = [prefix / "bin/nexusgw", "serve", "nexusgw_services.example.service:app"]
    command += [f"--port={port}", f"--poll={queue}", f"--temporal={polled_cluster.address}"]
    command += [f"--namespace={polled_cluster.handlers.namespace}"]
    async with (
        Server(command, tmp_path, port, env=without_checkout()),
        calling(polled_cluster.callers) as callers,
        polled_cluster.endpoint(task_queue=queue) as endpoint,
    ):
        later = await callers.call(endpoint.spec.name, "greeter/greet_later", {"name": "Ada"})
        assert later == {"message": "Hello at last, Ada!"}
