"""`python -m benchmarks.peak MODULE ARGUMENTS`: run a command, and then print its peak memory in MB."""

import runpy
import sys
from pathlib import Path


def read_megabytes(field: str = "VmHWM") -> float:
    """This process's peak, or with VmRSS its memory now. `getrusage` would count the parent's too."""
    return int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0]) * 1024 / 1e6


if __name__ == "__main__":
    del sys.argv[0]
    try:
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    finally:
        print(read_megabytes())
