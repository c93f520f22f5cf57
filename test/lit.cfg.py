"""Configuration of lit. CMake passes the paths as parameters."""

import os
import platform
import subprocess
import sys
from pathlib import Path

import lit.formats

config = globals()["config"]
params = globals()["lit_config"].params
build = Path(params["build"])

config.name = "Cotan"
config.test_format = lit.formats.ShTest()
config.suffixes = [".c", ".cpp", ".mlir", ".test"]
config.excludes = ["python", "unit"]
config.available_features.add(platform.machine())
config.test_source_root = str(Path(__file__).parent)
config.test_exec_root = str(build / "test")
config.environment["PATH"] = os.pathsep.join(
    [str(build / "bin"), params["llvm_tools"], os.environ["PATH"]]
)
# More threads than cores must not spin.
config.environment["OMP_WAIT_POLICY"] = "passive"
# MPI stays on this machine, and a deadlock ends.
config.environment |= {
    "MPIEXEC_TIMEOUT": "300",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "XDG_CACHE_HOME": str(build / "test/cache"),
}


def flags_of(package):
    command = ["pkg-config", "--cflags", "--libs", package]
    return subprocess.check_output(command, text=True).strip()


flags = f"-mllvm -cotan-verify -fopenmp -I{config.test_source_root}/programs"
each_level = f"{sys.executable} {config.test_source_root}/each_level.py"
# The tests' own Python has it from NVIDIA's package, unless the toolkit is installed.
packaged = Path(__file__).parents[1].glob(".venv/lib/*/site-packages/nvidia/cuda_nvcc/bin/ptxas")
ptxas = next(packaged, "ptxas")
config.substitutions += [
    ("%cxx", f"cotan-c++ -std=c++20 {flags}"),
    ("%cc", f"cotan-cc {flags}"),
    (
        "%each_device",
        f"{sys.executable} {config.test_source_root}/kernels/each_device.py %t {ptxas}",
    ),
    ("%each_level", f"{each_level} %t"),
    ("%mpich", flags_of("mpich")),
    ("%mpi", flags_of("ompi-c") + " -DOMPI_SKIP_MPICXX"),
    ("%archer", str(Path(params["llvm_tools"]).parent / "lib/libarcher.so")),
    ("%python", sys.executable),
    ("%eigen", "-isystem /usr/include/eigen3"),
    ("%build", str(build)),
    ("%include", str(build / "include")),
]
