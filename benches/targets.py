"""An executable that holds every offline target, built with no device."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import drivers
from measure import ROOT, Figure, Sample, Variables, interleave, run
from report import Comparison, comparisons

EVERY_TARGET = "nvidia,amd,intel"
BASIC = ROOT / "target/kernels/darktable/usr/share/darktable/kernels/basic.cl"
SAMPLES = ROOT / "target/bench/every-target"
# Real runtimes that need no hardware, and run nothing.
RUNTIMES = {"intel": "tgllp", "amd": "gfx1100"}


def compilers_alone() -> Variables:
    """CLBAKE_COMPILERS may add what `compilers/get-ocloc` unpacked."""
    folders = [str(ROOT / "target/compilers"), *filter(None, [os.environ.get("CLBAKE_COMPILERS")])]
    return {**drivers.show([]), "CLBAKE_COMPILERS": ":".join(folders)}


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


def on_runtime(vendor: str, action: str, route: str, folder: Path) -> Sample:
    starter: list[str | Path] = [ROOT / f"scripts/on-{vendor}", RUNTIMES[vendor]]
    with tempfile.TemporaryDirectory(dir=folder) as empty:
        variables = {"CLBAKE_CACHE_DIR": str(folder / "clbake")}
        return run([*starter, SAMPLES / "release", action, "basic", route, folder], variables, Path(empty))


def loads(vendor: str, rounds: int, scratch: Path) -> Iterator[Comparison]:
    folder = scratch / vendor
    folder.mkdir()
    # AMD's runtime declares no `read_imagef` before OpenCL C 2.0, so it cannot build this source.
    routes = ["floor"] if vendor == "amd" else ["source", "floor"]
    for route in routes:
        on_runtime(vendor, "prepare", route, folder)
    ways = {route: partial(on_runtime, vendor, "load", route, folder) for route in [*routes, "raw"]}
    times = {route: figures["ms"] for route, figures in interleave(rounds, ways, {"floor": 5, "raw": 5}).items()}
    target = f"{vendor}:{RUNTIMES[vendor]}"
    if "source" in times:
        yield Comparison(f"{target}, from source", times["source"], "embedded", times["raw"])
    yield Comparison(f"{target}, embedded", times["raw"], "floor", times["floor"])


def measure(rounds: int, scratch: Path) -> None:
    build_sample()
    run(["cargo", "build", "--package", "amd-stand-in"], {})
    rows = (row for vendor in RUNTIMES for row in loads(vendor, rounds, scratch))
    comparisons("Milliseconds until a kernel of basic.cl is ready, on runtimes with no hardware", rows)
    sizes = run([SAMPLES / "release", "sizes", "basic"], {})
    together, apart = (Figure(sizes[field], 0) for field in ["together_mb", "apart_mb"])
    what = f"{sizes['entries']:.0f} entries, as embedded"
    comparisons("basic.cl, in megabytes", [Comparison(what, together, "each deflated by itself", apart)])
    compile_each()
