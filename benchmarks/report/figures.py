"""The figures of a run, and the lines in which a worker reports them.

A line is the work, the tool, the milliseconds and, if there is one, a checksum, with tabs between.
"""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

COTAN, REVISION = "Cotan", "revision"
# A worker reports this as soon as it has a first result, and its parent fills in the time.
START_UP = "start-up"


@dataclass(frozen=True)
class Figure:
    work: str
    tool: str
    milliseconds: float
    checksum: float | None = None

    @staticmethod
    def parse(line: str) -> "Figure | None":
        """None for any other line, since peers print their own."""
        match line.rstrip().split("\t"):
            case [work, tool, milliseconds, *checksum] if len(checksum) < 2:
                return Figure(work, tool, float(milliseconds), *map(float, checksum))
        return None

    def show(self) -> None:
        checksum = [] if self.checksum is None else [self.checksum]
        print(self.work, self.tool, self.milliseconds, *checksum, sep="\t", flush=True)

    def agrees_with(self, other: "Figure") -> bool:
        if self.checksum is None or other.checksum is None:
            return True
        return math.isclose(self.checksum, other.checksum, rel_tol=5e-3)


def milliseconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return 1e3 * (time.perf_counter() - start)


def least_milliseconds(call: Callable[[], object]) -> float:
    """Of at least three calls, and of as many more as fit in a third of a second."""
    times = [milliseconds(call) for _ in range(3)]
    while sum(times) < 330 and len(times) < 2000:
        times.append(milliseconds(call))
    return min(times)
