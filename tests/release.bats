#!/usr/bin/env bats
# Files that releases 0.1.0 and 0.2.0 wrote, and the example plugin of the first.
# shellcheck disable=SC2154

load helpers

OLD=$FIXTURES/release-0.1.0

# shows FILE VIEW: the file is valid, and has the view that the release printed.
shows() {
    succeeds sercat cat "$OLD/$1"
    assert_output "$(<"$OLD/$2")"
    exits 0 sercat validate "$OLD/$1"
}

@test "HDF5 files of the release keep their view" {
    needs_plugin hdf5
    shows nested.h5 nested.plain.json
    shows checkpoint.h5 checkpoint.plain.json
    succeeds sercat diff "$OLD/checkpoint.h5" "$FIXTURES/cereal/checkpoint.json"
}

@test "a Zarr store of the release keeps its view" {
    needs_plugin zarr
    shows nested.zarr nested.plain.json
}

@test "an NPZ file of the release keeps its view" {
    shows tensor.npz tensor.plain.json
}

@test "a JSON checkpoint of the release equals its source" {
    succeeds sercat diff "$OLD/network.json" "$FIXTURES/spn/model1.spn"
}

@test "a declaration that the release inferred reads and writes its binary" {
    succeeds sercat diff --types "$OLD/checkpoint.types.json" "$FIXTURES"/cereal/checkpoint.{bin,json}
    succeeds sercat convert --types "$OLD/checkpoint.types.json" "$FIXTURES/cereal/checkpoint.json" out.bin
    cmp out.bin "$FIXTURES/cereal/checkpoint.bin"
}

@test "the released example compiles unchanged and works" {
    printf '#series kelvin\n273.25\n4\n' >in.series
    echo '{"unit": "kelvin", "samples": [-1]}' >cold.json
    cc -std=c11 -Wall -Werror -shared -fPIC -I"$SOURCE/src" -o series.so "$OLD/series.c"
    succeeds sercat cat -c --plugin series.so in.series
    assert_output '{"unit":"kelvin","samples":[273.25,4.0]}'
    succeeds sercat convert --plugin series.so in.series out.json
    succeeds sercat convert --plugin series.so out.json out.series
    cmp in.series out.series
    exits 1 sercat validate --plugin series.so cold.json
}

@test "dense tensors in HDF5 and Zarr of 0.2.0 keep their view and their values" {
    needs_plugin hdf5 zarr
    OLD=$FIXTURES/release-0.2.0
    for file in dense.h5 dense.zarr; do
        shows "$file" dense.plain.json
        succeeds sercat diff "$OLD/$file" "$OLD/dense.json"
    done
}

@test "NPZ and safetensors of 0.2.0 keep their view and their types" {
    OLD=$FIXTURES/release-0.2.0
    for file in arrays.npz arrays.safetensors; do
        shows "$file" arrays.plain.json
        succeeds sercat info --json "$OLD/$file"
        assert_equal "$(jq -c '[.outline[].type]' <<<"$output")" '["float16","uint16"]'
    done
}

@test "a declaration of 0.2.0 with conditions and views reads and writes its binary" {
    OLD=$FIXTURES/release-0.2.0
    succeeds sercat cat --types "$OLD/layers.types.json" "$OLD/layers.bin"
    assert_output "$(<"$OLD/layers.plain.json")"
    succeeds sercat convert --types "$OLD/layers.types.json" --like "$OLD/layers.bin" "$OLD/layers.plain.json" out.bin
    cmp out.bin "$OLD/layers.bin"
}

@test "a tensor inside a tensor's group follows the arrays, as both releases show it" {
    needs_plugin hdf5
    python h5py <<PYTHON
with h5py.File("$FIXTURES/release-0.2.0/dense.h5") as source, h5py.File("a.h5", "w") as file:
    source.copy("counts", file, "outer")
    source.copy("counts", file["outer"], "inner")
PYTHON
    assert_equal "$(sercat cat a.h5 | jq -c '.outer | keys_unsorted')" '["binsparse","arrays","inner"]'
}
