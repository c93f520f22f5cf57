"""Check reverse mode against forward mode and differences, on seeded random programs.

Programs are compiled in batches, which take the levels of optimisation in turn. Each runs on one
and three threads, with the usual tape budget and with next to none. `generate.py SEED` prints one.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from generate import source

HERE = Path(__file__).resolve().parent
LEVELS = ["-O0", "-O2", "-O3 -march=native -ffast-math", "-O1 -fsanitize=address"]
# A compiler or a program that wants more has a fault, and must not take the machine with it.
MEGABYTES = 3000
SETTINGS = [
    {"OMP_NUM_THREADS": threads, "OMP_WAIT_POLICY": "passive", **budget}
    for threads in ("1", "3")
    for budget in ({}, {"COTAN_TAPE_BUDGET": "300"})
]


def attempt(command, settings=None, is_sanitized=False):
    """Returns whether it succeeded within the limits, and the start of what it printed."""
    limits = ["timeout", "--verbose", "--signal=KILL", "300", "prlimit", f"--fsize={2**28}"]
    # AddressSanitizer maps terabytes that it never touches, and so has a limit of its own.
    limits += [] if is_sanitized else [f"--data={MEGABYTES << 20}"]
    env = os.environ | {"ASAN_OPTIONS": f"hard_rss_limit_mb={MEGABYTES}"} | (settings or {})
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        done = subprocess.run([*limits, *command], env=env, stdout=log, stderr=log, check=False)
        log.seek(0)
        status = f"exit status {done.returncode}\n" if done.returncode else ""
        return not status, status + log.read(2**16)


def check(compiler, seeds, level):
    """Returns the faults, and the numbers of checks that were made and skipped."""
    with tempfile.TemporaryDirectory() as folder:
        file, program = Path(folder, "random.cpp"), Path(folder, "random")
        file.write_text(source(seeds))
        flags = ["-std=c++20", "-fopenmp", "-w", f"-I{HERE}", *level.split()]
        is_right, output = attempt([*compiler, *flags, file, "-o", program])
        settings = {}
        for each in SETTINGS:
            if is_right:
                is_right, output = attempt([program], settings := each, "sanitize" in level)
    if is_right:
        return [], *map(int, re.search(r"compared (\d+), skipped (\d+)", output).groups())
    if len(seeds) > 1:
        halves = [check(compiler, half, level) for half in (seeds[::2], seeds[1::2])]
        faults, compared, skipped = (a + b for a, b in zip(*halves, strict=True))
        if faults:
            return faults, compared, skipped
    return [f"seeds {list(seeds)} at {level} {settings}:\n{output[:700]}"], 0, 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int)
    parser.add_argument("count", type=int)
    parser.add_argument("--batch", type=int, default=10)
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--cxx", default="cotan-c++ -mllvm -cotan-verify")
    args = parser.parse_args()
    seeds = range(args.first, args.first + args.count)
    batches = [seeds[at : at + args.batch] for at in range(0, len(seeds), args.batch)]
    found = compared = skipped = 0

    def run(batch):
        return check(args.cxx.split(), batch, LEVELS[batch[0] // args.batch % len(LEVELS)])

    with ThreadPoolExecutor(args.jobs) as pool:
        for faults, made, left in pool.map(run, batches):
            found, compared, skipped = found + len(faults), compared + made, skipped + left
            for fault in faults:
                print(fault, flush=True)
    print(f"{len(seeds)} programs, {found} faults; {compared} sizes compared, {skipped} on kinks")
    return int(found > 0 or skipped > compared / 5)


if __name__ == "__main__":
    sys.exit(main())
