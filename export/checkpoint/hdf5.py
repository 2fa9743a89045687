"""An HDF5 file as plain data. Run as a script, it is the other end of `read`, and imports nothing of ours."""

import io
import math
import pickle
import subprocess
import sys
from pathlib import Path
from typing import Any

import h5py
import numpy as np

SECONDS = 30  # for any file, and one more for each 10 MB
_MAX_EXPANSION = 10  # Keras compresses nothing, and weights hardly shrink

# Each group's attributes, and the arrays of numbers, by their paths. The root's path is "".
Contents = tuple[dict[str, dict[str, Any]], dict[str, np.ndarray]]


def read(content: bytes) -> Contents:
    """`parse` in a process of its own, because one flipped bit can keep the HDF5 library in a loop."""
    command, seconds = [sys.executable, "-P", __file__], SECONDS + len(content) / 1e7
    try:
        done = subprocess.run(command, input=content, capture_output=True, timeout=seconds)
    except subprocess.TimeoutExpired:
        raise ValueError("the HDF5 library never finishes reading it") from None
    if done.returncode:
        lines = done.stderr.decode(errors="replace").splitlines()
        raise ValueError(lines[-1] if done.returncode == 1 and lines else "the HDF5 library crashes on it")
    return pickle.loads(done.stdout)


def parse(content: bytes) -> Contents:
    with h5py.File(io.BytesIO(content)) as file:
        links: dict[str, Any] = {}
        file.visititems_links(links.__setitem__)
        items = {name: file[name] for name, link in links.items() if isinstance(link, h5py.HardLink)}
        arrays = {name: item for name, item in items.items() if isinstance(item, h5py.Dataset)}
        if len(items) < len(links) or any(array.external or array.is_virtual for array in arrays.values()):
            raise ValueError("it links to data elsewhere, which Keras's files never do")
        numbers = {name: array for name, array in arrays.items() if array.dtype.kind in "fiu"}
        size = sum(math.prod(array.shape or ()) * array.dtype.itemsize for array in numbers.values())
        if size > _MAX_EXPANSION * len(content):
            raise ValueError(f"it declares {size:,} bytes, far more than it holds")
        for name, array in numbers.items():
            # HDF5 would convert from whatever layout of bits a damaged header describes.
            if array.id.get_type() != h5py.h5t.py_create(array.dtype.newbyteorder("=")):
                raise ValueError(f"{name} has numbers of no usual type")
        groups = {"": file} | {name: item for name, item in items.items() if name not in arrays}
        attributes = {name: dict(group.attrs) for name, group in groups.items()}
        return attributes, {name: array[()] for name, array in numbers.items()}


def _allow_only(more_bytes: int) -> None:
    """A compressed chunk or a list of strings can unpack to any size, whatever it declares."""
    if sys.platform == "linux":
        import resource

        used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        allowed, most = resource.getrlimit(resource.RLIMIT_AS)
        if allowed == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_AS, (used + more_bytes, most))


if __name__ == "__main__":
    given = sys.stdin.buffer.read()
    _allow_only(2**29 + _MAX_EXPANSION * len(given))
    try:
        pickle.dump(parse(given), sys.stdout.buffer, pickle.HIGHEST_PROTOCOL)
    except Exception as error:  # h5py's errors share no base class
        sys.exit(" ".join(str(error).split()) or type(error).__name__)
