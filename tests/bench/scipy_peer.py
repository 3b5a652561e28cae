"""SciPy's side of the benchmark.

    make NENTRIES csr|csc OUT.mtx   a random matrix, sorted by row or by column
    read IN.mtx OUT.npz             prints the seconds of mmread and an uncompressed save_npz
    write IN OUT.mtx                prints the seconds of mmwrite alone
    same A B                        status 0 if two files (.mtx, .npz, .h5) hold one matrix
"""

import json
import sys
import time

import h5py
import numpy as np
import scipy.io
import scipy.sparse

ENTRIES_PER_ROW = 20


def load_binsparse(name: str) -> scipy.sparse.sparray:
    with h5py.File(name) as file:
        descriptor = json.loads(file.attrs["binsparse"])["binsparse"]
        shape, layout = descriptor["shape"], descriptor["format"]
        values, minor = file["values"][:], file["indices_1"][:]
        if layout in ("CSR", "CSC"):
            kind = scipy.sparse.csr_array if layout == "CSR" else scipy.sparse.csc_array
            return kind((values, minor, file["pointers_to_1"][:]), shape)
        major = file["indices_0"][:]
        coordinates = (minor, major) if layout == "COOC" else (major, minor)
        return scipy.sparse.coo_array((values, coordinates), shape)


def load(name: str) -> scipy.sparse.sparray:
    if name.endswith(".h5"):
        return load_binsparse(name)
    return scipy.sparse.load_npz(name) if name.endswith(".npz") else scipy.io.mmread(name)


def make(nentries: str, order: str, out: str) -> None:
    count = int(nentries)
    side = max(count // ENTRIES_PER_ROW, 100)
    random = np.random.default_rng(1)
    coordinates = np.divmod(random.choice(side * side, count, replace=False), side)
    matrix = scipy.sparse.coo_array((random.uniform(-1, 1, count), coordinates), (side, side))
    scipy.io.mmwrite(out, matrix.asformat(order), symmetry="general")


def read(source: str, out: str) -> None:
    start = time.perf_counter()
    scipy.sparse.save_npz(out, scipy.io.mmread(source), compressed=False)
    print(time.perf_counter() - start)


def write(source: str, out: str) -> None:
    matrix = load(source)
    start = time.perf_counter()
    scipy.io.mmwrite(out, matrix, symmetry="general")
    print(time.perf_counter() - start)


def same(first: str, second: str) -> None:
    a, b = load(first).tocsr(), load(second).tocsr()
    if a.shape != b.shape or (a != b).nnz:
        sys.exit(f"{first} and {second} differ")


if __name__ == "__main__":
    {"make": make, "read": read, "write": write, "same": same}[sys.argv[1]](*sys.argv[2:])
