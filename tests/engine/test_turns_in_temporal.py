"""Real workflows whose calls must wait, on both routes."""

import asyncio

import pytest
from temporalio import workflow
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

from harness import turns
from harness.gateways import in_process
from harness.names import unique
from harness.temporal import both_routes
from harness.turns import Desk
from harness.waiting import eventually

CAP = 5


@workflow.defn
class ChargeAll:
    @workflow.run
    async def run(self, endpoint: str, orders: list[dict], headers: dict[str, str]) -> list[str]:
        bank = workflow.create_nexus_client(service="bank", endpoint=endpoint)
        calls = (bank.execute_operation("charge", order, headers=headers) for order in orders)
        return await asyncio.gather(*calls)


@pytest.fixture(scope="module")
async def bank(cluster, tmp_path_factory):
    database, queue = f"sqlite:///{tmp_path_factory.mktemp('gateway')}/gateway.db", unique("shop")
    policies, runner = {"bank/*": {"max_concurrency": CAP}}, UnsandboxedWorkflowRunner()
    async with (
        in_process(turns.app, database, policies=policies, **cluster.settings) as gateway,
        cluster.endpoint_for(gateway) as endpoint,
        Worker(cluster.callers, task_queue=queue, workflows=[ChargeAll], workflow_runner=runner),
    ):

        def charge(orders, headers=None):
            args = [endpoint.spec.name, orders, headers or {}]
            return cluster.callers.start_workflow(
                ChargeAll.run, args=args, id=unique("shop"), task_queue=queue
            )

        gateway.charge = charge
        yield gateway


@both_routes
async def test_a_workflow_can_put_a_call_off(bank):
    desk = Desk(bank)
    handle = await bank.charge([desk.order("later")], {"Nexusgw-Delay": "200ms"})
    assert await handle.result() == ["later"]
    [row] = (await bank.get("/admin/operations", workflow_id=handle.id)).json["items"]
    operation = await bank.parts.ledger.by_token(row["token"])
    assert operation.began_at >= operation.created_at + 200


@pytest.mark.slow
@both_routes
async def test_a_thousand_calls_under_a_cap_of_five_never_open_temporals_breaker(bank):
    """The bank is shut until all have been accepted, so each has waited as long as can be."""
    desk = Desk(bank)
    names = [[f"{shop}-{n}" for n in range(25)] for shop in range(40)]
    handles = [await bank.charge([desk.order(n, held=True) for n in some]) for some in names]

    async def are_all_accepted():
        pending = [(await h.describe()).raw_description.pending_nexus_operations for h in handles]
        # On a busy machine, Temporal itself may be too slow to hand a task over.
        failures = {op.last_attempt_failure.message for ops in pending for op in ops}
        assert failures <= {"", "upstream timeout"}
        assert not [op for ops in pending for op in ops if op.blocked_reason]
        await asyncio.sleep(1)  # To ask more often would slow Temporal down.
        return sum(bool(op.operation_token) for ops in pending for op in ops) == 1000

    await eventually(are_all_accepted, 240)
    assert len(desk.began) == CAP
    desk.let_go(*(name for some in names for name in some))
    assert [await handle.result() for handle in handles] == names
    assert (desk.most, len(desk.began)) == (CAP, 1000)
