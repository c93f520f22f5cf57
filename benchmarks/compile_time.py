"""Measure how the time and memory of compilation grow, for generated programs and their gradients.

The primal of a C++ program is compiled by plain Clang.
"""

import argparse
import os
import shlex
import signal
import sys
import tempfile
import threading
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from sized_programs import CPP, EPILOGUE, PROLOGUE, STABLEHLO

HERE = Path(__file__).resolve().parent
KINDS = CPP | STABLEHLO


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def measure(command: list[str], timeout: float) -> Cost | str:
    """The command's CPU time and peak memory, or why there are none."""
    # In its own process group, so that a timeout also ends whatever the driver started.
    child = os.posix_spawnp(command[0], command, os.environ | {"COTAN_CACHE_DIR": ""}, setpgroup=0)
    timer = threading.Timer(timeout, os.killpg, [child, signal.SIGALRM])
    timer.start()
    try:
        _, status, usage = os.wait4(child, 0)
    except KeyboardInterrupt:
        os.killpg(child, signal.SIGKILL)
        raise
    finally:
        timer.cancel()
    if status:
        return "timed out" if status == signal.SIGALRM else "failed"
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def cells(now: Cost | str, before: Cost | str | None) -> str:
    """A cost, and its growth from the size before."""
    if isinstance(now, str):
        return f"{now} | -"
    growth = "-"
    if isinstance(before, Cost):
        growth = f"{now.seconds / before.seconds:.1f}, {now.megabytes / before.megabytes:.1f}"
    return f"{now.seconds:.2f} s, {now.megabytes:.0f} MB | {growth}"


def prepare(kind: str, size: int, scratch: Path, args: argparse.Namespace) -> list[list[str]]:
    """Write the program. Returns the commands for its primal and for its gradient."""
    lines = KINDS[kind][0](size)
    source = (args.keep or scratch) / f"{kind}-{size}.{'cpp' if kind in CPP else 'mlir'}"
    source.parent.mkdir(parents=True, exist_ok=True)
    source.write_text("\n".join([PROLOGUE, *lines, EPILOGUE] if kind in CPP else lines))
    if kind in STABLEHLO:
        command = [args.cotan, "compile", str(source), "-o", f"{scratch}/out.so"]
        return [command, [*command, "--grad", "0"]]
    flags = ["-std=c++20", *shlex.split(args.flags), "-c", "-o", f"{scratch}/out.o", str(source)]
    return [[args.plain_cxx, "-DPLAIN", *flags], [args.cxx, *flags]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cxx", default=str(HERE.parent / "build/bin/cotan-c++"))
    parser.add_argument("--cotan", default=str(HERE.parent / "build/bin/cotan"))
    parser.add_argument("--plain-cxx", default="clang++-22")
    parser.add_argument("--flags", default="-O2")
    parser.add_argument("--only", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument(
        "--scales", type=int, nargs="+", default=[1, 10], help="multiples of each usual size"
    )
    parser.add_argument("--keep", type=Path, help="a folder to leave the generated sources in")
    parser.add_argument("--timeout", type=float, default=120, help="seconds for each compilation")
    args = parser.parse_args()
    if min(args.scales) < 1:
        parser.error("scales must be positive")
    complete = True
    print(f"Flags: {args.flags}\n")
    print("| Program | Size | Primal | Growth | With gradient | Growth |")
    print("|---|---|---|---|---|---|", flush=True)
    # A child starts with the peak memory of its parent, so another process writes the programs.
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(1) as writer:
        for kind in args.only:
            before: list[Cost | str | None] = [None, None]
            for size in (KINDS[kind][1] * scale for scale in args.scales):
                commands = writer.submit(prepare, kind, size, Path(scratch), args).result()
                costs = [measure(command, args.timeout) for command in commands]
                print(f"| {kind} | {size} | {' | '.join(map(cells, costs, before))} |", flush=True)
                complete &= all(isinstance(cost, Cost) for cost in costs)
                before = [*costs]
    sys.exit(0 if complete else 1)


if __name__ == "__main__":
    main()
