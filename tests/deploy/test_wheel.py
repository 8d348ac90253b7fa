"""The wheel, installed alone in an empty environment and run outside the checkout."""

import re
import venv
import zipfile

import pytest

from harness.gateways import ROOT
from harness.installs import PIP, Dev, run, without_checkout
from harness.names import free_port
from harness.pages import Server
from harness.pipelines import Pipeline, hook
from harness.runs import Runs

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

LINK = re.compile(r'(?:href|src)="(/console/static/[^"?]+|/console[^"?#]*(?="))')
APP = """
import nexusgw
from nexusgw_services.example.service import Greeter, GreetLater

async def double(run, number: int):
    return await run.step("double", lambda: 2 * number)

app = nexusgw.App(handlers=[Greeter()], workflows=[GreetLater], runs={"double": double})
"""


@pytest.fixture(scope="module")
async def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    await run(*PIP, "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    [wheel] = folder.glob("*.whl")
    return wheel


@pytest.fixture(scope="module")
async def dev(wheel, tmp_path_factory):
    prefix, project = tmp_path_factory.mktemp("venv"), tmp_path_factory.mktemp("project")
    venv.create(prefix, symlinks=True)
    # The lock only chooses versions. What is installed is what the wheel asks for.
    options = ["--no-compile", "--constraint", ROOT / "requirements.lock"]
    await run(*PIP, "--python", prefix / "bin/python", "install", *options, wheel)
    (project / "shop.py").write_text(APP)
    async with Dev([prefix / "bin/nexusgw"], project, "shop:app") as dev:
        dev.bin, dev.project = prefix / "bin", project
        yield dev


async def test_it_holds_every_file_of_the_packages(wheel):
    tracked = await run("git", "ls-files", "gateway", "services", "proto", cwd=ROOT)
    packaged = {name.partition("/")[2] for name in tracked.splitlines()}
    assert packaged - set(zipfile.ZipFile(wheel).namelist()) == set()


async def test_a_workflow_and_curl_call_through_it(dev):
    caller = ["-m", "nexusgw_services.example.caller", f"127.0.0.1:{dev.temporal}"]
    printed = await run(dev.bin / "python", *caller, cwd=dev.project)
    assert printed == "Hello, Ada!\nHello at last, Ada!\n"
    assert (await dev.http.call("greeter/greet", {"name": "Bo"})).json == {"message": "Hello, Bo!"}


async def test_a_pipeline_delivers_and_its_dead_letter_is_merged(dev, receiver):
    pipeline = Pipeline(dev.http)
    await pipeline.put({"hook": hook(receiver, "/events")})
    receiver.answers["/events"] = 400
    await pipeline.ingest({"level": "error"})
    await pipeline.has_letters(1)
    receiver.answers["/events"] = 200
    await pipeline.merge()
    assert [got.json for got in await receiver.got("/events", 2)] == [{"level": "error"}] * 2


async def test_a_gateway_without_the_app_checks_a_run_that_a_worker_then_runs(dev, tmp_path):
    """Only such a gateway validates a payload against a JSON schema."""
    port, database = free_port(), f"sqlite:///{dev.project}/.nexusgw/gateway.db"
    command = [dev.bin / "nexusgw", "serve", "--no-workers", f"--port={port}"]
    command += [f"--database={database}", f"--temporal=127.0.0.1:{dev.temporal}"]
    command += ["--namespace=gateway"]
    async with Server(command, tmp_path, port, env=without_checkout()) as gateway:
        runs = Runs(gateway.http)
        assert "expected type integer" in (await runs.execute("double", "many")).message
        assert await (await runs.start("double", 21)).result() == 42


async def test_the_catalogue_is_served_and_read_by_the_command(dev):
    document = (await dev.http.get("/nexus/endpoints/main/openapi.json")).json
    assert any(path.endswith("greeter/greet") for path in document["paths"])
    show = ["endpoint", "show", "main", "--url", dev.http.url]
    assert "greet_later" in await run(dev.bin / "nexusgw", *show, cwd=dev.project)


async def test_every_page_and_file_that_the_console_links_to_opens(dev):
    await dev.http.call("greeter/greet", {"name": "Ada"})
    waiting, seen = {"/console/operations"}, set()
    while waiting:
        seen.add(path := waiting.pop())
        reply = await dev.http.get(path)
        assert reply.status < 400, path
        waiting |= set(LINK.findall(reply.body.decode(errors="replace"))) - seen
    assert {"/console/pipelines", "/console/runs", "/console/dead-letters"} <= seen
    assert any(path.endswith(".css") for path in seen)
