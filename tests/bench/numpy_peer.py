"""NumPy's side of the benchmark, on safetensors files of bfloat16 layers.

    make NLAYERS NOISE OUT   layers of 2 MB, which differ by that noise from those with none
    summarise OLD NEW OUT    measures each layer's change in mapped files, and prints the seconds
    agree OURS THEIRS        status 0 if sercat's summary has the same figures
"""

import json
import sys
import time

import numpy as np

SHAPE = (1024, 1024)
LAYER_NBYTES = 2 * SHAPE[0] * SHAPE[1]


def make(nlayers: str, noise: str, out: str) -> None:
    starts = range(0, int(nlayers) * LAYER_NBYTES, LAYER_NBYTES)
    layers = {
        f"layers.{i}.weight": {"dtype": "BF16", "shape": SHAPE, "data_offsets": [start, start + LAYER_NBYTES]}
        for i, start in enumerate(starts)
    }
    header = json.dumps(layers).encode()
    header += b" " * (-len(header) % 8)
    random = np.random.default_rng(1)
    with open(out, "wb") as file:
        file.write(len(header).to_bytes(8, "little") + header)
        for _ in starts:
            weights, change = random.standard_normal((2, *SHAPE), np.float32)
            file.write(((weights + float(noise) * change).view("u4") >> 16).astype("<u2").tobytes())


def map_layers(name: str) -> dict[str, np.ndarray]:
    content = np.memmap(name, "u1", "r")
    start = 8 + int(content[:8].view("<u8")[0])
    header = json.loads(content[8:start].tobytes())
    return {key: content[start:][slice(*layer["data_offsets"])].view("<u2") for key, layer in header.items()}


def widen(layer: np.ndarray) -> np.ndarray:
    return (layer.astype("u4") << 16).view("f4")


def summarise(old_name: str, new_name: str, out: str) -> None:
    start = time.perf_counter()
    old_layers, new_layers = map_layers(old_name), map_layers(new_name)
    rows = []
    for key, layer in old_layers.items():
        old, new = widen(layer), widen(new_layers[key])
        gaps = new - old
        norm = np.linalg.norm(gaps)
        nonfinite = np.count_nonzero(~np.isfinite(new))
        rows.append([np.count_nonzero(gaps), abs(gaps).max(), norm, norm / np.linalg.norm(old), nonfinite])
    print(time.perf_counter() - start)
    np.savetxt(out, rows)


def agree(ours: str, theirs: str) -> None:
    with open(ours, encoding="utf-8") as file:
        rows = [line.split() for line in file if line.startswith("~")]
    figures = np.array([[row[2], *row[4:8]] for row in rows], float)
    if not np.allclose(figures, np.loadtxt(theirs), rtol=0.01, atol=0):
        sys.exit("sercat and NumPy measure different changes")


if __name__ == "__main__":
    {"make": make, "summarise": summarise, "agree": agree}[sys.argv[1]](*sys.argv[2:])
