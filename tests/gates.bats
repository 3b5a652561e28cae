#!/usr/bin/env bats
# --dtype, and the options that gate a job on a checkpoint's numbers and shapes.
# shellcheck disable=SC2154

load helpers

@test "--dtype rounds to nearest even, as NumPy does, on any number of threads" {
    python os <<'PYTHON'
halves = np.arange(0x7BFF, dtype="u2").view("f2").astype("f8")
ties = (halves[:-1] + halves[1:]) / 2
near = np.concatenate([ties, np.nextafter(ties, 0), np.nextafter(ties, 1e9), -ties, [np.inf, np.nan]])
np.savez("in", double=near, single=near.astype("f4"), whole=np.arange(3), one=np.float32(0.1))
PYTHON
    succeeds sercat convert in.npz out.npz --dtype float16 --threads 3
    python os <<'PYTHON'
for name, array in np.load("in.npz").items():
    expected, got = array if name == "whole" else array.astype("f2"), np.load("out.npz")[name]
    assert (got.dtype, got.shape, got.tobytes()) == (expected.dtype, expected.shape, expected.tobytes()), name
PYTHON
}

@test "--dtype bfloat16 rounds a double only once, in bulk as one by one" {
    python os <<'PYTHON'
np.save("in", np.tile([1 + 2**-8, 1 + 2**-8 + 2**-40, 1 + 3 * 2**-8], 11))
PYTHON
    succeeds sercat convert in.npy out.safetensors --dtype bfloat16
    assert_equal "$(tail -c 66 out.safetensors | od -An -v -tx2 -w6 | uniq)" " 3f80 3f81 3f82"
}

@test "a finite number that overflows is a loss, also in a type without infinity" {
    python os <<'PYTHON'
np.savez("in", w=np.array([[1, 464], [465, 1e6]], "f4"))
PYTHON
    refuses "(at .w[1][1])" sercat convert in.npz out.npz --dtype float16
    refuses "(at .w[1][0])" sercat convert in.npz out.safetensors --dtype float8_e4m3fn
    refuses "--dtype" sercat convert in.npz out.npz --dtype int8
    assert_equal "$(ls)" in.npz
    exits 0 sercat convert in.npz out.npz --dtype float16 --lossy
    assert_contains "$stderr" "warning: float16 cannot hold 1000000.0"
    assert_equal "$(sercat cat -c out.npz)" '{"w":[[1.0,464.0],[465.0,"Infinity"]]}'
}

@test "--dtype leaves settings and attributes alone, and a dataset its chunks and fill" {
    needs_plugin hdf5
    python h5py,pickle <<'PYTHON'
pickle.dump({"betas": (0.9, 0.999), "w": np.array([0.1], "f4")}, open("in.pkl", "wb"))
with h5py.File("in.h5", "w") as file:
    file.create_dataset("w", (9,), "f8", chunks=(4,), fillvalue=2.5).attrs["scale"] = 0.1
PYTHON
    succeeds sercat convert in.pkl - --to plain --dtype float16
    assert_equal "$(jq -c '[.betas, .w[0] < 0.1]' <<<"$output")" '[[0.9,0.999],true]'
    succeeds sercat convert in.h5 out.h5 --dtype float32
    python h5py <<'PYTHON'
w = h5py.File("out.h5")["w"]
assert (w.dtype, w.chunks, w.fillvalue, w[8], w.attrs["scale"]) == ("f4", (4,), 2.5, 2.5, 0.1)
PYTHON
}

@test "--dtype changes the values of a sparse matrix, if Binsparse has the type" {
    printf '%s\n' '%%MatrixMarket matrix coordinate real general' '2 2 1' '2 1 0.1' >in.mtx
    succeeds sercat convert in.mtx out.npz --dtype float32
    assert_equal "$(sercat cat out.npz --path .binsparse.data_types.values)" '"float32"'
    refuses "Binsparse has no type float16" sercat convert in.mtx out.npz --dtype float16
}

@test "--dtype tells a model's configuration of the type" {
    mkdir model
    python os <<<'np.savez("in", w=np.ones(2, "f4"))'
    sercat convert in.npz model/model.safetensors
    echo '{"torch_dtype": "float32", "text": {"dtype":"float32"}, "x": {"dtype": "int8"}}' >model/config.json
    succeeds sercat convert model out --to shards --dtype bfloat16
    assert_equal "$(<out/config.json)" '{"torch_dtype": "bfloat16", "text": {"dtype":"bfloat16"}, "x": {"dtype": "int8"}}'
}

@test "validate --finite names the first such number of each array, by rows" {
    python os <<'PYTHON'
w = np.zeros((700, 800), "f2", order="F")
w[650, 2], w[699, 1] = np.inf, np.nan
np.savez("in", w=w, fine=np.ones(99), loss=np.nan, rows=np.array([(1, 0), (2, -np.inf)], "i4,f4"))
PYTHON
    succeeds sercat validate in.npz
    succeeds sercat validate --finite in.npz --path .fine
    exits 1 sercat validate --finite in.npz --threads 3
    assert_output <<'END'
in.npz: Infinity is not finite, and neither is 1 more number of this array (at .w[650][2])
in.npz: NaN is not finite (at .loss)
in.npz: -Infinity is not finite (at .rows[1].f1)
in.npz: invalid, 3 faults
END
}

@test "diff --shapes compares names, types and shapes, and no value" {
    python os <<'PYTHON'
np.savez("a", w=np.zeros((2, 3), "f4"), b=np.zeros(2), step=1, name="x")
np.savez("same", w=np.ones((2, 3), "f4"), b=np.ones(2), step=2, name="y")
np.savez("other", w=np.zeros((3, 2), "f4"), b=np.zeros(2, "f2"), step=1, name="x", more=np.zeros(2, "i1"))
PYTHON
    succeeds sercat diff --shapes a.npz same.npz
    exits 1 sercat diff --shapes a.npz other.npz
    assert_output <<'END'
~ .w: shape [2, 3] -> [3, 2]
~ .b: type float64 -> float16
+ .more: int8, 2
3 differences: 1 added, 1 in shape, 1 in type
END
}

@test "diff --shapes reads no array" {
    needs_plugin zarr
    python zarr <<'PYTHON'
zarr.open_group("a.zarr")["w"] = np.arange(9.0)
open("a.zarr/w/0", "w").write("damaged")
PYTHON
    succeeds sercat diff --shapes a.zarr a.zarr
    refuses "damaged" sercat diff a.zarr a.zarr
}

@test "an array that is added or removed shows its type and shape" {
    python os <<'PYTHON'
np.savez("a", few=np.array([1, 2], "i2"))
np.savez("b", many=np.zeros((40, 3), "f4"))
PYTHON
    exits 1 sercat diff a.npz b.npz
    assert_contains "$output" "- .few: int16, 2 = [1, 2]" "+ .many: float32, 40 x 3"
    exits 1 sercat diff --json a.npz b.npz
    assert_equal "$(jq -sc 'map([.old_type // .new_type, .old_shape // .new_shape])' <<<"$output")" \
        '[["int16",[2]],["float32",[40,3]]]'
}

@test "--norm-rtol accepts a small change of an array, but no NaN and no other setting" {
    python os <<'PYTHON'
np.savez("a", w=[3.0, 4, 0], scale=2.0, step=1000)
np.savez("near", w=[3.0, 4, 0.5], scale=2.125, step=1000)
np.savez("nan", w=[3.0, 4, np.nan], scale=np.nan, step=1001)
PYTHON
    succeeds sercat diff a.npz near.npz --norm-rtol 0.11
    succeeds sercat diff a.npz near.npz --norm-rtol 0.11 --quiet
    exits 1 sercat diff a.npz near.npz --norm-rtol 0.09
    assert_contains "$output" "~ .w:" "1 difference"
    exits 1 sercat diff a.npz nan.npz --norm-rtol 10
    assert_contains "$output" "3 differences"
    refuses "--norm-rtol" sercat diff a.npz near.npz --norm-rtol -1
}

@test "log names a NaN before an infinity in an earlier array" {
    python os <<'PYTHON'
np.savez("m1", mask=[0.0, 0], w=[0.0, 0])
np.savez("m2", mask=[0, -np.inf], w=[np.inf, np.nan])
PYTHON
    succeeds sercat log --json 'm{}.npz'
    assert_equal "$(jq -sc '.[1] | [.nonfinite_at, .became_nonfinite_at]' <<<"$output")" '[".w[1]",".w[1]"]'
}
