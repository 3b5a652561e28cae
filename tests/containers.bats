#!/usr/bin/env bats
# HDF5, NPZ and Zarr as containers, with h5py, NumPy and zarr as the judges.
# shellcheck disable=SC2154,SC2016

load helpers

matrix() {
    printf '%s\n' '%%MatrixMarket matrix coordinate real general' '2 3 2' '1 2 1.5' '2 3 -4' >in.mtx
}

@test "any tree comes back from HDF5 and Zarr" {
    needs_plugin hdf5 zarr
    printf '%s' '{"z":null,"marked":"$json:1","nul":"a\u0000b","big":18446744073709551615,' \
        '"list":[{"a":1},"b",[]],"none":[],"words":["a",""],"group":{"é":-0.0,"t":true}}' >in.json
    for out in out.h5 out.zarr; do
        succeeds sercat convert in.json $out
        succeeds sercat cat -c $out
        assert_output "$(<in.json)"
    done
}

@test "large arrays are the same to their owners' libraries, compressed or not" {
    needs_plugin hdf5 zarr
    python sys <<<'np.save("in.npy", np.arange(700_001.0))'
    for level in 0 1; do
        for kind in h5 npz zarr; do
            succeeds sercat convert in.npy $level.$kind --compress $level
            succeeds sercat diff in.npy $level.$kind
        done
    done
    python 'h5py, zarr, os' <<'PYTHON'
for level in "01":
    for file in h5py.File(f"{level}.h5"), np.load(f"{level}.npz"), zarr.open(f"{level}.zarr", "r"):
        assert np.array_equal(file["values"][:], np.load("in.npy")), file
for kind in "h5", "npz", "zarr/values/0":
    assert os.path.getsize(f"1.{kind}") < os.path.getsize(f"0.{kind}") / 2, kind
PYTHON
}

@test "HDF5 and NPZ pass through pipes, and their bytes do not depend on the time" {
    needs_plugin hdf5
    matrix
    for format in hdf5 npz; do
        TZ=UTC sercat convert in.mtx - --to $format >first.$format
    done
    sleep 1
    for format in hdf5 npz; do
        TZ=UTC-9 sercat convert in.mtx - --to $format | cmp - first.$format
        succeeds sercat diff in.mtx - < <(cat first.$format)
    done
}

@test "a user attribute that would make the descriptor ill-formed JSON needs --lossy" {
    needs_plugin hdf5
    echo '{"binsparse": {"version": "0.1", "format": "DVEC", "shape": [1],
        "number_of_stored_values": 1, "data_types": {"values": "float64"}},
        "losses": [1, NaN], "arrays": {"values": [NaN]}}' >in.json
    refuses "which has no NaN; --lossy allows it (at .losses[1])" sercat convert in.json out.h5
    exits 0 sercat convert in.json out.h5 --lossy
    succeeds sercat diff in.json out.h5
}
