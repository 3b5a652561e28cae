#!/usr/bin/env bats
# .npy files, with NumPy as the judge.
# shellcheck disable=SC2154

load helpers

# numpy: runs the standard input as Python, with NumPy as np.
numpy() {
    "$PYTHON" -c "import numpy as np"$'\n'"$(cat)"
}

# header TEXT: a version 1 header of under 256 bytes.
header() {
    printf '\x93NUMPY\x01\x00%b\x00%s' "\\x$(printf %02x "${#1}")" "$1"
}

@test "every order, byte order, rank and kind of item is read" {
    numpy <<'PYTHON'
np.save("0.npy", np.asfortranarray(np.arange(6, dtype=">i2").reshape(2, 3)))
np.save("1.npy", np.uint64(2**64 - 1))
np.save("2.npy", np.array([0.5, -65504, 2.0**-24, -np.inf], ">f2"))
np.save("3.npy", np.array([1 - 2j], ">c8"))
np.save("4.npy", np.asfortranarray(np.array([["é𝄞", ""], ["a", "bc"]], ">U3")))
np.save("5.npy", np.array([b"ab", b"c"]))
np.save("6.npy", np.zeros((2, 0)))
np.save("7.npy", np.array([True, False]))
PYTHON
    succeeds sercat cat -c {0..7}.npy
    assert_output <<'JSON'
[[0,1,2],[3,4,5]]
18446744073709551615
[0.5,-65504.0,5.960464477539063e-08,"-Infinity"]
[[1.0,-2.0]]
[["é𝄞",""],["a","bc"]]
["ab","c"]
[[],[]]
[true,false]
JSON
}

@test "a structured type may have padding, mixed byte orders, subarrays and any names" {
    numpy 2>warnings <<'PYTHON'
fields = [("a'é", "u1"), ("h", "<f2"), ("b", ">i4"), ("m", "<i2", (2, 2)), ("n", [("x", ">f8")])]
item = (1, 1.5, -2, [[3, 4], [5, 6]], (7,))
np.save("in.npy", np.array([item], np.dtype(fields, align=True)))
np.save("utf8.npy", np.array([(1,)], [("λ", "u1")]))
PYTHON
    succeeds sercat cat -c in.npy utf8.npy
    assert_output <<'JSON'
[{"a'é":1,"h":1.5,"b":-2,"m":[[3,4],[5,6]],"n":{"x":7.0}}]
[{"λ":1}]
JSON
}

@test "NumPy loads what is written, with its type and shape" {
    numpy <<'PYTHON'
np.save("0.npy", np.asfortranarray(np.arange(6, dtype="f4").reshape(2, 3)))
np.save("1.npy", np.array([(1, 2.5)], np.dtype([("é", "u1"), ("b", "f8")], align=True)))
np.save("2.npy", np.array([1j, 2]))
PYTHON
    for name in 0 1 2; do
        succeeds sercat convert $name.npy out$name.npy
    done
    numpy <<'PYTHON'
for name in "012":
    ours, theirs = np.load(f"out{name}.npy"), np.load(f"{name}.npy")
    assert ours.dtype == theirs.dtype and np.array_equal(ours, theirs), (ours, theirs)
PYTHON
}

@test "pickled objects are read, and a type without a counterpart is refused by name" {
    numpy <<'PYTHON'
np.save("objects.npy", np.array([{"a": 1}, None]))
np.save("wide.npy", np.zeros(1, np.clongdouble))
PYTHON
    succeeds sercat cat -c objects.npy
    assert_output '[{"a":1},null]'
    refuses "'<c32' is not supported" sercat cat wide.npy
}

@test "dates, durations and text keep their types, also in records" {
    numpy <<'PYTHON'
np.save("dates.npy", np.array(["2020-01-31T12:00", "NaT"], ">M8[m]"))
np.save("durations.npy", np.array([-5], "m8[10ms]"))
np.save("records.npy", np.array([("é", b"ab", "1969-12-31")], [("u", "U3"), ("s", "S4"), ("d", "M8[D]")]))
PYTHON
    succeeds sercat cat -c dates.npy durations.npy records.npy
    assert_output <<'JSON'
["2020-01-31T12:00","NaT"]
[-5]
[{"u":"é","s":"ab","d":"1969-12-31"}]
JSON
    for name in dates durations records; do
        succeeds sercat convert $name.npy out.npy
        numpy <<<"ours, theirs = np.load('out.npy'), np.load('$name.npy')
assert (ours.dtype, ours.tobytes()) == (theirs.dtype, theirs.tobytes()), (ours, theirs)"
    done
}

@test "the header must agree with the data" {
    header "{'descr': '<f8', 'fortran_order': False, 'shape': (999999999999,)}" >claim.npy
    refuses "truncated" sercat cat claim.npy
    header "{'descr': '|V0', 'fortran_order': False, 'shape': (999999999999999,)}" >hollow.npy
    refuses "--max-size" sercat cat hollow.npy
    header "{'descr': '|u1', 'fortran_order': False, 'shape': (1L,)}" >two.npy
    printf ab >>two.npy
    refuses "1 bytes follow the array" sercat cat two.npy
    header "{'descr': '|u1', 'shape': ()}" >lacking.npy
    refuses "fortran_order" sercat cat lacking.npy
}

@test "a file that is cut anywhere is refused" {
    header "{'descr': [('a', '<i2')], 'fortran_order': False, 'shape': (1,)}" >whole.npy
    printf ab >>whole.npy
    succeeds sercat cat -c whole.npy
    for ((length = 1; length < $(wc -c <whole.npy); length += 3)); do
        head -c "$length" whole.npy >cut.npy
        exits 2 sercat cat --from npy cut.npy
    done
}
