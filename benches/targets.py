"""An executable that holds every offline target, built with no device."""

import os
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import drivers
from measure import ROOT, Sample, Variables, interleave, run
from report import Comparison, comparisons

EVERY_TARGET = "nvidia,amd,intel"
BASIC = ROOT / "target/kernels/darktable/usr/share/darktable/kernels/basic.cl"
SAMPLES = ROOT / "target/bench/every-target"
# Intel's runtime then offers a device with no hardware, and records to a file what it would have run.
SIMULATED_INTEL = {"NEOReadDebugKeys": "1", "SetCommandStreamReceiver": "1", "ProductFamilyOverride": "tgllp"}


def compilers_alone() -> Variables:
    folders = {"LD_LIBRARY_PATH": str(ROOT / "target/nvidia"), "ROCM_PATH": str(ROOT / "target/rocm")}
    return {**drivers.show([]), **folders}


def build_sample() -> None:
    settings = {"CLBAKE_TARGETS": EVERY_TARGET, "CLBAKE_CACHE_DIR": str(ROOT / "target/bench/cache")}
    command = ["cargo", "build", "--package", "bench-sample", "--features", "darktable", "--release"]
    run(command, {**compilers_alone(), **settings})
    SAMPLES.mkdir(exist_ok=True)
    shutil.copy(ROOT / "target/release/bench-sample", SAMPLES / "release")


def compile_each() -> None:
    print("\nbasic.cl, one target after another\n", flush=True)
    command = ["cargo", "run", "--quiet", "--package", "offline-entries", "time", EVERY_TARGET, str(BASIC)]
    subprocess.run(command, env={**os.environ, **compilers_alone()}, cwd=ROOT, check=True)


def on_intel(action: str, route: str, folder: Path) -> Sample:
    with tempfile.TemporaryDirectory(dir=folder) as empty:
        variables = {**drivers.show(["intel"]), **SIMULATED_INTEL, "CLBAKE_CACHE_DIR": str(folder / "clbake")}
        return run([SAMPLES / "release", action, "basic", route, folder], variables, Path(empty))


def intel_loads(rounds: int, scratch: Path) -> None:
    folder = scratch / "intel"
    folder.mkdir()
    for route in ["source", "floor"]:
        on_intel("prepare", route, folder)
    ways = {route: partial(on_intel, "load", route, folder) for route in ["source", "floor", "embedded"]}
    times = {route: figures["ms"] for route, figures in interleave(rounds, ways, {"floor": 3, "embedded": 3}).items()}
    rows = [
        Comparison("from source", times["source"], "embedded", times["embedded"]),
        Comparison("embedded", times["embedded"], "floor", times["floor"]),
    ]
    comparisons("Intel's runtime on a simulated tgllp: milliseconds until a kernel of basic.cl is ready", rows)


def measure(rounds: int, scratch: Path) -> None:
    build_sample()
    intel_loads(rounds, scratch)
    compile_each()
