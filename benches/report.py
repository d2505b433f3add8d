"""Prints figures as Markdown tables."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from measure import Figure


@dataclass(frozen=True)
class Comparison:
    """A figure beside its baseline from the same run."""

    what: str
    figure: Figure
    baseline_is: str
    baseline: Figure


def times(ratio: float) -> str:
    return f"{ratio:.0f}×" if ratio >= 10 else f"{ratio:.2f}×"


def table(title: str, heads: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n{title}\n")
    for row in itertools.chain([heads, ["---"] * len(heads)], rows):
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def comparisons(title: str, rows: Iterable[Comparison]) -> None:
    def cells(row: Comparison) -> list[object]:
        ratio = times(row.figure.median / row.baseline.median) if row.baseline.median else ""
        return [row.what, row.figure, row.baseline_is, row.baseline, ratio]

    table(title, ["measured", "figure", "baseline", "figure", "ratio"], map(cells, rows))
