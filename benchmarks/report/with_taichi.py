"""The work of problems.hpp in Taichi, on the CPU."""

import os
from typing import Any

import taichi as ti
from figures import START_UP, Figure, milliseconds
from problems import GRID_SIDE, PAIR_COUNT, SAXPY_SIZE, Reporter, scattered

ti.init(
    ti.cpu,
    default_fp=ti.f64,
    offline_cache=False,
    cpu_max_num_threads=len(os.sched_getaffinity(0)),
)


def field(*shape: int) -> Any:
    return ti.field(ti.f64, shape, needs_grad=True)


@ti.kernel
def saxpy(z: ti.template(), a: ti.f32, x: ti.template(), y: ti.template()):
    for i in z:
        z[i] = a * x[i] + y[i]


@ti.kernel
def pairs(x: ti.template(), energies: ti.template()):
    # Its reverse mode allows a sum only straight into a field.
    for i in energies:
        for j in range(PAIR_COUNT):
            dx, dy, dz = x[0, i] - x[0, j], x[1, i] - x[1, j], x[2, i] - x[2, j]
            energies[i] += 1 / ti.sqrt(dx * dx + dy * dy + dz * dz + 0.01)


@ti.kernel
def pairs_alone(x: ti.template(), energies: ti.template()):
    for i in energies:
        total = 0.0
        for j in range(PAIR_COUNT):
            dx, dy, dz = x[0, i] - x[0, j], x[1, i] - x[1, j], x[2, i] - x[2, j]
            total += 1 / ti.sqrt(dx * dx + dy * dy + dz * dz + 0.01)
        energies[i] = total


@ti.kernel
def surface(heights: ti.template(), areas: ti.template()):
    for i, j in areas:
        across, down = heights[i, j + 1] - heights[i, j], heights[i + 1, j] - heights[i, j]
        areas[i, j] = ti.sqrt(1 + across * across + down * down)


def time_both(reporter: Reporter, name: str, kernels: tuple[Any, Any], x: Any, y: Any) -> None:
    primal, differentiable = kernels

    def differentiate() -> None:
        primal(x, y)
        y.grad.fill(1)
        differentiable.grad(x, y)

    x.from_numpy(scattered(x.shape[0] * x.shape[1]).reshape(x.shape))
    reporter.time(name, lambda: primal(x, y), y.to_numpy)
    reporter.time(f"{name} with gradient", differentiate, x.grad.to_numpy)


def main() -> None:
    x, z = ti.field(ti.f32, SAXPY_SIZE), ti.field(ti.f32, SAXPY_SIZE)
    x.from_numpy(scattered(SAXPY_SIZE).astype("f4"))
    reporter = Reporter("Taichi", [milliseconds(lambda: saxpy(z, 2, x, x))])
    Figure(START_UP, reporter.tool, 0).show()
    reporter.time("saxpy", lambda: saxpy(z, 2, x, x), z.to_numpy)
    time_both(reporter, "pairs", (pairs_alone, pairs), field(3, PAIR_COUNT), field(PAIR_COUNT))
    heights, areas = field(GRID_SIDE, GRID_SIDE), field(GRID_SIDE - 1, GRID_SIDE - 1)
    time_both(reporter, "surface", (surface, surface), heights, areas)
    reporter.finish()


if __name__ == "__main__":
    main()
