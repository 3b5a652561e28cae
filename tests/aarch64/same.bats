#!/usr/bin/env bats
# The program under test gives the same bytes as build/sercat, which is built for this machine.

load ../helpers

NATIVE=$SOURCE/build/sercat

# same_output ARGUMENT...: both programs succeed, and print the same.
same_output() {
    "$NATIVE" "$@" >expected 2>expected.err || fail "sercat $*" "$(<expected.err)"
    sercat "$@" >actual 2>actual.err || fail "sercat $*" "$(<actual.err)"
    cmp actual expected || fail "sercat $*"
    cmp actual.err expected.err || fail "sercat $*"
}

# same_in_all FORMATS FILE OPTION...: the view, the figures, and the conversion to each format.
same_in_all() {
    local format
    same_output cat "${@:2}"
    same_output info --json --histogram "${@:2}"
    for format in $1; do
        same_output convert "${@:2}" - --to "$format" --lossy
    done
}

@test "cereal's archives, with their chars and long doubles" {
    grep -lE '"(char|longdouble)"' "$FIXTURES"/cereal/*.layout.json >layouts
    while read -r layout; do
        same_in_all "json xml portable" "${layout%.layout.json}.bin" --types "$layout"
        same_output convert "${layout%.layout.json}.json" - --to binary --types "$layout"
    done <layouts
}

@test "long doubles at the ends of their range, and with more digits than they hold" {
    declare_types '["x", "vector[longdouble]"]'
    echo '{"x": ["0.1", "1.18973149535723176502e+4932", "3.36210314311209350626e-4932",
        "0.333333333333333333333333333333333333", "-nan", "inf"]}' >in.json
    same_in_all "binary xml npy" in.json --types types.json
    echo '{"x": ["1e-4960"]}' >small.json
    exits 2 sercat cat small.json --types types.json
    exits 2 "$NATIVE" cat small.json --types types.json
}

@test "long doubles in HDF5 and Zarr" {
    python h5py <<'PYTHON'
with h5py.File("in.h5", "w") as file:
    file["x"] = np.array([1, -2, 1e300], np.longdouble) / 3
    file["x"].attrs["scale"] = np.longdouble(1) / 7
PYTHON
    same_in_all hdf5 in.h5
    "$NATIVE" convert in.h5 native.zarr --lossy
    sercat convert in.h5 emulated.zarr --lossy
    diff -r native.zarr emulated.zarr
    same_output cat native.zarr
}

@test "checkpoints, their casts, and the figures of their differences" {
    python sys <<'PYTHON'
random = np.random.default_rng(1)
old = {type: random.normal(size=70001).astype(type) for type in ("f2", "f4", "f8")}
old["i8"] = random.integers(-2**62, 2**62, 5000)
np.savez("old.npz", **old)
np.savez("new.npz", **{name: (array * 1.01).astype(array.dtype) for name, array in old.items()})
PYTHON
    same_in_all "safetensors npz hdf5" old.npz
    same_output convert old.npz - --to safetensors --dtype bfloat16
    exits 1 "$NATIVE" diff --summary --json old.npz new.npz
    local expected=$output
    exits 1 sercat diff --summary --json old.npz new.npz
    assert_output "$expected"
}

@test "models of mlpack, Shogun and PyTorch" {
    same_in_all json "$FIXTURES/demo/classifier.bin"
    same_in_all "xml binary" "$FIXTURES/demo/model.json"
    same_in_all safetensors "$FIXTURES/checkpoints/small.pt"
}
