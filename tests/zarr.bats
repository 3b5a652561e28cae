#!/usr/bin/env bats
# Zarr stores, with zarr-python as the judge. Debian has version 2 of it, so 3 is in fixtures.
# shellcheck disable=SC2154,SC2016

load helpers

setup() {
    common_setup
    needs_plugin zarr
}

@test "Zarr 2: every compressor, order, separator and fill value gives what zarr reads" {
    python 'zarr, numcodecs, json' <<'PYTHON'
root = zarr.open_group("in.zarr", "w")
data = np.arange(60, dtype=">i4").reshape(3, 4, 5)
for name in None, "zlib", "gzip", "zstd", "blosc", "lz4", "bz2", "lzma":
    codec = name and numcodecs.get_codec({"id": name})
    for order, separator in ("C", "."), ("F", "/"):
        root.array(f"{name}{order}", data, chunks=(2, 3, 2), compressor=codec,
                   order=order, dimension_separator=separator)
for kind, fill in (">i2", -3), ("<f2", -0.1), (">f4", 2.5), ("|b1", True), ("<U2", "éb"):
    root.full("fill" + kind[1:], fill, shape=5, chunks=2, dtype=kind)[2] = 0
root.array("scalar", np.float64(4))
json.dump({name: array[...].tolist() for name, array in root.items()}, open("expected.json", "w"))
PYTHON
    sercat cat in.zarr >actual.json
    assert_same_json actual.json expected.json
    succeeds sercat convert in.zarr out.zarr
    python zarr <<'PYTHON'
ours = zarr.open_group("out.zarr", "r")
for name, theirs in zarr.open_group("in.zarr", "r").items():
    for part in "dtype", "chunks", "fill_value":
        assert getattr(ours[name], part) == getattr(theirs, part), (name, part)
    assert type(ours[name].compressor) is type(theirs.compressor), name
    assert np.array_equal(ours[name], theirs), name
PYTHON
}

@test "Zarr 2: filters are undone with NumPy's roundings" {
    python 'zarr; from numcodecs import *; import json' <<'PYTHON'
root = zarr.open_group("in.zarr", "w")
real = np.random.default_rng(1).normal(size=(5, 3)) * 10
whole = (real * 10).astype("i4")
words = np.array(["a", "bb", "c", "a"])
for i, (data, codec) in enumerate([
        (whole, Delta("i4", "i2")), (whole.astype("u1"), Delta("u1")), (real.astype("f4"), Delta("f4")),
        (real, FixedScaleOffset(1.1, 10, "f8", "i2")), (real.astype("f4"), FixedScaleOffset(0.3, 7, "f4")),
        (real, Quantize(1, "f8", "f2")), (real, BitRound(5)), (real, AsType(">f4", "f8")),
        (whole > 0, PackBits()), (real, Shuffle(8)), (whole, CRC32()), (whole, Adler32()),
        (words, Categorize(["a", "bb"], "U2"))]):
    root.array(f"{i:02}", data, chunks=3, filters=[codec])
json.dump({name: array[...].tolist() for name, array in root.items()}, open("expected.json", "w"))
PYTHON
    sercat cat in.zarr >actual.json
    assert_same_json actual.json expected.json
}

@test "Zarr 2: strings, bytes and lists of any length stay what they are" {
    python 'zarr, numcodecs' <<'PYTHON'
root = zarr.open_group("in.zarr", "w")
root.array("text", [["é", "a\0b"], ["", "c"]], dtype=str, chunks=(1, 3))
root.array("bytes", [b"ab", b""], dtype=bytes)
root.empty("lists", shape=2, dtype=object, object_codec=numcodecs.VLenArray(">i2"))[0] = [1, 2]
PYTHON
    succeeds sercat cat -c in.zarr
    assert_output '{"bytes":["ab",""],"lists":[[1,2],[]],"text":[["é","a\u0000b"],["","c"]]}'
    refuses "zarr-python 3 cannot open" sercat convert in.zarr out.zarr
    exits 0 sercat convert in.zarr out.zarr --lossy
    python zarr <<'PYTHON'
root = zarr.open_group("out.zarr", "r")
assert root["text"][:].tolist() == [["é", "a\0b"], ["", "c"]] and root["bytes"][0] == b"ab"
assert root["lists"][0].tolist() == [1, 2]
PYTHON
}

@test "Zarr 2: nested chunks are found although the metadata does not mention them" {
    python zarr <<<'zarr.array([[1, 2], [3, 4]], chunks=1, store="in.zarr", dimension_separator="/")'
    sed -i /dimension_separator/d in.zarr/.zarray
    succeeds sercat cat -c in.zarr
    assert_output '[[1,2],[3,4]]'
}

@test "a store that is one array stays one, and consolidated metadata is made anew" {
    python zarr <<'PYTHON'
zarr.array([1, 2], store="bare.zarr")
zarr.array([1, 2], store="noted.zarr").attrs["unit"] = "m"
zarr.open_group("whole.zarr", "w").create_group("g").array("x", [3]).attrs["unit"] = "s"
zarr.consolidate_metadata("whole.zarr")
PYTHON
    succeeds sercat cat -c bare.zarr noted.zarr
    assert_output $'[1,2]\n{"array":[1,2],"array@unit":"m"}'
    for name in bare noted whole; do
        succeeds sercat convert $name.zarr $name.zarr
    done
    python zarr <<'PYTHON'
assert zarr.open_array("bare.zarr", "r")[:].tolist() == [1, 2]
assert zarr.open_array("noted.zarr", "r").attrs["unit"] == "m"
assert zarr.open_consolidated("whole.zarr", mode="r")["g/x"].attrs["unit"] == "s"
PYTHON
}

@test "Zarr 2: records, strings and an array's attributes are read and written" {
    python zarr <<'PYTHON'
root = zarr.open_group("in.zarr", "w")
kind = np.dtype([("a", "u1"), ("v", ">f4", (2,))])
root.full("records", (1, [2, 3]), shape=1, dtype=kind).attrs["unit"] = "m"
root.array("words", np.array(["é", "abc"]))
PYTHON
    succeeds sercat cat -c in.zarr
    assert_output '{"records":[{"a":1,"v":[2.0,3.0]}],"records@unit":"m","words":["é","abc"]}'
    refuses "zarr-python 3 cannot open" sercat convert in.zarr out.zarr
    exits 0 sercat convert in.zarr out.zarr --lossy
    python zarr <<'PYTHON'
root = zarr.open_group("out.zarr", "r")
assert root["records"][0]["v"].tolist() == [2, 3] and root["words"][:].tolist() == ["é", "abc"]
assert dict(root["records"].attrs) == {"unit": "m"} and not root.attrs
PYTHON
}

# version3 CODECS: a 2 by 3 array of uint8 in two chunks, of which the second is missing.
version3() {
    mkdir -p in.zarr/x/c/0
    echo '{"zarr_format": 3, "node_type": "group", "attributes": {"a": 1}}' >in.zarr/zarr.json
    cat >in.zarr/x/zarr.json <<JSON
{"zarr_format": 3, "node_type": "array", "shape": [2, 3], "data_type": "uint8", "fill_value": 9,
 "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [2, 2]}},
 "chunk_key_encoding": {"name": "default"}, "codecs": [$1]}
JSON
    printf '\1\2\3\4' | gzip >in.zarr/x/c/0/0
}

@test "Zarr 3: codecs are undone, and an optional one is skipped" {
    version3 '{"name": "transpose", "configuration": {"order": [1, 0]}}, "bytes",
        {"name": "note", "must_understand": false}, {"name": "numcodecs.gzip"}'
    succeeds sercat cat -c in.zarr
    assert_output '{"a":1,"x":[[1,3,9],[2,4,9]]}'
}

@test "Zarr 3: shards, checksums, strings, dates, structs and zipped stores" {
    cd "$FIXTURES/zarr"
    for store in sharded.zarr transpose_crc.zarr store.zip; do
        assert_same_json <(sercat cat $store) sharded.plain.json
    done
    succeeds sercat cat -c strings.zarr datetime.zarr struct.zarr
    assert_output <<'JSON'
{"x":["cat","","été"]}
{"x":["2024-01-01","2024-03-05"]}
[{"a":1,"b":2.5}]
JSON
}

@test "Zarr 3: a shard whose index is damaged is refused" {
    cp -r "$FIXTURES/zarr/sharded.zarr" in.zarr
    printf x >>in.zarr/x/c/0/0
    refuses "x: chunk c/0/0 is truncated or damaged: its checksum is wrong" sercat cat in.zarr
    truncate -s 5 in.zarr/x/c/0/0
    refuses "shorter than its index" sercat cat in.zarr
}

@test "Zarr 3: the names of dimensions and the mark of missing data are where xarray seeks them in 2" {
    cp -r "$FIXTURES/zarr/xarray.zarr" in.zarr
    mkdir in.zarr/scalar
    jq 'del(.dimension_names) | (.shape, .chunk_grid.configuration.chunk_shape) = []' \
        in.zarr/time/zarr.json >in.zarr/scalar/zarr.json
    succeeds sercat convert in.zarr out.zarr
    succeeds sercat diff in.zarr out.zarr
    python zarr <<'PYTHON'
root = zarr.open_consolidated("out.zarr", mode="r")
assert root["temp"].attrs["_ARRAY_DIMENSIONS"] == ["time", "x"] and np.isnan(root["temp"].fill_value)
assert root["time"].fill_value is None and root["time"][0] == 0
assert root["scalar"].attrs["_ARRAY_DIMENSIONS"] == [] and root["scalar"].fill_value is None
PYTHON
}

@test "the dimension scales of NetCDF-4 become the names that xarray seeks" {
    needs_plugin hdf5
    python h5py <<'PYTHON'
with h5py.File("in.nc", "w") as file:
    file.create_dataset("t", data=[[1, 2]], fillvalue=2).attrs["valid_max"] = [9]
    file["time"], file["x"] = [5], [0, 0]
    file["time"].make_scale("time")
    file["x"].make_scale("This is a netCDF dimension but not a netCDF variable.")
    for axis, name in enumerate(["time", "x"]):
        file[name].attrs["_Netcdf4Dimid"] = axis
        file["t"].dims[axis].attach_scale(file[name])
PYTHON
    exits 0 sercat convert in.nc out.zarr
    assert_contains "$stderr" "has no coordinates"
    python zarr <<'PYTHON'
root = zarr.open("out.zarr", mode="r")
assert dict(root["t"].attrs) == {"_ARRAY_DIMENSIONS": ["time", "x"], "valid_max": 9}
assert root["t"].fill_value is None and root["t"][:].tolist() == [[1, 2]]
assert root["time"].attrs["_ARRAY_DIMENSIONS"] == ["time"] and "x" not in root
PYTHON
}

@test "an array that cannot be read hides no other member" {
    version3 '"bytes", "pcodec"'
    exits 0 sercat cat -c in.zarr
    assert_output "{\"a\":1,\"x\":{\"\$unread\":\"cannot read the codec 'pcodec'\"}}"
    assert_contains "$stderr" warning "(at .x)"
    refuses pcodec sercat cat in.zarr/x
    exits 2 sercat convert in.zarr out.zarr
    version3 '"bytes", "gzip"'
    sed -i 's/"shape"/"extra": {"must_understand": false}, &/' in.zarr/x/zarr.json
    succeeds sercat cat in.zarr/x
    sed -i 's/false/true/' in.zarr/x/zarr.json
    refuses "'extra', which must be understood" sercat cat in.zarr/x
}

@test "only the arrays that are asked for are read" {
    python zarr <<'PYTHON'
root = zarr.open_group("in.zarr", "w")
root.array("large", np.arange(20.0), chunks=1)
root.array("small", [1])
PYTHON
    echo damaged >in.zarr/large/19
    succeeds sercat cat -c in.zarr --path .small
    assert_output '[1]'
    refuses "large: chunk 19 is truncated or damaged" sercat convert in.zarr out.npz
    exits 1 sercat validate in.zarr
}

@test "a zipped store is read from its folder, with the last of each name" {
    python 'zarr, shutil' <<'PYTHON'
zarr.open_group("in.zarr", "w").array("x", [1, 2])
shutil.make_archive("folder", "zip", base_dir="in.zarr")
with zarr.ZipStore("twice.zip", mode="w") as store:
    zarr.group(store).array("x", [0, 0])[:] = [1, 2]
PYTHON
    succeeds sercat cat -c folder.zip - < <(cat twice.zip)
    assert_output $'{"x":[1,2]}\n{"x":[1,2]}'
}

@test "long doubles take --lossy, since zarr-python 3 cannot open them" {
    python sys <<<'np.savez("in.npz", x=np.ones(2, np.longdouble))'
    refuses "zarr-python 3 cannot open an array of long doubles" sercat convert in.npz out.zarr
    exits 0 sercat convert in.npz out.zarr --lossy
    python zarr <<<'assert zarr.open_group("out.zarr", "r")["x"].dtype == np.longdouble'
}

# change_while_reading COMMAND...: runs it while sercat waits to print the rest of in.zarr.
change_while_reading() {
    mkfifo pipe
    sercat cat in.zarr >pipe 2>messages &
    local reader=$! status=0
    { head -c 1 && "$@" && cat; } <pipe >/dev/null
    wait $reader || status=$?
    rm pipe
    assert_equal "$status" 2
}

@test "a store that is replaced or changed while it is read is an error" {
    python zarr <<<'zarr.open_group("source.zarr", "w").array("x", np.arange(200_000))'
    sercat convert source.zarr in.zarr
    change_while_reading sercat convert source.zarr in.zarr
    assert_contains "$(<messages)" "in.zarr: the directory changed while it was being read"
    change_while_reading rm in.zarr/x/0
    assert_contains "$(<messages)" "in.zarr: the directory changed while it was being read"
}

@test "replacing a store keeps the other files in it, and nothing of the old store" {
    python zarr <<<'zarr.open_group("s.zarr", "w").array("old", [[1, 2]], chunks=1, dimension_separator="/")'
    mkdir -p s.zarr/notes/empty
    touch s.zarr/{README,2024,notes/0,old/README}
    ln -s README s.zarr/link
    python sys <<<'np.savez("new.npz", new=[1]); np.savez("clash.npz", notes=[1])'
    refuses "cannot keep notes: the new contents need that name" sercat convert clash.npz s.zarr
    succeeds sercat convert new.npz s.zarr
    assert_equal "$(cd s.zarr && find . -mindepth 1 -printf '%P\n' | LC_ALL=C sort | xargs)" \
        ".zattrs .zgroup 2024 README link new new/.zarray new/0 notes notes/0 notes/empty old old/README"
}

@test "Zarr: a damaged chunk, a linked one and a claimed size are refused" {
    version3 '"bytes", "gzip"'
    truncate -s -1 in.zarr/x/c/0/0
    refuses "x: chunk c/0/0 is truncated or damaged" sercat cat in.zarr
    mv in.zarr/x/c/0/0 outside
    ln -s "$PWD/outside" in.zarr/x/c/0/0
    refuses "symbolic link" sercat cat in.zarr
    sed -i 's/\[2, 3\]/[4294967296, 4294967296]/' in.zarr/x/zarr.json
    refuses "--max-size" sercat cat in.zarr
}

@test "a Finch directory is read, but only a Zarr store is replaced" {
    mkdir finch
    echo '{"binsparse": {"version": "0.1", "format": "DVEC", "shape": [1],
        "number_of_stored_values": 1, "data_types": {"values": "int64"}}}' >finch/binsparse.json
    python sys <<<'np.save("finch/values.npy", [7])'
    succeeds sercat cat --entries finch
    assert_output '[0,7]'
    echo '[7]' >in.json
    exits 2 sercat convert in.json finch --to zarr
    succeeds sercat convert finch out.zarr
    succeeds sercat convert in.json out.zarr
    succeeds sercat diff in.json out.zarr
}
