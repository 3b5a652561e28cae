"""Writes archives with a list that is long enough to be deferred, for deferred.bats.

    long_lists.py STEM [EDIT]

makes STEM.bin, STEM.be.pbin, cereal's JSON in STEM.json and the plain view in STEM.plain.json.
EDIT is Python that changes the list `rows` first. The declaration goes to types.json.
"""
import json
import struct
import sys

TYPES = {
    "root": [["title", "string"], ["rows", "map[uint32,Row]"], ["last", "Tag"]],
    "custom_types": {
        "Row": {
            "versioned": True,
            "members": [
                ["name", "string"],
                ["point", "vector[float64]"],
                ["pair", "array[int16,2]"],
                ["score", "optional[int64]"],
                ["tags", "vector[Tag]"],
            ],
        },
        "Tag": {"versioned": True, "members": [["on", "bool"]]},
    },
}
VERSIONS = {"Row": 3, "Tag": 7}


def make_row(i):
    """The first Tag, and so its class version, comes late."""
    return {
        "key": i,
        "value": {
            "name": f'r"[{{,\\\u00e9<{i}',
            "point": [i / 4] * (i % 3),
            "pair": [i % 100, -1],
            "score": {"nullopt": True} if i % 2 else {"nullopt": False, "data": 2**60 + i},
            "tags": [{"on": i % 2 == 0}] * (i > 5000),
        },
    }


class Writer:
    """Returns what cereal's JSON has for a value, and collects what its binary has."""

    def __init__(self, order):
        self.order = order
        self.data = bytearray()
        self.unseen = dict(VERSIONS)

    def put(self, code, *values):
        self.data += struct.pack(self.order + code, *values)

    def string(self, text):
        raw = text.encode()
        self.put(f"Q{len(raw)}s", len(raw), raw)

    def begin(self, name):
        if name not in self.unseen:
            return {}
        self.put("I", self.unseen[name])
        return {"cereal_class_version": self.unseen.pop(name)}

    def tag(self, tag):
        version = self.begin("Tag")
        self.put("?", tag["on"])
        return version | tag

    def entry(self, entry):
        row = entry["value"]
        self.put("I", entry["key"])
        stored = self.begin("Row") | row
        self.string(row["name"])
        self.put(f"Q{len(row['point'])}d", len(row["point"]), *row["point"])
        self.put("2h", *row["pair"])
        self.put("?q"[: len(row["score"])], *row["score"].values())
        self.put("Q", len(row["tags"]))
        stored["pair"] = dict(zip(("value0", "value1"), row["pair"]))
        stored["tags"] = [self.tag(tag) for tag in row["tags"]]
        return entry | {"value": stored}

    def archive(self, view):
        self.string(view["title"])
        self.put("Q", len(view["rows"]))
        entries = [self.entry(entry) for entry in view["rows"]]
        return view | {"rows": entries, "last": self.tag(view["last"])}


def save(name, data):
    with open(name, "wb") as file:
        file.write(data if isinstance(data, bytes) else json.dumps(data).encode())


def main(stem, edit=""):
    rows = [make_row(i) for i in range(8000)]
    exec(edit, {"rows": rows})
    view = {"title": "long", "rows": rows, "last": {"on": True}}
    little, big = Writer("<"), Writer(">")
    big.archive(view)
    save("types.json", TYPES)
    save(f"{stem}.plain.json", view)
    save(f"{stem}.json", little.archive(view))
    save(f"{stem}.bin", bytes(little.data))
    save(f"{stem}.be.pbin", b"\0" + big.data)


main(*sys.argv[1:])
