"""Run benchmark suites. The exit status is 1 if a target is missed or an answer is wrong."""

import argparse
import asyncio
import json
import os
import pkgutil
import platform
import sys
import time
from importlib import import_module
from pathlib import Path

from rich.console import Console

from loadtest.bench import report, suites
from loadtest.bench.frame import WrongAnswers, measure
from loadtest.bench.stage import staged

SUITES = [module.name for module in pkgutil.iter_modules(suites.__path__)]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m loadtest.bench", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"of: {', '.join(SUITES)}")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=int, default=5, help="for each contender in a round")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write every figure here")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(SUITES):
        parser.error(f"no suite {', '.join(sorted(unknown))}; choose from {', '.join(SUITES)}")
    if min(arguments.rounds, arguments.seconds) < 1:
        parser.error("--rounds and --seconds must be at least 1")
    return arguments


async def main(arguments: argparse.Namespace) -> bool:
    console = Console(highlight=False, width=None if sys.stdout.isatty() else 120)
    conditions = {
        "platform": platform.platform(),
        "python": platform.python_version(),
        "cores": os.cpu_count(),
        "load_before": round(os.getloadavg()[0], 2),
        "rounds": arguments.rounds,
        "seconds": arguments.seconds,
    }
    console.print(", ".join(f"{name} {value}" for name, value in conditions.items()))
    results = {}
    for name in arguments.suites or SUITES:
        suite = import_module(f"{suites.__name__}.{name}")
        if not arguments.suites and getattr(suite, "BY_NAME_ONLY", False):
            continue
        began = time.monotonic()
        console.print(f"\n[bold]{name}[/]: {suite.__doc__.splitlines()[0]}")
        async with staged() as stage:
            contenders = await suite.contenders(stage)
            rounds = min(arguments.rounds, getattr(suite, "ROUNDS", arguments.rounds))
            samples = await measure(contenders, rounds, arguments.seconds)
        console.print(report.contenders_table(samples))
        if suite.TARGETS:
            console.print(report.targets_table(samples, suite.TARGETS))
        console.print(f"{name} took {time.monotonic() - began:.0f} s")
        results[name] = report.as_json(samples, suite.TARGETS)
        if arguments.json:
            arguments.json.write_text(json.dumps({**conditions, "suites": results}, indent=2))
    return all(target["met"] for result in results.values() for target in result["targets"])


if __name__ == "__main__":
    try:
        sys.exit(0 if asyncio.run(main(parse_arguments())) else 1)
    except WrongAnswers as error:
        sys.exit(str(error))
