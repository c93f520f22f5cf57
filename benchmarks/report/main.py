"""Time all of the project's benchmarks beside their peers, into one table and one chart.

Each tool runs in a process of its own, on the same cores. A peer that is not installed is left out.
"""

import argparse
import dataclasses
import importlib.util
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from figures import COTAN, REVISION, START_UP, Figure, milliseconds
from revision import build_revision
from table import draw, markdown, rows_of

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
FLAGS = ["-std=c++20", "-O3", "-march=native", "-ffast-math", "-fopenmp"]
Command = Sequence[str | Path]


@dataclasses.dataclass(frozen=True)
class Bench:
    """Runs workers for one build of Cotan. Peers run only beside the current one."""

    build: Path
    folder: Path
    cores: list[int]
    has_peers: bool
    plain_cxx: str

    def run(self, command: Command, is_peer: bool = False) -> Iterator[Figure]:
        environment = os.environ | {
            "OMP_NUM_THREADS": str(len(self.cores)),
            "COTAN_CACHE_DIR": "",
            "PYTHONPATH": os.pathsep.join([str(self.build / "python"), str(HERE.parent)]),
        }
        pinned: Command = ["taskset", "--cpu-list", ",".join(map(str, self.cores)), *command]
        start = time.perf_counter()
        with subprocess.Popen(
            pinned, env=environment, cwd=self.folder, stdout=subprocess.PIPE, text=True
        ) as worker:
            for figure in filter(None, map(Figure.parse, worker.stdout or ())):
                if figure.work == START_UP:
                    yield Figure(START_UP, figure.tool, 1e3 * (time.perf_counter() - start))
                else:
                    yield figure
        if worker.returncode:
            fail(command, is_fatal=self.has_peers and not is_peer)

    def compile(self, compiler: str | Path, source: Path, *more: str) -> Path | None:
        program = self.folder / f"{source.parent.name}_{source.stem}"
        command: Command = [compiler, *FLAGS, source, *more, "-o", program]
        if subprocess.call(command) == 0:
            return program
        fail(command, is_fatal=self.has_peers and compiler == self.cxx)
        return None

    @property
    def cxx(self) -> Path:
        return self.build / "bin/cotan-c++"

    def python(self, script: str, tool: str, module: str) -> Iterator[Figure]:
        if tool == COTAN or (self.has_peers and is_installed(module)):
            yield from self.run([sys.executable, HERE / script, tool], is_peer=tool != COTAN)

    def gradients(self) -> Iterator[Figure]:
        options = ["--cxx", str(self.cxx), "--plain-cxx", self.plain_cxx, "--figures"]
        threads = ["--threads", str(len(self.cores))]
        # One by one, since an earlier revision may refuse some.
        for source in sorted(HERE.parent.glob("*.cpp")):
            only = ["--only", source.stem]
            yield from self.run([sys.executable, HERE.parent / "run.py", *options, *threads, *only])

    def launches(self) -> Iterator[Figure]:
        if program := self.compile(self.cxx, HERE.parent / "kernels/main.cpp"):
            yield from self.run([program])

    def kernels(self) -> Iterator[Figure]:
        built: list[Path | None] = []
        taken = milliseconds(lambda: built.append(self.compile(self.cxx, HERE / "kernels.cpp")))
        if built[0]:
            yield Figure("compiling all three", COTAN, taken)
            yield from self.run([built[0]])
        yield from self.python("with_taichi.py", "Taichi", "taichi")
        yield from self.python("with_warp.py", "Warp", "warp")
        if self.has_peers and (
            taped := self.compile(self.plain_cxx, HERE / "adolc.cpp", "-ladolc")
        ):
            yield from self.run([taped], is_peer=True)

    def tensors(self) -> Iterator[Figure]:
        peers = {COTAN: "cotan", "XLA": "jax", "IREE": "iree", "enzyme-ad": "enzyme_ad"}
        # Python would otherwise find the current package in place of an earlier revision's.
        for tool, module in peers.items() if (self.build / "python/cotan").exists() else ():
            yield from self.python("programs.py", tool, module)


SUITES = {
    suite.__name__: suite
    for suite in (Bench.gradients, Bench.launches, Bench.kernels, Bench.tensors)
}


def is_installed(module: str) -> bool:
    if importlib.util.find_spec(module):
        return True
    print(f"{module} is not installed, so it is left out", file=sys.stderr)
    return False


def fail(command: Command, is_fatal: bool) -> None:
    message = f"{' '.join(map(str, command))} failed"
    if is_fatal:
        sys.exit(message)
    print(f"{message}, so its figures are left out", file=sys.stderr)


def measure(suite: str, current: Bench, earlier: Bench | None) -> Iterator[Figure]:
    figures = list(SUITES[suite](current))
    if not any(figure.tool == COTAN for figure in figures):
        sys.exit(f"the suite '{suite}' gave no figures")
    for figure in SUITES[suite](earlier) if earlier else ():
        if figure.tool == COTAN:
            figures.append(dataclasses.replace(figure, tool=REVISION))
    for figure in figures:
        work = f"{suite} on {len(current.cores)}: {figure.work}"
        yield dataclasses.replace(figure, work=work)


def main() -> None:
    cores = sorted(os.sched_getaffinity(0))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--revision", help="also build and time this git revision")
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=list(SUITES))
    parser.add_argument("--threads", type=int, nargs="+", default=[len(cores)])
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--plain-cxx", default="clang++-22")
    parser.add_argument("--output", type=Path, default=ROOT / "build/bench")
    args = parser.parse_args()
    if not all(1 <= count <= len(cores) for count in args.threads):
        parser.error(f"--threads must be from 1 to {len(cores)}, the number of cores")
    folder = args.output.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    other = build_revision(ROOT, args.revision, folder / "revisions") if args.revision else None
    figures: list[Figure] = []
    for count in args.threads:
        current = Bench(args.build.resolve(), folder, cores[:count], True, args.plain_cxx)
        earlier = dataclasses.replace(current, build=other, has_peers=False) if other else None
        for suite in args.suites:
            print(f"Timing {suite} on {count} core(s)", file=sys.stderr)
            figures += measure(suite, current, earlier)
    rows = rows_of(figures)
    table = markdown(rows, args.revision)
    (folder / "table.md").write_text(table)
    draw(rows, folder / "chart.png")
    print(table, f"That is {folder / 'table.md'}, and {folder / 'chart.png'} draws it.", sep="\n")


if __name__ == "__main__":
    main()
