"""Load from wrk, since a Python client would be the slowest thing measured."""

import asyncio
import json
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import psutil
from yarl import URL

from harness.children import Child
from harness.client import Http
from harness.names import unique
from loadtest.bench.frame import WrongAnswers
from loadtest.bench.memory import peak_memory
from nexusgw.base.programs import conda_prefix

BODY = b'{"amount":1250,"currency":"EUR","order":"A-1001"}'
"""Compact and in key order, as Temporal's converter writes it, so an echo is the same bytes."""

_SCRIPT = Path(__file__).with_name("calls.lua")


@dataclass
class Calls:
    """A contender: POSTs to one URL, each of which must be answered `status` with `expected`."""

    url: str
    connections: int = 64
    body: bytes = BODY
    expected: bytes = BODY
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)
    replays: int = 0
    """Go round `replay-0` and so on, this many, and expect replays. Default: a new ID each time."""
    id_header: str = "Nexus-Request-Id"
    orders: int = 0
    """Go round this many values, up to 10,000, for the field `order` of the default body."""
    probe: str | None = None
    """The path of a health check that shares the connections, as a proxy's does."""
    watch: Child | None = None
    """The server whose memory and processor time to report."""
    _warm: bool = False

    async def __call__(self, seconds: int) -> dict[str, float]:
        if not self._warm:
            await self._run(1)
            self._warm = True
        before = self.watch and _cpu_seconds(self.watch)
        async with peak_memory(self.watch) as used:
            ran = await self._run(seconds)
        if self.watch and ran["calls"]:
            used["CPU ms/call"] = (_cpu_seconds(self.watch) - before) * 1000 / ran["calls"]
        rate = ran["calls"] / ran["seconds"]
        return {"calls/s": rate, "p50 ms": ran["p50"] / 1000, "p99 ms": ran["p99"] / 1000, **used}

    async def _run(self, seconds: int) -> dict[str, float]:
        wrk = await conda_prefix("wrk=4.2") / "bin" / "wrk"
        headers = {"Content-Type": "application/json", **self.headers}
        options = ["-t1", f"-c{self.connections}", f"-d{seconds}s", "--timeout=30s", f"-s{_SCRIPT}"]
        options += [f"-H{name}: {value}" for name, value in headers.items()]
        prefix = "replay-" if self.replays else unique("call") + "-"
        with tempfile.TemporaryDirectory() as folder:
            body, expected = Path(folder, "body"), Path(folder, "expected")
            body.write_bytes(self.body)
            expected.write_bytes(self.expected)
            process = await asyncio.create_subprocess_exec(
                *(wrk, *options, self.url, "--", body, expected, prefix),
                *(str(self.replays), str(self.status), self.id_header, str(self.orders)),
                *await self._probe(),
                stdout=asyncio.subprocess.PIPE,
            )
            output, _ = await process.communicate()
        if process.returncode:
            raise WrongAnswers(f"wrk could not call {self.url}.")
        _, summary, example = output.decode(errors="replace").split("@@", 2)
        ran = json.loads(summary)
        if ran["wrong"] or ran["broken"]:
            raise WrongAnswers(
                f"Of {ran['calls']} calls to {self.url}, {ran['wrong']} got a wrong answer "
                f"and {ran['broken']} more got none. {example.strip()}"
            )
        return ran

    async def _probe(self) -> list[str]:
        """Its path, its answer, and how many connections must carry it."""
        if self.probe is None:
            return []
        reply = await Http(str(URL(self.url).origin())).get(self.probe)
        return [self.probe, reply.body.decode(), str(self.connections)]


def _cpu_seconds(server: Child) -> float:
    times = psutil.Process(server.process.pid).cpu_times()
    return times.user + times.system
