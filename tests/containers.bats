#!/usr/bin/env bats
# HDF5, NPZ and Zarr as containers, with h5py, NumPy and zarr as the judges.
# shellcheck disable=SC2154,SC2016

load helpers

# python MODULES: runs the standard input as Python, with those modules and NumPy as np.
python() {
    "$PYTHON" -W ignore -c "import numpy as np, $1"$'\n'"$(cat)"
}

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
    needs_plugin hdf5 npz zarr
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
    needs_plugin hdf5 npz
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

@test "NPZ: any arrays are read, and a damaged or foreign archive is refused" {
    needs_plugin npz
    python zipfile <<'PYTHON'
np.savez_compressed("in.npz", b=np.eye(2, dtype="i1"), a="$json:1")
np.savez("stored.npz", a=np.frombuffer(b"precious", "u1"))
whole = open("stored.npz", "rb").read()
open("flipped.npz", "wb").write(whole.replace(b"precious", b"previous"))
open("cut.npz", "wb").write(whole[:-30])
np.savez_compressed("bomb.npz", a=np.zeros(10**6))
with zipfile.ZipFile("foreign.npz", "w") as archive:
    archive.writestr("notes.txt", "")
PYTHON
    succeeds sercat cat -c in.npz
    assert_output '{"b":[[1,0],[0,1]],"a":"$json:1"}'
    refuses "a.npy: the ZIP archive is truncated or damaged: CRC error" sercat cat flipped.npz
    refuses "truncated" sercat cat cut.npz
    refuses "--max-size" sercat cat bomb.npz --max-size 1000000
    refuses "notes.txt is not a .npy file" sercat cat foreign.npz
}

@test "Zarr 2: every compressor, order, separator and fill value gives what zarr reads" {
    needs_plugin zarr
    python 'zarr, numcodecs, json' <<'PYTHON'
root = zarr.open_group("in.zarr", "w")
data = np.arange(60, dtype=">i4").reshape(3, 4, 5)
for codec in None, numcodecs.Zlib(), numcodecs.GZip(), numcodecs.Zstd(), numcodecs.Blosc():
    for order, separator in ("C", "."), ("F", "/"):
        root.array(f"{codec and codec.codec_id}{order}", data, chunks=(2, 3, 2), compressor=codec,
                   order=order, dimension_separator=separator)
for kind, fill in (">i2", -3), ("<f2", -0.1), (">f4", 2.5), ("|b1", True), ("<U2", "ab"):
    root.full("fill" + kind[1:], fill, shape=5, chunks=2, dtype=kind)[2] = 0
root.array("scalar", np.float64(4))
json.dump({name: array[...].tolist() for name, array in root.items()}, open("expected.json", "w"))
PYTHON
    sercat cat in.zarr >actual.json
    assert_same_json actual.json expected.json
}

@test "Zarr 2: records, strings and an array's attributes are read and written" {
    needs_plugin zarr
    python zarr <<'PYTHON'
root = zarr.open_group("in.zarr", "w")
kind = np.dtype([("a", "u1"), ("v", ">f4", (2,))])
root.full("records", (1, [2, 3]), shape=1, dtype=kind).attrs["unit"] = "m"
root.array("words", np.array(["é", "abc"]))
PYTHON
    succeeds sercat cat -c in.zarr
    assert_output '{"records":[{"a":1,"v":[2.0,3.0]}],"records@unit":"m","words":["é","abc"]}'
    succeeds sercat convert in.zarr out.zarr
    python zarr <<'PYTHON'
root = zarr.open_group("out.zarr", "r")
assert root["records"][0]["v"].tolist() == [2, 3] and root["words"][:].tolist() == ["é", "abc"]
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

@test "Zarr 3: codecs are undone, or refused by name" {
    needs_plugin zarr
    version3 '{"name": "transpose", "configuration": {"order": [1, 0]}}, "bytes", {"name": "gzip"}'
    succeeds sercat cat -c in.zarr
    assert_output '{"a":1,"x":[[1,3,9],[2,4,9]]}'
    version3 '{"name": "sharding_indexed"}'
    refuses "x: cannot read the codec 'sharding_indexed'" sercat cat in.zarr
}

@test "Zarr: a damaged chunk, a linked one and a claimed size are refused" {
    needs_plugin zarr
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
    needs_plugin zarr
    mkdir finch
    echo '{"binsparse": {"version": "0.1", "format": "DVEC", "shape": [1],
        "number_of_stored_values": 1, "data_types": {"values": "int64"}}}' >finch/binsparse.json
    python sys <<<'np.save("finch/values.npy", [7])'
    succeeds sercat cat --entries finch
    assert_output '[0,7]'
    matrix
    exits 2 sercat convert in.mtx finch --to zarr
    succeeds sercat convert finch out.zarr
    succeeds sercat convert in.mtx out.zarr
    succeeds sercat diff in.mtx out.zarr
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
