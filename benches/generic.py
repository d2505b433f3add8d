"""PoCL's generic code against its specialised code, on darktable's and ufo's kernels."""

import statistics
import tempfile
from pathlib import Path

import drivers
from measure import ROOT, driver_cache, run
from report import table

DARKTABLE = ROOT / "target/kernels/darktable/usr/share/darktable/kernels"
UFO = ROOT / "target/kernels/ufo-filters-data/usr/share/ufo"
FILES = [
    *(DARKTABLE / f"{name}.cl" for name in "basic basecurve extended".split()),
    *(UFO / f"{name}.cl" for name in "clip complex flip".split()),
]
LOCAL_SIZES = ["16x16", "none"]
RUNS_PER_ROUND = 5
# A launch on one thread is not held up by whatever else the other processors do.
ONE_THREAD = {"POCL_MAX_PTHREAD_COUNT": "1", "POCL_CPU_MAX_CU_COUNT": "1"}


def measure(samples: Path, driver: str, rounds: int, scratch: Path) -> None:
    ratios: dict[str, dict[str, float]] = {size: {} for size in LOCAL_SIZES}
    for file in FILES:
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            variables = {**drivers.show([driver]), **driver_cache(Path(folder)), **ONE_THREAD, "CLBAKE_CACHE": "off"}
            sample = run([samples / "release", "generic", file, str(rounds * RUNS_PER_ROUND)], variables)
        for name, ratio in sample.items():
            kernel, _, size = name.partition(" ")
            if size:
                ratios[size][f"{file.name}: {kernel}"] = ratio
    title = f"{driver}: the time of generic code over that of specialised code"
    by_kernel = ratios[LOCAL_SIZES[0]]
    rows = [[kernel, *(f"{ratios[size][kernel]:.2f}" for size in LOCAL_SIZES)] for kernel in by_kernel]
    table(title, ["kernel", *LOCAL_SIZES], rows)
    spread = []
    for size in LOCAL_SIZES:
        values = sorted(ratios[size].values())
        points = [values[0], *statistics.quantiles(values, method="inclusive"), values[-1]]
        spread.append([size, len(values), *(f"{point:.2f}" for point in points), sum(value > 1.25 for value in values)])
    heads = ["local size", "kernels", "least", "first quartile", "median", "third quartile", "most", "above 1.25"]
    table(f"{title}, in all", heads, spread)
