"""Takes samples in fresh processes, in interleaved rounds."""

import json
import os
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DRIVER_CACHES = ["POCL_CACHE_DIR", "CUDA_CACHE_PATH", "MESA_SHADER_CACHE_DIR"]

Sample = dict[str, float]
Variables = Mapping[str, str]


@dataclass(frozen=True)
class Figure:
    """A median, and half the range of the samples' middle half."""

    median: float
    spread: float

    def __str__(self) -> str:
        digits = sum(self.median < limit for limit in [100, 10, 0.1])
        return f"{self.median:.{digits}f} ±{self.spread:.{digits}f}"


Figures = dict[str, Figure]


def run(command: Sequence[str | Path], variables: Variables, folder: Path = ROOT) -> Sample:
    """The figures that the command printed, and `process_ms`, its whole time. Under `cargo -vv`,
    `compiles` counts the programs that build scripts compiled."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("CLBAKE_", "POCL_"))}
    started = time.perf_counter()
    done = subprocess.run(command, env={**inherited, **variables}, cwd=folder, capture_output=True, text=True)
    elapsed = time.perf_counter() - started
    if done.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))} failed ({done.returncode}):\n{done.stderr}")
    if "-vv" in command:
        return {"compiles": done.stderr.count("clbake: compiling "), "process_ms": elapsed * 1e3}
    return {**json.loads(done.stdout or "{}"), "process_ms": elapsed * 1e3}


def driver_cache(folder: Path) -> Variables:
    return dict.fromkeys(DRIVER_CACHES, str(folder))


def summarise(values: list[float]) -> Figure:
    low, _, high = statistics.quantiles(values, method="inclusive") if len(values) > 1 else values * 3
    return Figure(statistics.median(values), (high - low) / 2)


def interleave(
    rounds: int, ways: Mapping[str, Callable[[], Sample]], repeats: Mapping[str, int] = {}
) -> dict[str, Figures]:
    """Runs every way once a round, or as often as it `repeats`, in shuffled order. All must give one `result`."""
    names = [name for name in ways for _ in range(repeats.get(name, 1))]
    samples: dict[str, list[Sample]] = {name: [] for name in ways}
    order = random.Random(0)
    for _ in range(rounds):
        for name in order.sample(names, len(names)):
            samples[name].append(ways[name]())
    results = {(name, sample["result"]) for name in names for sample in samples[name] if "result" in sample}
    if len({result for _, result in results}) > 1:
        sys.exit(f"the results differ: {sorted(results)}")
    return {
        name: {field: summarise([sample[field] for sample in taken]) for field in taken[0]}
        for name, taken in samples.items()
    }
