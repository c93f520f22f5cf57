"""Check that the acceptance workloads give XLA's results on a device, at their small scale.

Usage: workloads_on.py FOLDER DEVICE
"""

import runpy
import sys
from pathlib import Path

import cotan
import jax
import numpy as np


def main() -> int:
    folder, device = Path(sys.argv[1]), sys.argv[2]
    expect_close = runpy.run_path(str(folder / "compare.py"))["expect_close"]
    workloads = runpy.run_path(str(folder / "workloads.py"))["WORKLOADS"]
    failed = 0
    for workload in workloads:
        inputs = workload.make_inputs("small")
        reference = jax.jit(workload.fn, keep_unused=True)
        has_floats = any(x.dtype == np.float32 for x in inputs)
        try:
            results = cotan.compile(reference.lower(*inputs), device=device)(*inputs)
            expect_close(device, results, jax.tree.leaves(reference(*inputs)), has_floats)
        except (cotan.CompileError, RuntimeError, ValueError) as error:
            failed += 1
            print(f"FAILED {workload.name}: {error}", flush=True)
    print(f"{len(workloads) - failed} of {len(workloads)} workloads are right on {device}")
    return int(failed > 0 or not workloads)


if __name__ == "__main__":
    sys.exit(main())
