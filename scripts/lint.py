"""Run clang-format and clang-tidy on all C and C++, ruff on all Python, and mypy on Python source.

Needs a finished build. Files that passed clang-tidy are remembered in the build folder.
"""

import functools
import hashlib
import json
import os
import subprocess
import sys
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
PYTHON_TOOLS = ["ruff==0.14.0", "mypy==1.18.2"]
# For the programs that cotan-c++ compiles, which CMake does not know of.
PROGRAM_FLAGS = ["-fopenmp", "-D__COTAN__", "-I.", "-Iinclude", "-Itest/programs", "-w"]
PROGRAM_FLAGS += ["-isystem", "/usr/include/eigen3", "-DOMPI_SKIP_MPICXX"]


def files(*patterns: str) -> list[Path]:
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", *patterns]
    names = subprocess.check_output(command, text=True).split("\0")
    return [Path(name) for name in names if Path(name).is_file()]


def python_tools() -> Path:
    """The folder that holds ruff and mypy, installed on first use."""
    home = BUILD / "lint-venv"
    stamp = home / "-".join(PYTHON_TOOLS)
    if not stamp.exists():
        print("Installing", *PYTHON_TOOLS, "in", home, flush=True)
        venv.create(home, clear=True, with_pip=True)
        subprocess.run([home / "bin/pip", "install", "--quiet", *PYTHON_TOOLS], check=True)
        stamp.touch()
    return home / "bin"


@functools.cache
def program_flags() -> list[str]:
    folders = subprocess.check_output(["pkg-config", "--cflags-only-I", "ompi-c"], text=True)
    return PROGRAM_FLAGS + [flag.replace("-I", "-isystem", 1) for flag in folders.split()]


def tidy(source: Path, command: str | None, headers: bytes) -> bool:
    """Check one file, unless it has passed with the same text, headers and compiler command."""
    key = hashlib.sha256(source.read_bytes() + headers + f"{source}{command}".encode())
    stamp = BUILD / "tidy-passed" / key.hexdigest()
    if stamp.exists():
        return True
    standard = "-std=c17" if source.suffix == ".c" else "-std=c++20"
    flags = ["-p", str(BUILD)] if command else ["--", standard, *program_flags()]
    done = subprocess.run(
        ["clang-tidy-22", "--quiet", source, *flags], capture_output=True, text=True, check=False
    )
    if done.returncode:
        print(done.stdout or done.stderr, flush=True)
        return False
    stamp.parent.mkdir(exist_ok=True)
    stamp.touch()
    return True


def tidy_all(sources: list[Path]) -> bool:
    database = json.loads((BUILD / "compile_commands.json").read_text())
    commands = {Path(entry["file"]): entry["command"] for entry in database}
    headers = b"".join(p.read_bytes() for p in files("*.h", "*.hpp", "*.td", "*.clang-tidy"))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda s: tidy(s, commands.get(ROOT / s), headers), sources))
    return all(results)


def passes(*command: str | Path) -> bool:
    return subprocess.call(command) == 0


def main() -> int:
    os.chdir(ROOT)
    tools = python_tools()
    sources, python = files("*.c", "*.cpp"), files("*.py", "*.pyi")
    mypy: list[str | Path] = [tools / "mypy", "--strict", "--python-executable=.venv/bin/python"]
    results = {
        "clang-format": passes(
            "clang-format-22", "--dry-run", "--Werror", *sources, *files("*.h", "*.hpp")
        ),
        "ruff check": passes(tools / "ruff", "check", *python),
        "ruff format": passes(tools / "ruff", "format", "--check", *python),
        "mypy": passes(*mypy, *(p for p in python if p.parts[0] not in ("python", "test"))),
        "mypy on the package": passes(*mypy, "python/cotan"),
        "clang-tidy": tidy_all(sources),
    }
    failed = [name for name, ok in results.items() if not ok]
    print("Failed: " + ", ".join(failed) if failed else "All linters pass.")
    return len(failed)


if __name__ == "__main__":
    sys.exit(main())
