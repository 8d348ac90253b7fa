"""Run operations under faults, and check the guarantees. The exit status is 1 if one broke."""

import argparse
import shutil
import sys
import tempfile
import time
from collections import Counter
from itertools import pairwise
from pathlib import Path

import uvloop

from tests.chaos.breaks import CHECKS
from tests.chaos.checker import RULES, check
from tests.chaos.run import run_chaos
from tests.chaos.stack import ROUTES

_SHOWN = 5


def main():
    parser = argparse.ArgumentParser("python -m tests.chaos", description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--operations", type=int, default=10_000)
    parser.add_argument(
        "--route", choices=ROUTES, default="url", help="how Temporal's calls reach the gateways"
    )
    parser.add_argument(
        "--break",
        dest="broken",
        action="append",
        default=[],
        choices=CHECKS,
        help="switch a check off in the gateways, to see that the checker then fails",
    )
    arguments = parser.parse_args()
    if arguments.operations < 1:
        parser.error("--operations must be at least 1")
    folder, began = Path(tempfile.mkdtemp(prefix="nexusgw-chaos-")), time.monotonic()

    def say(line):
        print(f"{time.monotonic() - began:5.0f} s  {line}", flush=True)

    say(f"Seed {arguments.seed}, route {arguments.route}. The journal and the logs are in {folder}")
    evidence = uvloop.run(run_chaos(folder, **vars(arguments), say=say))
    say("Done.\n")
    describe(evidence)
    broken = check(evidence)
    for rule in RULES:
        violations = broken.get(rule, [])
        print(f"{f'BROKEN {len(violations)} times' if violations else 'holds'}: {rule.__doc__}")
        for violation in violations[:_SHOWN]:
            print(f"    {violation}")
    if broken:
        sys.exit(f"\nThe journal and the logs are kept in {folder}")
    shutil.rmtree(folder)


def describe(evidence):
    """What the rules had to work on."""
    histories = evidence.histories.values()
    reruns = [first for history in histories for first, _ in pairwise(history.runs)]
    errors = evidence.asked_for_retry | evidence.raised
    after_errors = sum(run.run in errors for run in reruns)
    counts = {
        "Faults": evidence.faults,
        "The neighbour's calls": evidence.neighbour,
        "Operations": Counter(o.partition(" run-")[0] for h in histories for o in h.readers),
        "Operations with": {
            "turns to take": sum(history.call.account is not None for history in histories),
            "a cancel": sum(history.call.cancels for history in histories),
            "a deadline": sum(history.call.has_deadline for history in histories),
        },
        "Operations read by": Counter(
            r for h in histories for r in set().union(*h.readers.values())
        ),
        "Work": {
            "handler runs": sum(len(history.runs) for history in histories),
            "reruns after an error": after_errors,
            "reruns after a lost lease": len(reruns) - after_errors,
            "workflows": sum(len(history.workflows) for history in histories),
        },
        "Callbacks": {
            "promised": len(evidence.promised),
            "arrived": len(evidence.promised & evidence.arrived),
            "dead letters": len(evidence.promised & evidence.dead_callbacks),
        },
        "Operations with dead letters": Counter(c for h in histories for c in h.letters),
    }
    for title, parts in counts.items():
        print(f"{title}: {', '.join(f'{name} {count:,}' for name, count in parts.items())}")
    print()


main()
