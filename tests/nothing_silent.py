"""Two properties over every format. See nothing-silent.bats.

usage: nothing_silent.py bytes|values FORMAT...

SEEDS says how much to try and FIRST_SEED where to begin, so that a failure can be replayed.
"""
import gzip
import io
import json
import math
import os
import pickle
import random
import re
import shutil
import struct
import subprocess
import sys
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

FIXTURES = Path(os.environ["FIXTURES"])
NSEEDS = int(os.environ.get("SEEDS", "4"))
FIRST_SEED = int(os.environ.get("FIRST_SEED", "1"))
BYTES_PER_SEED = 12


def sercat(*words: str | Path) -> subprocess.CompletedProcess[bytes]:
    done = subprocess.run([os.environ["SERCAT"], *words], capture_output=True, check=False)
    assert done.returncode in (0, 1, 2), (words, done.returncode, done.stderr)
    return done


# ---- Changing a byte is seen ----

ARRAYS = {"weight": np.array([[1.5, -2.25], [3.125, 1e10]], "f4"), "count": np.array([-7, 300, 41], "i2")}
PAYLOAD = b"|".join(re.escape(part) for name, array in ARRAYS.items() for part in (name.encode(), array.tobytes()))
# What may change unseen in text: blanks, and the last digits of a float that has more than it needs.
TEXT = rb"\s|(?<=[.\d]{14})\d"


class Sample(NamedTuple):
    """Every byte of the files counts, or else those that payload matches; but none that idle does."""

    path: str
    options: tuple[str | Path, ...] = ()
    payload: bytes = rb"(?s)."
    idle: bytes = rb"(?!)"


def copied(fixture: str, *options: str | Path, **patterns: bytes) -> Sample:
    return Sample(shutil.copy(FIXTURES / fixture, "sample" + Path(fixture).suffix), options, **patterns)


def written(name: str, content: bytes, **patterns: bytes) -> Sample:
    Path(name).write_bytes(content)
    return Sample(name, **patterns)


def saved(name: str, save: Callable[[io.BytesIO], None], **patterns: bytes) -> Sample:
    save(content := io.BytesIO())
    return written(name, content.getvalue(), **patterns)


def converted(name: str, **patterns: bytes) -> Sample:
    np.savez("arrays.npz", **ARRAYS)
    assert sercat("convert", "arrays.npz", name).returncode == 0
    return Sample(name, **patterns)


def hdf5_sample() -> Sample:
    import h5py

    with h5py.File("sample.h5", "w") as file:
        file["weight"] = ARRAYS["weight"]
        file["weight"].attrs["count"] = ARRAYS["count"]
    return Sample("sample.h5", payload=PAYLOAD)


def zarr_sample() -> Sample:
    import zarr

    group = zarr.open_group("sample.zarr", mode="w")
    group.array("weight", ARRAYS["weight"], compressor=None).attrs["count"] = "count"
    return Sample("sample.zarr", payload=PAYLOAD)


def gguf_sample() -> Sample:
    def text(string: bytes) -> bytes:
        return struct.pack("<Q", len(string)) + string

    header = (b"GGUF" + struct.pack("<IQQ", 3, 1, 1) + text(b"count") + struct.pack("<Ii", 5, -7) +
              text(b"weight") + struct.pack("<I2QIQ", 2, 2, 2, 0, 0))
    return written("sample.gguf", header.ljust(96, b"\0") + ARRAYS["weight"].tobytes(), payload=PAYLOAD)


def zip_sample(file: io.BytesIO) -> None:
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("weight.txt", "count")
        archive.writestr("count.raw", ARRAYS["weight"].tobytes())


def stored_members(fixture: str, names: str) -> Sample:
    """The payload is all of some members of a ZIP archive, which are not compressed."""
    with zipfile.ZipFile(FIXTURES / fixture) as archive:
        parts = [re.escape(archive.read(name)[:500]) for name in archive.namelist() if re.search(names, name)]
    return copied(fixture, payload=b"|".join(parts))


def declared(name: str, extension: str, encoding: str) -> Sample:
    return copied(f"cereal/{name}.{extension}", "--types", FIXTURES / f"cereal/{name}.layout.json", "--from", encoding)


SAMPLES: dict[str, Callable[[], Sample]] = {
    "binary": lambda: declared("polymorphic", "bin", "binary"),
    "portable": lambda: declared("wrappers", "be.pbin", "portable"),
    "mlpack": lambda: copied("demo/classifier.bin"),
    "shogun": lambda: copied("shogun/readme.bin"),
    "json": lambda: copied("cereal/pointers.json", idle=TEXT),
    "xml": lambda: copied("cereal/pointers.xml", idle=TEXT + rb"|<\?xml.*?>"),
    "spn": lambda: copied("spn/renamed.spn", idle=TEXT),
    "mtx": lambda: written("sample.mtx", b"%%MatrixMarket matrix coordinate real symmetric\n%hi\n3 3 2\n2 1 1.5\n3 3 -7\n",
                           idle=TEXT),
    "npy": lambda: saved("sample.npy", lambda file: np.save(file, ARRAYS["weight"]), idle=rb" |\n|<|(?<=NUMPY.)\0"),
    "npz": lambda: saved("sample.npz", lambda file: np.savez(file, **ARRAYS), payload=PAYLOAD),
    "safetensors": lambda: converted("sample.safetensors", idle=rb" "),
    "pickle": lambda: written("sample.pkl", pickle.dumps(ARRAYS, 4), payload=PAYLOAD),
    "torch": lambda: stored_members("checkpoints/small.pt", "data"),
    "keras": lambda: stored_members("keras/model.keras", "json"),
    "directory": lambda: saved("sample.zip", zip_sample, payload=PAYLOAD),
    "gzip": lambda: written("sample.gz", gzip.compress(b"[1.5, 2, 3]", 0, mtime=0), idle=rb"(?s)^.{11}"),
    "gguf": gguf_sample,
    "msgpack": lambda: written("sample.msgpack", b"\x82\xa6weight\x92\xca\x3f\xc0\0\0\xd1\xfe\xd4\xa5count\xc4\2ab"),
    "shogun-ascii": lambda: copied("shogun-ascii/every-type.dat", idle=TEXT),
    "boost-xml": lambda: copied("boost/world.xml", payload=rb"(?<=>)[^<\s]+(?=<)",
                                idle=TEXT + rb"|<(item_version|bucket_count)>\d+"),
    "hdf5": hdf5_sample,
    "zarr": zarr_sample,
}


def positions(pattern: bytes, content: bytes) -> set[int]:
    return {i for match in re.finditer(pattern, content) for i in range(*match.span())}


def changing_a_byte_is_seen(encoding: str) -> None:
    sample = SAMPLES[encoding]()
    path, changed = Path(sample.path), Path("changed-" + sample.path)
    (shutil.copytree if path.is_dir() else shutil.copyfile)(path, changed)
    same = sercat("diff", "--strict", path, changed, *sample.options)
    assert same.returncode == 0, same.stderr
    files = sorted(file for file in changed.rglob("*") if file.is_file()) if path.is_dir() else [changed]
    places = [(file, i) for file in files for content in [file.read_bytes()]
              for i in sorted(positions(sample.payload, content) - positions(sample.idle, content))]
    assert len(places) >= 16, (encoding, places)
    rng, unseen = random.Random(FIRST_SEED), []
    for file, offset in rng.sample(places, min(len(places), NSEEDS * BYTES_PER_SEED)):
        content = file.read_bytes()
        byte = content[offset] ^ 1 << rng.choice([0, 1, 2, 3, 4, 6, 7])  # bit 5 is a letter's case
        file.write_bytes(content[:offset] + bytes([byte]) + content[offset + 1:])
        if sercat("diff", "--strict", "-q", path, changed, *sample.options).returncode == 0:
            unseen.append((offset, content[max(offset - 12, 0):offset + 1], bytes([byte])))
        file.write_bytes(content)
    assert not unseen, (encoding, sorted(unseen))


# ---- Status 0 means that every value was kept ----

SCALARS = [0, -1, 255, 2**53 + 1, 2**64 - 1, -(2**63), 10**25, 0.1, -0.0, 1e-320, 1e300, math.inf, math.nan,
           True, False, None, "", "1.10", "true", "nan", " a ", "a\0b", "a\0", "é€", "a\r\nb", "<&>"]
NAMES = ["a", "b", "w x", "é", "value1", "x@y", "7"]
DTYPES = ["?", "i1", "u2", ">i4", "i8", "u8", "f2", "f4", ">f8", "c8", "c16"]


def random_tree(rng: random.Random, depth: int) -> Any:
    if depth == 0 or rng.random() < 0.3:
        return rng.choice(SCALARS)
    if rng.random() < 0.5:
        return {name: random_tree(rng, depth - 1) for name in rng.sample(NAMES, rng.randrange(1, 3))}
    items = [random_tree(rng, depth - 1) for _ in range(2)]
    return [rng.choice(items) for _ in range(rng.choice([1, 2, 20]))]


def random_array(rng: random.Random) -> np.ndarray:
    dtype, shape = np.dtype(rng.choice(DTYPES)), rng.choice([(1,), (20,), (2, 3), (2, 1, 2)])
    if dtype == bool:
        return np.array([rng.random() < 0.5 for _ in range(math.prod(shape))]).reshape(shape)
    return np.frombuffer(rng.randbytes(math.prod(shape) * dtype.itemsize), dtype).reshape(shape)


def leaves(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """The values under their joined names, in a form that is equal only for equal values."""
    if isinstance(value, complex):
        value = [value.real, value.imag]
    if isinstance(value, (dict, list)):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, f"{name}.{key}".replace("/", "."))
    elif value in ("NaN", "Infinity", "-Infinity") or isinstance(value, float) and not math.isfinite(value):
        yield name, ("float", repr(float(value)))
    elif isinstance(value, (int, float)) and not isinstance(value, bool):
        yield name, ("number", value, math.copysign(1, value))
    else:
        yield name, (type(value).__name__, value)


def assert_kept_or_refused(encoding: str, expected: Any, *command: str) -> bool:
    """Returns whether the command wrote its output, which must then have the expected values."""
    if (done := sercat(*command, "--to", encoding)).returncode != 0:
        assert done.returncode == 2 and done.stderr and not Path("out").exists(), (command, done)
        return False
    actual = json.loads(sercat("cat", "out").stdout)
    if encoding == "scipy" or isinstance(actual, dict) and "binsparse" in actual:
        assert sercat("convert", "out", "dense.npy").returncode == 0
        actual = np.load("dense.npy").tolist()
    got, wanted = dict(leaves(actual)), dict(leaves(expected))
    is_nameless = encoding in ("npy", "mtx", "scipy")
    assert list(got.values()) == list(wanted.values()) if is_nameless else got == wanted, (encoding, command, expected, actual)
    (shutil.rmtree if Path("out").is_dir() else os.remove)("out")
    return True


def values_are_kept(encoding: str) -> None:
    nwritten = 0
    for seed in range(FIRST_SEED, FIRST_SEED + 2 * NSEEDS):
        rng = random.Random(seed)
        tree, array = {"a": random_tree(rng, 2)}, random_array(rng)
        Path("tree.json").write_text(json.dumps(tree))
        np.save("array.npy", array)
        nwritten += assert_kept_or_refused(encoding, tree, "convert", "tree.json", "out")
        nwritten += assert_kept_or_refused(encoding, array.tolist(), "convert", "array.npy", "out")
        value = rng.choice(SCALARS[:6] + [0.5, True])
        np.save("one.npy", array.reshape(-1)[:1])
        Path("value.json").write_text(json.dumps([value]))
        for command in ["set", "one.npy", "out", f".[0]={json.dumps(value)}"], ["load-params", "one.npy", "value.json", "out"]:
            nwritten += assert_kept_or_refused(encoding, [value], *command)
    assert nwritten > 0, f"{encoding} refuses everything"


if __name__ == "__main__":
    for format_name in sys.argv[2:]:
        {"bytes": changing_a_byte_is_seen, "values": values_are_kept}[sys.argv[1]](format_name)
