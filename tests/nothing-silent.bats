#!/usr/bin/env bats
# Two properties that every format has, tried on seeded cases. SEEDS=40 tries more.

load helpers

# holds PROPERTY FORMAT...
holds() {
    "$PYTHON" -B -W ignore "$BATS_TEST_DIRNAME/nothing_silent.py" "$@"
}

@test "changing a byte of a binary's payload is seen, or is an error" {
    holds bytes binary portable mlpack shogun npy npz safetensors pickle torch directory gzip gguf
}

@test "changing a byte of text is seen, or is an error" {
    holds bytes json xml spn mtx shogun-ascii boost-xml
}

@test "changing a byte that a plugin reads is seen, or is an error" {
    needs_plugin hdf5 zarr msgpack
    SEEDS=${SEEDS:-1} holds bytes hdf5 keras zarr msgpack
}

@test "a command that succeeds has kept every value" {
    holds values json xml spn plain npz safetensors npy mtx scipy torch
}

@test "a command that succeeds has kept every value in a container" {
    needs_plugin hdf5 zarr
    SEEDS=${SEEDS:-2} holds values hdf5 zarr
}
