#!/usr/bin/env bats
# What holds for any archive, tried on seeded random ones. SEEDS=500 tries more.

load helpers

# holds PROPERTY FORMAT...
holds() {
    "$PYTHON" -S "$BATS_TEST_DIRNAME/properties.py" "$@"
}

@test "a declared archive comes back byte for byte from every pair of cereal's formats" {
    holds declared_archives_survive binary portable json xml
}

@test "a declared archive comes back byte for byte from the containers" {
    needs_plugin hdf5 zarr
    holds declared_archives_survive hdf5 zarr
}

@test "a Shogun archive comes back byte for byte from every pair of formats" {
    holds shogun_archives_survive binary json xml json.gz
}

@test "any JSON survives every pair of text formats" {
    holds trees_survive json spn json.gz
}

@test "any JSON survives the containers" {
    needs_plugin hdf5 zarr
    holds trees_survive json hdf5 zarr
}

@test "a tensor keeps its entries through every pair of text formats, in any layout" {
    holds tensors_survive json xml mtx
}

@test "a tensor keeps its entries through the containers, in any layout" {
    needs_plugin hdf5 zarr
    SEEDS=${SEEDS:-2} holds tensors_survive json xml mtx hdf5 npz zarr
}

@test "a container keeps its structure in any other, as their own libraries see it" {
    needs_plugin hdf5 zarr
    "$PYTHON" -B -W ignore "$BATS_TEST_DIRNAME/containers.py" h5 zarr npz
}

@test "diff finds the least change and nothing else" {
    SEEDS=${SEEDS:-10} holds diff_finds_the_least_change json spn
}

@test "diff finds the least change across containers" {
    needs_plugin hdf5 zarr
    holds diff_finds_the_least_change json hdf5 zarr
}
