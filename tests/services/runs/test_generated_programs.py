"""Generated functions, each resumed after every single thing that it sees."""

import asyncio
import itertools
import random
from collections import Counter

import pytest

from harness.run_driver import Driver
from harness.runs import Runs
from harness.runs_app import Declined

LEAVES = ["step", "step", "failing", "sleep", "event", "timed out", "nested"]
FORKS = ["sequence", "gather", "task group", "as_completed", "race", "wait for all", "wait_for"]
RETRY = {"initialDelay": "0s", "maxAttempts": 100}


def generate(rng, numbers, depth):
    if depth == 0 or rng.random() < 0.1:
        return rng.choice(LEAVES), next(numbers), ()
    parts = tuple(generate(rng, numbers, depth - 1) for _ in range(rng.randint(2, 3)))
    return rng.choice(FORKS), next(numbers), parts


class Program:
    """Every step has the same name, and its work takes another time on each try."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.tree = generate(self.rng, itertools.count(), depth=2 + seed % 2)
        self.longest, self.tries, self.mixed_up = [], Counter(), []

    def attempt(self):
        self.seen, self.news = [], asyncio.Event()
        return self.news

    async def __call__(self, run):
        seen, news = self.seen, self.news

        def see(number, value):
            seen.append((number, value))
            if len(seen) > len(self.longest):
                news.set()
            return value

        async def work(number, fails=False):
            self.tries[number] += 1
            await asyncio.sleep(self.rng.random() / 200)
            if fails:
                raise Declined(number, self.tries[number])
            return [number, self.tries[number]]

        async def leaf(kind, number):
            match kind:
                case "step":
                    value = await run.step("step", lambda: work(number))
                case "nested":
                    value = await run.step("step", lambda: run.step("in", lambda: work(number)))
                case "failing":
                    try:
                        await run.step("step", lambda: work(number, fails=True))
                    except Declined as error:
                        value = list(error.args)
                case "timed out":
                    with pytest.raises(TimeoutError):
                        async with asyncio.timeout(0.01):
                            await run.step(f"hang {number}", asyncio.Event().wait)
                    return None
                case "sleep":
                    return await run.sleep(number % 3 / 100)
                case "event":
                    return await run.wait_for_event("event")
            if value[0] != number:
                self.mixed_up.append(f"{number} was given the result of {value[0]}")
            return value

        async def fork(kind, parts):
            match kind:
                case "sequence":
                    return [await node(*part) for part in parts]
                case "wait_for":
                    return [await asyncio.wait_for(node(*part), 100) for part in parts]
                case "gather":
                    return await asyncio.gather(*(node(*part) for part in parts))
                case "task group":
                    async with asyncio.TaskGroup() as group:
                        tasks = [group.create_task(node(*part)) for part in parts]
                    return [task.result() for task in tasks]
            started = self.rng.sample(parts, len(parts)) if kind == "as_completed" else parts
            tasks = [asyncio.create_task(node(*part)) for part in started]
            try:
                if kind == "as_completed":
                    return [await task for task in asyncio.as_completed(tasks)]
                when = asyncio.FIRST_COMPLETED if kind == "race" else asyncio.ALL_COMPLETED
                done, _ = await asyncio.wait(tasks, return_when=when)
                return [task.result() if task in done else "lost" for task in tasks]
            finally:
                for task in tasks:
                    task.cancel()

        async def node(kind, number, parts):
            value = await (fork(kind, parts) if parts else leaf(kind, number))
            if number % 4 == 0:
                await run.log("Seen")
            return see(number, [number, value])

        return await node(*self.tree)


@pytest.mark.parametrize(
    "seed", [*range(6), *(pytest.param(n, marks=pytest.mark.slow) for n in range(6, 40))]
)
async def test_a_function_sees_the_same_wherever_it_is_resumed(unattended, seed):
    program = Program(seed)
    run = await Runs(unattended).script(program, retry=RETRY)
    driver, events = Driver(unattended, run), itertools.count()
    while True:
        verdict = await driver.attempt(dies_at=program.attempt())
        shared = min(len(program.seen), len(program.longest))
        assert program.seen[:shared] == program.longest[:shared], program.tree
        assert program.mixed_up == []
        program.longest = max(program.longest, program.seen, key=len)
        if verdict and verdict.next == "end":
            break
        while verdict and (verdict := await driver.resolve()).next == "wait":
            await run.event("event", next(events))

    assert await run.result() == program.longest[-1][1]
