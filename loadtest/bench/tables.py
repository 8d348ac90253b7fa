"""A suite's results as Markdown tables, each small enough for a screen."""

from collections.abc import Iterable, Sequence
from statistics import median

from loadtest.bench import report
from loadtest.bench.frame import Bound, Samples

_CALLS_A_SECOND = 100_000
_BUSY = 2 / 3
_CONNECTIONS = 8


def of_bounds(bounds: Sequence[Bound], samples: Samples) -> str:
    if _is_grid(bounds):
        return _grid(bounds, samples)
    rows = [
        [report.title(b), _measured(b, samples), _medians(b, samples), *report.must_and_aim(b)]
        for b in bounds
    ]
    return _table(["Figure", "Measured", "Medians", "Must", "Aim"], rows)


def of_contenders(samples: Samples, metrics: Sequence[str]) -> str:
    rows = [
        [name, *(report.short(median(figures[m])) if m in figures else "" for m in metrics)]
        for name, figures in samples.items()
    ]
    return _table(["Contender", *metrics], rows)


def of_needs(cost: Samples) -> str:
    """What 100,000 echoes a second would take, by the figures of the suite `cost`."""
    rate, each = _CALLS_A_SECOND, {name: median(f) for name, f in cost["PostgreSQL"].items()}
    served, logged, stored = (
        round(each[name]) for name in ("calls/CPU second", "WAL bytes/call", "stored bytes/call")
    )
    processes = round(rate / _BUSY / served)
    rows = [
        [
            "Gateway processes, a core each, two-thirds busy",
            f"{rate / _BUSY:,.0f} / {served:,} calls for each second of processor time",
            f"{processes}",
        ],
        ["Database connections", f"{_CONNECTIONS} for each process", f"{_CONNECTIONS * processes}"],
        ["Row writes", "A claim, an outcome and later a purge", f"{3 * rate:,} a second"],
        ["Lookups by request ID", "One for each call", f"{rate:,} a second"],
        [
            "Write-ahead log, before purges and vacuum",
            f"{logged:,} bytes for each call",
            f"{rate * logged / 1e6:,.0f} MB a second",
        ],
        [
            "Storage for each hour of `retention`",
            f"{stored:,} bytes for each call, with indexes",
            f"{rate * 3600 * stored / 1e9:,.0f} GB",
        ],
    ]
    return _table(["Need", "From", "Result"], rows)


def _is_grid(bounds: Sequence[Bound]) -> bool:
    """Whether several contenders are all held to the same several limits."""
    contenders = {bound.contender for bound in bounds}
    limits = {(bound.metric, bound.against, *report.must_and_aim(bound)) for bound in bounds}
    is_full = len(contenders) * len(limits) == len(bounds)
    return is_full and min(len(contenders), len(limits)) > 1


def _grid(bounds: Sequence[Bound], samples: Samples) -> str:
    rows: dict[str, list[str]] = {}
    for bound in bounds:
        rows.setdefault(bound.contender, []).append(_measured(bound, samples))
    musts = {bound.metric: report.must_and_aim(bound)[0] for bound in bounds}
    heads = [f"{metric} (must be {must})" for metric, must in musts.items()]
    return _table(["Contender", *heads], ([name, *cells] for name, cells in rows.items()))


def _measured(bound: Bound, samples: Samples) -> str:
    if not bound.is_measured(samples):
        return "not installed"
    return report.spread(bound.figures(samples)) + ("" if bound.is_met(samples) else " **missed**")


def _medians(bound: Bound, samples: Samples) -> str:
    sides = (bound.contender, bound.against) if bound.against in samples else ()
    return " / ".join(report.short(median(samples[side][bound.metric])) for side in sides)


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A column with nothing in it is left out."""
    columns = [column for column in zip(heads, *rows, strict=True) if any(column[1:])]
    lines = [f"| {' | '.join(row)} |" for row in zip(*columns, strict=True)]
    return "\n".join([lines[0], "|---" * len(columns) + "|", *lines[1:]])
