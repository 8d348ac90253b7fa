"""Starting and stopping: signals, several processes, and workers that cannot go on."""

import asyncio
import os
import signal
import socket
from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import psutil
import pytest
from temporalio import activity, workflow
from temporalio.plugin import SimplePlugin

from harness.gated import APP, Gate, app
from harness.gateways import GatewayProcess, in_process
from harness.keyed import running
from harness.names import accepts, free_port
from harness.waiting import eventually
from nexusgw.base.settings import SetupError

pytestmark = pytest.mark.slow


async def test_sigterm_lets_handlers_commit_and_hands_back_the_rest(
    postgres, receiver, gate, tmp_path
):
    # With so long a lease, only a claim that was handed back can be taken over.
    settings = {"database": postgres, "lease": "1h", "shutdown_grace": "3s"}
    async with GatewayProcess(APP, tmp_path, **settings) as process:
        leaving, polite = process.http, Gate(tmp_path / "polite")
        owed = asyncio.create_task(leaving.start("shop/until_shutdown", polite.path, id="1"))
        stuck = await running(leaving, gate, callback=receiver.url)
        await eventually(lambda: polite.arrivals() and gate.arrivals())

        process.process.send_signal(signal.SIGTERM)
        assert (await owed).json == "saw the shutdown"
        ready, new, replay = await asyncio.gather(
            leaving.get("/readyz"),
            leaving.start("shop/who"),
            leaving.start("shop/until_shutdown", polite.path, id="1"),
        )
        assert (ready.status, ready.json["checks"]["gateway"]) == (503, "shutting down")
        assert (new.status, replay.replayed) == (503, True)
        assert await process.ended() == 0
        assert "Traceback" not in process.output

    gate.open()
    async with in_process(app, postgres, lease="1s") as staying:
        assert (await staying.result(stuck.token)).json == os.getpid()
        assert (await receiver.got("/"))[0].json == os.getpid()


async def test_during_the_shutdown_delay_it_is_unready_and_still_takes_calls(sqlite):
    async with in_process(app, sqlite, shutdown_delay="2s") as gateway:
        gateway.stop()
        ready, call = await asyncio.gather(gateway.get("/readyz"), gateway.start("shop/who"))
        assert (ready.status, call.status) == (503, 200)


@workflow.defn(sandboxed=False)
class RunsStubborn:
    @workflow.run
    async def run(self, gate: str) -> None:
        await workflow.execute_activity("stubborn", gate, start_to_close_timeout=timedelta(hours=1))


@activity.defn(no_thread_cancel_exception=True)
def stubborn(gate: str) -> None:
    asyncio.run(Gate(gate).wait(Path(gate).exists))


async def test_an_activity_that_ignores_its_cancel_does_not_hold_the_shutdown(
    cluster, sqlite, gate, caplog
):
    slow = replace(app, handlers=[], workflows=[RunsStubborn], activities=[stubborn])
    async with asyncio.timeout(60), in_process(slow, sqlite, **cluster.settings) as gateway:
        queue = gateway.parts.settings.task_queue
        await cluster.handlers.start_workflow("RunsStubborn", gate.path, id=queue, task_queue=queue)
        await eventually(gate.arrivals)

    assert "A worker did not stop in time" in caplog.text


async def pids_of(process, count):
    seen = set()

    async def all_answer():
        replies = await asyncio.gather(*(process.http.start("shop/who") for _ in range(8)))
        seen.update(reply.json["pid"] for reply in replies)
        return len(seen) == count

    await eventually(all_answer)
    return sorted(seen)


async def test_processes_share_a_port_and_a_ledger_and_end_together(postgres, tmp_path):
    async def ending(how):
        port = free_port()
        settings = {"database": postgres, "processes": 2, "port": port}
        async with GatewayProcess(APP, tmp_path, **settings) as process:
            pids = await pids_of(process, 2)
            assert set(pids) <= {p.pid for p in psutil.Process(process.process.pid).children()}
            calls = (process.http.start("shop/who", id=str(port)) for _ in range(16))
            assert len({reply.json["run"] for reply in await asyncio.gather(*calls)}) == 1

            how(process.process, pids)
            status = await process.ended()
            await eventually(lambda: not accepts(port))
            return status, "ended unexpectedly" in process.output

    assert await asyncio.gather(
        ending(lambda parent, _: parent.terminate()),
        ending(lambda _, children: os.kill(children[0], signal.SIGKILL)),
    ) == [(0, False), (1, True)]


async def test_a_process_that_starts_never_makes_the_shared_socket_block(sqlite, monkeypatch):
    """The mode is common to all copies, so a process that is up would hang in `accept`."""
    dup, modes = socket.socket.dup, set()

    def watched(listener):
        copy = dup(listener)
        modes.add(os.get_blocking(listener.fileno()))
        return copy

    monkeypatch.setattr(socket.socket, "dup", watched)
    async with in_process(app, sqlite):
        assert modes == {False}


async def test_what_stops_every_process_from_starting_is_said_once(postgres, tmp_path):
    process = GatewayProcess(APP, tmp_path, database=postgres, processes=2, require_keys=True)
    process.spawn()

    assert await process.ended() == 1
    (line,) = process.output.splitlines()
    assert "nexusgw key create" in line


@asynccontextmanager
async def no_licence():
    raise RuntimeError("The licence server\nsaid no") from OSError("timed out")
    yield


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"worker_options": {"max_speed": 1}}, "unexpected keyword argument 'max_speed'"),
        ({"workflows": [dict]}, "@workflow.defn"),
        (
            {"worker_options": {"plugins": [SimplePlugin("licence", run_context=no_licence)]}},
            "The licence server said no (timed out)",
        ),
    ],
)
async def test_a_worker_that_cannot_run_ends_the_process_with_one_line(
    cluster, sqlite, change, said
):
    with pytest.raises(SetupError) as raised:
        await in_process(replace(app, **change), sqlite, **cluster.settings).__aenter__()

    assert said in str(raised.value)
    assert "\n" not in str(raised.value)
