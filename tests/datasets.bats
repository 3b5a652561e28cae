#!/usr/bin/env bats
# Arrays in HDF5, Zarr and NPZ: how they are written, read on demand, and checked.
# shellcheck disable=SC2154,SC2016

load helpers

setup() {
    common_setup
    needs_plugin hdf5 zarr
}

@test "an array is a dataset of its own type, whatever the source" {
    python pickle <<'PYTHON'
arrays = {"w": np.arange(6, dtype="f2").reshape(2, 3), "mask": np.array([True, False])}
pickle.dump(arrays, open("in.pkl", "wb"))
np.savez("in.npz", **arrays)
PYTHON
    echo '{"w": [[0, 1, 2], [3, 4, 5]], "mask": [true, false]}' >in.json
    for source in pkl npz json; do
        succeeds sercat convert in.$source $source.h5
        succeeds sercat convert in.$source $source.zarr
        succeeds sercat diff in.$source $source.h5
    done
    python h5py,zarr <<'PYTHON'
for source, dtype in ("pkl", "f2"), ("npz", "f2"), ("json", "i8"):
    for group in h5py.File(f"{source}.h5"), zarr.open_group(f"{source}.zarr", mode="r"):
        assert group["w"].dtype == dtype and group["w"][:].tolist() == [[0, 1, 2], [3, 4, 5]]
        assert group["mask"].dtype == bool
PYTHON
}

@test "a checkpoint has the same datasets from PyTorch as from safetensors" {
    succeeds sercat convert "$FIXTURES/checkpoints/small.safetensors" small.pt --ignore .__metadata__
    python sys <<<'np.savez("scalar.npz", steps=np.int64(7), w=np.ones(2, "f2"))'
    succeeds sercat convert scalar.npz scalar.pt
    succeeds sercat convert scalar.pt scalar.h5
    succeeds sercat convert small.pt a.h5
    succeeds sercat convert "$FIXTURES/checkpoints/small.safetensors" b.h5
    python h5py <<'PYTHON'
types = [{name: (item.shape, item.id.get_type().encode()) for name, item in h5py.File(file).items()
          if name != "__metadata__"} for file in ("a.h5", "b.h5")]
assert types[0] == types[1] and types[0]
assert h5py.File("scalar.h5")["steps"][()] == 7
PYTHON
}

@test "an attribute that is too new for libhdf5 hides no dataset" {
    exits 0 sercat cat "$FIXTURES/hdf5/complex-attribute.h5"
    assert_equal "$(jq .ok <<<"$output")" 5
}

@test "an output named .bsp. has a dense tensor for every array" {
    python os <<'PYTHON'
np.savez("in.npz", w=np.eye(2), v=np.arange(3), wait=np.array([5], "m8[ms]"))
np.savez("one.npz", w=np.eye(2))
os.mkdir("a.bsp.d")
PYTHON
    for name in out.bsp.h5 OUT.BSP.zarr/; do
        succeeds sercat convert in.npz $name
        succeeds sercat cat -c $name
        assert_equal "$(jq -c '[.w.binsparse.format, .v.binsparse.format, .wait]' <<<"$output")" '["DMATR","DVEC",[5]]'
        succeeds sercat diff in.npz $name
    done
    succeeds sercat convert one.npz one.bsp.npz
    python json <<<'assert json.loads(str(np.load("one.bsp.npz")["binsparse"]))["binsparse"]["shape"] == [2, 2]'
    succeeds sercat convert in.npz a.bsp.d/out.h5
    assert_same_view a.bsp.d/out.h5 in.npz
}

@test "text, dates and sequences are the same in pieces and on any number of threads" {
    python h5py,zarr <<'PYTHON'
words = np.array([f"w{i}é" for i in range(1200)]).reshape(2, 3, 200)
dates = np.arange(1200).astype("M8[h]").reshape(1, 1200)
np.savez("stored.npz", words=words, dates=dates.astype(">M8[h]"))
np.savez_compressed("packed.npz", words=words, dates=dates)
group = zarr.open_group("in.zarr", mode="w")
group.create_dataset("words", data=words, dtype=str, chunks=(1, 2, 70))
group.create_dataset("dates", data=dates, chunks=(1, 500))
with h5py.File("in.h5", "w") as file:
    file.create_dataset("words", data=words.astype(object), dtype=h5py.string_dtype(), chunks=(1, 1, 90))
    file["dates"] = dates.astype(h5py.opaque_dtype(dates.dtype))
PYTHON
    sercat cat stored.npz >expected.json
    assert_equal "$(jq -c '[.words[1][2][199], .dates[0][25]]' expected.json)" '["w1199é","1970-01-02T01"]'
    export SERCAT_TINY_THRESHOLDS=1
    for file in stored.npz packed.npz in.zarr in.h5; do
        for threads in 1 3; do
            succeeds sercat cat $file --threads $threads
            assert_equal "$(jq -S . <<<"$output")" "$(jq -S . expected.json)"
        done
        succeeds sercat validate $file
        succeeds sercat info $file
        for target in h5 zarr npz; do
            succeeds sercat convert $file out.$target
            succeeds sercat diff expected.json out.$target
        done
    done
}

@test "a few items of a huge dataset of any shape or type cost a few chunks" {
    python h5py,zarr <<'PYTHON'
group = zarr.open_group("in.zarr", mode="w")
with h5py.File("in.h5", "w") as file:
    for container, text in (group, str), (file, h5py.string_dtype()):
        container.create_dataset("x", shape=(1, 10**6, 10**5), dtype="f4", chunks=(1, 10, 1000))[0, 7, 1] = 2
        container.create_dataset("text", shape=(1, 10**8), dtype=text, chunks=(1, 1000))[0, 5] = "five"
group.create_dataset("time", shape=(10**8,), dtype="M8[s]", chunks=1000)[3] = np.datetime64(61, "s")
PYTHON
    for file in in.zarr in.h5; do
        succeeds sercat cat -c $file --max-size 20000000 --path '.x[0][7][0:3]'
        assert_output '[0.0,2.0,0.0]'
        succeeds sercat cat $file --max-size 20000000 --path '.text[0][5]'
        assert_output '"five"'
    done
    succeeds sercat cat in.zarr --max-size 20000000 --path '.time[3]'
    assert_output '"1970-01-01T00:01:01"'
}

@test "a compressed member of an NPZ file is read in any order" {
    python h5py <<'PYTHON'
data = np.arange(24000, dtype=">i4").reshape(4, 30, 200)
np.savez_compressed("in.npz", x=data)
with h5py.File("in.h5", "w") as file:
    file.create_dataset("x", data=data, chunks=(4, 7, 9))
PYTHON
    SERCAT_TINY_THRESHOLDS=1 succeeds sercat diff in.h5 in.npz
    succeeds sercat cat -c in.npz --path '.x[3][29][198:]'
    assert_output '[23998,23999]'
}

@test "a unit, labels, a title or a user block is a loss in every target that drops it" {
    python h5py,pickle <<'PYTHON'
np.savez("unit.npz", x=np.array([5], "m8[ms]"))
pickle.dump({"x": [np.array([5], "m8[ms]"), "text"]}, open("listed.pkl", "wb"))
pickle.dump({".x": [np.array([5], "m8[ms]"), "text"]}, open("dotted.pkl", "wb"))
titled = np.zeros(2, [(("Weight in kg", "w"), "f4", 2), (("Count", "n"), "i4")])
np.savez("title.npz", x=titled)
pickle.dump({"x": titled}, open("title.pkl", "wb"))
labels = h5py.enum_dtype({"cat": 0, "dog": 1}, "i1")
with h5py.File("labels.h5", "w") as file:
    file.create_dataset("x", data=[[0, 1]], dtype=labels)
with h5py.File("attribute.h5", "w") as file:
    file.create_dataset("x", data=[1]).attrs.create("a", [0], dtype=labels)
for name in "block.h5", "blank.h5":
    with h5py.File(name, "w", userblock_size=512) as file:
        file["x"] = [1]
open("block.h5", "r+b").write(b"my notes")
PYTHON
    for target in json xml npy safetensors; do
        refuses "the labels of an enum" sercat convert labels.h5 out.$target
        refuses "the user block" sercat convert block.h5 out.$target
    done
    for target in npz zarr mtx; do
        refuses "the labels of an enum" sercat convert labels.h5 out.$target
        refuses "the user block" sercat convert block.h5 out.$target
    done
    refuses "the labels of an enum" sercat convert labels.h5 out.h5 --layout CSR
    refuses "the labels of an enum" sercat convert attribute.h5 out.zarr
    succeeds sercat convert listed.pkl listed.h5
    python h5py <<<'assert h5py.File("listed.h5")["x/0"].dtype == "m8[ms]"'
    refuses "the unit of a duration" sercat convert dotted.pkl out.h5
    refuses "the unit of a duration" sercat convert unit.npz out.json
    declare_types '["x", "vector[int64]"]'
    refuses "the unit of a duration" sercat convert unit.npz out.bin --types types.json
    for target in json h5 zarr; do
        refuses "the title of a field" sercat convert title.npz out.$target
    done
    exits 1 sercat diff block.h5 blank.h5
    assert_contains "$output" "a user block"
    exits 0 sercat convert unit.npz out.json --lossy
    for file in labels.h5 attribute.h5 block.h5 unit.npz; do
        succeeds sercat convert $file out.h5
    done
    succeeds sercat convert blank.h5 out.json
    succeeds sercat convert block.h5 out.json --path .x
    succeeds sercat convert title.pkl out.npz
    python sys <<<'assert np.load("out.npz")["x"].dtype == np.load("title.npz")["x"].dtype'
}

@test "load-params converts units and labels, or stops" {
    python h5py <<'PYTHON'
for name, values, unit in ("s", [0, 0], "s"), ("ms", [5000, "NaT"], "ms"), ("odd", [5001, 0], "ms"), ("months", [1, 1], "M"):
    np.savez(f"{name}.npz", x=np.array(values, f"m8[{unit}]"))
np.savez("plain.npz", x=[0, 0])
for name, labels in ("a", {"cat": 0, "dog": 1}), ("b", {"dog": 0, "cat": 7}), ("c", {"dog": 0, "eel": 7}):
    with h5py.File(f"{name}.h5", "w") as file:
        file.create_dataset("x", data=list(labels.values()), dtype=h5py.enum_dtype(labels, "i1"))
PYTHON
    succeeds sercat load-params s.npz ms.npz out.npz
    python sys <<<'assert str(np.load("out.npz")["x"].astype("m8[ms]")) == str(np.load("ms.npz")["x"])'
    refuses "5001 [ms] is no whole number of [s]" sercat load-params s.npz odd.npz out.npz
    refuses "cannot be converted" sercat load-params s.npz months.npz out.npz
    refuses "the unit of a duration" sercat load-params plain.npz ms.npz out.npz
    succeeds sercat load-params a.h5 b.h5 out.h5
    succeeds sercat cat -c out.h5
    assert_output '{"x":[1,0]}'
    refuses 'no label "eel"' sercat load-params a.h5 c.h5 out.h5
}

@test "floats that are not IEEE's are read exactly, or not at all" {
    python h5py,struct <<'PYTHON'
with h5py.File("in.h5", "w") as file:
    for name, bias in ("e4m3", 7), ("other", 8):
        kind = h5py.h5t.IEEE_F32LE.copy()
        kind.set_fields(7, 3, 4, 0, 3)
        kind.set_size(1)
        kind.set_ebias(bias)
        dataset = h5py.h5d.create(file.id, name.encode(), kind, h5py.h5s.create_simple((3,)))
        dataset.write(h5py.h5s.ALL, h5py.h5s.ALL, np.array([0x38, 0x78, 0x7E], "u1"), kind)
header = b"{'descr': '<f16', 'fortran_order': False, 'shape': (2,), }".ljust(117) + b"\n"
for name, words in {"x86": (3 << 62, 0x7FFE12343FFF, 1 << 63, 0xC000), "arm": (0, 0x3FFF8 << 44, 0, 0xC000 << 48),
                    "power": (0x3FF8 << 48, 0, 0x4000 << 48, 0)}.items():
    open(f"{name}.npy", "wb").write(b"\x93NUMPY\1\0\x76\0" + header + struct.pack("<4Q", *words))
PYTHON
    exits 0 sercat cat -c in.h5
    assert_equal "$(jq -c '[.e4m3, (.other | keys)]' <<<"$output")" '[[1,256,448],["$unread"]]'
    exits 0 sercat convert in.h5 out.h5 --path .e4m3
    succeeds sercat info out.h5
    assert_contains "$output" float8_e4m3 448
    succeeds sercat cat -c x86.npy
    assert_output '[1.5,-2.0]'
    refuses "ARM or POWER" sercat cat arm.npy
    refuses "ARM or POWER" sercat cat power.npy
}

@test "validate lists every damaged chunk and stray file, and info counts the chunks" {
    python h5py,zarr <<'PYTHON'
group = zarr.open_group("in.zarr", mode="w")
with h5py.File("in.h5", "w") as file:
    for name, length in ("large", 40000), ("small", 40):
        group.create_dataset(name, data=np.arange(1, length + 1), chunks=length // 4)
        file.create_dataset(name, data=np.arange(length), chunks=length // 4, fletcher32=True)
    offsets = [file[name].id.get_chunk_info(i).byte_offset for name in file for i in (1, 3)]
with open("in.h5", "r+b") as file:
    for offset in offsets:
        file.seek(offset)
        file.write(b"zz")
PYTHON
    exits 1 sercat validate --json in.h5
    assert_equal "$(jq -r '.faults[] | .path + " " + (.message | sub(":.*"; ""))' <<<"$output")" \
        ".large the chunk at [10000] is damaged
.large the chunk at [30000] is damaged
.small the chunk at [10] is damaged
.small the chunk at [30] is damaged"
    rm in.zarr/small/2
    succeeds sercat info in.zarr
    assert_contains "$output" ".small: 3 of 4 chunks stored"
    touch in.zarr/notes.txt in.zarr/small/9 in.zarr/.DS_Store
    echo damage | tee in.zarr/large/{0,3} >in.zarr/small/1
    exits 1 sercat validate --json in.zarr
    assert_equal "$(jq -c '[.faults[].message[:14]], [.warnings[].message]' <<<"$output")" \
        '["large: chunk 0","large: chunk 3","small: chunk 1"]
["notes.txt is no part of the store","small/9 is no part of the store"]'
}

@test "Zarr arrays below a directory without metadata are read, and go when the store is replaced" {
    python zarr,os <<'PYTHON'
group = zarr.open_group("in.zarr", mode="w")
group["a"], group["sub/deep/b"] = [1], [5]
os.remove("in.zarr/sub/.zgroup")
os.remove("in.zarr/sub/deep/.zgroup")
PYTHON
    succeeds sercat cat -c in.zarr
    assert_output '{"a":[1],"sub":{"deep":{"b":[5]}}}'
    echo '{"c": [2]}' | sercat convert - in.zarr
    exits 0 sercat cat -c in.zarr
    assert_output '{"c":[2]}'
}

@test "no member of an NPZ file leads out of its directory" {
    for name in ../x /x a/../../x 'a\\..\\x'; do
        printf '{"%s": [1]}' "$name" >in.json
        refuses "an array of that name" sercat convert in.json out.npz
    done
    echo '{"a..b/..c": [1]}' | succeeds sercat convert - out.npz
}

@test "Binsparse's version is SemVer" {
    tensor() {
        printf '{"binsparse": {"version": "%s", "format": "DVEC", "shape": [1], "number_of_stored_values": 1,
                "data_types": {"values": "int8"}}, "arrays": {"values": [1]}}' "$1" >in.json
    }
    for versions in "0.1 0.1.0" "0.2.13 0.2.13" "0.1.0-rc.1+x 0.1.0-rc.1+x"; do
        tensor "${versions% *}"
        succeeds sercat cat -r in.json --path .binsparse.version
        assert_output "${versions% *}"
        succeeds sercat convert in.json out.json
        succeeds sercat diff --strict in.json out.json
        assert_equal "$(jq -r .binsparse.version out.json)" "${versions#* }"
    done
    for version in 0.banana 0. 0.01 0.1. 0.1.0.0 0.1-x 0.1.0- 1.0.0 ""; do
        tensor "$version"
        exits 1 sercat validate in.json
    done
}
