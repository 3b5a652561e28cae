"""Writes small tensors of every kind as seeds. usage: tensors.py mtx|npy|binsparse DIRECTORY"""
import io
import itertools
import json
import sys
from pathlib import Path

import numpy


def mtx():
    fields = {"real": " 1.5e3", "integer": " -7", "complex": " 0.5 -2", "pattern": ""}
    symmetries = ["general", "symmetric", "skew-symmetric", "hermitian"]
    for (field, value), symmetry in itertools.product(fields.items(), symmetries):
        head = f" {field} {symmetry}\n% a comment\n"
        yield f"%%MatrixMarket matrix coordinate{head}3 3 2\n3 1{value}\n2 1{value}\n".encode()
        count = {"general": 4, "skew-symmetric": 1}.get(symmetry, 3)
        yield (f"%%MatrixMarket matrix array{head}2 2\n" + f"{value}\n" * count).encode()


def npy():
    record = numpy.dtype([("kind", "u1"), ("at", [("x", ">f4"), ("y", "<f8")]), ("tag", "V3")], align=True)
    for kind in ["?", "i1", ">u2", "<i8", "<f2", "<f4", ">f8", "<c16", "<U3", "S2", record]:
        for shape, order in [((), "C"), ((3,), "C"), ((2, 3), "F"), ((2, 0, 2), "C")]:
            file = io.BytesIO()
            numpy.save(file, numpy.ones(shape, kind, order))
            yield file.getvalue()


def tensor(layout, shape, arrays, kind="float64", values=(1.5, -2, 0), **more):
    types = {name: kind if name == "fill_value" else "uint8" for name in arrays}
    descriptor = {"version": "0.1", "format": layout, "shape": shape, "number_of_stored_values": 3,
                  "data_types": {**types, "values": kind}, **more}
    return json.dumps({"binsparse": descriptor, "author": "a", "arrays": {**arrays, "values": values}}).encode()


def binsparse():
    coordinates = {"indices_0": [0, 2, 2], "indices_1": [0, 0, 1]}
    rows = {"pointers_to_1": [0, 1, 1, 3], "indices_1": [0, 0, 1]}
    listed = {"indices_0": [0, 2], "pointers_to_1": [0, 1, 3], "indices_1": [0, 0, 1]}
    yield tensor("DVEC", [3], {})
    yield tensor("DMATC", [1, 3], {})
    yield tensor("CVEC", [9], {"indices_0": [1, 4, 8], "fill_value": [7]}, fill=True)
    for layout, arrays in {"COOR": coordinates, "COOC": coordinates, "CSR": rows, "CSC": rows,
                           "DCSR": listed, "DCSC": listed}.items():
        yield tensor(layout, [3, 3], arrays)
    yield tensor("CSR", [3, 3], rows, "iso[bint8]", [1], structure="symmetric_lower")
    yield tensor("CSR", [3, 3], rows, "int8", [0, -128, 5], structure="skew_symmetric_lower")
    yield tensor("CSR", [3, 3], rows, "complex[float32]", [1, 0, 2, 3, 4, 5], structure="hermitian_lower")
    yield tensor("COOR", [3, 3], coordinates, "iso[cell]", [{"v1": 0.5, "v2": 7, "v3": "YWJj"}],
                 custom_types={"cell": ["float", "int32", "bytes[3]"]})
    levels = {"level_desc": "dense", "rank": 1,
              "level": {"level_desc": "sparse", "rank": 2, "level": {"level_desc": "element"}}}
    yield tensor("custom", [3, 3, 3], {**rows, "indices_2": [2, 1, 0]}, custom={"level": levels, "transpose": [1, 2, 0]})


if __name__ == "__main__":
    for number, seed in enumerate({"mtx": mtx, "npy": npy, "binsparse": binsparse}[sys.argv[1]]()):
        Path(sys.argv[2], f"seed-{number}").write_bytes(seed)
