"""Measures as table rows and as a chart."""

from collections.abc import Sequence
from html import escape

from diffproof.evals.measures import Measures, Rate

TITLES = {
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "false_blocks": "Clean cases blocked",
    "false_alarms": "Clean cases with a finding",
    "needs_shown": "Needed code shown",
}
COLOURS = ("#0969da", "#bf8700")
LABEL_WIDTH, BAR_WIDTH, ROW = 190, 360, 18

Series = Sequence[tuple[str, Measures]]


def side_by_side(series: Series) -> list[list[str]]:
    """A row for each measure and a column for each run."""
    runs = [measures for _, measures in series]
    rows = [[TITLES[name], *(_cell(m.rates.get(name)) for m in runs)] for name in _names(series)]
    return [
        ["Cases", *(str(m.cases) for m in runs)],
        ["Incomplete reviews", *(str(m.incomplete) for m in runs)],
        *rows,
        ["Tokens", *(f"{m.tokens:,}" for m in runs)],
        ["Cost", *(f"${m.cost_usd:.2f}" for m in runs)],
        ["Median time", *(f"{m.median_seconds:.2f} s" for m in runs)],
    ]


def breakdown(groups: dict[str, Measures]) -> tuple[list[str], list[list[str]]]:
    """Headings, and a row for each language and kind."""
    names = ("recall", "precision", "false_blocks", "needs_shown")
    rows = [
        [group, str(m.cases), *(_count(m.rates.get(name)) for name in names), f"{m.tokens:,}"]
        for group, m in groups.items()
        if group != "all"
    ]
    return ["Group", "Cases", *(TITLES[name] for name in names), "Tokens"], rows


def chart(series: Series) -> str:
    """An SVG with a bar and its interval for each rate of each run."""
    shapes, y = [], ROW
    for (label, _), colour in zip(series, COLOURS, strict=False):
        shapes.append(f'<text x="{LABEL_WIDTH}" y="{y}" fill="{colour}">■ {escape(label)}</text>')
        y += ROW
    for name in _names(series):
        shapes.append(f'<text x="10" y="{y + 12}">{TITLES[name]}</text>')
        for (_, measures), colour in zip(series, COLOURS, strict=False):
            if rate := measures.rates.get(name):
                shapes.append(_bar(rate, y, colour))
            y += ROW
        y += ROW // 2
    size = f'width="{LABEL_WIDTH + BAR_WIDTH + 60}" height="{y}"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
        f'<rect {size} fill="white"/>{"".join(shapes)}</svg>\n'
    )


def _bar(rate: Rate, y: int, colour: str) -> str:
    low, high = (LABEL_WIDTH + round(share * BAR_WIDTH) for share in (rate.low, rate.high))
    box = f'x="{LABEL_WIDTH}" y="{y}" height="{ROW - 3}"'
    return (
        f'<rect {box} width="{BAR_WIDTH}" fill="#eff2f5"/>'
        f'<rect {box} width="{rate.value * BAR_WIDTH:.0f}" fill="{colour}"/>'
        f'<path d="M{low} {y + 3}v9m0-4.5H{high}m0-4.5v9" stroke="#1f2328" fill="none"/>'
        f'<text x="{LABEL_WIDTH + BAR_WIDTH + 8}" y="{y + 12}">{rate.value:.0%}</text>'
    )


def _names(series: Series) -> list[str]:
    return [name for name in TITLES if any(name in measures.rates for _, measures in series)]


def _count(rate: Rate | None) -> str:
    return f"{rate.hits}/{rate.total}" if rate and rate.total else ""


def _cell(rate: Rate | None) -> str:
    if not rate:
        return ""
    return f"{rate.value:.0%} ({rate.low:.0%} to {rate.high:.0%}) {_count(rate)}".rstrip()
