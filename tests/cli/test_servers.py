"""`serve` and `worker`, and what every server says when it cannot start."""

import asyncio
import socket

import pytest

from harness.gateways import GatewayProcess, WorkerProcess, nexusgw
from harness.names import free_port, unique
from nexusgw.base.settings import SetupError
from nexusgw.runtime.load import EXAMPLE, load_app

FORGETFUL = """
import nexusgw
from nexusgw_services.example.service import Greeter

app = nexusgw.App(handlers=[Greeter()])
"""


@pytest.mark.slow
async def test_a_server_that_cannot_start_says_why_in_one_line(tmp_path):
    (tmp_path / "forgetful.py").write_text(FORGETFUL)
    (tmp_path / "a-file").touch()
    busy = free_port(10, 1000)
    cases = {
        f"serve --port {busy}": f"Cannot listen on 127.0.0.1:{busy}: Address already in use.",
        f"dev --temporal-port {busy}": "choose another --temporal-port.",
        f"dev --temporal-port {free_port(10, 1000)} --data a-file": "Choose another --data.",
        "dev absent:app": "No module 'absent'",
        "serve forgetful": "starts workflow GreetLater, which is not registered.",
        "worker": "Give --temporal HOST:PORT.",
    }
    with socket.create_server(("127.0.0.1", busy)):
        runs = (nexusgw(*case.split(), cwd=tmp_path, port=free_port()) for case in cases)
        for ran, text in zip(await asyncio.gather(*runs), cases.values(), strict=True):
            assert (ran.status, ran.out, ran.err.count("\n")) == (1, "", 1), ran
            assert text in ran.err


@pytest.mark.parametrize(
    ("reference", "source", "text"),
    [
        ("raising:app", "\n1 / 0", "failed at raising.py:2: ZeroDivisionError"),
        ("./needy.py", "import absent_library", "No module named 'absent_library'"),
        ("unfinished:app", "def f(", "SyntaxError"),
        ("misnamed:app", "import nexusgw\nmine = nexusgw.App()", "Try misnamed:mine."),
        ("appless", "app = 1", "Add: app = nexusgw.App"),
        ("two words:app", "", "is not MODULE:APP"),
    ],
)
def test_a_wrong_app_is_explained(reference, source, text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    name = reference.partition(":")[0].removeprefix("./").removesuffix(".py")
    (tmp_path / f"{name}.py").write_text(source)
    with pytest.raises(SetupError, match=text):
        load_app(reference)


@pytest.mark.slow
async def test_a_worker_runs_the_workflows_of_a_host_that_has_none(cluster, tmp_path):
    settings = cluster.settings | {"task_queue": unique("queue")}
    async with GatewayProcess(EXAMPLE, tmp_path, workers=False, **settings) as gateway:
        started = await gateway.http.start("greeter/greet_later", {"name": "Ada"})
        waiting = await gateway.http.get(f"/operations/{started.token}/result")
        assert (started.status, waiting.status) == (201, 202)
        async with WorkerProcess(EXAMPLE, tmp_path, **settings) as worker:
            result = await gateway.http.result(started.token)
            assert result.json == {"message": "Hello at last, Ada!"}
            assert await asyncio.gather(worker.stop(), gateway.stop()) == [0, 0]
