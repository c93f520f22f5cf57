"""Make .venv, in which `import cotan` finds the package in the build folder."""

import argparse
import subprocess
import sys
import tomllib
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def requirements(groups: list[str]) -> list[str]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    wanted = [name for name in project["build-system"]["requires"] if name.startswith("nanobind")]
    wanted += project["project"]["dependencies"]
    return wanted + [name for group in groups for name in project["dependency-groups"][group]]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", help="dependency groups of pyproject.toml to install")
    parser.add_argument("--into", type=Path, default=ROOT / ".venv", help="another folder")
    args = parser.parse_args()
    home = args.into.resolve()
    python = home / "bin/python"
    if not (home / "bin/pip").exists():
        venv.create(home, with_pip=True, symlinks=True)
    record = home / "cotan-requirements.txt"
    installed = record.read_text().splitlines() if record.exists() else []
    if missing := [name for name in requirements(args.groups) if name not in installed]:
        print("Installing", *missing, "in", home, flush=True)
        if status := subprocess.call([python, "-m", "pip", "install", "--quiet", *missing]):
            return status
        record.write_text("\n".join(installed + missing))
    ask = "import sysconfig; print(sysconfig.get_path('purelib'), end='')"
    packages = Path(subprocess.check_output([python, "-c", ask], text=True))
    (packages / "cotan.pth").write_text(f"{ROOT / 'build/python'}\n")
    return 0


if __name__ == "__main__":
    sys.exit(main())
