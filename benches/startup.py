"""From a ready context to the first result, by every route."""

import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import drivers
from measure import ROOT, Figures, Sample, driver_cache, interleave, run
from report import Comparison, comparisons, table, times

WORKLOADS = {"one": "one kernel", "comic": "comic", "basic": "basic.cl", "undeclared": "basic.cl, no size"}
FAST_ROUTES = ["floor", "embedded", "raw", "cache", "floor, debug", "embedded, debug", "cache, debug"]
SLOW_ROUTES = ["miss", "source", "plain", "PyOpenCL"]
ROUTES = FAST_ROUTES + SLOW_ROUTES
# Their samples are short, and so noisier.
FAST_ROUNDS_PER_ROUND = 3


@dataclass(frozen=True)
class Case:
    """One workload on one driver. `samples` holds the executables, and `folder` what routes start from."""

    samples: Path
    driver: str
    workload: str
    folder: Path

    def sample(self, action: str, route: str, warm: bool = False) -> Sample:
        name, _, profile = route.partition(", ")
        command: list[str | Path] = [self.samples / (profile or "release"), action, self.workload, name, self.folder]
        if name == "PyOpenCL":
            command = [sys.executable, ROOT / "benches/pyopencl_sample.py", self.workload, self.folder / "source"]
        with tempfile.TemporaryDirectory(dir=self.folder) as empty:
            variables = {
                **drivers.show([self.driver]),
                **driver_cache(self.folder / f"warm {name}" if warm else Path(empty, "driver")),
                "CLBAKE_CACHE_DIR": str(Path(empty if name == "miss" else self.folder, "clbake")),
                "XDG_CACHE_HOME": str(self.folder),
            }
            return run(command, variables)

    def prepare(self, routes: list[str]) -> float:
        """Returns the size of the embedded binary, in KiB."""
        self.folder.mkdir()
        self.sample("prepare", "source")
        for name in ["plain", "cache"]:
            if any(route.startswith(name) for route in routes):
                self.sample("prepare", name)
        size = self.sample("prepare", "floor")["binary_kb"]
        for route in routes:
            self.sample("start", route, warm=True)
        return size

    def starts(self, routes: list[str], rounds: int, warm: bool) -> dict[str, Figures]:
        repeats = {route: FAST_ROUNDS_PER_ROUND if route in FAST_ROUTES else 1 for route in routes}
        return interleave(rounds, {route: partial(self.sample, "start", route, warm) for route in routes}, repeats)

    def speeds(self, rounds: int) -> Comparison:
        ways = {route: partial(self.sample, "speed", route, True) for route in ["embedded", "source"]}
        figures = interleave(rounds, ways)
        what = f"{WORKLOADS[self.workload]}, embedded"
        return Comparison(what, figures["embedded"]["ms"], "from source", figures["source"]["ms"])


def ratios(figures: dict[str, Figures]) -> Iterator[tuple[str, str]]:
    pairs = [("source", "embedded"), ("plain", "embedded"), ("embedded", "floor"), ("cache", "floor")]
    pairs += [("source", "raw")]
    pairs += [("embedded, debug", "floor, debug"), ("cache, debug", "floor, debug"), ("miss", "source")]
    for above, below in pairs:
        if above in figures and below in figures:
            ratio = figures[above]["ms"].median / figures[below]["ms"].median
            yield f"{above} ÷ {below.partition(',')[0]}", times(ratio)


def column(figures: dict[str, Figures], binary_kb: float) -> dict[str, str]:
    cells = {route: str(figure["ms"]) for route, figure in figures.items()} | dict(ratios(figures))
    for route in ["embedded", "source", "plain", "PyOpenCL"]:
        if route in figures:
            cells[f"whole process, {route}"] = str(figures[route]["process_ms"])
    peaks = [figures[route]["peak_kb"].median for route in ["embedded", "cache"] if route in figures]
    if peaks and "floor" in figures:
        above = max(peaks) - figures["floor"]["peak_kb"].median
        cells["KiB above the floor / of the binary"] = f"{above:.0f} / {binary_kb:.0f}"
    return cells


def measure(
    samples: Path, driver: str, workloads: list[str], routes: list[str], rounds: int, scratch: Path
) -> dict[str, dict[str, float]]:
    """Prints one driver's tables. Returns each workload's medians with an empty driver cache, for the chart."""
    columns: dict[str, dict[str, str]] = {}
    medians, speeds = {}, []
    for workload in workloads:
        case, title = Case(samples, driver, workload, scratch / f"{driver} {workload}"), WORKLOADS[workload]
        size = case.prepare(routes)
        for state in ["empty", "warm"]:
            figures = case.starts(routes, rounds, state == "warm")
            columns[f"{title}, {state}"] = column(figures, size)
            if state == "empty":
                medians[title] = {route: figure["ms"].median for route, figure in figures.items()}
        speeds.append(case.speeds(rounds))
    rows = [[row, *(cells[row] for cells in columns.values())] for row in next(iter(columns.values()))]
    table(f"{driver}: milliseconds to the first result, by the state of the driver's cache", ["", *columns], rows)
    comparisons(f"{driver}: milliseconds for 1024 × 1024 items, once started", speeds)
    return medians
