"""`nexusgw dev`, from the source tree and as people install it."""

import shutil
import sysconfig
import venv

import psutil
import pytest
from temporalio.client import Client

from harness.gateways import NEXUSGW, ROOT
from harness.installs import PIP, Dev, run
from harness.names import accepts
from harness.waiting import eventually

pytestmark = pytest.mark.slow


async def test_ctrl_c_stops_all_of_it_and_the_next_run_remembers(tmp_path):
    call = ("greeter/greet_later", {"name": "Ada"})
    async with Dev(NEXUSGW, tmp_path) as dev:
        assert await dev.run_printed("curl") == '{"message":"Hello, Ada!"}'
        first = await dev.http.call(*call, id="once")
        children = psutil.Process(dev.process.pid).children(recursive=True)

        assert await dev.stop() == 0
        assert children
        assert not any(child.is_running() for child in children)
        assert not any(map(accepts, (dev.port, *(dev.temporal + n for n in (0, 10, 1000)))))
        assert dev.output.endswith("Ctrl-C stops all of it.\n")  # It stops without a word.
        assert "Traceback" not in dev.output

        await dev.start()
        again = await dev.http.start(*call, id="once")
        assert (again.replayed, again.body) == (True, first.body)
        workflow = (await dev.http.operation(first.token))["workflow"]
        client = await Client.connect(f"127.0.0.1:{dev.temporal}", namespace="gateway")
        assert await client.get_workflow_handle(workflow["id"]).result() == first.json

    await eventually(lambda: not accepts(dev.temporal))  # Even kill -9 takes Temporal along.


@pytest.fixture(scope="module")
async def repository(tmp_path_factory):
    """A git repository of the sources as they are now, committed or not."""
    folder = tmp_path_factory.mktemp("repository")
    for name in ("gateway", "services", "proto"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Sources"]):
        await run(*git, *arguments, cwd=folder)
    return folder


async def test_a_git_install_runs_beside_packages_named_like_its_folders(repository, tmp_path):
    prefix, project = tmp_path / "venv", tmp_path / "project"
    requirement = f"git+{repository.as_uri()}"
    venv.create(prefix, symlinks=True)
    await run(*PIP, "--python", prefix / "bin/python", "install", "--no-deps", requirement)
    # The dependencies are borrowed. Python reads no .pth file there, so the source tree stays out.
    [packages] = prefix.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    for decoy in ("gateway", "services", "proto"):
        (project / decoy).mkdir(parents=True)
        (project / decoy / "__init__.py").write_text("raise SystemExit('A decoy was imported')")

    installed = {path.name for path in packages.iterdir() if not path.suffix}
    assert installed == {"nexusgw", "nexusgw_services", "nexusgw_proto"}
    async with Dev([prefix / "bin/nexusgw"], project) as dev:
        assert await dev.run_printed("caller 127") == "Hello, Ada!\nHello at last, Ada!\n"
