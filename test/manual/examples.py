"""Write each example of the manual into a folder, as PAGE-N.LANGUAGE, and run the whole programs.

A program must print what its comments say. A fragment must be named by a test, which gives it its
surroundings. The examples in Python are run by test/python/test_manual.py.
"""

import re
import subprocess
import sys
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
PAGES = [TESTS.parent / "README.md", *sorted((TESTS.parent / "docs").glob("*.md"))]


def examples():
    for page in PAGES:
        blocks = re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
        blocks = [block for block in blocks if block[0] not in ("sh", "python")]
        for number, (language, text) in enumerate(blocks, 1):
            yield f"{page.stem}-{number}.{language}", text


def check_program(path, text):
    compiler = "cotan-cc" if path.suffix == ".c" else "cotan-c++"
    libraries = ["-lcotan-tensor"] if "<cotan/tensor.hpp>" in text else []
    program = path.with_suffix("")
    flags = ["-O3", "-march=native", "-fopenmp", "-Wall", "-Werror"]
    subprocess.run([compiler, *flags, path, *libraries, "-o", program], check=True)
    printed = subprocess.check_output(program, text=True).split()
    expected = " ".join(re.findall(r"(?:printf|cout).*// (.*)", text)).split()
    assert expected and printed == expected, f"{path.name} prints {printed}, not {expected}"


if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    users = "".join(p.read_text() for p in (TESTS / "manual").iterdir() if p.is_file())
    for name, text in examples():
        (folder / name).write_text(text)
        if "int main(" in text:
            check_program(folder / name, text)
        else:
            assert name in users, f"no test uses {name}"
