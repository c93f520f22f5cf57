"""Build another revision of the project, beside this one."""

import subprocess
import sys
from pathlib import Path


def build_revision(root: Path, name: str, folder: Path) -> Path:
    """Returns its build folder, which is kept for the next time."""
    found = subprocess.run(
        ["git", "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}"],
        cwd=root,
        capture_output=True,
        text=True,
        check=False,
    )
    if found.returncode:
        sys.exit(f"git has no revision called '{name}'; `git log` lists those that it has")
    commit = found.stdout.strip()
    source = folder / commit
    if not source.exists():
        draft = folder / f"{commit}.part"
        draft.mkdir(parents=True, exist_ok=True)
        archive = subprocess.check_output(["git", "archive", commit], cwd=root)
        subprocess.run(["tar", "-x"], input=archive, cwd=draft, check=True)
        draft.rename(source)
    print(f"Building {name} in {source}", file=sys.stderr)
    targets = ["all", "cotan-python"] if (source / "python").exists() else ["all"]
    for command in (
        ["cmake", "--preset", "default", f"-DCOTAN_PYTHON={sys.executable}"],
        ["cmake", "--build", "build", "--target", *targets],
    ):
        subprocess.run(command, cwd=source, stdout=sys.stderr, check=True)
    return source / "build"
