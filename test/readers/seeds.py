"""Write the first inputs of the readers' fuzzers, and their dictionaries, into a folder."""

import itertools
import re
import struct
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
NUMBERS = ["0", "-1", "64", "65536", "2147483648", "4294967296", "9223372036854775807"]


def programs():
    """Each function of the tests, as a program of its own."""
    for folder in ["stablehlo", "tensor", "command"]:
        for path in sorted((ROOT / "test" / folder).rglob("*.mlir")):
            text = re.sub(r"//.*", "", path.read_text())
            for function in re.findall(r"^func\.func .*?^}", text, re.DOTALL | re.MULTILINE):
                yield re.sub(r"@\w+", "@main", function, count=1).encode()


def arrays():
    codes = ["|b1", "|i1", ">i2", "<u8", "<f2", ">f4", "<f8", ">c8", "<c16", "|V2"]
    shapes = [((), 1), ((3,), 3), ((2, 0), 0), ((2, 3, 2), 12)]
    for code, (shape, count), by_columns in itertools.product(codes, shapes, [False, True]):
        header = repr({"descr": code, "fortran_order": by_columns, "shape": shape}).encode()
        start = struct.pack("<BBI", 2, 0, len(header)) if by_columns else b"\1\0%c\0" % len(header)
        yield b"\x93NUMPY" + start + header + bytes(range(count * int(code[2:])))


def write(folder, inputs, words):
    folder.mkdir(parents=True, exist_ok=True)
    for number, data in enumerate(inputs):
        (folder / f"seed-{number}").write_bytes(data)
    folder.with_suffix(".dict").write_text("".join(f'"{word}"\n' for word in sorted(words)))


if __name__ == "__main__":
    home, texts = Path(sys.argv[1]), list(programs())
    names = set(re.findall(r"\b[a-z][a-z_.]{3,}\b|\b[a-z]{1,2}\d+\b", b" ".join(texts).decode()))
    write(home / "StableHLO", texts, names | {*NUMBERS, "0x", "1x", "tuple<>", "complex<f32>"})
    write(home / "Npy", arrays(), {*NUMBERS, "True", "False", "1,1,1,1,", "0,", "L"})
