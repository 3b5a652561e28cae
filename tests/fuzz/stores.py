"""Writes seeds for the npz, zarr and hdf5 targets. usage: stores.py TARGET DIRECTORY STORE..."""
import io
import sys
import zipfile
from pathlib import Path

import h5py
import numcodecs
import numpy as np
import zarr

ARRAYS = [np.arange(6, dtype=">i2").reshape(2, 3), np.asfortranarray(np.eye(3)), np.array(["é", "ab"]),
          np.array(["2020-01-31"], "M8[D]"), np.ones(2, [("s", "S2"), ("v", "f2", (2,))]), np.zeros(2100)]


def npz_seeds():
    for array in ARRAYS:
        packed, stored, member = io.BytesIO(), io.BytesIO(), io.BytesIO()
        np.savez_compressed(packed, **{"a/b": array, "n": 1})
        np.save(member, array)
        with zipfile.ZipFile(stored, "w") as archive:
            archive.writestr("a.npy", member.getvalue())
            archive.getinfo("a.npy").CRC = 0  # which is not checked, so that the member can change
        yield from (packed.getvalue(), stored.getvalue())


def zarr_stores():
    numbers = np.arange(6.0).reshape(2, 3)
    cases = [(array, {"fill_value": array.item(0)}) for array in ARRAYS[:-1]]
    cases += [(numbers, {"compressor": numcodecs.get_codec({"id": name})})
              for name in "zlib gzip zstd blosc lz4 bz2 lzma crc32 shuffle".split()]
    cases += [(numbers, {"filters": [codec]}) for codec in (
        numcodecs.Delta("f8", "i2"), numcodecs.FixedScaleOffset(1, 10, "f8", "i1"), numcodecs.AsType("f2", "f8"))]
    cases += [(numbers > 1, {"filters": [numcodecs.PackBits()]}), (["a", "bc"], {"dtype": str}),
              (np.array(["a", "b"]), {"filters": [numcodecs.Categorize(["a"], "U1")]})]
    for array, options in cases:
        store = {}
        zarr.group(store).array("x", array, chunks=2, **{"compressor": None, **options}).attrs["a"] = 1
        yield store
    for path in map(Path, sys.argv[3:]):
        yield {str(file.relative_to(path)): file.read_bytes() for file in path.rglob("*") if file.is_file()}


def zarr_seeds():
    """As run_store() in targets.c takes them."""
    for store in zarr_stores():
        yield b"".join(name.encode() + b"\0" + bytes(data) + b"\n====\n" for name, data in store.items())


def hdf5_seeds():
    numbers = np.arange(12.0).reshape(3, 4)
    cases = [{"data": array} for array in (ARRAYS[0], ARRAYS[4], np.array([1j]), np.array([b"ab"]), ["é", "ab"])]
    cases += [{"data": numbers, "chunks": (2, 2), **options} for options in (
        {"compression": "gzip", "shuffle": True}, {"compression": "lzf"}, {"fletcher32": True, "fillvalue": 1})]
    cases += [{"data": [0, 1], "dtype": h5py.enum_dtype({"a": 0, "b": 1}, "i1")},
              {"shape": (2,), "dtype": h5py.vlen_dtype("i2")}]
    for options in cases:
        image = io.BytesIO()
        with h5py.File(image, "w") as file:
            dataset = file.create_dataset("group/x", **options)
            dataset.attrs["a"] = [1, 2]
            file.attrs["reference"] = dataset.ref
            file["link"] = h5py.SoftLink("/group")
        yield image.getvalue()


for number, seed in enumerate({"npz": npz_seeds, "zarr": zarr_seeds, "hdf5": hdf5_seeds}[sys.argv[1]]()):
    Path(sys.argv[2], f"seed{number}").write_bytes(seed)
