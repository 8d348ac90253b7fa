"""Run benchmark suites. The exit status is 1 if a bound is missed or an answer is wrong."""

import argparse
import asyncio
import json
import os
import platform
import re
import sys
import time
from pathlib import Path
from types import ModuleType

import psutil
from rich.console import Console

from loadtest.bench import report, suites
from loadtest.bench.frame import Samples, WrongAnswers, measure
from loadtest.bench.stage import staged
from loadtest.bench.suites import NAMES


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m loadtest.bench", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"of: {', '.join(NAMES)}")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=int, default=5, help="for each contender in a round")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write every figure here")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(NAMES):
        parser.error(f"no suite {', '.join(sorted(unknown))}; choose from {', '.join(NAMES)}")
    if min(arguments.rounds, arguments.seconds) < 1:
        parser.error("--rounds and --seconds must be at least 1")
    return arguments


async def main(arguments: argparse.Namespace) -> bool:
    console = Console(highlight=False, width=None if sys.stdout.isatty() else 120)
    conditions = {
        "machine": _machine(),
        "load_before": round(os.getloadavg()[0], 2),
        "rounds": arguments.rounds,
        "seconds": arguments.seconds,
    }
    console.print(", ".join(f"{name} {value}" for name, value in conditions.items()))
    results, all_ran = {}, True
    for name in arguments.suites or NAMES:
        suite = suites.load(name)
        if not arguments.suites and getattr(suite, "BY_NAME_ONLY", False):
            continue
        began = time.monotonic()
        console.print(f"\n[bold]{name}[/]: {suite.__doc__.splitlines()[0]}")
        try:
            samples = await _run(suite, arguments.rounds, arguments.seconds)
        except WrongAnswers as error:
            console.print(f"{name} has no figures. {error}", style="bold red", markup=False)
            all_ran = False
            continue
        console.print(report.contenders_table(samples))
        if suite.BOUNDS:
            console.print(report.bounds_table(samples, suite.BOUNDS))
        console.print(f"{name} took {time.monotonic() - began:.0f} s")
        results[name] = report.as_json(samples, suite.BOUNDS)
        if arguments.json:
            arguments.json.write_text(json.dumps({**conditions, "suites": results}, indent=2))
    return all_ran and all(t["met"] for result in results.values() for t in result["bounds"])


async def _run(suite: ModuleType, rounds: int, seconds: int) -> Samples:
    async with staged() as stage:
        contenders = await suite.contenders(stage)
        return await measure(contenders, min(rounds, getattr(suite, "ROUNDS", rounds)), seconds)


def _machine() -> str:
    details = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", details.read_text()) if details.exists() else None
    return (
        f"{os.cpu_count()} cores ({model[1] if model else platform.machine()}), "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, "
        f"{platform.system()}, Python {platform.python_version()}"
    )


if __name__ == "__main__":
    sys.exit(0 if asyncio.run(main(parse_arguments())) else 1)
