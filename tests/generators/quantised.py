"""Usage: quantised.py OUT

Writes quantised.gguf with llama.cpp's gguf package, which Debian lacks, so "make fixtures" does not
run this. It has an array of each block type, of random bits. quantised.npz is what that package
makes of them.
"""
import os
import sys

import gguf
import numpy as np

os.chdir(sys.argv[1])
random = np.random.default_rng(0)
writer = gguf.GGUFWriter("quantised.gguf", "test")
writer.add_token_list(["a", "b", "é"])
writer.add_token_scores([0.5, 1.0, 2.0])
values = {}
for name in "q4_0 q4_1 q5_0 q5_1 q8_0 q2_k q3_k q4_k q5_k q6_k".split():
    kind = gguf.GGMLQuantizationType[name.upper()]
    while name not in values or not np.isfinite(values[name]).all():
        blocks = random.integers(0, 256, (2, gguf.GGML_QUANT_SIZES[kind][1]), "u1")
        values[name] = gguf.dequantize(blocks, kind)
    writer.add_tensor(name, blocks, raw_dtype=kind)
writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
np.savez_compressed("quantised.npz", **values)
