"""Helpers for arrays.bats: one array in every format, written and read without sercat."""
import json
import os
import pickle
import shutil
import struct
import subprocess
import sys

import h5py
import numpy as np
import zarr

SAFETENSORS = {"F16": "<f2", "F32": "<f4", "F64": "<f8", "I32": "<i4", "I64": "<i8"}
TINY = dict(os.environ, SERCAT_TINY_THRESHOLDS="1")


def sercat(*words, status=0, env=None):
    done = subprocess.run(["sercat", *words], env=env, capture_output=True, text=True)
    assert done.returncode == status, (words, done.returncode, done.stderr)
    return done.stdout


def peak_megabytes(*words):
    """A child starts with the peak of its parent, so a Python that has imported little runs it."""
    script = ("import os, sys; _, status, usage = os.wait4(os.posix_spawnp('sercat', sys.argv, os.environ), 0);"
              "print(usage.ru_maxrss); sys.exit(status != 0)")
    return int(subprocess.check_output([sys.executable, "-S", "-c", script, *words]).split()[-1]) / 1024


def save(path, array, chunks=None):
    """Writes {"m": array}."""
    if path.endswith(".npz"):
        np.savez(path, m=array)
    elif path.endswith(".pkl"):
        with open(path, "wb") as file:
            pickle.dump({"m": array}, file)
    elif path.endswith(".h5"):
        with h5py.File(path, "w") as file:
            file.create_dataset("m", data=array, chunks=chunks, compression=chunks and "gzip")
    elif path.endswith(".zarr"):
        zarr.open_group(path, mode="w").create_dataset("m", data=array, chunks=chunks or True)
    else:
        name = next(name for name, dtype in SAFETENSORS.items() if dtype == array.dtype)
        entry = {"dtype": name, "shape": array.shape, "data_offsets": [0, array.nbytes]}
        header = json.dumps({"m": entry}).encode()
        with open(path, "wb") as file:
            file.write(struct.pack("<Q", len(header)) + header + array.tobytes())
    return path


def load(path):
    """The arrays of a file by name. The file is removed."""
    if path.endswith(".npy"):
        arrays = {"m": np.load(path)}
    elif path.endswith(".npz"):
        arrays = dict(np.load(path))
    elif path.endswith(".h5"):
        with h5py.File(path) as file:
            arrays = {name: item[()] for name, item in file.items()}
    elif path.endswith(".zarr"):
        arrays = {name: item[...] for name, item in zarr.open_group(path, mode="r").items()}
    else:
        with open(path, "rb") as file:
            header = json.loads(file.read(struct.unpack("<Q", file.read(8))[0]))
            data = file.read()
        header.pop("__metadata__", None)
        arrays = {name: np.frombuffer(data[slice(*entry["data_offsets"])], SAFETENSORS[entry["dtype"]])
                  .reshape(entry["shape"]) for name, entry in header.items()}
    (shutil.rmtree if os.path.isdir(path) else os.remove)(path)
    return arrays


def assert_holds(path, expected, context):
    arrays = load(path)
    assert arrays.keys() == expected.keys(), (context, list(arrays)[:5])
    for name, array in expected.items():
        got = arrays[name]
        assert got.dtype == array.dtype and got.shape == array.shape, (context, got.dtype, got.shape)
        assert got.tobytes() == array.tobytes(), context
