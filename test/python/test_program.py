"""Calls of a Program: what it takes, what it returns and what it refuses."""

import array
import ctypes
import gc
import os
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cotan
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest


def doubling(shape_and_type):
    return f"""func.func @main(%x: tensor<{shape_and_type}>) -> tensor<{shape_and_type}> {{
      %y = stablehlo.add %x, %x : tensor<{shape_and_type}>
      return %y : tensor<{shape_and_type}>
    }}"""


class OnlyDlpack:
    def __init__(self, values):
        self.__dlpack__ = values.__dlpack__
        self.__dlpack_device__ = values.__dlpack_device__


def test_sources(tmp_path):
    text, path = doubling("f32"), tmp_path / "double.mlir"
    path.write_text(text)
    for source in text, text.replace("\n", " "), text.encode(), "\ufeff" + text, path, str(path):
        assert cotan.compile(source)(1.5) == (3,)
    with pytest.raises(FileNotFoundError):
        cotan.compile(str(tmp_path / "none.mlir"))
    with pytest.raises(TypeError, match="cotan.jit"):
        cotan.compile(abs)


def test_errors_have_a_place_and_a_remedy():
    with pytest.raises(cotan.CompileError, match=r"<program>:2:\d+: error: .*\n  remedy: "):
        cotan.compile(doubling("f32").replace("%x, %x", "%x, %z"))
    with pytest.raises(cotan.CompileError):
        cotan.compile(b"\xff\xfe{\n")


def test_description():
    program = cotan.compile(doubling("2x3xbf16"))
    assert program.inputs == program.outputs == (((2, 3), np.dtype(ml_dtypes.bfloat16)),)
    assert repr(program) == "<cotan.Program (bfloat16[2,3]) -> (bfloat16[2,3])>"
    assert set() < set(program.explain("fusion").splitlines()) < set(program.explain().splitlines())


def test_any_layout():
    program = cotan.compile(doubling("2x3xf64"))
    x = np.arange(6.0).reshape(2, 3)
    unaligned = np.frombuffer(b" " + x.tobytes(), offset=1).reshape(2, 3)
    for value in np.asfortranarray(x), x.astype(">f8"), x.repeat(2, 1)[:, ::2], unaligned:
        assert np.array_equal(program(value)[0], 2 * x)


@pytest.mark.parametrize(
    "wrap", [np.asarray, memoryview, OnlyDlpack, lambda x: array.array("d", x)]
)
def test_inputs_are_used_in_place(wrap):
    program = cotan.compile(doubling("1000000xf64"))
    x = np.arange(1e6)
    value = wrap(x)
    tracemalloc.start()
    (y,) = program(value)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 10
    assert np.array_equal(x, np.arange(1e6)) and np.array_equal(y, 2 * x)


@pytest.mark.parametrize(
    ("name", "dtype"),
    [("bf16", "bfloat16"), ("f8E5M2", "float8_e5m2"), ("i4", "int4"), ("f16", "float16")],
)
def test_narrow_types(name, dtype):
    x = np.array([-3, 0, 2]).astype(dtype)
    (y,) = cotan.compile(doubling(f"3x{name}"))(x)
    assert y.dtype == x.dtype and y.astype(int).tolist() == [-6, 0, 4]


def test_empty_arrays():
    assert cotan.compile(doubling("0x3xf32"))(np.zeros((0, 3), "f4"))[0].shape == (0, 3)


def test_scalars():
    assert cotan.compile(doubling("complex<f32>"))(1 + 2j) == (2 + 4j,)
    program = cotan.compile(doubling("i8"))
    assert program(3) == program(np.int8(3)) == (6,)
    with pytest.raises(TypeError, match=r"argument 0 is a Python float, but must be int8\[\]"):
        program(0.5)
    with pytest.raises(OverflowError, match="argument 0 is 128, which does not fit in int8"):
        program(128)


def test_wrong_arguments():
    program = cotan.compile(doubling("2xf32"))
    with pytest.raises(TypeError, match="takes 1 argument, but got 0"):
        program()
    with pytest.raises(TypeError, match=r"argument 0 is int32\[2\], but must be float32\[2\]"):
        program(np.zeros(2, "i4"))
    with pytest.raises(ValueError, match=r"argument 0 is float32\[1,2\], but must be float32\[2\]"):
        program(np.zeros((1, 2), "f4"))
    with pytest.raises(TypeError, match="argument 0 is a list"):
        program([1.0, 2.0])
    with pytest.raises(TypeError, match="argument 0 is a masked array"):
        program(np.ma.zeros(2, "f4"))


def test_memory_is_reused_only_when_nothing_views_it():
    program = cotan.compile(doubling("100000xf32"))
    ones = np.ones(100000, "f4")
    view = program(ones)[0][10:]
    start = view.ctypes.data - 40
    (other,) = program(2 * ones)
    del program
    assert (view == 2).all() and (other == 4).all() and other.flags.writeable
    del view
    assert cotan.compile(doubling("100000xf32"))(ones)[0].ctypes.data == start


def test_a_result_too_large_for_memory():
    huge = f"tensor<{2**46}xi32>"
    program = cotan.compile(
        f"func.func @main() -> {huge} {{ %0 = stablehlo.iota dim = 0 : {huge} return %0 : {huge} }}"
    )
    with pytest.raises(MemoryError):
        program()


def test_temporaries_too_large_for_memory():
    program = cotan.jit(
        lambda x: (x * jnp.arange(2**30)[:, None] + jnp.arange(2**16)).sort(0)[5, 5]
    )
    with pytest.raises(MemoryError, match="temporaries"):
        program(1.0)


def test_threads_share_a_program():
    square = "tensor<96x96xf64>"
    product = f"contracting_dims = [1] x [0] : ({square}, {square}) -> {square}"
    text = f"""func.func @main(%x: {square}) -> {square} {{
      %y = stablehlo.dot_general %x, %x, {product}
      %z = stablehlo.dot_general %y, %y, {product}
      return %z : {square}
    }}"""
    shared = cotan.compile(text)
    assert shared.workspace_bytes > 0

    def work(k):
        x = np.full((96, 96), float(k))
        programs = [shared] * 50 + [cotan.compile(text)]
        return all((program(x)[0] == k**4 * 96**3).all() for program in programs)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(8)))


def test_the_gil_is_released():
    program, x = cotan.compile(doubling("1000000xf32")), np.ones(1000000, "f4")
    gate, seen = threading.Lock(), []
    gate.acquire()
    other = threading.Thread(target=lambda: seen.append(gate.acquire()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        gate.release()
        for _ in range(10000):
            if not seen:
                program(x)
        assert seen
    finally:
        sys.setswitchinterval(interval)
        other.join()


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="sets the flags of x86")
def test_subnormals_survive_a_caller_that_flushes_them():
    program, libm = cotan.compile(doubling("f32")), ctypes.CDLL("libm.so.6")
    tiny = np.array(3, "u4").view("f4")
    usual, flushing = (ctypes.c_uint32 * 8)(), (ctypes.c_uint32 * 8)()
    libm.fegetenv(usual)
    flushing[:] = [*usual[:7], usual[7] | 0x8040]
    libm.fesetenv(flushing)
    try:
        (ours,), numpys = program(tiny), tiny + tiny
    finally:
        libm.fesetenv(usual)
    assert (ours.view("u4"), numpys.view("u4")) == (6, 0)


def test_code_goes_with_its_program():
    def executable_bytes():
        """Not a count of mappings, since the kernel joins those that touch."""
        lines = Path("/proc/self/maps").read_text().splitlines()
        spans = [line.split()[0].split("-") for line in lines if " r-xp " in line]
        return sum(int(end, 16) - int(start, 16) for start, end in spans)

    cotan.compile(doubling("f32"))
    gc.collect()  # Or the programs of earlier tests might go in between.
    before = executable_bytes()
    programs = [cotan.compile(doubling("f32")) for _ in range(3)]
    assert executable_bytes() > before
    del programs
    assert executable_bytes() <= before


def test_kernels_are_named_for_perf():
    cotan.compile(doubling("f32"), debug="perf")
    names = Path(f"/tmp/perf-{os.getpid()}.map")
    assert " cotan_main\n" in names.read_text()
    names.unlink()


@pytest.mark.parametrize("order", ["cotan, jax", "jax, cotan"])
def test_beside_jax(order):
    script = f"""import {order}
f = lambda x: jax.numpy.sin(x) * 2
assert abs(cotan.jit(f)(1.0) - jax.jit(f)(1.0)) < 1e-6"""
    subprocess.run([sys.executable, "-c", script], check=True)
