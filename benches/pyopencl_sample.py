"""The workloads of `sample/src/workloads.rs` through PyOpenCL, with its defaults."""

import json
import os
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.generic]

SIDE = 32
PICTURE = ((SIDE, SIDE), (16, 16))


def buffer(queue: cl.CommandQueue, values: Array) -> cl.Buffer:
    return cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)


def saxpy(queue: cl.CommandQueue, program: cl.Program) -> Array:
    values = np.full(SIDE * SIDE, 1.5, np.float32)
    x, y = buffer(queue, values), buffer(queue, values)
    program.saxpy(queue, values.shape, (64,), np.float32(2), x, y)
    cl.enqueue_copy(queue, values, y)
    return values


def draw(queue: cl.CommandQueue, program: cl.Program) -> Array:
    values = np.zeros(SIDE * SIDE * 4, np.uint8)
    pixels, halfway, edges = (buffer(queue, values) for _ in range(3))
    size, blur = np.array([SIDE, SIDE], np.int32), program.blur
    program.julia(queue, *PICTURE, pixels, size, np.array([-0.8, 0.2], np.float32))
    blur(queue, *PICTURE, pixels, halfway, size, np.array([1, 0], np.int32))
    blur(queue, *PICTURE, halfway, pixels, size, np.array([0, 1], np.int32))
    program.find_edges(queue, *PICTURE, pixels, edges, size)
    program.ink(queue, *PICTURE, pixels, edges, size, np.float32(5))
    cl.enqueue_copy(queue, values, pixels)
    return values


def expose(queue: cl.CommandQueue, program: cl.Program, local: tuple[int, int] | None = PICTURE[1]) -> Array:
    values = np.full((SIDE, SIDE, 4), 0.75, np.float32)
    source, output = (cl.image_from_array(queue.context, values, 4, mode) for mode in "rw")
    side = np.int32(SIDE)
    program.exposure(queue, PICTURE[0], local, source, output, side, side, np.float32(0.25), np.float32(4))
    cl.enqueue_copy(queue, values, output, origin=(0, 0), region=(SIDE, SIDE))
    return values.ravel()


WORKLOADS: dict[str, Callable[[cl.CommandQueue, cl.Program], Array]] = {
    "one": saxpy,
    "comic": draw,
    "basic": expose,
    "undeclared": partial(expose, local=None),
}


def main(workload: str, source_file: str) -> None:
    platform = next(each for each in cl.get_platforms() if os.environ.get("BENCH_PLATFORM", "") in each.name)
    queue = cl.CommandQueue(cl.Context(platform.get_devices()[:1]))
    source = Path(source_file).read_text()
    started = time.perf_counter()
    values = WORKLOADS[workload](queue, cl.Program(queue.context, source).build())
    elapsed = time.perf_counter() - started
    print(json.dumps({"ms": elapsed * 1e3, "result": float(values[:: len(values) // 1000 + 1].sum(dtype=np.float64))}))


if __name__ == "__main__":
    main(*sys.argv[1:])
