"""Installing nexusgw as people do, and running `nexusgw dev`."""

import asyncio
import subprocess
import sys

from harness.gateways import NEXUSGW, environment
from harness.names import free_port
from harness.pages import Server

PIP = [sys.executable, "-m", "pip"]


class Dev(Server):
    def __init__(self, program, folder, *arguments):
        self.port, self.temporal = free_port(), free_port(10, 1000)
        ports = [f"--port={self.port}", f"--temporal-port={self.temporal}"]
        env = environment() if program is NEXUSGW else without_checkout()
        super().__init__([*program, "dev", *arguments, *ports], folder, self.port, env=env)

    async def ready(self):
        return await super().ready() and self.output.endswith("Ctrl-C stops all of it.\n")

    async def run_printed(self, word):
        """Run the line of its greeting that has this word, and return what that prints."""
        [line] = {line for line in self.output.splitlines() if word in line and line[:2] == "  "}
        return await run("sh", "-c", line, cwd=self.popen["cwd"])


async def run(*command, **options):
    ran = await asyncio.to_thread(
        subprocess.run, command, capture_output=True, text=True, env=without_checkout(), **options
    )
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


def without_checkout():
    return {name: value for name, value in environment().items() if name != "PYTHONPATH"}
