"""The rate of each way to copy, beside the bare calls that a program would make in its place."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import drivers
from measure import Figure, driver_cache, interleave, run
from report import Comparison

MEBIBYTES = 32
BASELINES = {
    "upload": "a write from pinned memory",
    "download": "a read into pinned memory",
    "write_at": "a write from ordinary memory",
    "read_at": "a read into ordinary memory",
    "read": "a read into a new, zeroed vector",
    "read_image": "a read into a new, zeroed vector",
    "buffer": "CL_MEM_COPY_HOST_PTR and a first use",
    "image": "CL_MEM_COPY_HOST_PTR and a first use",
}


def rate(milliseconds: Figure) -> Figure:
    median = (MEBIBYTES << 20) / milliseconds.median / 1e6
    return Figure(median, median * milliseconds.spread / milliseconds.median)


def rows(samples: Path, driver: str, rounds: int, scratch: Path) -> Iterator[Comparison]:
    variables = {**drivers.show([driver]), **driver_cache(scratch / "copies"), "CLBAKE_CACHE": "off"}
    command = [str(samples / "release"), "copies", str(MEBIBYTES)]
    figures = interleave(rounds, {"all": partial(run, command, variables)})["all"]
    for name, baseline in BASELINES.items():
        yield Comparison(f"`{name}` on {driver}", rate(figures[name]), baseline, rate(figures[f"bare_{name}"]))
    slowest = max(["bare_upload", "kernel", "bare_download"], key=lambda name: figures[name].median)
    alone = f"its slowest stage alone, the {slowest.removeprefix('bare_')}"
    yield Comparison(f"a stream of frames on {driver}", rate(figures["frame"]), alone, rate(figures[slowest]))
