"""`dev` and the edits that are made while it runs."""

import os

import psutil
import pytest

import nexusgw
from harness.gateways import NEXUSGW
from harness.installs import Dev
from harness.names import accepts
from harness.waiting import eventually

pytestmark = pytest.mark.slow

SERVICE = """
from nexusrpc.handler import StartOperationContext, service_handler, sync_operation
from temporalio import nexus, workflow

import nexusgw
from wording import WORD


@workflow.defn
class Wait:
    done = False

    @workflow.signal
    def finish(self) -> None:
        self.done = True

    @workflow.run
    async def run(self) -> str:
        await workflow.wait_condition(lambda: self.done)
        return WORD


@service_handler(name="words")
class Words:
    @sync_operation
    async def now(self, ctx: StartOperationContext, input: None) -> str:
        return WORD

    @sync_operation
    async def finish(self, ctx: StartOperationContext, input: None) -> None:
        await nexus.client().get_workflow_handle("wait").signal(Wait.finish)

    @nexus.workflow_run_operation
    async def later(
        self, ctx: nexus.WorkflowRunOperationContext, input: None
    ) -> nexus.WorkflowHandle[str]:
        return await ctx.start_workflow(Wait.run, id="wait")


app = nexusgw.App(handlers=[Words()], workflows=[Wait])
"""


@pytest.fixture
def save(tmp_path):
    def save(text):
        """Each version has the same time, as have two saves within a second."""
        (draft := tmp_path / "draft").write_text(text)
        os.utime(draft, (0, 0))
        draft.replace(tmp_path / "wording.py")

    (tmp_path / "words.py").write_text(SERVICE)
    save('WORD = "one"')
    return save


def dev_of(folder, *flags):
    return Dev(NEXUSGW, folder, "words:app", *flags)


async def test_a_reload_keeps_open_operations_and_recovers_from_mistakes(save, tmp_path):
    async def reloaded(times):
        await eventually(lambda: dev.output.count("Reloaded.") == times)

    async with dev_of(tmp_path, "--reload") as dev, nexusgw.Client(dev.http.url) as client:
        handle = await client.start("words/later")
        save('WORD = "two"')
        await reloaded(1)
        assert await client.call("words/now") == "two"

        save('WORD = "three')
        await eventually(lambda: "Save a fix" in dev.output)
        assert "SyntaxError: unterminated string literal (detected at line 1)" in dev.output
        assert not accepts(dev.port)

        (tmp_path / "nexusgw.toml").write_text("lease = 5")
        await eventually(lambda: "Bad settings: lease" in dev.output)
        (tmp_path / "nexusgw.toml").unlink()
        save('WORD = "four"')
        await client.call("words/finish")
        assert await handle.result() == "four"

        children = psutil.Process(dev.process.pid).children(recursive=True)
        assert await dev.stop() == 0
        await eventually(lambda: not any(map(is_alive, children)))
        assert dev.output.count("Starting Temporal") == dev.output.count("Ctrl-C stops") == 1
        assert "\nTraceback" not in dev.output
        assert "worker shutdown" not in dev.output


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


async def test_without_the_flag_it_says_once_that_the_code_has_changed(save, tmp_path):
    async with dev_of(tmp_path) as dev, nexusgw.Client(dev.http.url) as client:
        save('WORD = "two"')
        await eventually(lambda: "wording.py has changed" in dev.output)
        save('WORD = "three"')
        assert await client.call("words/now") == "one"
        assert await dev.stop() == 0
        assert dev.output.count("--reload") == 1
