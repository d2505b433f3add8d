"""What clbake adds to `cargo build`, on PoCL 3.1."""

import shutil
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import drivers
from crates import Crate
from measure import ROOT, Figure, Sample, interleave, run
from report import Comparison

DARKTABLE = ROOT / "target/kernels/darktable/usr/share/darktable/kernels"
SAXPY = ROOT / "benches/sample/kernels/saxpy.cl"
SIZES = "local_sizes: [[16, 16]]"

Way = Callable[[], Sample]


def compare(rounds: int, what: str, way: Way, baseline_is: str, baseline: Way, field: str = "process_ms") -> Comparison:
    figures = interleave(rounds, {"way": way, "baseline": baseline})
    return Comparison(what, figures["way"][field], baseline_is, figures["baseline"][field])


def clean_build(rounds: int, scratch: Path) -> Iterator[Comparison]:
    ours = Crate.with_clbake(scratch / "minimal", [SAXPY], "local_sizes: [[64]]")
    bare = Crate.with_opencl3(scratch / "minimal-bare", [SAXPY])
    for profile in ["dev", "release"]:
        way, baseline = (partial(crate.build_from_nothing, profile) for crate in [ours, bare])
        yield compare(rounds, f"clean {profile} build, one kernel", way, "opencl3 alone", baseline)


def rust_edits(rounds: int, scratch: Path) -> Iterator[Comparison]:
    for name, what, files in [("small", "one kernel", [SAXPY]), ("large", "darktable", sorted(DARKTABLE.glob("*.cl")))]:
        crates = Crate.with_clbake(scratch / name, files), Crate.with_opencl3(scratch / f"{name}-bare", files)
        ours, bare = (crate.build_after_rust_edit for crate in crates)
        ours()
        bare()
        yield compare(rounds * 5, f"rebuild after a Rust edit, {what}", ours, "opencl3 alone", bare)


def kernel_edit(rounds: int, scratch: Path) -> Iterator[Comparison]:
    """An optimised build finishes the declared size too."""
    ways = []
    for name, level in [("generic", 0), ("finished", 1)]:
        basic = shutil.copytree(DARKTABLE, scratch / f"{name}-kernels") / "basic.cl"
        crate = Crate.with_clbake(scratch / name, [basic], SIZES)
        with (crate.root / "Cargo.toml").open("a") as manifest:
            manifest.write(f"[profile.dev.package.{name}]\nopt-level = {level}\n")
        crate.build({"CLBAKE_PRECOMPILE": "off"})
        ways.append(partial(crate.build_after_edit, basic))
    yield compare(rounds, "rebuild after an edit to basic.cl", ways[0], "with its size finished", ways[1])


def edit_loop(rounds: int, scratch: Path) -> Iterator[Comparison]:
    """The edit changes the code, since PoCL's cache does not see a comment."""
    basic = shutil.copytree(DARKTABLE, scratch / "loop-kernels") / "basic.cl"
    text = basic.read_text()
    ours, bare = Crate.answering(scratch / "loop", basic), Crate.answering_with_opencl3(scratch / "loop-bare", basic)

    def edit_and_run(crate: Crate, mode: str) -> Sample:
        basic.write_text(f"{text}kernel void answer(global int *out) {{ *out = 42 + !{time.time_ns()}; }}\n")
        return crate.run(["cargo", "run", "--offline"], {"CLBAKE_PRECOMPILE": mode})

    baseline = partial(edit_and_run, bare, "off")
    baseline()
    for mode, settings in [("", "default settings"), ("try", "`try`")]:
        edit_and_run(ours, "off")
        what = f"from an edit of basic.cl to a result, with {settings}"
        yield compare(rounds, what, partial(edit_and_run, ours, mode), "opencl3 alone", baseline)


def other_commands(scratch: Path) -> Iterator[Comparison]:
    crate = Crate.with_clbake(scratch / "commands", [SAXPY], SIZES)
    counts = {}
    for command in ["build", "check", "clippy"]:
        sample = crate.run(["cargo", command, "--offline", "-vv"], {"CLBAKE_CACHE": "on"})
        counts[command] = Figure(sample["compiles"], 0)
    for command in ["check", "clippy"]:
        yield Comparison(f"programs compiled by `cargo {command}`", counts[command], "by `build`", counts["build"])


def more_programs(rounds: int, scratch: Path) -> Iterator[Comparison]:
    files = [scratch / f"saxpy{index}.cl" for index in range(20)]
    for index, file in enumerate(files):
        file.write_text(SAXPY.read_text().replace("+ y[i]", f"+ {index} * y[i]"))
    few, many = (Crate.with_clbake(scratch / f"programs{count}", files[:count], SIZES) for count in [2, 20])
    few.build()
    yield compare(rounds, "building 20 programs", many.build_without_dependencies, "2", few.build_without_dependencies)
    yield compare(rounds * 10, "one load among 20 programs", many.load, "among 2", few.load, "ms")


def larger_bundle(rounds: int, scratch: Path) -> Iterator[Comparison]:
    """On rusticl, since PoCL would take a quarter of an hour to compile them."""
    rusticl = drivers.show(["rusticl"])
    few, many = (Crate.with_bundle(scratch / f"bundle{count}", count) for count in [10, 1000])
    few.build(rusticl)
    build_many, build_few = (partial(crate.build_without_dependencies, rusticl) for crate in [many, few])
    yield compare(1, "building a bundle of 1,000 programs", build_many, "of 10", build_few)
    load_many, load_few = (partial(crate.load, rusticl) for crate in [many, few])
    yield compare(rounds * 20, "one load from a bundle of 1,000", load_many, "of 10", load_few, "ms")


def more_devices(rounds: int, scratch: Path) -> Iterator[Comparison]:
    """A variable that changes PoCL's code makes it another device."""
    run(["cargo", "build", "--package", "cargo-clbake"], {})

    def bake_and_build(crate: Crate, count: int) -> Sample:
        shutil.rmtree(crate.root / "clbake", ignore_errors=True)
        devices = [{"POCL_EXTRA_BUILD_FLAGS": f"-DDEVICE={index}"} if index else {} for index in range(count)]
        steps = [crate.run([ROOT / "target/debug/cargo-clbake", "bake", "--quiet"], device) for device in devices]
        steps.append(crate.build_without_dependencies({"CLBAKE_PRECOMPILE": "off"}))
        return {"process_ms": sum(step["process_ms"] for step in steps)}

    one, ten = (Crate.with_clbake(scratch / f"devices{count}", [SAXPY], SIZES) for count in [1, 10])
    for crate in [one, ten]:
        bake_and_build(crate, 1)
    what = "baking for 10 devices, then building"
    yield compare(rounds, what, partial(bake_and_build, ten, 10), "for 1", partial(bake_and_build, one, 1))
    yield compare(rounds * 10, "one load among 10 devices' entries", ten.load, "among 1", one.load, "ms")
