#!/usr/bin/env bats
# NPZ files, with NumPy as the judge, and the other ZIP archive of arrays: .keras.
# shellcheck disable=SC2154,SC2016

load helpers

@test "any arrays are read, and a damaged archive is refused" {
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
    succeeds sercat cat bomb.npz --max-size 1000000 --path '.a[999999]'
    assert_output 0.0
    succeeds sercat info --json foreign.npz
    assert_equal "$(jq -r .format <<<"$output")" directory
}

@test "any record of arrays is written, with nested names joined by slashes" {
    echo '{"step": 3, "name": "é", "enc": {"w": [[1.5, 2]], "words": ["a", "bc"]}}' >in.json
    succeeds sercat convert in.json out.npz
    python zipfile <<'PYTHON'
found = {name: array.tolist() for name, array in np.load("out.npz").items()}
assert found == {"step": 3, "name": "é", "enc/w": [[1.5, 2]], "enc/words": ["a", "bc"]}, found
assert zipfile.ZipFile("out.npz").testzip() is None
PYTHON
    refuses "NPZ cannot hold" sercat convert - out.npz <<<'{"w": [1], "mixed": [1, "a"]}'
    assert_contains "$stderr" "(at .mixed)"
    refuses "two arrays called a/b" sercat convert - out.npz <<<'{"a": {"b": [1]}, "a/b": [2]}'
}

@test "large members keep their order, byte order and compression, on any number of threads" {
    python sys <<'PYTHON'
data = np.arange(600_000).reshape(1000, 600)
arrays = {"rows": data.astype(">i4"), "columns": np.asfortranarray(data), "half": data.astype("f2")}
np.savez("stored.npz", **arrays)
np.savez_compressed("packed.npz", **arrays)
PYTHON
    for name in stored packed; do
        succeeds sercat convert $name.npz $name.1.npz --threads 1
        succeeds sercat convert $name.npz $name.3.npz --threads 3
        cmp $name.1.npz $name.3.npz
    done
    python sys <<'PYTHON'
for name in "stored", "packed":
    ours, theirs = np.load(f"{name}.1.npz"), np.load(f"{name}.npz")
    assert ours.files == theirs.files and ours["columns"].flags.f_contiguous
    assert all(ours[n].dtype == theirs[n].dtype and np.array_equal(ours[n], theirs[n]) for n in theirs)
    assert {m.compress_type for m in ours.zip.infolist()} == {theirs.zip.infolist()[0].compress_type}
PYTHON
}

@test "a large member is read only when it is needed, and its CRC is checked then" {
    python zipfile <<'PYTHON'
for name, save in ("stored.npz", np.savez), ("packed.npz", np.savez_compressed):
    save(name, large=np.arange(10_000), small=[1])
    crc = zipfile.ZipFile(name).getinfo("large.npy").CRC.to_bytes(4, "little")
    damaged = open(name, "rb").read().replace(crc, b"oops")
    open(name, "wb").write(damaged)
PYTHON
    for file in stored.npz packed.npz; do
        succeeds sercat cat -c $file --path .small
        refuses "large.npy: the ZIP archive is truncated or damaged: CRC error" sercat cat $file --path '.large[0]'
    done
}

@test "a member that cannot be read hides no other" {
    python zipfile <<'PYTHON'
np.savez("in.npz", w=[1], config={"rate": 0.5}, wide=np.zeros(1, np.clongdouble))
with zipfile.ZipFile("in.npz", "a") as archive:
    archive.writestr("notes.txt", "")
    archive.writestr("folder/", "")
    archive.writestr("other.npy", archive.read("w.npy"), zipfile.ZIP_BZIP2)
PYTHON
    exits 0 sercat cat in.npz
    assert_equal "$(jq -c 'map_values(."$unread"? // .)' <<<"$output")" "$(tr -d '\n' <<'JSON'
{"w":[1],"config":{"rate":0.5},"wide":"wide.npy: the NumPy type '<c32' is not supported",
"notes.txt":"this is not a .npy file",
"other":"other.npy is compressed by another method than deflate"}
JSON
    )"
}

@test "more members than the old ZIP format can count" {
    jq -nc '[range(66000) | {key: "a\(.)", value: .}] | from_entries' >in.json
    succeeds sercat convert in.json out.npz
    python sys <<<'file = np.load("out.npz"); assert len(file) == 66000 and file["a65999"] == 65999'
    succeeds sercat diff in.json out.npz
}

@test "an archive that is cut at any length is refused" {
    python sys <<<'np.savez_compressed("whole.npz", a=[1])'
    for ((length = 4; length < $(stat -c %s whole.npz); length++)); do
        head -c $length whole.npz >cut.npz
        sercat cat cut.npz 2>messages && fail "$length bytes were read"
        assert_contains "$(<messages)" truncated
    done
}

@test "a Keras model is its config, metadata and weights, zipped or not" {
    needs_plugin hdf5
    succeeds sercat cat "$FIXTURES/keras/model.keras"
    assert_equal "$(jq -c '[keys_unsorted, .config.class_name, .metadata.keras_version]' <<<"$output")" \
        '[["config","metadata","weights"],"Sequential","3.15.1"]'
    assert_equal "$(jq -c '.weights.layers | map_values(.vars | del(.name))' <<<"$output")" \
        "$(jq -c '.layers | map_values(.vars)' "$FIXTURES/keras/weights.plain.json")"
    python zipfile <<<"zipfile.ZipFile('$FIXTURES/keras/model.keras').extractall('model')"
    succeeds sercat diff "$FIXTURES/keras/model.keras" model
}
