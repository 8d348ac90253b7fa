"""A resumed function sees what it saw the first time, in the same order."""

import asyncio
import errno
import json
from contextlib import suppress
from decimal import Decimal

import pydantic
import pytest
from nexusrpc import HandlerError, HandlerErrorType
from temporalio.exceptions import ApplicationError

from harness.run_driver import Driver
from harness.runs import AT_ONCE, Runs
from harness.runs_app import Declined, count
from nexusgw_services.runs.step_errors import freeze, thaw


async def start(gateway, function, **fields):
    run = await Runs(gateway).script(function, retry=AT_ONCE, **fields)
    return run, Driver(gateway, run)


async def finished(gateway, function):
    run, driver = await start(gateway, function)
    await driver.finish()
    return run


def fails(run, name, error):
    def work():
        count(run, name)
        raise error

    return run.step(name, work)


def counted(run, name):
    return run.step(name, lambda: count(run, name))


async def hangs(run, name):
    count(run, name)
    await asyncio.Event().wait()


@pytest.mark.parametrize("cancels_the_loser", [True, False])
async def test_an_event_that_won_a_race_wins_it_on_every_resume(unattended, cancels_the_loser):
    async def function(run):
        expiry = asyncio.create_task(run.sleep(0.5))
        decision = asyncio.create_task(run.wait_for_event("decision"))
        done, _ = await asyncio.wait([expiry, decision], return_when=asyncio.FIRST_COMPLETED)
        if cancels_the_loser:
            expiry.cancel()
        way = "expired" if expiry in done else "approved"
        await counted(run, way)
        await run.sleep(0.6)
        return way

    run, driver = await start(unattended, function)
    await run.event("decision")
    await driver.finish()

    assert (await run.result(), run.did) == ("approved", {"approved": 1})


async def test_the_event_of_a_wait_that_lost_a_race_is_kept(unattended):
    async def function(run):
        waits = [asyncio.create_task(run.wait_for_event(name)) for name in ("yes", "no")]
        [first], [other] = await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
        other.cancel()
        return [first.result(), await run.wait_for_event("yes", timeout=0)]

    run, driver = await start(unattended, function)
    await run.event("no", "first")
    await run.event("yes", "second")
    await driver.finish()

    assert await run.result() == ["first", "second"]


async def test_a_step_that_lost_a_race_does_not_run_again(unattended):
    async def function(run):
        slow = asyncio.create_task(run.step("slow", lambda: hangs(run, "slow")))
        await counted(run, "quick")
        slow.cancel()
        await run.sleep(0)

    assert (await finished(unattended, function)).did == {"slow": 1, "quick": 1}


async def within_timeout(call):
    async with asyncio.timeout(0.05):
        return await call


@pytest.mark.parametrize("limited", [within_timeout, lambda call: asyncio.wait_for(call, 0.05)])
async def test_a_step_that_ran_out_of_time_does_so_again_without_running(unattended, limited):
    async def function(run):
        try:
            await limited(run.step("card", lambda: hangs(run, "card")))
        except TimeoutError:
            await counted(run, "invoice")
        await run.sleep(0)

    run = await finished(unattended, function)

    assert run.did == {"card": 1, "invoice": 1}
    assert [step.get("outcome") for step in await run.history("step")] == ["canceled", None]


@pytest.mark.parametrize("ends_in_time", [True, False])
async def test_a_timer_that_is_early_on_a_resume_changes_nothing(unattended, ends_in_time):
    """A resume is quick, so a timer can fire while another branch's is still being waited for."""

    async def function(run):
        first_time, other_is_over = count(run, "began") == 1, asyncio.Event()

        async def other():
            with suppress(TimeoutError):
                await asyncio.wait_for(run.step("other", asyncio.Event().wait), 0.1)
            other_is_over.set()

        async def pay():
            with suppress(TimeoutError):
                async with asyncio.timeout(None if first_time else 0.01) as limit:
                    await run.step("hold", other_is_over.wait)
                    count(run, "held")
                    if not ends_in_time:
                        if first_time:
                            limit.reschedule(asyncio.get_running_loop().time() + 0.05)
                        await run.step("card", lambda: hangs(run, "card"))
                    return "card"
            return "invoice"

        _, way = await asyncio.gather(other(), pay())
        await run.sleep(0)
        return way

    run = await finished(unattended, function)

    assert await run.result() == ("card" if ends_in_time else "invoice")
    assert (run.did["held"], run.did["card"]) == (2, 0 if ends_in_time else 1)


async def test_a_step_that_outlasted_the_wait_for_it_is_late_on_a_resume_too(unattended):
    async def function(run):
        may_end = asyncio.Event()
        slow = asyncio.create_task(run.step("slow", may_end.wait))
        done, _ = await asyncio.wait([slow], timeout=0.05)

        async def warn():
            may_end.set()
            await slow

        if not done:
            await run.step("warn", warn)
        await run.sleep(0)
        return bool(done)

    assert await (await finished(unattended, function)).result() is False


@pytest.mark.parametrize("resumed_by", ["wait", "retry", "failing fallback"])
async def test_a_failure_that_the_function_went_past_is_remembered(unattended, resumed_by):
    caught = []

    async def function(run):
        def invoice():
            if resumed_by == "failing fallback" and run.attempt == 1:
                raise ConnectionResetError
            count(run, "invoice")

        try:
            await fails(run, "card", Declined("No funds", 51))
        except Declined as error:
            caught.append(error.args)
            await run.step("invoice", invoice)
        if resumed_by == "wait":
            await run.sleep(0)
        elif run.attempt == 1:
            raise ConnectionResetError

    run = await finished(unattended, function)

    assert (run.did, caught) == ({"card": 1, "invoice": 1}, [("No funds", 51)] * 2)
    history = await run.history()
    assert [entry["name"] for entry in history if entry.get("outcome") == "failed"] == ["card"]
    assert "No funds" not in json.dumps(history)


async def reraised(run, card):
    try:
        await card
    except OSError:
        await run.log("The card failed")
        raise


async def replaced(run, card):
    with suppress(OSError):
        return await card
    raise RuntimeError


async def tidied(run, card):
    try:
        await card
    finally:
        await counted(run, "tidy")


async def grouped(run, card):
    async def beside():
        if run.attempt == 1:
            await asyncio.Event().wait()

    async with asyncio.TaskGroup() as group:
        group.create_task(run.step("beside", beside))
        group.create_task(card)


@pytest.mark.parametrize("around", [reraised, replaced, tidied, grouped])
async def test_a_failure_that_ended_the_attempt_is_tried_again(unattended, around):
    async def function(run):
        def card():
            if count(run, "card") == 1:
                raise ConnectionResetError

        await around(run, run.step("card", card))

    run = await finished(unattended, function)

    assert (await run.ending(), run.did["card"]) == ("succeeded", 2)
    assert not [step for step in await run.history("step") if "outcome" in step]


async def test_a_step_that_is_tried_again_remembers_the_failures_inside_it(unattended):
    async def function(run):
        async def pay():
            with suppress(Declined):
                await fails(run, "card", Declined())
            await counted(run, "invoice")
            if run.attempt == 1:
                raise ConnectionResetError

        await run.step("pay", pay)

    assert (await finished(unattended, function)).did == {"card": 1, "invoice": 1}


async def in_turn(run, n, first_time):
    await run.step(f"prepare {n}", lambda: asyncio.sleep((3 - n) / 100))


async def in_any_order(run, n, first_time):
    await asyncio.sleep((3 - n if first_time() else n) / 100)


@pytest.mark.parametrize("before", [in_turn, in_any_order])
async def test_branches_that_share_a_name_get_their_own_results(unattended, before):
    async def function(run):
        first_time = count(run, "began") == 1

        async def branch(n):
            await before(run, n, lambda: first_time)
            return await run.step("charge", lambda: [n, count(run, n)])

        charged = await asyncio.gather(*map(branch, range(4)))
        await run.sleep(0)
        return charged

    assert await (await finished(unattended, function)).result() == [[n, 1] for n in range(4)]


async def test_bare_steps_that_start_in_another_order_get_their_own_results(unattended):
    async def function(run):
        order = [0, 1, 2] if count(run, "began") == 1 else [2, 0, 1]
        tasks = {n: asyncio.create_task(run.step("charge", lambda n=n: n)) for n in order}
        charged = [await tasks[n] for n in range(3)]
        await run.sleep(0)
        return charged

    assert await (await finished(unattended, function)).result() == [0, 1, 2]


async def test_a_branch_whose_arguments_change_keeps_its_steps(unattended):
    async def function(run):
        async def branch(n, began):
            return await run.step("charge", lambda: [n, count(run, n)])

        began = count(run, "began")
        charged = await asyncio.gather(branch(0, began), branch(1, began))
        await run.sleep(0)
        return charged

    assert await (await finished(unattended, function)).result() == [[0, 1], [1, 1]]


async def test_branches_that_a_resume_cannot_tell_apart_fail_the_run_clearly(unattended):
    async def function(run):
        others_turn = asyncio.Event()

        async def branch(n):
            if n != run.attempt:
                await others_turn.wait()
            await run.step("charge", lambda: 1 / (n == 1))
            others_turn.set()

        await asyncio.gather(branch(1), branch(2))

    run = await finished(unattended, function)

    assert "Concurrent branches share the name 'charge'" in (await run.outcome()).message


async def test_a_function_that_has_lost_a_step_and_gained_one_goes_on(unattended):
    async def function(run):
        await counted(run, "old" if count(run, "began") == 1 else "new")
        await counted(run, "kept")
        await run.sleep(0)

    run = await finished(unattended, function)

    assert run.did == {"began": 2, "old": 1, "new": 1, "kept": 1}


async def test_a_resume_repeats_no_report_of_a_branch_beside_the_wait(unattended):
    async def function(run):
        async def branch():
            await counted(run, "hold")
            await run.log("Held")

        await asyncio.gather(run.sleep(0), branch())
        await run.log("Done")

    logged = await (await finished(unattended, function)).history("log")

    assert [line["value"]["message"] for line in logged] == ["Held", "Done"]


class Refused(Exception):
    def __init__(self, *, code, amount):
        super().__init__(f"Refused with {code}")
        self.code, self.amount = code, amount


@pytest.mark.parametrize(
    "error",
    [
        KeyError("thanks \ud83d"),
        Refused(code=51, amount=Decimal("19.99")),
        FileNotFoundError(errno.ENOENT, "No such file", "a.csv"),
        ApplicationError("No funds", type="Declined", non_retryable=True),
        HandlerError("Busy", type=HandlerErrorType.UNAVAILABLE),
        json.JSONDecodeError("Expecting value", "x", 0),
        ExceptionGroup("both", [Declined("a"), TimeoutError()]),
    ],
    ids=lambda error: type(error).__name__,
)
def test_an_exception_comes_back_with_its_class_its_text_and_its_attributes(error):
    thawed = thaw(freeze(error))

    assert (repr(thawed), str(thawed)) == (repr(error), str(error))
    assert vars(thawed).items() <= vars(error).items()
    for name in ("code", "amount", "errno", "type", "non_retryable", "lineno"):
        assert getattr(thawed, name, None) == getattr(error, name, None)


def test_an_attribute_with_no_form_in_json_is_left_out_of_an_exception():
    assert vars(thaw(freeze(Refused(code=51, amount=object())))) == {"code": 51}


def test_an_exception_that_cannot_be_made_again_comes_back_as_its_base_class():
    with pytest.raises(pydantic.ValidationError) as raised:
        pydantic.TypeAdapter(int).validate_python("five")

    thawed = thaw(freeze(raised.value))

    assert (type(thawed), str(thawed)) == (ValueError, str(raised.value))
