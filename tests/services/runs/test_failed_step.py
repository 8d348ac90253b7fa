"""A failed attempt names the step that is to blame, however the failure reached the top."""

import asyncio

import pytest

from nexusgw import FinalError


def decline():
    raise ValueError("declined")


async def hang():
    await asyncio.Event().wait()


async def in_a_task_group(run):
    async with asyncio.TaskGroup() as group:
        group.create_task(run.step("bystander", hang))
        group.create_task(run.step("charge", decline))


async def wrapped(run):
    try:
        await run.step("charge", decline)
    except ValueError as error:
        raise FinalError("No money") from error


async def raised_again_after_a_failed_clean_up(run):
    try:
        await run.step("charge", decline)
    except ValueError:
        await asyncio.gather(run.step("undo", decline), return_exceptions=True)
        raise


async def under_its_own_timeout(run):
    async with asyncio.timeout(None) as limit:

        async def charge():
            limit.reschedule(0)
            await hang()

        await run.step("charge", charge)


async def after_a_failure_that_was_dealt_with(run):
    await asyncio.gather(run.step("charge", decline), return_exceptions=True)
    raise KeyError("unrelated")


@pytest.mark.parametrize(
    ("function", "step"),
    [
        (in_a_task_group, "charge"),
        (wrapped, "charge"),
        (raised_again_after_a_failed_clean_up, "charge"),
        (under_its_own_timeout, "charge"),
        (after_a_failure_that_was_dealt_with, None),
    ],
)
async def test_the_error_names_its_step(runs, function, step):
    run = await runs.script(function, retry={"maxAttempts": 1})

    assert (await run.get(state="failed"))["error"].get("step") == step
