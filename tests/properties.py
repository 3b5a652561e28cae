"""Seeded random archives, and what must hold for all of them. See properties.bats.

usage: properties.py PROPERTY FORMAT...

The expected bytes and values are worked out here, without sercat. SEEDS says how many archives to
try and FIRST_SEED where to begin, so that a failure can be replayed.
"""
import copy
import itertools
import json
import math
import os
import random
import struct
import subprocess
import sys
from pathlib import Path

EXTENSIONS = {"binary": "bin", "portable": "pbin", "hdf5": "h5"}
CODES = {"bool": "?", "int8": "b", "uint8": "B", "int16": "h", "uint16": "H", "int32": "i",
         "uint32": "I", "int64": "q", "uint64": "Q", "float32": "f", "float64": "d"}
STRINGS = ["", "a", "007", "true", "1e3", "nan", " padded ", "<&\"'>", "é€😀", "a\nb\tc", "\\"]
LAYOUTS = ["CSR", "CSC", "DCSR", "DCSC", "COOR", "COOC"]
# Long enough, at times, for a run of numbers to be packed.
LENGTHS = [0, 1, 2, 3, 70]


def sercat(*words, status=0):
    done = subprocess.run([os.environ["SERCAT"], *words], capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (status, b""), (words, done.returncode, done.stderr)
    return done.stdout


def convert(source, stem, encoding, *options):
    target = f"{stem}.{EXTENSIONS.get(encoding, encoding)}"
    sercat("convert", source, target, *options)
    return target


def every_pair(source, encodings, options=lambda: ()):
    """Yields the source after it has been through each ordered pair of formats."""
    for first in encodings:
        between = convert(source, "first", first, *options())
        for second in encodings:
            yield convert(between, "second", second, *options())


def save(name, value):
    Path(name).write_text(json.dumps(value))
    return name


def assert_view(file, expected, *options):
    actual = json.loads(sercat("cat", "-c", file, *options))
    assert actual == expected, (file, actual, expected)


def random_number(rng, kind):
    code = CODES[kind]
    if kind == "bool":
        return rng.random() < 0.5
    if code in "fd":
        any_bits = struct.unpack(code, rng.randbytes(struct.calcsize(code)))[0]
        usable = any_bits if math.isfinite(any_bits) else 0.5
        return rng.choice([usable, usable, 0.0, -0.0, float(rng.randrange(-9, 9))])
    nbits = 8 * struct.calcsize(code)
    low = 0 if code.isupper() else -(2 ** (nbits - 1))
    return rng.choice([low, low + 2**nbits - 1, low + rng.randrange(2**nbits), rng.randrange(100)])


class Declared:
    """Random C++ types. Each is its name and a function that makes a value: (bytes, view)."""

    def __init__(self, rng):
        self.rng = rng
        self.custom_types = {}

    def any(self, depth):
        kinds = [self.number, self.string]
        if depth > 0:
            kinds += [self.vector, self.vector, self.optional, self.pointer, self.custom]
        return self.rng.choice(kinds)(depth - 1)

    def number(self, _depth):
        kind = self.rng.choice(list(CODES))

        def make():
            value = random_number(self.rng, kind)
            return struct.pack("<" + CODES[kind], value), value
        return kind, make

    def string(self, _depth):
        def make():
            text = self.rng.choice(STRINGS)
            return struct.pack("<Q", len(text.encode())) + text.encode(), text
        return "string", make

    def vector(self, depth):
        name, make_item = self.any(depth)

        def make():
            items = [make_item() for _ in range(self.rng.choice(LENGTHS if name in CODES else LENGTHS[:-1]))]
            return struct.pack("<Q", len(items)) + b"".join(b for b, _ in items), [v for _, v in items]
        return f"vector[{name}]", make

    def optional(self, depth):
        name, make_item = self.any(depth)

        def make():
            if self.rng.random() < 0.3:
                return b"\1", {"nullopt": True}
            data, view = make_item()
            return b"\0" + data, {"nullopt": False, "data": view}
        return f"optional[{name}]", make

    def pointer(self, depth):
        name, make_item = self.custom(depth)

        def make():
            data, view = make_item()
            return (b"\0", None) if self.rng.random() < 0.3 else (b"\1" + data, view)
        return f"unique_ptr[{name}]", make

    def record(self, depth, nmembers):
        members = {f"m{i}": self.any(depth) for i in range(nmembers)}

        def make():
            values = {label: make_member() for label, (_, make_member) in members.items()}
            return b"".join(b for b, _ in values.values()), {label: v for label, (_, v) in values.items()}
        return [[label, name] for label, (name, _) in members.items()], make

    def custom(self, depth):
        members, make = self.record(depth, self.rng.randint(1, 3))
        name = f"Type{len(self.custom_types)}"
        self.custom_types[name] = members
        return name, make


def declared_archives_survive(rng, encodings):
    types = Declared(rng)
    root, make = types.record(3, 10)
    options = ("--types", save("types.json", {"root": root, "custom_types": types.custom_types}))
    data, view = make()
    Path("source.bin").write_bytes(data)
    for file in every_pair("source.bin", encodings, lambda: options):
        assert sercat("convert", file, "-", "--to", "binary", *options) == data, file
    for encoding in encodings:
        assert_view(convert("source.bin", "first", encoding, *options), view, *options)


def shogun_archives_survive(rng, encodings):
    scalar, vector, matrix = 1, 2, 3
    primitives = {"bool": 1, "int8": 3, "uint8": 4, "int16": 5, "uint16": 6, "int32": 7, "uint32": 8,
                  "int64": 9, "uint64": 10, "float32": 11, "float64": 12}
    data = b""
    for kind, primitive in rng.sample(list(primitives.items()), len(primitives)):
        shape = [rng.choice(LENGTHS[1:]) for _ in range(rng.randrange(3))]
        data += struct.pack("<ii", [scalar, vector, matrix][len(shape)], primitive)
        data += struct.pack(f"<?{len(shape)}i", False, *shape) if shape else b""
        for _ in range(math.prod(shape)):
            data += struct.pack("<" + CODES[kind], random_number(rng, kind))
    Path("source.bin").write_bytes(data)
    for file in every_pair("source.bin", encodings):
        assert sercat("convert", file, "-", "--to", "binary") == data, file


def random_tree(rng, depth):
    kind = rng.choice(list(CODES))
    makers = [lambda: random_number(rng, kind), lambda: rng.choice(STRINGS + [None]),
              lambda: [random_number(rng, kind) for _ in range(rng.choice(LENGTHS))],
              lambda: [[random_number(rng, kind) for _ in range(3)] for _ in range(2)],
              lambda: [random_number(rng, rng.choice(list(CODES))) for _ in range(rng.choice(LENGTHS))]]
    if depth > 0:
        makers += [lambda: [random_tree(rng, depth - 1) for _ in range(rng.randrange(4))],
                   lambda: random_record(rng, depth - 1, rng.randrange(4))] * 2
    return rng.choice(makers)()


def random_record(rng, depth, nmembers):
    return {f"m{i}": random_tree(rng, depth) for i in range(nmembers)}


def trees_survive(rng, encodings):
    tree = random_record(rng, 3, 10)
    for file in every_pair(save("source.json", tree), encodings):
        sercat("diff", "source.json", file)
        if file.endswith((".json", ".spn")) and not {"hdf5", "zarr"} & set(encodings):
            assert_view(file, tree)


def leaves(value, steps=()):
    if isinstance(value, (dict, list)):
        for step, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(child, (*steps, step))
    else:
        yield steps, value


def nearest_other(value):
    if value is None or isinstance(value, bool):
        return not value
    if isinstance(value, str):
        return value + " "
    return math.nextafter(value, 1e-3) if isinstance(value, float) else value ^ 1


def diff_finds_the_least_change(rng, encodings):
    tree = random_record(rng, 3, 10)
    originals = [convert(save("source.json", tree), "old", encoding) for encoding in encodings]
    for original, encoding in itertools.product(originals, encodings):
        steps, value = rng.choice(list(leaves(tree)))
        parent = changed = copy.deepcopy(tree)
        for step in steps[:-1]:
            parent = parent[step]
        parent[steps[-1]] = nearest_other(value)
        new = convert(save("changed.json", changed), "new", encoding)
        findings = sercat("diff", "--json", original, new, status=1).splitlines()
        path = "".join(f".{step}" if isinstance(step, str) else f"[{step}]" for step in steps)
        assert len(findings) == 1 and path.startswith(json.loads(findings[0])["path"]), (path, findings)
    for left, right in itertools.combinations_with_replacement(originals, 2):
        assert sercat("diff", "--json", left, right) == b""


def save_tensor(name, shape, kind, entries):
    rows, columns, values = ([entry[i] for entry in entries] for i in range(3))
    descriptor = {"version": "0.1", "format": "COOR", "shape": shape, "number_of_stored_values": len(entries),
                  "data_types": {"indices_0": "uint16", "indices_1": "int64", "values": kind}}
    return save(name, {"binsparse": descriptor, "arrays": {"indices_0": rows, "indices_1": columns, "values": values}})


def tensors_survive(rng, encodings):
    shape = [rng.randint(1, 30), rng.randint(1, 30)]
    kind = rng.choice(["int8", "uint16", "int32", "int64", "float32", "float64"])
    cells = sorted(rng.sample(range(math.prod(shape)), rng.randint(1, math.prod(shape))))
    entries = [[*divmod(cell, shape[1]), random_number(rng, kind)] for cell in cells]
    source = save_tensor("source.json", shape, kind, entries)
    other = copy.deepcopy(entries)
    entry = rng.choice(other)
    entry[2] = 1 if entry[2] != 1 else 2
    save_tensor("other.json", shape, kind, other)

    for first in encodings:
        between = convert(source, "first", first, "--layout", rng.choice(LAYOUTS))
        sercat("diff", source, between)
        sercat("diff", "other.json", between, status=1)
        for second in encodings:
            file = convert(between, "second", second, "--layout", rng.choice(LAYOUTS))
            assert list(map(json.loads, sercat("cat", "--entries", file).splitlines())) == entries, file


def main():
    holds, encodings = globals()[sys.argv[1]], sys.argv[2:]
    first_seed = int(os.environ.get("FIRST_SEED", "1"))
    for seed in range(first_seed, first_seed + int(os.environ.get("SEEDS", "3"))):
        print(f"seed {seed}", flush=True)
        holds(random.Random(seed), encodings)


if __name__ == "__main__":
    main()
