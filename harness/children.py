"""Programs that a test starts, stops, pauses and kills."""

import asyncio
import ctypes
import os
import signal
import subprocess
import sys
from contextlib import suppress

from harness.waiting import eventually

_PR_SET_PDEATHSIG = 1


class Child:
    """Its output goes to a file. It can be started again after it has ended."""

    stop_signal = signal.SIGTERM

    def __init__(self, command, log, **popen):
        self.command = [str(part) for part in command]
        self.log = log
        self.popen = popen
        self.process = None

    async def ready(self):
        return True

    def spawn(self):
        self.log.parent.mkdir(parents=True, exist_ok=True)
        with self.log.open("a") as output:
            self.process = subprocess.Popen(
                self.command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                preexec_fn=_die_with_parent if sys.platform == "linux" else None,
                **self.popen,
            )

    async def start(self):
        async def up():
            assert self.running, f"{self.command[0]} ended:\n{self.output[-4000:]}"
            return await self.ready()

        self.spawn()
        await eventually(up, 120)
        return self

    @property
    def running(self):
        return self.process is not None and self.process.poll() is None

    @property
    def output(self):
        return self.log.read_text(errors="replace")

    def signal(self, number):
        """To its whole process group."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, number)

    async def ended(self, seconds=60):
        """Wait for its exit status."""
        return await asyncio.to_thread(self.process.wait, seconds)

    async def stop(self):
        self.process.send_signal(self.stop_signal)
        return await self.ended()

    async def kill(self):
        if self.process is not None:
            self.signal(signal.SIGKILL)
            await self.ended()

    async def __aenter__(self):
        try:
            return await self.start()
        except BaseException:
            await self.kill()
            raise

    async def __aexit__(self, *_):
        await self.kill()


def _die_with_parent():
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
