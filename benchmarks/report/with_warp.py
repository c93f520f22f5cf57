"""The work of problems.hpp in Warp, whose CPU device has one thread."""

import tempfile
from typing import Any

import warp as wp
from figures import START_UP, Figure, milliseconds
from problems import GRID_SIDE, PAIR_COUNT, SAXPY_SIZE, Reporter, scattered

Floats, Line, Grid = wp.array(dtype=float), wp.array(dtype=wp.float64), wp.array2d(dtype=wp.float64)


@wp.kernel
def saxpy(z: Floats, a: float, x: Floats, y: Floats) -> None:
    i = wp.tid()
    z[i] = a * x[i] + y[i]


@wp.kernel
def pairs(x: Grid, energies: Line) -> None:
    i = wp.tid()
    total = wp.float64(0)
    for j in range(x.shape[1]):
        dx, dy, dz = x[0, i] - x[0, j], x[1, i] - x[1, j], x[2, i] - x[2, j]
        total += wp.float64(1) / wp.sqrt(dx * dx + dy * dy + dz * dz + wp.float64(0.01))
    energies[i] = total


@wp.kernel
def surface(heights: Grid, areas: Grid) -> None:
    i, j = wp.tid()
    across, down = heights[i, j + 1] - heights[i, j], heights[i + 1, j] - heights[i, j]
    areas[i, j] = wp.sqrt(wp.float64(1) + across * across + down * down)


def time_both(
    reporter: Reporter, name: str, kernel: Any, inputs: tuple[int, int], outputs: tuple[int, ...]
) -> None:
    values = scattered(inputs[0] * inputs[1]).reshape(inputs)
    x = wp.array(values, dtype=wp.float64, requires_grad=True)
    y = wp.zeros(outputs, dtype=wp.float64, requires_grad=True)

    def differentiate() -> None:
        with wp.Tape() as tape:
            wp.launch(kernel, outputs, [x, y])
        y.grad.fill_(1)
        tape.backward()

    reporter.time(name, lambda: wp.launch(kernel, outputs, [x, y]), y.numpy)
    reporter.time(f"{name} with gradient", differentiate, x.grad.numpy)


def main(cache: str) -> None:
    wp.config.kernel_cache_dir = cache
    wp.set_device("cpu")
    x, z = wp.array(scattered(SAXPY_SIZE), dtype=float), wp.zeros(SAXPY_SIZE, dtype=float)

    def run() -> None:
        wp.launch(saxpy, SAXPY_SIZE, [z, 2.0, x, x])

    reporter = Reporter("Warp", [milliseconds(run)])
    Figure(START_UP, reporter.tool, 0).show()
    reporter.time("saxpy", run, z.numpy)
    time_both(reporter, "pairs", pairs, (3, PAIR_COUNT), (PAIR_COUNT,))
    time_both(reporter, "surface", surface, (GRID_SIDE, GRID_SIDE), (GRID_SIDE - 1, GRID_SIDE - 1))
    reporter.finish()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(folder)
