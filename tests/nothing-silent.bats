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

@test "bytes after the end of an HDF5 file are not read, unless they are zeros" {
    needs_plugin hdf5
    python h5py <<'PYTHON'
for name, options in ("old", {}), ("new", {"libver": "latest"}), ("block", {"userblock_size": 512}):
    with h5py.File(name + ".h5", "w", **options) as file:
        file["w"] = [1, 2]
PYTHON
    head -c 1024 /dev/zero | cat - old.h5 >moved.h5
    for file in old.h5 new.h5 block.h5 moved.h5; do
        size=$(stat -c %s "$file")
        printf '\0\0\0' | cat "$file" - >padded.h5
        succeeds sercat diff --strict "$file" padded.h5
        printf 'xyz' | cat "$file" - >longer.h5
        exits 2 sercat diff --strict "$file" longer.h5
        exits 2 sercat convert longer.h5 out.h5
        assert_contains "$stderr" "follow the end of the HDF5 file" "\$bytes $size to $((size + 2))"
    done
    exits 0 sercat convert longer.h5 out.json --path .w
}

@test "attributes in a directory of a Zarr store that is no group are read" {
    needs_plugin zarr
    mkdir -p a.zarr/sub
    echo '{"zarr_format": 2}' >a.zarr/.zgroup
    echo '{"unit": "m"}' >a.zarr/sub/.zattrs
    succeeds sercat cat -c a.zarr
    assert_output '{"sub":{"unit":"m"}}'
}

@test "dense booleans equal the 0 and 1 that Matrix Market has for them, and no others" {
    python sys <<<'np.save("a.npy", [[True, False]]); np.save("b.npy", [[True, True]]); np.save("n.npy", [[1, 0]])'
    sercat convert a.npy a.mtx
    succeeds sercat diff a.npy a.mtx
    succeeds sercat diff a.mtx a.npy
    exits 1 sercat diff b.npy a.mtx
    exits 1 sercat diff a.npy n.npy
}

@test "diff --strict sees the sign and payload of a NaN within one format" {
    python sys <<'PYTHON'
for width, nan in (2, 0x7E00), (4, 0x7FC00000), (8, 0x7FF8 << 48):
    for name, bits in ("plain", nan), ("payload", nan + 1), ("sign", nan | 1 << 8 * width - 1):
        array = np.array([0] * 20 + [bits], f"u{width}").view(f"f{width}")
        np.savez(f"{name}{width}.npz", array=array, single=array[-1])
PYTHON
    for width in 2 4 8; do
        for other in "payload$width.npz" "sign$width.npz"; do
            succeeds sercat diff "plain$width.npz" "$other"
            exits 1 sercat diff --strict "plain$width.npz" "$other"
            assert_contains "$output" ".array: 1 of 21" ".single"
        done
    done
    sercat convert sign4.npz copy.npz
    succeeds sercat diff --strict sign4.npz copy.npz
}

@test "a frozen TorchScript model is not replaced with a dict" {
    cp "$FIXTURES/directories/frozen-a.pt" model.pt
    refuses "this Python object" sercat convert model.pt out.pt
    refuses "this Python object" sercat set model.pt model.pt '."*constants"[0][0][0]=1'
    cmp model.pt "$FIXTURES/directories/frozen-a.pt"
}
