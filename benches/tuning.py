"""Tuning the example sgemm on NVIDIA, against Kernel Tuner and an exhaustive search."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from measure import ROOT, Sample, Variables, driver_cache, interleave, run, summarise
from report import Comparison

SIDE = 1024
SIDES = [256, SIDE, 4096]
RUNS = 10
NEAR_ENOUGH = 1.05


def build(samples: Path) -> None:
    command = ["cargo", "build", "--release", "--package", "bench-tuning"]
    run(command, {"CLBAKE_TARGETS": os.environ.get("CLBAKE_TARGETS", "nvidia"), "CLBAKE_PRECOMPILE": "require"})
    samples.mkdir(parents=True, exist_ok=True)
    shutil.copy(ROOT / "target/release/bench-tuning", samples / "tuning")


def new_caches(scratch: Path) -> Variables:
    folder = Path(tempfile.mkdtemp(dir=scratch))
    return {**driver_cache(folder / "driver"), "CLBAKE_CACHE_DIR": str(folder / "clbake"), "CLBAKE_DEVICE": "nvidia"}


def search(samples: Path, side: int, scratch: Path) -> Sample:
    return run([samples / "tuning", "search", str(side)], new_caches(scratch))


def rows(samples: Path, rounds: int, scratch: Path) -> Iterator[Comparison]:
    theirs = run([sys.executable, ROOT / "benches/kernel_tuner_sample.py", str(SIDE)], new_caches(scratch))
    for side in SIDES:
        taken = [search(samples, side, scratch) for _ in range(RUNS if side == SIDE else 3)]
        figures = {field: summarise([sample[field] for sample in taken]) for field in taken[0]}
        if side == SIDE:
            yield Comparison(f"tuning at n = {side}, ms", figures["ms"], "Kernel Tuner", summarise([theirs["ms"]]))
        near = sum(sample["winner_us"] <= sample["best_us"] * NEAR_ENOUGH for sample in taken)
        what = f"the winner at n = {side}, µs; tuned in {figures['ms']} ms, within 5% in {near} of {len(taken)} runs"
        yield Comparison(what, figures["winner_us"], "an exhaustive search's", figures["best_us"])
        yield Comparison(f"the default at n = {side}, µs", figures["default_us"], "the winner", figures["winner_us"])

    variables = new_caches(scratch)
    run([samples / "tuning", "first", str(SIDE)], variables)
    ways = {way: partial(run, [str(samples / "tuning"), way, str(SIDE)], variables) for way in ["remembered", "plain"]}
    starts = interleave(rounds * 3, ways)
    yield Comparison("a remembered start, ms", starts["remembered"]["ms"], "a plain load", starts["plain"]["ms"])
