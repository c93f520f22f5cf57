"""Time each benchmark's gradient against its primal as plain Clang compiles it, in one run."""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent


def build(sources: list[Path], args: argparse.Namespace, folder: Path) -> Path:
    """Link all builds of every source into one program."""
    flags = ["-std=c++20", "-fopenmp", *shlex.split(args.flags)]
    objects: list[Path] = []
    # Plain objects come first, so that the linker takes any shared inline function from them.
    builds: list[tuple[str, list[str]]] = [(args.plain_cxx, ["-DPLAIN"]), (args.cxx, [])]
    if args.reshaping:
        builds.append((args.cxx, ["-DKEEP_LOOPS", "-fno-cotan-reshape-loops"]))
    for compiler, extra in builds:
        for source in sources:
            objects.append(folder / f"{source.stem}{len(objects)}.o")
            subprocess.run([compiler, *flags, *extra, "-c", source, "-o", objects[-1]], check=True)
    program = folder / "benchmarks"
    libraries = ["-lbenchmark_main", "-lbenchmark"]
    subprocess.run([args.cxx, *flags, *objects, *libraries, "-o", program], check=True)
    return program


def measure(program: Path, threads: int, repetitions: int) -> dict[str, float]:
    """The fastest repetition of each benchmark, in milliseconds."""
    options = [
        "--benchmark_format=json",
        "--benchmark_min_time=0.1",
        "--benchmark_enable_random_interleaving=true",
        f"--benchmark_repetitions={repetitions}",
    ]
    environment = os.environ | {"OMP_NUM_THREADS": str(threads)}
    output = subprocess.check_output([program, *options], env=environment)
    fastest: dict[str, float] = {}
    for row in json.loads(output)["benchmarks"]:
        name = row["run_name"].removesuffix("/real_time")
        if row.get("error_occurred"):
            sys.exit(f"{name}: {row['error_message']}")
        if row["run_type"] == "iteration":
            fastest[name] = min(fastest.get(name, float("inf")), row["real_time"] / 1e6)
    return fastest


def print_figures(times: dict[str, float], sources: list[Path]) -> None:
    for name in (source.stem for source in sources):
        for tool, kind in (("Cotan", "gradient"), ("Clang's primal alone", "primal")):
            print(f"{name} with gradient", tool, times[f"{name}/{kind}"], sep="\t")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cxx", default=str(HERE.parent / "build/bin/cotan-c++"))
    parser.add_argument("--plain-cxx", default="clang++-22")
    parser.add_argument("--flags", default="-O3 -march=native -ffast-math")
    parser.add_argument("--only", default="*", help="a pattern of benchmark names")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--repetitions", type=int, default=9)
    parser.add_argument(
        "--reshaping", action="store_true", help="also time what -fno-cotan-reshape-loops builds"
    )
    parser.add_argument(
        "--figures", action="store_true", help="print the lines of report/figures.py, and no table"
    )
    args = parser.parse_args()
    sources = sorted(HERE.glob(f"{args.only}.cpp"))
    if not sources:
        parser.error(f"no benchmark matches {args.only}")
    with tempfile.TemporaryDirectory() as folder:
        program = build(sources, args, Path(folder))
        if args.figures:
            return print_figures(measure(program, args.threads[-1], args.repetitions), sources)
        print(f"Flags: {args.flags}\n")
        columns = ["Benchmark", "Threads", "Primal, ms", "With gradient, ms", "Cost"]
        if args.reshaping:
            columns += ["Cost without reshaping", "Gain"]
        print(f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
        for threads in args.threads:
            times = measure(program, threads, args.repetitions)
            for name in (source.stem for source in sources):
                primal, both = times[f"{name}/primal"], times[f"{name}/gradient"]
                row = f"| {name} | {threads} | {primal:.1f} | {both:.1f} | {both / primal:.2f} |"
                if args.reshaping:
                    kept = times[f"{name}/kept"]
                    row += f" {kept / primal:.2f} | {kept / both:.2f} |"
                print(row, flush=True)


if __name__ == "__main__":
    main()
