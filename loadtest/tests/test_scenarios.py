"""The locust scenarios pass on right answers and fail on wrong ones. No speed is asserted."""

import asyncio
import subprocess

import pytest

from harness.gateways import ROOT, environment
from loadtest.scenarios.answers import matches
from loadtest.scenarios.stack import dev_stack

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
async def stack(tmp_path_factory):
    async with dev_stack(tmp_path_factory.mktemp("stack")) as stack:
        yield stack


async def locust(stack, *arguments, **variables):
    """Each scenario gets one user, who finishes the play that is under way when the time is up."""
    command = [*stack.locust, "--users=5", "--spawn-rate=5", "--run-time=1s", *arguments]
    options = {"cwd": ROOT, "env": environment(**variables), "text": True}
    ran = await asyncio.to_thread(subprocess.run, command, capture_output=True, **options)
    return ran.returncode, ran.stdout + ran.stderr


async def test_right_answers_pass_and_the_report_keeps_the_key_out(stack, tmp_path):
    grants = {"name": "load", "allow": ["main/*/*"], "organisations": ["demo"]}
    key = (await stack.http.post("/admin/keys", grants)).json
    status, said = await locust(stack, f"--html={tmp_path}/report.html", key=key["secret"])
    assert status == 0, said
    report = (tmp_path / "report.html").read_text()
    for name in ("Synchronous", "Duplicates", "Callbacks", "Workflows", "Ingest"):
        assert f'"name": "{name}"' in report
    assert key["secret"] not in report


async def test_each_scenario_catches_a_wrong_answer(stack):
    nowhere = {"check": {"key": "level", "operator": "in", "value": ["never"]}}
    route = {"type": "route", "routes": [{"name": "none", "filter": nowhere, "next": ["keep"]}]}
    pipeline = {"organisationId": "a", "projectId": "b", "pipelineId": "c", "startNodeId": "drop"}
    pipeline["nodes"] = {"drop": route, "keep": {"type": "end", "target_id": "archive"}}
    pipeline["targets"] = {"archive": {"type": "object"}}
    assert (await stack.http.start("pipeline/put", pipeline)).status == 200

    others = ['--body={"name": "Ada"}', '--async-body={"name": "Ada"}', "--pipeline=a/b/c"]
    status, said = await locust(stack, *others)
    assert status == 1
    for name in ("Synchronous", "Duplicates", "Workflows"):
        assert f"""{name}: WrongAnswer('Expected {{"message": "Hello, {{id}}!"}}, got""" in said
    assert """Callbacks: WrongAnswer('Expected {"message": "Hello at last, {id}!"}, got""" in said
    assert """Ingest: WrongAnswer("The event's deliveries are []")""" in said


async def test_a_storm_catches_copies_that_each_ran(stack):
    without_idempotency = ["--operation=pipeline/list", "--body={}", "--expect={}"]
    status, said = await locust(stack, *without_idempotency, "Duplicates")
    assert status == 1
    assert "10 copies were answered as the first" in said


def test_an_answer_may_have_more_fields_but_no_other_values():
    assert matches({"a": [{"b": 1, "id": "made up"}]}, {"a": [{"b": 1}]})
    for wrong in ({}, {"a": []}, {"a": [{"b": True}]}, {"a": [{"b": "1"}]}, {"a": None}, None):
        assert not matches(wrong, {"a": [{"b": 1}]})
