"""Set figures side by side, as a table and as a chart."""

import math
from dataclasses import dataclass
from pathlib import Path

from figures import COTAN, REVISION, Figure


@dataclass(frozen=True)
class Row:
    own: Figure
    others: list[Figure]

    def ratio(self, other: Figure) -> float | None:
        """None if the results differ."""
        return other.milliseconds / self.own.milliseconds if other.agrees_with(self.own) else None

    def describe(self, other: Figure) -> str:
        ratio = self.ratio(other)
        return "gives another result" if ratio is None else number(ratio)


def number(value: float) -> str:
    """Three digits, with no exponent."""
    return f"{value:.{max(2 - math.floor(math.log10(value)), 0) if value > 0 else 0}f}"


def rows_of(figures: list[Figure]) -> list[Row]:
    return [
        Row(own, [other for other in figures if other.work == own.work and other is not own])
        for own in figures
        if own.tool == COTAN
    ]


def markdown(rows: list[Row], revision: str | None) -> str:
    columns = ["Work", "Cotan, ms", "Each peer's time over Cotan's"]
    columns += [f"{revision}, ms", "Its time over Cotan's"] if revision else []
    lines = [f"| {' | '.join(columns)} |", "|---" * len(columns) + "|"]
    for row in rows:
        peers = [f"{o.tool} {row.describe(o)}" for o in row.others if o.tool != REVISION]
        cells = [row.own.work, number(row.own.milliseconds), ", ".join(peers)]
        if revision:
            old = next((other for other in row.others if other.tool == REVISION), None)
            cells += [number(old.milliseconds), row.describe(old)] if old else ["", ""]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines) + "\n"


def draw(rows: list[Row], path: Path) -> None:
    from matplotlib.figure import Figure as Sheet

    sheet = Sheet(figsize=(11, 1.5 + 0.16 * len(rows)), layout="constrained")
    axes = sheet.subplots()
    points: dict[str, list[tuple[float, int]]] = {}
    for place, row in enumerate(rows):
        for other in row.others:
            if (ratio := row.ratio(other)) is not None:
                points.setdefault(other.tool, []).append((ratio, place))
    for index, (tool, own) in enumerate(points.items()):
        axes.scatter(*zip(*own, strict=True), s=22, label=tool, marker="osD^vPX"[index % 7])
    axes.axvline(1, color="black")
    axes.set(xscale="log", xlabel="Time over Cotan's", ylim=(len(rows), -1))
    axes.set_yticks(range(len(rows)), [row.own.work for row in rows], fontsize=7)
    axes.grid(alpha=0.3)
    sheet.legend(loc="outside upper center", ncols=6)
    sheet.savefig(path, dpi=110)
