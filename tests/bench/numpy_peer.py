"""NumPy's side of the benchmark, mostly on safetensors files of equal layers.

    make NLAYERS TYPE FACTOR NOISE OUT
                             layers of a million BF16 or F32: the same weights times FACTOR, plus noise
    square NITEMS ORDER NOISE OUT
                             a square .npy of float32 in order C or F: the same numbers, plus noise
    statistics OURS IN       status 0 if sercat's info has the figures of a file of F32
    summarise OLD NEW OUT    measures each layer's change in mapped files, and prints the seconds
    agree OURS THEIRS        status 0 if sercat's summary has the same figures
"""

import json
import math
import sys
import time

import numpy as np

SHAPE = (1024, 1024)


def make(nlayers: str, dtype: str, factor: str, noise: str, out: str) -> None:
    nbytes = {"BF16": 2, "F32": 4}[dtype] * SHAPE[0] * SHAPE[1]
    starts = range(0, int(nlayers) * nbytes, nbytes)
    layers = {
        f"layers.{i}.weight": {"dtype": dtype, "shape": SHAPE, "data_offsets": [start, start + nbytes]}
        for i, start in enumerate(starts)
    }
    header = json.dumps(layers).encode()
    header += b" " * (-len(header) % 8)
    random = np.random.default_rng(1)
    with open(out, "wb") as file:
        file.write(len(header).to_bytes(8, "little") + header)
        for _ in starts:
            weights, change = random.standard_normal((2, *SHAPE), np.float32)
            weights = weights * float(factor) + float(noise) * change
            file.write((weights if dtype == "F32" else (weights.view("u4") >> 16).astype("<u2")).tobytes())


def square(nitems: str, order: str, noise: str, out: str) -> None:
    random = np.random.default_rng(1)
    matrix = random.standard_normal((math.isqrt(int(nitems)),) * 2, np.float32)
    for row in matrix:
        row += float(noise) * random.standard_normal(row.shape, np.float32)
    with open(out, "wb") as file:
        np.save(file, np.asarray(matrix, order=order))


def map_layers(name: str) -> dict[str, np.ndarray]:
    content = np.memmap(name, "u1", "r")
    start = 8 + int(content[:8].view("<u8")[0])
    header = json.loads(content[8:start].tobytes())
    header.pop("__metadata__", None)
    return {key: content[start:][slice(*layer["data_offsets"])].view("<u2") for key, layer in header.items()}


def widen(layer: np.ndarray) -> np.ndarray:
    return (layer.astype("u4") << 16).view("f4")


def measure_change(old: np.ndarray, new: np.ndarray) -> list[float]:
    gaps = new - old
    norm = np.linalg.norm(gaps)
    nonfinite = np.count_nonzero(~np.isfinite(new))
    return [np.count_nonzero(gaps), abs(gaps).max(), norm, norm / np.linalg.norm(old), nonfinite]


def summarise(old_name: str, new_name: str, out: str) -> None:
    start = time.perf_counter()
    old_layers, new_layers = map_layers(old_name), map_layers(new_name)
    rows = [measure_change(widen(layer), widen(new_layers[key])) for key, layer in old_layers.items()]
    print(time.perf_counter() - start)
    np.savetxt(out, rows)


def agree(ours: str, theirs: str) -> None:
    with open(ours, encoding="utf-8") as file:
        rows = [line.split() for line in file if line.startswith("~")]
    figures = np.array([[row[2], *row[4:8]] for row in rows], float)
    if not np.allclose(figures, np.loadtxt(theirs), rtol=0.01, atol=0):
        sys.exit("sercat and NumPy measure different changes")


def statistics(ours: str, source: str) -> None:
    with open(ours, encoding="utf-8") as file:
        rows = json.load(file)["outline"]
    for row, layer in zip(rows, map_layers(source).values(), strict=True):
        numbers = layer.view("f4").astype("f8")
        expected = [numbers.min(), numbers.max(), numbers.mean(), numbers.std(), np.linalg.norm(numbers)]
        if not np.allclose([row[key] for key in ("min", "max", "mean", "std", "norm")], expected, 1e-9, 0):
            sys.exit("sercat and NumPy have different statistics")


if __name__ == "__main__":
    commands = {"make": make, "square": square, "summarise": summarise, "agree": agree, "statistics": statistics}
    commands[sys.argv[1]](*sys.argv[2:])
