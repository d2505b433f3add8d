"""Times Kernel Tuner, with its defaults, on the candidates of the example sgemm."""

import json
import sys
import time
from pathlib import Path

import kernel_tuner
import numpy
import pyopencl

CANDIDATES = 36
SPACE = {
    "TILE": [32, 64, 128],
    "WORK": [2, 4, 8],
    "DEPTH": [8, 16, 32],
    "WIDTH": [1, 4],
    "block_size_x": [8, 16, 32],
    "block_size_y": [8, 16, 32],
}
RULES = ["block_size_x * WORK == TILE", "block_size_y == block_size_x", "WORK > 2 or TILE == 32"]


def main() -> None:
    side = int(sys.argv[1])
    source = (Path(__file__).resolve().parent.parent / "examples/sgemm/kernels/sgemm.cl").read_text()
    numbers = numpy.arange(side * side)
    a, b, c = (values.astype(numpy.float32) for values in [numbers % 7 - 3, numbers % 11 - 3, numbers * 0])
    platform = next(index for index, one in enumerate(pyopencl.get_platforms()) if "NVIDIA" in one.name)
    started = time.perf_counter()
    results, _ = kernel_tuner.tune_kernel(
        "multiply", source, (side, side), [a, b, c, numpy.uint32(side)], SPACE, restrictions=RULES,
        grid_div_x=["TILE"], grid_div_y=["TILE"], lang="OpenCL", platform=platform, quiet=True,
    )
    milliseconds = (time.perf_counter() - started) * 1e3
    if len(results) != CANDIDATES:
        sys.exit(f"Kernel Tuner tried {len(results)} candidates, and not {CANDIDATES}")
    print(json.dumps({"ms": milliseconds}))


if __name__ == "__main__":
    main()
