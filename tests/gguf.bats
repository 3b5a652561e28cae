#!/usr/bin/env bats
# GGUF, and the block types of its quantised arrays.
# shellcheck disable=SC2154,SC2016

load helpers

SAMPLES=$FIXTURES/checkpoints

# gguf METADATA ARRAYS [VERSION]: writes in.gguf. Both are Python lists: of (key, type, bytes), and
# of (name, shape with the fastest axis first, type, bytes[, offset]).
gguf() {
    python struct <<PYTHON
pack = lambda form, *values: struct.pack("<" + form, *values)
text = lambda string: pack("Q", len(string)) + string.encode()
pad = lambda data: data + bytes(-len(data) % 32)
metadata, arrays, data = ($1), ($2), b""
header = b"GGUF" + pack("IQQ", ${3-3}, len(arrays), len(metadata))
for key, kind, value in metadata:
    header += text(key) + pack("I", kind) + value
for name, shape, kind, items, *offset in arrays:
    header += text(name) + pack(f"I{len(shape)}QIQ", len(shape), *shape, kind, *offset or [len(data)])
    data = pad(data + items)
open("in.gguf", "wb").write(pad(header) + data)
PYTHON
}

@test "every block type has the bits that the gguf package gives it" {
    exits 0 sercat convert "$SAMPLES/quantised.gguf" out.npz --lossy
    python sys <<PYTHON
ours, theirs = np.load("out.npz"), np.load("$SAMPLES/quantised.npz")
assert len(theirs) == 10 and all(ours[name].tobytes() == theirs[name].tobytes() for name in theirs)
PYTHON
    gguf '[]' '[("w", [256], 15, pack("f256b32x", 0.5, *range(-128, 128)))]'
    succeeds sercat cat -c in.gguf --path '.w[126:130]'
    assert_output '[-1.0,-0.5,0.0,0.5]'
}

@test "any part of a quantised array is the same, in blocks of any size" {
    for path in '.q6_k[1][250:]' '.q4_0[0][3]' '.q3_k'; do
        SERCAT_TINY_THRESHOLDS=1 succeeds sercat diff "$SAMPLES"/quantised.{gguf,npz} --path "$path"
    done
}

@test "info and diff --strict give the block type, and a vocabulary takes one line" {
    succeeds sercat info --json "$SAMPLES/quantised.gguf" --path .q4_k
    assert_equal "$(jq -c '[.bytes, .outline[0].type, .outline[0].shape]' <<<"$output")" '[288,"q4_k",[2,256]]'
    exits 1 sercat diff --strict "$SAMPLES"/quantised.{gguf,npz} --path .q4_k
    assert_contains "$output" "q4_k -> float32"
    gguf '[("tokens", 9, pack("IQ", 8, 5000) + b"".join(text(f"t{i}") for i in range(5000)))]' '[]'
    assert_equal "$(sercat info in.gguf | grep -c tokens)" 1
}

@test "metadata of every type, plain arrays and version 2 are read" {
    gguf '[(form, kind, pack(form, 1)) for kind, form in [*enumerate("BbHhIif?"), *enumerate("Qqd", 10)]] +
          [("s", 8, text("x")), ("l", 9, pack("IQIQ2hIQ", 9, 2, 3, 2, -1, 2, 8, 0))]' \
        '[("a", [3, 2], 24, bytes(range(6))), ("b", [1], 30, b"\xc0\x3f"), ("none", [0], 2, b""), ("c", [], 28, pack("d", 2))]' 2
    succeeds sercat cat -c in.gguf
    assert_output '{"a":[[0,1,2],[3,4,5]],"b":[1.5],"none":[],"c":2.0,"__metadata__":{"B":1,"b":1,"H":1,"h":1,"I":1,"i":1,"f":1.0,"?":true,"Q":1,"q":1,"d":1.0,"s":"x","l":[[-1,2],[]]}}'
}

@test "safetensors takes the strings of the metadata, and the rest is a loss" {
    refuses "metadata other than strings" sercat convert "$SAMPLES/quantised.gguf" out.safetensors
    exits 0 sercat convert "$SAMPLES/quantised.gguf" out.safetensors --lossy
    assert_equal "$(sercat cat out.safetensors | jq -c '[length, .__metadata__]')" '[11,{"general.architecture":"test"}]'
}

@test "an array of another type is unread, and hides no other" {
    gguf '[]' '[("iq", [32], 20, bytes(18)), ("new", [7], 200, bytes(40)), ("w", [1], 0, pack("f", 1))]'
    exits 0 sercat cat -c in.gguf
    assert_output '{"iq":{"$unread":"sercat has no type iq4_nl"},"new":{"$unread":"sercat has no type with ggml'\''s number 200"},"w":[1.0]}'
    exits 2 sercat convert in.gguf out.npz
    exits 0 sercat convert in.gguf out.npy --path .w
}

@test "a file that breaks the rules is refused with the cause" {
    local one='[1], 0, bytes(4)'
    while IFS='|' read -r message metadata arrays version; do
        gguf "$metadata" "$arrays" "${version:-3}"
        refuses "$message" sercat cat in.gguf
    done <<CASES
version 1|[]|[]|1
big-endian|[]|[]|3 << 24
no type of value|[("k", 13, b"")]|[]
neither 0 nor 1|[("k", 7, b"\2")]|[]
the name .k twice|[("k", 0, b"1")] * 2|[]
the name .w twice|[]|[("w", $one)] * 2
power of two|[("general.alignment", 4, pack("I", 24))]|[]
ends inside its header|[("k", 9, pack("IQ", 10, 2**61))]|[]
ends inside its header|[("k", 9, pack("IQ", 8, 2**63))]|[]
10000|[("k", 9, pack("IQ", 9, 1) * 20000)]|[]
not whole blocks|[]|[("w", [31], 2, bytes(18))]
more axes|[]|[("w", [1] * 9, 0, bytes(4))]
ends before this array|[]|[("w", [2**40, 2**40], 0, b"")]
ends before this array|[]|[("w", $one, 2**64 - 32)]
not aligned|[]|[("w", $one, 4)]
overlaps|[]|[("a", $one), ("b", $one, 0)]
a gap|[]|[("w", [1], 0, bytes(64), 32)]
32 bytes follow|[]|[("w", [1], 0, bytes(64))]
--max-size|[]|[("w", [0, 2**62], 0, b"")]
CASES
}

@test "the last array needs no padding, but a file that is cut at any length is refused" {
    gguf '[("general.alignment", 4, pack("I", 32)), ("l", 9, pack("IQ", 8, 1) + text("x"))]' \
        '[("q", [32], 8, bytes(34)), ("w", [8], 0, bytes(32))]'
    refuses_every_cut in.gguf
    gguf '[]' '[("w", [1], 0, pack("f", 1))]'
    succeeds sercat validate <(head -c -28 in.gguf)
    refuses "inside its last padding" sercat cat <(head -c -27 in.gguf)
}
