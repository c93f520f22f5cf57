"""Build a program at each level of optimisation, and run it on one, two and three threads.

Usage: each_level.py OUTPUT COMPILER ARGUMENT...
"""

import os
import subprocess
import sys

LEVELS = [
    "-O0 -g",
    "-O2 -fsanitize=address",
    "-O3 -march=native -ffast-math",
]


def main() -> int:
    output, *command = sys.argv[1:]
    for level in LEVELS:
        if subprocess.call([*command, *level.split(), "-o", output]):
            print(f"cannot build at {level}")
            return 1
        for threads in ("1", "2", "3"):
            if subprocess.call([output], env=os.environ | {"OMP_NUM_THREADS": threads}):
                print(f"failed at {level} on {threads} thread(s)")
                return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
