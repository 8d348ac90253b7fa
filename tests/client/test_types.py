"""Type checkers know each call's result, and reject a wrong input."""

import re
import subprocess
import sys

import pytest

PROGRAM = """
from dataclasses import dataclass
from typing import Any, assert_type

import nexusrpc
from nexusrpc.handler import OperationHandler, operation_handler, sync_operation
from nexusrpc.handler import StartOperationContext as Context
from temporalio import nexus

import nexusgw


@dataclass
class Charge:
    cents: int


@nexusrpc.service
class Bank:
    charge: nexusrpc.Operation[Charge, str]


class Handler:
    @sync_operation
    async def awaited(self, ctx: Context, input: Charge) -> str:
        raise NotImplementedError

    @sync_operation
    def threaded(self, ctx: Context, input: Charge) -> str:
        raise NotImplementedError

    @operation_handler
    def by_hand(self) -> OperationHandler[Charge, str]:
        raise NotImplementedError

    @nexus.workflow_run_operation
    async def backed(
        self, ctx: nexus.WorkflowRunOperationContext, input: Charge
    ) -> nexus.WorkflowHandle[str]:
        raise NotImplementedError


async def main(client: nexusgw.Client, blocking: nexusgw.BlockingClient) -> None:
    assert_type(await client.call("bank/charge"), Any)
    assert_type(await client.handle("token", result_type=str).result(), str)
    await client.call(Bank.charge, Charge(1), request_id=1)  # wrong
"""
FOR_EACH = """
    assert_type(await client.call(OPERATION, Charge(1), request_id="1"), str)
    assert_type(await (await client.start(OPERATION, Charge(1))).result(), str)
    assert_type(blocking.call(OPERATION, Charge(1)), str)
    assert_type(blocking.start(OPERATION, Charge(1)).result(), str)
    await client.call(OPERATION, 1)  # wrong
    await client.start(OPERATION)  # wrong
    blocking.call(OPERATION, 1)  # wrong
"""
OPERATIONS = "Bank.charge Handler.awaited Handler.threaded Handler.by_hand Handler.backed"


@pytest.mark.slow
@pytest.mark.parametrize(
    "checker", [["mypy", "--strict"], ["basedpyright", "--pythonpath", sys.executable]]
)
def test_exactly_the_wrong_lines_are_errors(checker, tmp_path):
    program = PROGRAM + "".join(FOR_EACH.replace("OPERATION", o) for o in OPERATIONS.split())
    (tmp_path / "program.py").write_text(program)
    command = [sys.executable, "-m", *checker, "program.py"]
    said = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout

    rejected = {int(line) for line in re.findall(r"program\.py:(\d+):(?:\d+ -)? error", said)}
    lines = enumerate(program.splitlines(), 1)
    assert rejected == {number for number, line in lines if line.endswith("# wrong")}, said
