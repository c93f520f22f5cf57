"""The work of problems.hpp, for the peers that write kernels in Python."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from figures import Figure, least_milliseconds, milliseconds

SAXPY_SIZE, PAIR_COUNT, GRID_SIDE = 1 << 20, 1000, 512


def scattered(count: int) -> Any:
    i = np.arange(count)
    return np.fmod(0.6180339887 * i * (i % 7 + 1), 1)


@dataclass
class Reporter:
    tool: str
    compiling: list[float] = field(default_factory=list)

    def time(self, name: str, work: Callable[[], object], results: Callable[[], Any]) -> None:
        first = milliseconds(work)
        checksum = float(np.abs(results()).sum(dtype="f8"))
        later = least_milliseconds(work)
        self.compiling.append(first - later)
        Figure(name, self.tool, later, checksum).show()

    def finish(self) -> None:
        Figure("compiling all three", self.tool, sum(self.compiling)).show()
