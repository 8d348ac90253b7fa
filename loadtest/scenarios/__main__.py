"""Run the scenarios against a stack of their own. Arguments go to locust."""

import asyncio
import sys
import tempfile
from pathlib import Path

from harness.gateways import ROOT, environment
from loadtest.scenarios.stack import dev_stack

_DEFAULTS = ["--users=20", "--spawn-rate=20", "--run-time=30s", "--html=load-report.html"]


async def main(arguments: list[str]) -> int:
    with tempfile.TemporaryDirectory(prefix="nexusgw-load-") as folder:
        async with dev_stack(Path(folder)) as stack:
            locust = await asyncio.create_subprocess_exec(
                *stack.locust, *_DEFAULTS, *arguments, cwd=ROOT, env=environment()
            )
            return await locust.wait()


if __name__ == "__main__":
    sys.exit(asyncio.run(main(sys.argv[1:])))
