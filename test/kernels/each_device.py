"""Build a program of kernels without and with optimisation, and run it under Vulkan's validation.

Its SPIR-V must also pass spirv-val, and its PTX must assemble.

Usage: each_device.py OUTPUT PTXAS COMPILER ARGUMENT...
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

SETTINGS = {
    "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
    "VK_LAYER_ENABLES": "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT",
    "VK_LOADER_DEBUG": "layer",
    "OMP_NUM_THREADS": "3",
    # A lane that waits for a lock of another thread would use up Mesa's allowance of iterations.
    "LP_NUM_THREADS": "1",
}


def run(program: str, *arguments: str) -> None:
    done = subprocess.run(
        [program, *arguments],
        env=os.environ | SETTINGS,
        capture_output=True,
        text=True,
        check=False,
    )
    print(
        done.stdout, *(line for line in done.stderr.splitlines() if "LAYER" not in line), sep="\n"
    )
    if done.returncode or "Validation" in done.stdout:
        sys.exit(f"{program} failed")
    if not arguments and 'Insert instance layer "VK_LAYER_KHRONOS_validation' not in done.stderr:
        sys.exit("Vulkan's validation layer did not run")


def main() -> None:
    output, ptxas, *command = sys.argv[1:]
    folder = Path(output + ".kernels")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    subprocess.run([*command, "-O0", "-g", "-o", output], check=True)
    run(output, "cpu")
    saving = ["-mllvm", f"-cotan-save-kernels={folder}"]
    subprocess.run([*command, "-O3", "-march=native", *saving, "-o", output], check=True)
    distinct = {file.read_bytes(): file for file in sorted(folder.iterdir())}.values()
    if not distinct:
        sys.exit("no kernel was compiled for GPUs")
    for file in distinct:
        if file.suffix == ".spv":
            subprocess.run(["spirv-val", "--target-env", "vulkan1.2", file], check=True)
        for gpu in ("sm_80", "sm_90") if file.suffix == ".ptx" else ():
            subprocess.run([ptxas, "-O1", "-arch", gpu, file, "-o", os.devnull], check=True)
    run(output)


if __name__ == "__main__":
    main()
