"""Writes an mlpack random forest as cereal's binary: forest.py NTREES LAST-PROBABILITY OUT"""

import random
import struct
import sys

DEPTH = 11
VERSION = bytes(4)


def tree(depth: int, is_first: bool, last_probability: float | None) -> bytes:
    """The first tree holds the class versions. The last leaf may be given its probability."""
    if depth == 0:
        share = random.random() if last_probability is None else last_probability
        return struct.pack("<6Q2d", 0, 0, round(share), 2, 1, 1, share, 1 - share)
    left, right = tree(depth - 1, False, None), tree(depth - 1, False, last_probability)
    split = struct.pack("<5Qd", random.randrange(20), 0, 1, 1, 1, random.random())
    return VERSION * is_first + struct.pack("<Q", 2) + VERSION * is_first + b"\1" + left + b"\1" + right + split


def main(ntrees: int, last_probability: float, out: str) -> None:
    random.seed(1)
    with open(out, "wb") as file:
        file.write(2 * VERSION + struct.pack("<2Q", ntrees, ntrees))
        for index in range(ntrees):
            file.write(tree(DEPTH, index == 0, last_probability if index == ntrees - 1 else None))
        file.write(struct.pack("<d", 0.5))


if __name__ == "__main__":
    main(int(sys.argv[1]), float(sys.argv[2]), sys.argv[3])
