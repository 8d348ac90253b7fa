"""Write the results in docs/performance.md, and their chart, from files of `make bench --json`."""

import argparse
import json
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from statistics import median

from loadtest.bench import chart, report, suites
from loadtest.bench.frame import Samples, Target

PAGE = Path(__file__).parents[2] / "docs" / "performance.md"
BEGIN, END = "<!-- Written by `make results`. -->\n", "<!-- End of the results. -->\n"

_PANELS = {
    "echo": ("calls/s", "Echoes a second, 64 connections"),
    "latency": ("p50 ms", "Median latency in ms, one connection (less is better)"),
    "replays": ("calls/s", "Replays a second, 64 connections"),
    "callers": ("calls/s", "Calls a second from caller workflows"),
    "workflows": ("operations/s", "Workflow-backed operations a second, start to callback"),
}
_TABLES = {
    "Plain calls": "echo latency distant replays encodings records large keys jwts metrics cost",
    "Calls through Temporal": "polled callers workflows endings",
    "Calls that take turns": "turns lines delays",
    "Overload": "floods heavy overload hanging backlog",
    "A large or old ledger": "console million erasure open retention soak",
}
_REST = "Targets, clients and services"
_FIRST = [name for names in _TABLES.values() for name in names.split()]
_FIGURES_IN_A_ROW = 6


class Unusable(Exception):
    """The page is left as it was."""


def publish(files: Sequence[Path], page: Path) -> None:
    """Where two files have the same suite, the later one counts."""
    before, _, rest = page.read_text("utf-8").partition(BEGIN)
    _, found, after = rest.partition(END)
    if not found:
        raise Unusable(f"{page} needs these two lines around its results:\n{BEGIN}{END}")
    runs = {name: run for run in map(_read, files) for name in run["suites"]}
    measured = {name: run["suites"][name]["samples"] for name, run in runs.items()}
    picture, panels = page.with_suffix(".svg"), _panels(measured)

    blocks = [*_targets_tables(measured)]
    if panels:
        blocks.insert(0, f"![The gateway in blue, and its alternatives in grey]({picture.name})")
        picture.write_text(chart.draw(panels), "utf-8")
    if measured:
        blocks += [
            "<details><summary>The other figures</summary>",
            _table(["Suite", "Contender", "Medians"], _other_figures(measured)),
            "</details>",
            _conditions(runs),
        ]
    page.write_text(before + BEGIN + "\n" + "\n\n".join([*blocks, END]) + after, "utf-8")


def _read(file: Path) -> dict:
    try:
        run = json.loads(file.read_bytes())
        _conditions({"any": run})
        for name, result in run["suites"].items():
            for target in suites.load(name).TARGETS:
                if target.is_measured(result["samples"]):
                    target.figures(result["samples"])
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


def _targets_tables(measured: Mapping[str, Samples]) -> Iterator[str]:
    groups = {heading: names.split() for heading, names in _TABLES.items()}
    groups[_REST] = [name for name in suites.NAMES if name not in _FIRST]
    for heading, names in groups.items():
        rows = [
            [f"`{name}`", report.title(t), *_outcome(t, measured.get(name)), *report.bounds(t)]
            for name in names
            for t in suites.load(name).TARGETS
        ]
        yield f"**{heading}**"
        yield _table(["Suite", "Figure", "Measured", "Medians", "Must", "Aim"], rows)


def _outcome(target: Target, samples: Samples | None) -> tuple[str, str]:
    if samples is None or not target.is_measured(samples):
        return "not measured", ""
    sides = (target.contender, target.against) if target.against else ()
    return (
        report.spread(target.figures(samples)) + ("" if target.is_met(samples) else " **missed**"),
        " / ".join(report.short(median(samples[side][target.metric])) for side in sides),
    )


def _other_figures(measured: Mapping[str, Samples]) -> Iterator[list[str]]:
    for name in _in_order(measured):
        targets = suites.load(name).TARGETS
        shown = {(side, t.metric) for t in targets for side in (t.contender, t.against)}
        for contender, figures in measured[name].items():
            rest = [metric for metric in figures if (contender, metric) not in shown]
            medians = [f"{metric} {report.short(median(figures[metric]))}" for metric in rest]
            for first in range(0, len(medians), _FIGURES_IN_A_ROW):
                row = medians[first : first + _FIGURES_IN_A_ROW]
                yield [f"`{name}`", contender, "; ".join(row)]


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


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in (heads, *rows)]
    return "\n".join([lines[0], "|---" * len(heads) + "|", *lines[1:]])


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m loadtest.bench.publish", description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    try:
        publish(parser.parse_args().files, PAGE)
    except Unusable as error:
        sys.exit(str(error))
