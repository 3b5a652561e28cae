"""PyTorch's and gguf's sides of the benchmark. Those that measure print their seconds.

    cast IN OUT              saves a safetensors file as bfloat16
    same OURS THEIRS         status 0 if two safetensors files hold the same tensors
    quantise IN OUT          a GGUF file of Q4_K layers with the names and shapes that IN has
    summarise OLD NEW OUT    as numpy_peer.py does, for a new file that is quantised
"""

import sys
import time

import numpy as np

import numpy_peer

Q4_K_NVALUES = 256


def cast(source: str, out: str) -> None:
    import torch
    from safetensors.torch import load_file, save_file

    start = time.perf_counter()
    save_file({key: layer.to(torch.bfloat16) for key, layer in load_file(source).items()}, out)
    print(time.perf_counter() - start)


def same(ours: str, theirs: str) -> None:
    our_layers, their_layers = numpy_peer.map_layers(ours), numpy_peer.map_layers(theirs)
    if our_layers.keys() != their_layers.keys() or not all(
        np.array_equal(layer, their_layers[key]) for key, layer in our_layers.items()
    ):
        sys.exit("sercat and PyTorch write different tensors")


def quantise(source: str, out: str) -> None:
    """gguf cannot make Q4_K, but any bytes are a block if its two scales are sound."""
    import gguf

    kind = gguf.GGMLQuantizationType.Q4_K
    writer = gguf.GGUFWriter(out, "bench")
    random = np.random.default_rng(1)
    for key, layer in numpy_peer.map_layers(source).items():
        blocks = random.integers(0, 256, (layer.size // Q4_K_NVALUES, gguf.GGML_QUANT_SIZES[kind][1]), "u1")
        blocks[:, :4] = np.array([0.004, 0.03], "<f2").view("u1")
        writer.add_tensor(key, blocks.reshape(numpy_peer.SHAPE[0], -1), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def summarise(old_name: str, new_name: str, out: str) -> None:
    import gguf

    start = time.perf_counter()
    old_layers = numpy_peer.map_layers(old_name)
    rows = [
        numpy_peer.measure_change(
            numpy_peer.widen(old_layers[layer.name]), gguf.dequantize(layer.data, layer.tensor_type).ravel()
        )
        for layer in gguf.GGUFReader(new_name).tensors
    ]
    print(time.perf_counter() - start)
    np.savetxt(out, rows)


if __name__ == "__main__":
    {"cast": cast, "same": same, "quantise": quantise, "summarise": summarise}[sys.argv[1]](*sys.argv[2:])
