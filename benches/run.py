"""The benchmarks. scripts/bench installs what they need, then runs this. docs/performance.md has the method."""

import argparse
import json
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import builds
import chart
import copies
import drivers
import generic
import startup
import steady
import targets
import tuning

from measure import ROOT, run
from report import Comparison, comparisons

PARTS = ["startup", "generic", "steady", "copies", "tuning", "targets", "edits", "builds", "chart"]
SAMPLED_PARTS = {"startup", "generic", "steady", "copies"}
OUTPUT = ROOT / "target/bench"
FINISHING = {"CLBAKE_PRECOMPILE": "try"}
CHARTED = {"pocl-3.1": "PoCL 3.1", "nvidia": "NVIDIA"}


def build_samples(names: list[str], with_debug: bool) -> Path:
    samples = OUTPUT / "samples"
    samples.mkdir(parents=True, exist_ok=True)
    for profile, folder in [("release", "release"), ("dev", "debug")] if with_debug else [("release", "release")]:
        command = ["cargo", "build", "--package", "bench-sample", "--features", "darktable", "--profile", profile]
        run(command, {**drivers.show(names), "CLBAKE_CACHE_DIR": str(OUTPUT / "cache"), **FINISHING})
        shutil.copy(ROOT / "target" / folder / "bench-sample", samples / folder)
    return samples


def steady_rows(samples: Path, names: list[str], rounds: int, scratch: Path) -> Iterator[Comparison]:
    for name in names:
        yield from steady.launches(samples, name, rounds, scratch)
    if "pocl-3.1" in names:
        yield from steady.contexts(samples, "pocl-3.1", scratch)
        yield from steady.full_cache(samples, "pocl-3.1", rounds, scratch)
        yield from steady.long_source(samples, rounds)


def edit_rows(rounds: int, scratch: Path) -> Iterator[Comparison]:
    yield from builds.rust_edits(rounds, scratch)
    yield from builds.kernel_edit(rounds, scratch)
    yield from builds.edit_loop(rounds, scratch)
    yield from builds.other_commands(scratch)


def build_rows(rounds: int, scratch: Path) -> Iterator[Comparison]:
    yield from builds.clean_build(rounds, scratch)
    yield from builds.more_programs(rounds, scratch)
    yield from builds.larger_bundle(rounds, scratch)
    yield from builds.more_devices(rounds, scratch)


def draw_chart() -> None:
    groups: dict[str, dict[str, float]] = {}
    for name, label in CHARTED.items():
        if (OUTPUT / f"{name}.json").exists():
            medians = json.loads((OUTPUT / f"{name}.json").read_text())
            groups |= {f"{label}, {workload}": times for workload, times in medians.items()}
    (OUTPUT / "startup.svg").write_text(chart.draw(groups))
    print(f"\nDrew {OUTPUT / 'startup.svg'}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description="Prints each figure beside its baseline.")
    parser.add_argument("--part", action="append", choices=PARTS, help="default: all")
    parser.add_argument("--driver", action="append", choices=drivers.NAMES, help="default: all but nvidia")
    parser.add_argument("--workload", action="append", choices=startup.WORKLOADS, help="of startup; default: all")
    parser.add_argument("--route", action="append", choices=startup.ROUTES, help="of startup; default: all")
    parser.add_argument("--rounds", type=int, default=5, help="builds take half as many; default: 5")
    parser.add_argument("--samples", type=Path, help="a copy of target/bench/samples, for a machine with no cargo")
    options = parser.parse_args()
    parts, names = options.part or PARTS, options.driver or list(drivers.ICD_FILES)
    OUTPUT.mkdir(parents=True, exist_ok=True)
    workloads, routes = options.workload or list(startup.WORKLOADS), options.route or startup.ROUTES
    samples = (options.samples or OUTPUT).resolve()
    if not options.samples and SAMPLED_PARTS.intersection(parts):
        has_debug_route = "startup" in parts and any("debug" in route for route in routes)
        samples = build_samples(names, has_debug_route or "steady" in parts)
    # On the checkout's disk, as users' caches are on theirs: PoCL waits for each file that it writes.
    with tempfile.TemporaryDirectory(dir=OUTPUT) as folder:
        if "startup" in parts:
            for name in names:
                medians = startup.measure(samples, name, workloads, routes, options.rounds, Path(folder))
                if set(chart.BARS) <= set(routes):
                    (OUTPUT / f"{name}.json").write_text(json.dumps(medians))
        if "generic" in parts:
            for name in names:
                if name.startswith("pocl"):
                    generic.measure(samples, name, options.rounds, Path(folder))
        if "steady" in parts:
            comparisons("Repeated costs", steady_rows(samples, names, options.rounds, Path(folder)))
        if "copies" in parts:
            for name in names:
                title = f"Copies of {copies.MEBIBYTES} MiB, in GB/s"
                comparisons(title, copies.rows(samples, name, options.rounds, Path(folder)))
        if "tuning" in parts:
            # With no NVIDIA card here, it is only built, for a machine that has one.
            if not options.samples:
                tuning.build(OUTPUT / "samples")
            if "nvidia" in names:
                folder_of_samples = samples if options.samples else OUTPUT / "samples"
                comparisons("Tuning", tuning.rows(folder_of_samples, options.rounds, Path(folder)))
        if "targets" in parts:
            targets.measure(options.rounds, Path(folder))
        if "edits" in parts:
            comparisons("Rebuilds, in milliseconds", edit_rows((options.rounds + 1) // 2, Path(folder)))
        if "builds" in parts:
            comparisons("Builds, in milliseconds", build_rows((options.rounds + 1) // 2, Path(folder)))
    if "chart" in parts:
        draw_chart()


if __name__ == "__main__":
    main()
