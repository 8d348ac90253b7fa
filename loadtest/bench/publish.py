"""Write the results in docs/performance.md, and their chart, from files of `make bench --json`."""

import argparse
import json
import re
import sys
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from loadtest.bench import chart, suites, tables
from loadtest.bench.frame import Samples

PAGE = Path(__file__).parents[2] / "docs" / "performance.md"
BEGIN, END = "<!-- Written by `make results`. -->\n", "<!-- End of what it writes. -->\n"
_WRITTEN = re.compile(f"{re.escape(BEGIN)}.*?{re.escape(END)}", re.DOTALL)

_PANELS = {
    "echo": ("calls/s", "Echoes a second, 64 connections"),
    "latency": ("p50 ms", "Median latency in ms, one connection (less is better)"),
    "replays": ("calls/s", "Replays a second, 64 connections"),
    "callers": ("calls/s", "Calls a second from caller workflows"),
    "workflows": ("operations/s", "Workflow-backed operations a second, start to callback"),
}
_SECTIONS = {
    "Plain calls": "echo latency distant replays encodings records large keys jwts metrics cost",
    "Calls through Temporal": "polled callers workflows endings",
    "Calls that take turns": "turns lines delays",
    "Overload": "floods heavy overload hanging backlog",
    "A large or old ledger": "console million erasure open retention soak",
}
_REST = "Targets, clients and services"
_FIRST = [name for names in _SECTIONS.values() for name in names.split()]
# For these suites, each contender's own figures are shown as well.
_IN_FULL = {
    "echo": ("p50 ms", "p99 ms", "CPU ms/call"),
    "distant": ("p50 ms", "round trips/call"),
    "cost": ("calls/CPU second", "calls/commit", "WAL bytes/call", "stored bytes/call"),
    "targets": ("calls/s", "p50 ms", "p99 ms"),
}
_NOT_MEASURED = "Not measured."


class Unusable(Exception):
    """The page is left as it was."""


def publish(files: Sequence[Path], page: Path) -> None:
    """Where two files have the same suite, the later one counts."""
    kept = _WRITTEN.split(page.read_text("utf-8"))
    if len(kept) != 3:
        raise Unusable(
            f"{page} needs these two lines around its results, and again around its sums:\n"
            f"{BEGIN}{END}"
        )
    runs = {name: run for run in map(_read, files) for name in run["suites"]}
    measured = {name: run["suites"][name]["samples"] for name, run in runs.items()}
    picture, panels = page.with_suffix(".svg"), _panels(measured)

    results = [*_sections(measured), "### Conditions", _conditions(runs)]
    if panels:
        results.insert(0, f"![The gateway in blue, and its alternatives in grey]({picture.name})")
        picture.write_text(chart.draw(panels), "utf-8")
    sums = tables.of_needs(measured["cost"]) if "cost" in measured else _NOT_MEASURED
    first, second = (BEGIN + "\n" + "\n\n".join([*blocks, END]) for blocks in (results, [sums]))
    page.write_text(kept[0] + first + kept[1] + second + kept[2], "utf-8")


def _read(file: Path) -> dict:
    try:
        run = json.loads(file.read_bytes())
        _conditions({"any": run})
        for name, result in run["suites"].items():
            for bound in suites.load(name).BOUNDS:
                if bound.is_measured(result["samples"]):
                    bound.figures(result["samples"])
    except OSError as error:
        raise Unusable(f"Cannot read {file}: {error.strerror}.") from None
    except (ValueError, LookupError, TypeError, AttributeError, ModuleNotFoundError) as error:
        raise Unusable(
            f"{file} is not what today's suites write ({error!r}). Run them again with --json."
        ) from None
    return run


def _panels(measured: Mapping[str, Samples]) -> dict[str, chart.Panel]:
    return {
        title: {contender: figures[metric] for contender, figures in measured[name].items()}
        for name, (metric, title) in _PANELS.items()
        if name in measured
    }


def _in_order(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: ([*_FIRST, name].index(name), name))


def _sections(measured: Mapping[str, Samples]) -> Iterator[str]:
    groups = {heading: names.split() for heading, names in _SECTIONS.items()}
    groups[_REST] = [name for name in suites.NAMES if name not in _FIRST]
    for heading, names in groups.items():
        yield f"### {heading}"
        for name in names:
            yield from _suite(name, measured.get(name))


def _suite(name: str, samples: Samples | None) -> Iterator[str]:
    suite = suites.load(name)
    method = " ".join(suite.__doc__.split())
    yield textwrap.fill(f"**`{name}`.** {method}", 100, break_on_hyphens=False)
    if samples is None:
        yield _NOT_MEASURED
        return
    if suite.BOUNDS:
        yield tables.of_bounds(suite.BOUNDS, samples)
    if name in _IN_FULL:
        yield tables.of_contenders(samples, _IN_FULL[name])


def _conditions(runs: Mapping[str, dict]) -> str:
    """The commands that repeat the figures, under the machine that gave them."""
    machines: dict[str, dict[str, list[str]]] = {}
    for name in _in_order(runs):
        run = runs[name]
        flags = f"--rounds {run['rounds']} --seconds {run['seconds']}"
        machines.setdefault(run["machine"], {}).setdefault(flags, []).append(name)
    return "\n\n".join(
        f"Measured on {machine}:\n\n```sh\n"
        + "".join(f'make bench ARGS="{" ".join(names)} {flags}"\n' for flags, names in by.items())
        + "```"
        for machine, by in machines.items()
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m loadtest.bench.publish", description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    try:
        publish(parser.parse_args().files, PAGE)
    except Unusable as error:
        sys.exit(str(error))
