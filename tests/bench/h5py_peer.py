"""Makes the benchmark's gzipped HDF5 files.

    NDATASETS KIND OUT   datasets of 8 MB; in the kind layers-changed, the very last number differs
"""

import sys

import h5py
import numpy as np


def make(ndatasets: int, kind: str, out: str) -> None:
    random = np.random.default_rng(1)
    with h5py.File(out, "w") as file:
        file.attrs["note"] = "layers"
        for i in range(ndatasets):
            weights = random.standard_normal((2048, 1024), np.float32)
            weights[-1, -1] += kind == "layers-changed" and i == ndatasets - 1
            file.create_dataset(f"w{i:03}", data=weights, compression="gzip")


make(max(1, int(sys.argv[1])), sys.argv[2], sys.argv[3])
