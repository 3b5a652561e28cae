"""Usage: training.py OUT

Writes the checkpoints of a made-up training run as safetensors. One layer blows up, and then has NaN.
"""
import json
import math
import random
import struct
import sys
from pathlib import Path

NLAYERS = 12
DIVERGING = "layers.7.weight"


def save(path: Path, arrays: dict[str, list[float]]) -> None:
    header, data = {}, b""
    for name, values in sorted(arrays.items()):
        shape = [4, 4] if name.endswith("weight") else [4]
        header[name] = {"dtype": "F32", "shape": shape,
                        "data_offsets": [len(data), len(data) + 4 * len(values)]}
        data += struct.pack(f"<{len(values)}f", *values)
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    path.write_bytes(struct.pack("<Q", len(text)) + text + data)


def main() -> None:
    out = Path(sys.argv[1])
    out.mkdir(exist_ok=True)
    rng = random.Random(1)
    arrays = {f"layers.{layer}.{part}": [rng.uniform(-1, 1) for _ in range(size)]
              for layer in range(NLAYERS) for part, size in (("weight", 16), ("bias", 4))}
    for epoch in range(1, 5):
        for name, values in arrays.items():
            step = 40 if name == DIVERGING and epoch >= 3 else 0.02
            arrays[name] = [value + rng.uniform(-step, step) for value in values]
        if epoch == 4:
            arrays[DIVERGING][6] = math.nan
        save(out / f"epoch={epoch}.safetensors", arrays)


main()
