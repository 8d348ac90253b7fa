"""A Temporal development server, configured for external Nexus endpoints."""

import asyncio
import ctypes
import json
import shutil
import signal
import socket
import subprocess
import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest
from temporalio.client import Client
from temporalio.service import RPCError
from temporalio.testing import WorkflowEnvironment

from nexusgw.base.log import log
from nexusgw.base.programs import conda_prefix
from nexusgw.base.settings import SetupError

CALLERS, HANDLERS = "default", "gateway"
"""The two namespaces."""

_PACKAGE = "temporalio-cli=1.7"
_START_SECONDS = 60
_PR_SET_PDEATHSIG = 1


@dataclass(frozen=True, slots=True)
class DevServer:
    port: int
    data: Path

    @property
    def address(self) -> str:
        return f"127.0.0.1:{self.port}"

    @property
    def http_port(self) -> int:
        return self.port + 10

    @property
    def ui_port(self) -> int:
        return self.port + 1000

    @property
    def callback_url(self) -> str:
        return f"http://127.0.0.1:{self.http_port}/namespaces/{{namespace}}/nexus/callback"

    @property
    def ports(self) -> tuple[int, ...]:
        return self.port, self.http_port, self.ui_port

    def has_free_ports(self) -> bool:
        return all(map(_is_free, self.ports))

    def dynamic_config(self) -> dict[str, object]:
        template = self.callback_url.replace("{namespace}", "{{.NamespaceName}}")
        loopback = [
            {"Pattern": f"{h}:*", "AllowInsecure": True} for h in ("127.0.0.1", "localhost")
        ]
        return {
            "component.nexusoperations.callback.endpoint.template": template,
            "component.callbacks.allowedAddresses": loopback,
            # From Temporal 1.32. An older server ignores what it does not know.
            "nexusoperation.callback.endpoint.template": template,
            "callback.allowedAddresses": loopback,
            "nexusoperation.enableStandalone": True,
            "activity.enableCallbacks": True,
            "history.enableUpdateCallbacks": True,
        }

    def options(self, dynamic_config: Mapping[str, object]) -> list[str]:
        """Arguments for `temporal server start-dev`, but for those of the address."""
        options = [f"--http-port={self.http_port}", f"--db-filename={self.data / 'temporal.db'}"]
        options += [f"--namespace={HANDLERS}"]
        for name, value in dynamic_config.items():
            options += ["--dynamic-config-value", f"{name}={json.dumps(value)}"]
        return options

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        if taken := [port for port in self.ports if not _is_free(port)]:
            raise SetupError(
                f"Temporal needs port {taken[0]}, which is not free. "
                "Stop what is there, or choose another --temporal-port."
            )
        try:
            self.data.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise SetupError(
                f"Cannot make the folder {self.data}: {error.strerror}. Choose another --data."
            ) from None
        print("Starting Temporal. The first run downloads it.", flush=True)
        options = self.options(self.dynamic_config())
        program = await find_temporal()
        async with self._started(program, options) if program else self._downloaded(options):
            yield

    @asynccontextmanager
    async def _started(self, program: str, options: Sequence[str]) -> AsyncIterator[None]:
        command = [program, "server", "start-dev", "--ip=127.0.0.1", f"--port={self.port}"]
        log_file = self.data / "temporal.log"
        with log_file.open("w") as output:
            process = start_child(
                [*command, f"--ui-port={self.ui_port}", *options], output.fileno()
            )
        try:
            if not await serves(self.address, process):
                raise SetupError(f"Temporal did not start. Its output is in {log_file}.")
            yield
        finally:
            process.terminate()
            try:
                await asyncio.to_thread(process.wait, 10)
            except subprocess.TimeoutExpired:
                process.kill()

    @asynccontextmanager
    async def _downloaded(self, options: Sequence[str]) -> AsyncIterator[None]:
        try:
            environment = await WorkflowEnvironment.start_local(
                port=self.port, ui=True, ui_port=self.ui_port, dev_server_extra_args=options
            )
        except RuntimeError:
            raise SetupError("Cannot download Temporal. Put its `temporal` CLI on PATH.") from None
        async with environment:
            yield


async def find_temporal() -> str | None:
    if program := shutil.which("temporal"):
        return program
    try:
        return str(await conda_prefix(_PACKAGE) / "bin" / "temporal")
    except Exception as error:  # py-rattler's exceptions share no other base class.
        log.warning("Cannot install %s from conda-forge: %s", _PACKAGE, error)
        return None


def start_child(command: Sequence[str], output: int) -> subprocess.Popen[bytes]:
    """In its own session, so that Ctrl-C stops the gateway first. On Linux it dies with us."""
    prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else None
    return subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=output,
        start_new_session=True,
        preexec_fn=prctl and (lambda: prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)),
    )


async def serves(address: str, process: subprocess.Popen[bytes]) -> bool:
    """Wait until the server knows its namespaces. False if it ends or takes too long."""
    loop = asyncio.get_running_loop()
    give_up = loop.time() + _START_SECONDS
    client = await Client.connect(address, lazy=True)
    while process.poll() is None and loop.time() < give_up:
        try:
            await client.workflow_service.describe_namespace(
                DescribeNamespaceRequest(namespace=HANDLERS)
            )
        except (RPCError, RuntimeError):
            await asyncio.sleep(0.05)
        else:
            return True
    return False


def _is_free(port: int) -> bool:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except (OSError, OverflowError):
        return False
    return True
