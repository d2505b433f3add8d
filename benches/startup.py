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

WORKLOADS = {"one": "one kernel", "comic": "comic", "basic": "basic.cl"}
FAST_ROUTES = ["floor", "embedded", "cache", "floor, debug", "embedded, debug", "cache, debug"]
SLOW_ROUTES = ["miss", "source", "plain", "PyOpenCL"]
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

    def prepare(self) -> float:
        """Returns the size of the embedded binary, in KiB."""
        self.folder.mkdir()
        for route in ["source", "plain", "cache"]:
            self.sample("prepare", route)
        size = self.sample("prepare", "floor")["binary_kb"]
        for route in FAST_ROUTES + SLOW_ROUTES:
            self.sample("start", route, warm=True)
        return size

    def starts(self, rounds: int, warm: bool) -> dict[str, Figures]:
        routes = FAST_ROUTES + SLOW_ROUTES
        repeats = {route: FAST_ROUNDS_PER_ROUND if route in FAST_ROUTES else 1 for route in routes}
        return interleave(rounds, {route: partial(self.sample, "start", route, warm) for route in routes}, repeats)

    def speeds(self, rounds: int) -> Comparison:
        ways = {route: partial(self.sample, "speed", route, True) for route in ["embedded", "source"]}
        figures = interleave(rounds, ways)
        what = f"{WORKLOADS[self.workload]}, embedded"
        return Comparison(what, figures["embedded"]["ms"], "from source", figures["source"]["ms"])


def ratios(figures: dict[str, Figures]) -> Iterator[tuple[str, str]]:
    pairs = [("source", "embedded"), ("plain", "embedded"), ("embedded", "floor"), ("cache", "floor")]
    pairs += [("embedded, debug", "floor, debug"), ("cache, debug", "floor, debug"), ("miss", "source")]
    for above, below in pairs:
        yield f"{above} ÷ {below.partition(',')[0]}", times(figures[above]["ms"].median / figures[below]["ms"].median)


def measure(samples: Path, driver: str, rounds: int, scratch: Path) -> dict[str, dict[str, float]]:
    """Prints one driver's tables. Returns each workload's medians with an empty driver cache, for the chart."""
    columns: dict[str, dict[str, str]] = {}
    medians, speeds = {}, []
    for workload, title in WORKLOADS.items():
        case = Case(samples, driver, workload, scratch / f"{driver} {workload}")
        size = case.prepare()
        for state in ["empty", "warm"]:
            figures = case.starts(rounds, state == "warm")
            column = {route: str(figure["ms"]) for route, figure in figures.items()} | dict(ratios(figures))
            for route in ["embedded", "source", "plain", "PyOpenCL"]:
                column[f"whole process, {route}"] = str(figures[route]["process_ms"])
            above = max(figures[route]["peak_kb"].median for route in ["embedded", "cache"])
            column["KiB above the floor / of the binary"] = (
                f"{above - figures['floor']['peak_kb'].median:.0f} / {size:.0f}"
            )
            columns[f"{title}, {state}"] = column
            if state == "empty":
                medians[title] = {route: figure["ms"].median for route, figure in figures.items()}
        speeds.append(case.speeds(rounds))
    rows = [[row, *(column[row] for column in columns.values())] for row in next(iter(columns.values()))]
    table(f"{driver}: milliseconds to the first result, by the state of the driver's cache", ["", *columns], rows)
    comparisons(f"{driver}: milliseconds for 1024 × 1024 items, once started", speeds)
    return medians
