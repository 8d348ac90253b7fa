"""A suite's results, as tables for people and as JSON."""

from collections.abc import Sequence
from dataclasses import asdict
from statistics import median

from rich import box
from rich.table import Table

from loadtest.bench.frame import Samples, Target

_COLUMNS = 8  # With more metrics than this, each gets a row.


def as_json(samples: Samples, targets: Sequence[Target]) -> dict:
    return {
        "samples": samples,
        "targets": [
            {**asdict(t), "median": median(t.figures(samples)), "met": t.is_met(samples)}
            for t in targets
            if t.is_measured(samples)
        ],
    }


def contenders_table(samples: Samples) -> Table:
    metrics = list(dict.fromkeys(metric for figures in samples.values() for metric in figures))
    if len(metrics) > _COLUMNS:
        rows = {m: {name: f[m] for name, f in samples.items() if m in f} for m in metrics}
        return _grid("Figure", list(samples), rows)
    return _grid("Contender", metrics, samples)


def _grid(corner: str, columns: Sequence[str], rows: Samples) -> Table:
    table = Table(corner, *columns, box=box.SIMPLE_HEAD)
    for name, figures in rows.items():
        table.add_row(name, *(spread(figures[c]) if c in figures else "" for c in columns))
    return table


def targets_table(samples: Samples, targets: Sequence[Target]) -> Table:
    table = Table("Target", "Measured", "Must", "Aim", "", box=box.SIMPLE_HEAD)
    for target in targets:
        if not target.is_measured(samples):
            table.add_row(title(target), "not installed", *bounds(target))
            continue
        table.add_row(
            title(target),
            spread(target.figures(samples)),
            *bounds(target),
            "met" if target.is_met(samples) else "[bold red]missed",
        )
    return table


def title(target: Target) -> str:
    return f"{target.metric}: {' / '.join(filter(None, [target.contender, target.against]))}"


def bounds(target: Target) -> tuple[str, str]:
    """What it must be, and the aim."""
    must = f"≥ {target.at_least:g}" if target.at_most is None else f"≤ {target.at_most:g}"
    return must, "" if target.aim is None else f"{target.aim:g}"


def spread(figures: Sequence[float]) -> str:
    """The median, then the lowest and the highest."""
    if len(figures) == 1:
        return short(figures[0])
    return f"{short(median(figures))} ({short(min(figures))} to {short(max(figures))})"


def short(figure: float) -> str:
    return f"{figure:,.0f}" if figure >= 100 else f"{figure:.3g}"
