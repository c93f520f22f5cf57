"""Write good and bad .npy files, or check that the named files are copies of the good ones."""

import sys
from pathlib import Path

import numpy as np

GOOD = {
    "columns": np.asfortranarray(np.arange(6, dtype=">f8").reshape(2, 3)),
    "half": np.array([0.5, -2], "f2"),
    "flags": np.array([True, False]),
    "empty": np.zeros((0, 3), "i1"),
    "scalar": np.array(2**64 - 1, "u8"),
}

if sys.argv[1:]:
    for name, expected in zip(sys.argv[1:], GOOD.values(), strict=True):
        copy = np.load(name)
        assert copy.dtype.name == expected.dtype.name, name
        assert np.array_equal(copy, expected), name
else:
    for name, array in GOOD.items():
        np.save(name, array)
    np.save("complex", np.zeros(1, "c8"))
    np.save("strings", np.array(["a"]))
    Path("short.npy").write_bytes(Path("half.npy").read_bytes()[:-1])
    with Path("huge.npy").open("wb") as file:
        header = {"descr": "<f4", "fortran_order": False, "shape": (2**62,)}
        np.lib.format.write_array_header_1_0(file, header)
