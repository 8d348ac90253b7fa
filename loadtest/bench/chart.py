"""Bar charts as SVG: a bar for the median, and a line from the lowest round to the highest."""

from collections.abc import Mapping, Sequence
from html import escape
from statistics import median

from loadtest.bench.report import short

Panel = Mapping[str, Sequence[float]]
"""By contender, a figure for each round."""

_WIDTH, _LABELS, _BARS, _ROW = 790, 230, 490, 24
_OURS, _THEIRS, _INK = "#2563eb", "#9ca3af", "#111827"
_GATEWAYS = ("SQLite", "PostgreSQL")


def draw(panels: Mapping[str, Panel]) -> str:
    """Each panel has its own scale, which starts at zero."""
    parts, y = [], 0
    for title, panel in panels.items():
        y += _ROW + 8
        parts.append(f'<text x="12" y="{y}" font-weight="bold">{escape(title)}</text>')
        scale = _BARS / max(map(max, panel.values()))
        for name, figures in panel.items():
            y += _ROW
            parts += _bar(name, figures, scale, y)
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{y + 16}" '
            f'viewBox="0 0 {_WIDTH} {y + 16}" font-family="sans-serif" font-size="13" '
            f'fill="{_INK}">',
            '<rect width="100%" height="100%" fill="white"/>',
            *parts,
            "</svg>\n",
        ]
    )


def _bar(name: str, figures: Sequence[float], scale: float, y: int) -> list[str]:
    low, high = (_LABELS + round(end(figures) * scale) for end in (min, max))
    label, colour = (f"nexusgw, {name}", _OURS) if name.startswith(_GATEWAYS) else (name, _THEIRS)
    middle = median(figures)
    return [
        f'<text x="{_LABELS - 8}" y="{y}" text-anchor="end">{escape(label)}</text>',
        f'<rect x="{_LABELS}" y="{y - 13}" width="{middle * scale:.0f}" height="17" '
        f'fill="{colour}"/>',
        f'<path d="M{low} {y - 4.5}H{high}" stroke="{_INK}"/>',
        f'<text x="{high + 6}" y="{y}">{short(middle)}</text>',
    ]
