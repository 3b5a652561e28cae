"""Seeded random containers keep their structure from any format to any other. See properties.bats.

usage: containers.py FORMAT...

h5py, zarr and NumPy write each source and read each result, so sercat's readers judge nothing.
SEEDS and FIRST_SEED are as for properties.py.
"""
import itertools
import os
import random
import shutil
import sys
from dataclasses import dataclass, field, replace

import h5py
import numcodecs
import numpy as np
import zarr

from properties import sercat

NUMBERS = ["?", "i1", "u1", "<i2", ">u2", "<i4", ">i8", "<u8", "<f2", ">f4", "<f8", "<c8", ">c16"]
RECORD = [("a", "u1"), ("v", ">f4", (2,)), ("inner", [("s", "S3"), ("n", "<i2")])]
# zarr-python 3 cannot open a field that is an array, so to write one into a new store is a loss.
FLAT_RECORD = [("a", "u1"), ("v", ">f4"), ("inner", [("s", "S3"), ("n", "<i2")])]
# The types that all formats have, and those that only some do. "O" is a string of any length.
TYPES = NUMBERS + ["S5"]
NUMPY_TYPES = ["<U4", ">U2", "<M8[ns]", "<M8[D]", ">m8[10s]"]
NAMES = ["a", "b", "w 1", "é", "0", "layer.2", "value0", "x-y"]
ATTRIBUTES = [1, -2.5, "mV", "é€", True, [1, 2, 3], [0.5], ["time", "x"]]


@dataclass
class Member:
    """A group, or a dataset if it has a type. What a format does not record is None."""
    attributes: dict = field(default_factory=dict)
    dtype: object = None
    shape: tuple = None
    items: object = None
    is_compressed: bool = False
    chunks: tuple = None
    fill: object = None


def random_array(rng, dtype, shape):
    count = int(np.prod(shape, dtype=int))
    if dtype.kind in "OSU":
        words = ["", "a", "bc"] + ["é"] * (dtype.kind != "S")
        return np.array([rng.choice(words) for _ in range(count)], dtype).reshape(shape)
    array = np.zeros(shape, dtype)
    if dtype.names:
        for name in dtype.names:
            array[name] = random_array(rng, array[name].dtype, array[name].shape)
    elif dtype.kind in "iu":
        array[...] = np.frombuffer(rng.randbytes(array.nbytes), dtype).reshape(shape)
    elif dtype.kind in "Mm":
        array[...] = np.array(rng.sample(range(-9999, 9999), count), "i8").reshape(shape)
    else:
        array[...] = np.reshape([rng.choice([0, 1, -0.1, np.inf]) for _ in range(count)], shape)
    return array


def random_dataset(rng, formats):
    record = FLAT_RECORD if formats[1] == "zarr" else RECORD
    types = TYPES + [record] + NUMPY_TYPES * ("h5" not in formats) + ["O"] * ("npz" not in formats)
    dtype = np.dtype(rng.choice(types))
    shape = tuple(rng.choice([0, 1, 2, 3, 5, 7, 7]) for _ in range(rng.randrange(4)))
    dataset = Member(dtype=dtype, shape=shape, items=random_array(rng, dtype, shape))
    if shape and all(shape):
        dataset.is_compressed = rng.random() < 0.5
        dataset.chunks = tuple(rng.randint(1, extent) for extent in shape)
    if dtype.kind in "iuf":
        dataset.fill = rng.choice([1, 100])
    return dataset


def random_members(rng, formats, path="", depth=0):
    """Yields (path, Member), each group before what is in it. NPZ has no attributes."""
    def attributes():
        count = 0 if "npz" in formats else rng.randrange(3)
        return {f"note{i}": rng.choice(ATTRIBUTES) for i in range(count)}

    yield path, Member(attributes())
    for name in rng.sample(NAMES, rng.randint(1, 5)):
        inner = f"{path}/{name}".lstrip("/")
        if depth < 2 and rng.random() < 0.3:
            yield from random_members(rng, formats, inner, depth + 1)
        else:
            yield inner, replace(random_dataset(rng, formats), attributes=attributes())


def write_h5(name, members):
    with h5py.File(name, "w") as file:
        for path, member in members.items():
            if member.dtype is None:
                item = file.require_group("/" + path)
            else:
                item = file.create_dataset(
                    path, data=member.items, chunks=member.chunks, fillvalue=member.fill,
                    dtype=h5py.string_dtype() if member.dtype == object else member.dtype,
                    compression="gzip" if member.is_compressed else None)
            item.attrs.update(member.attributes)


def write_zarr(name, members):
    root = zarr.open_group(name, "w")
    for path, member in members.items():
        if member.dtype is None:
            item = root.require_group(path)
        else:
            item = root.create(
                path, shape=member.shape, chunks=member.chunks, fill_value=member.fill,
                dtype=str if member.dtype == object else member.dtype,
                compressor=numcodecs.Zlib() if member.is_compressed else None)
            if member.items.size:
                item[...] = member.items if member.shape else member.items[()]
        item.attrs.update(member.attributes)


def write_npz(name, members):
    arrays = {path: member for path, member in members.items() if member.dtype is not None}
    is_compressed = any(member.is_compressed for member in arrays.values())
    (np.savez_compressed if is_compressed else np.savez)(name, **{p: m.items for p, m in arrays.items()})


def plain(value):
    if isinstance(value, (np.ndarray, np.generic)):
        return plain(value.tolist())
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    return value.decode() if isinstance(value, bytes) else value


def describe(item, is_dataset, is_compressed, fill):
    attributes = {name: plain(value) for name, value in item.attrs.items()}
    if not is_dataset:
        return Member(attributes)
    return Member(attributes, item.dtype, item.shape, plain(item[...]), is_compressed(item), item.chunks,
                  plain(fill(item)) if item.dtype.kind in "iuf" else None)


def read_h5(name):
    with h5py.File(name, "r") as file:
        items = {"": file}
        file.visititems(items.__setitem__)
        return {path: describe(item, isinstance(item, h5py.Dataset), lambda item: bool(item.compression),
                               lambda item: item.fillvalue) for path, item in items.items()}


def read_zarr(name):
    items = {"": zarr.open_group(name, "r")}
    items[""].visititems(items.__setitem__)
    return {path: describe(item, isinstance(item, zarr.Array), lambda item: bool(item.compressor),
                           lambda item: item.fill_value) for path, item in items.items()}


def read_npz(name):
    with np.load(name) as file:
        members = {path: Member({}, array.dtype, array.shape, plain(array),
                                file.zip.getinfo(path + ".npy").compress_type != 0) for path, array in file.items()}
    groups = {path.rsplit("/", n)[0] for path in members for n in range(1, path.count("/") + 1)}
    return members | {path: Member() for path in groups | {""}}


def compare(source, target, formats):
    wanted, found = (globals()["read_" + name.split(".")[1]](name) for name in (source, target))
    assert wanted.keys() == found.keys(), (target, sorted(wanted), sorted(found))
    for path, member in wanted.items():
        # HDF5 cannot chunk or compress a scalar or an empty array, and NPZ has no chunks or fill.
        if "h5" in formats and not (member.shape and all(member.shape)):
            member = replace(member, chunks=found[path].chunks, is_compressed=found[path].is_compressed)
        if "npz" in formats:
            member = replace(member, chunks=found[path].chunks, fill=found[path].fill)
        assert member == found[path], (target, path, member, found[path])


def structure_survives(rng, formats):
    source, target = f"source.{formats[0]}", f"target.{formats[1]}"
    shutil.rmtree(source, ignore_errors=True)
    globals()["write_" + formats[0]](source, dict(random_members(rng, formats)))
    sercat("convert", source, target)
    compare(source, target, formats)


def main(formats):
    first_seed = int(os.environ.get("FIRST_SEED", "1"))
    for seed in range(first_seed, first_seed + int(os.environ.get("SEEDS", "3"))):
        for pair in itertools.product(formats, repeat=2):
            print(f"seed {seed}, {pair}", flush=True)
            structure_survives(random.Random(f"{seed} {pair}"), pair)


if __name__ == "__main__":
    main(sys.argv[1:])
