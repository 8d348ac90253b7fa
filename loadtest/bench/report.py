"""A suite's results, as tables for people and as JSON."""

import math
from collections.abc import Sequence
from statistics import median

from rich import box
from rich.table import Table

from loadtest.bench.frame import Bound, Samples

_COLUMNS = 8  # With more metrics than this, each gets a row.


def as_json(samples: Samples, bounds: Sequence[Bound]) -> dict:
    return {
        "samples": samples,
        "bounds": [
            {"figure": title(b), "median": median(b.figures(samples)), "met": b.is_met(samples)}
            for b in bounds
            if b.is_measured(samples)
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


def bounds_table(samples: Samples, bounds: Sequence[Bound]) -> Table:
    table = Table("Figure", "Measured", "Must", "Aim", "", box=box.SIMPLE_HEAD)
    for bound in bounds:
        if not bound.is_measured(samples):
            table.add_row(title(bound), "not installed", *must_and_aim(bound))
            continue
        table.add_row(
            title(bound),
            spread(bound.figures(samples)),
            *must_and_aim(bound),
            "met" if bound.is_met(samples) else "[bold red]missed",
        )
    return table


def title(bound: Bound) -> str:
    return f"{bound.metric}: {' / '.join(filter(None, [bound.contender, bound.against]))}"


def must_and_aim(bound: Bound) -> tuple[str, str]:
    must = f"≥ {bound.at_least:g}" if bound.at_least else ""
    must += f"≤ {bound.at_most:g}" if bound.at_most < math.inf else ""
    return must, "" if bound.aim is None else f"{bound.aim:g}"


def spread(figures: Sequence[float]) -> str:
    """The median, then the lowest and the highest."""
    if len(figures) == 1:
        return short(figures[0])
    return f"{short(median(figures))} ({short(min(figures))} to {short(max(figures))})"


def short(figure: float) -> str:
    return f"{figure:,.0f}" if figure >= 100 else f"{figure:.3g}"
