"""Costs that repeat or grow: launches, contexts, a full cache, and long sources."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import drivers
from measure import driver_cache, interleave, run
from report import Comparison
from startup import Case


def launches(samples: Path, driver: str, rounds: int, scratch: Path) -> Iterator[Comparison]:
    variables = {**drivers.show([driver]), **driver_cache(scratch / "launches"), "CLBAKE_CACHE": "off"}
    figures = interleave(rounds, {"both": partial(run, [samples / "release", "launches"], variables)})["both"]
    for field, given in [("on_gpu_us", "a Gpu"), ("on_queue_us", "a queue")]:
        what = f"a typed launch given {given} on {driver}, µs"
        yield Comparison(what, figures[field], "opencl3 calls", figures["by_hand_us"])


def contexts(samples: Path, driver: str, scratch: Path) -> Iterator[Comparison]:
    variables = {**drivers.show([driver]), **driver_cache(scratch / "contexts"), "CLBAKE_CACHE_DIR": str(scratch)}
    ways = {way: partial(run, [samples / "release", "contexts", way], variables) for way in ["clbake", "bare"]}
    grown = {way: figures["grown_kb"] for way, figures in interleave(1, ways).items()}
    yield Comparison("growth over 1,000 contexts with a program, KiB", grown["clbake"], "bare calls", grown["bare"])


def full_cache(samples: Path, driver: str, rounds: int, scratch: Path) -> Iterator[Comparison]:
    ways, stores = {}, {}
    for count in [10, 10_000]:
        case = Case(samples, driver, "one", scratch / f"{count} entries")
        case.folder.mkdir()
        case.sample("prepare", "cache")
        [entry] = (case.folder / "clbake").iterdir()
        for _ in range(count - 1):
            entry.with_name(f"{os.urandom(32).hex()}.plain.clbake").write_bytes(entry.read_bytes())
        ways[str(count)] = partial(case.sample, "start", "cache", True)
        variables = {**drivers.show([driver]), **driver_cache(case.folder / "driver")}
        variables["CLBAKE_CACHE_DIR"] = str(entry.parent)
        stores[str(count)] = partial(run, [samples / "release", "stores"], variables)
    os.sync()
    figures = interleave(rounds * 5, ways)
    yield Comparison("a hit among 10,000 entries, ms", figures["10000"]["ms"], "among 10", figures["10"]["ms"])
    figures = interleave(rounds, stores)
    yield Comparison("200 stores beside 10,000 entries, ms", figures["10000"]["ms"], "beside 10", figures["10"]["ms"])


def long_source(samples: Path, rounds: int) -> Iterator[Comparison]:
    ways = {count: partial(run, [samples / "debug", "read", count], {}) for count in ["500", "5000"]}
    figures = interleave(rounds, ways)
    for field, unit in [("ms", "ms"), ("peak_kb", "KiB")]:
        what = f"reading 5,000 kernels in a debug build, {unit}"
        yield Comparison(what, figures["5000"][field], "500 kernels", figures["500"][field])
