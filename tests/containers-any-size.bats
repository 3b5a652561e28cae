#!/usr/bin/env bats
# Containers give the same result wherever an array lies, and whatever its size.
# shellcheck disable=SC2154,SC2016

load helpers

setup() {
    common_setup
    needs_plugin hdf5 zarr
}

@test "a boolean that is neither 0 nor 1 is an error at any size, and only when it is read" {
    python h5py <<'PYTHON'
with h5py.File("in.h5", "w") as file:
    for name, length in ("small", 3), ("large", 30000):
        file[name] = np.full(length, 2, "u1").view(bool)
    file["good"] = [True, False]
PYTHON
    refuses "neither FALSE nor TRUE" sercat cat in.h5 --path .small
    refuses "neither FALSE nor TRUE" sercat cat in.h5 --path .large
    succeeds sercat cat -c in.h5 --path .good
    assert_output '[true,false]'
}

@test "a part of an array keeps its unit and labels, or they are a loss" {
    python h5py <<'PYTHON'
waits = np.array([[5, 6], [7, 8]], "m8[ms]")
rows = np.array([(1, 2), (3, 4)], [("n", "i4"), ("wait", "m8[s]")])
named = np.array([("a", 2), ("b", 4)], [("name", "U3"), ("wait", "m8[s]")])
np.savez("in.npz", **{"waits": waits, "rows": rows, "named": named, "a/b": waits})
with h5py.File("in.h5", "w") as file:
    file.create_dataset("e", data=[1, 0], dtype=h5py.enum_dtype({"off": 0, "on": 1}, basetype="i1"))
PYTHON
    for path in '.waits[0][1]' '.rows[1].wait' '.named[1]' '.a.b[1][0]' '.waits[][0]' '.rows[].wait' '.named[0:1]'; do
        refuses "the unit of a duration" sercat convert in.npz out.json --path "$path"
    done
    refuses "the unit of a duration" sercat convert in.npz out.h5 --path '.rows[].wait'
    refuses "the unit of a duration" sercat convert in.npz out.json --ignore '.rows[].n'
    refuses "the labels of an enum" sercat convert in.h5 out.json --path '.e[0]'
    for path in '.rows[1].n' '.rows[].n' '.named[0].name'; do
        succeeds sercat convert in.npz out.json --path "$path"
    done
    succeeds sercat convert in.npz wait.npy --path '.waits[0][1]'
    succeeds sercat convert in.npz row.npy --path '.named[1]'
    succeeds sercat convert in.h5 out.h5 --path '.e[0]'
    python h5py <<'PYTHON'
assert repr(np.load("wait.npy")[()]) == repr(np.timedelta64(6, "ms"))
assert np.load("row.npy")["wait"] == np.timedelta64(4, "s")
item = h5py.File("out.h5")["$value"]
assert item[()] == 1 and h5py.check_enum_dtype(item.dtype) == {"off": 0, "on": 1}
PYTHON
}

@test "arrays in lists, and under names with slashes, are datasets" {
    python pickle <<'PYTHON'
layers = [{"w": np.full((2, i + 1), i, "f2"), "step": i} for i in range(12)]
pickle.dump({"layers": layers, "mixed": [np.ones(2, "u1"), "x", None], "plain": [{"a": "b"}]}, open("in.pkl", "wb"))
pickle.dump({"layers": layers}, open("layers.pkl", "wb"))
pickle.dump(layers, open("list.pkl", "wb"))
pickle.dump({"net/~/dense": {"w": np.ones(3, "f4")}, "z/y": np.ones(1, "i2"), "u/v": "text"}, open("slash.pkl", "wb"))
PYTHON
    for target in h5 zarr; do
        for name in in list slash; do
            succeeds sercat convert $name.pkl $name.$target
            succeeds sercat diff $name.pkl $name.$target
        done
        assert_same_view in.$target in.pkl
        assert_same_view list.$target list.pkl
        succeeds sercat convert in.$target again.$target
        assert_same_view again.$target in.pkl
        succeeds sercat convert in.$target part.$target --path '.layers[10:]'
        succeeds sercat cat -c part.$target --path '.[1].step'
        assert_output 11
    done
    succeeds sercat convert layers.pkl layers.npz
    succeeds sercat diff layers.pkl layers.npz
    python h5py,zarr <<'PYTHON'
for open_group, suffix in (h5py.File, "h5"), (zarr.open_group, "zarr"):
    group = open_group(f"in.{suffix}", "r")
    assert group["layers/11/w"].dtype == "f2" and group["layers/11/w"][1, 11] == 11
    assert group["mixed/0"].dtype == "u1" and "plain" in group.attrs
    assert open_group(f"part.{suffix}", "r")["0/w"].shape == (2, 11)
    group = open_group(f"slash.{suffix}", "r")
    assert group["net/~/dense/w"].dtype == "f4" and group["z/y"].dtype == "i2" and group.attrs["u/v"] == "text"
assert np.load("layers.npz")["layers/3/w"].shape == (2, 4)
PYTHON
}

@test "a stray file in a Zarr group is shown, and stays a file when the store is edited" {
    python zarr <<<'zarr.open_group("a.zarr", mode="w")["g/x"] = [1]'
    cp -r a.zarr b.zarr
    echo one >a.zarr/notes.txt
    echo two >b.zarr/notes.txt
    exits 1 sercat diff --strict a.zarr b.zarr
    echo deep >a.zarr/g/README
    (cd a.zarr && "$PYTHON" -m zipfile -c ../a.zip .zgroup g notes.txt)
    for store in a.zarr a.zip; do
        succeeds sercat convert $store out.json
        assert_equal "$(jq -c . out.json)" '{"g":{"x":[1]},"$g":{"README":"deep\n"},"$notes.txt":"one\n"}'
    done
    succeeds sercat set a.zarr a.zarr '.g.x[0]=2'
    succeeds sercat cat -c a.zarr
    assert_output '{"g":{"x":[2]},"$g":{"README":"deep\n"},"$notes.txt":"one\n"}'
    touch a.zarr/g/x/other
    exits 0 sercat cat a.zarr
    assert_contains "$stderr" "g/x/other is no part of the store"
}

@test "a compressed NPZ member in Fortran order is read only when it is wanted" {
    python sys <<'PYTHON'
items = np.asfortranarray(np.arange(3_000_000, dtype=">i4").reshape(1000, 3000) % 77)
np.savez_compressed("in.npz", large=items.astype(">i4"), small=items[:70, :80].copy("F"), n=[1])
PYTHON
    succeeds sercat cat -c in.npz --path .n --max-size 1000000
    succeeds sercat convert in.npz out.npz --compress 0
    python sys <<'PYTHON'
old, new = np.load("in.npz"), np.load("out.npz")
assert old["large"].flags.f_contiguous and all(np.array_equal(old[name], new[name]) for name in old)
PYTHON
}

@test "text and lists of varying length are written a block at a time, also compressed" {
    python h5py <<'PYTHON'
with h5py.File("in.h5", "w") as file:
    words = np.array([f"w{i}" for i in range(3000)], object)
    file.create_dataset("words", data=words.reshape(2, 1, 1500), dtype=h5py.string_dtype())
    file.create_dataset("tiles", data=words.reshape(30, 100), dtype=h5py.string_dtype(), chunks=(7, 9), compression="gzip")
    lists = file.create_dataset("lists", (3000,), h5py.vlen_dtype("i4"), chunks=(500,), compression="gzip")
    lists[:] = np.array([np.arange(i % 5) for i in range(3000)], object)
PYTHON
    SERCAT_TINY_THRESHOLDS=1 succeeds sercat convert in.h5 out.h5
    SERCAT_TINY_THRESHOLDS=1 exits 0 sercat convert in.h5 out.zarr --lossy
    SERCAT_TINY_THRESHOLDS=1 succeeds sercat convert in.h5 out.npz --ignore .lists
    python h5py,zarr <<'PYTHON'
old, new, store = h5py.File("in.h5"), h5py.File("out.h5"), zarr.open_group("out.zarr", "r")
for name in "words", "tiles":
    assert old[name].asstr()[:].tolist() == new[name].asstr()[:].tolist() == store[name][:].tolist()
    assert np.load("out.npz")[name].tolist() == store[name][:].tolist()
for group in new, store:
    assert [list(item) for item in group["lists"][:]] == [list(range(i % 5)) for i in range(3000)]
PYTHON
}

@test "more text than libhdf5 caches, or than --max-size allows, is written to HDF5" {
    python sys <<<'np.savez_compressed("in.npz", text=np.arange(1_200_000).astype("U7"))'
    succeeds sercat convert in.npz out.h5 --max-size 8000000
    python h5py <<<'assert h5py.File("out.h5")["text"][-1] == b"1199999"'
}
