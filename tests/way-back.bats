#!/usr/bin/env bats
# The way back from text keeps what was not edited.

load helpers

# back VIEW: writes out.bin from a view, like a.bin.
back() {
    sercat convert - out.bin --types types.json --like a.bin <<<"$1"
}

@test "JSON keeps an integer of any size, and a target that cannot hold it says so" {
    echo '{"n": 10000000000000000000000000, "k": [18446744073709551616, -9223372036854775809]}' >a.json
    sercat convert a.json a.xml
    sercat convert a.xml out.json
    assert_equal "$(tr -d ' \n' <out.json)" "$(tr -d ' \n' <a.json)"
    exits 2 sercat convert a.json out.npz
    declare_types '["x", "float64"]'
    succeeds sercat convert - out.bin --types types.json <<<'{"x": 100000000000000000000}'
    pack '<d' 1e20 | cmp - out.bin
}

@test "a string that XML would read as something else is marked" {
    echo '{"a":"1.10","b":"true","c":"nan","d":["x",1],"e":"text"}' >a.json
    sercat convert a.json a.xml
    assert_contains "$(cat a.xml)" '<a as="string">1.10</a>' '<e>text</e>'
    sercat convert a.xml again.xml
    assert_equal "$(sercat cat -c again.xml)" "$(cat a.json)"
}

@test "an integer that a double has rounded is the sample's, and an edited one is not" {
    declare_types '["a", "uint64"], ["b", "int64"], ["c", "uint64"], ["d", "uint64"]'
    pack '<QqQQ' 5752203451793601677 '-10**18-1' '2**64-1' 5752203451793601677 >a.bin
    back '{"a": 5752203451793602000, "b": -1e+18, "c": 18446744073709552000, "d": 5752203451793601678}'
    pack '<QqQQ' 5752203451793601677 '-10**18-1' '2**64-1' 5752203451793601678 | cmp - out.bin
}

@test "a rounded integer is found after its item has moved, unless several round alike" {
    declare_types '["ids", "vector[uint64]"]'
    pack '<Q20Q' 20 {1..18} '2**60+1' '2**61+1' >a.bin
    back "{\"ids\": [0, $(seq -s, 18), 1152921504606847000, 2305843009213694000]}"
    pack '<Q21Q' 21 {0..18} '2**60+1' '2**61+1' | cmp - out.bin
    pack '<3Q' 2 '2**60+1' '2**60+2' >a.bin
    back '{"ids": [1152921504606847000, 1152921504606847000]}'
    cmp a.bin out.bin
    refuses "several values" back '{"ids": [1152921504606847000]}'
}

@test "bytes that are not UTF-8, the bits of a NaN and long doubles pass through jq" {
    declare_types '["s", "string"], ["nan", "vector[float64]"], ["wide", "longdouble"], ["hp", "int8"]'
    fields=(2 'b"\xe9t"' 2 0xFFF8000000000000 0x7FF8000000000123 0xCCCCCCCCCCCCCCCD 0x3FFB)
    pack '<Q2sQ2QQH6xb' "${fields[@]}" 9 >a.bin
    back "$(sercat cat a.bin --types types.json | jq '.hp = 1')"
    pack '<Q2sQ2QQH6xb' "${fields[@]}" 1 | cmp - out.bin
    refuses U+FFFD sercat convert a.bin out.json --types types.json --to plain
}

@test "a float that jq writes as an integer is a float again, also without types" {
    echo "{\"lr\": 1.0, \"n\": 1, \"mixed\": [1, 1.0], \"w\": [$(seq -s, -f %.1f 30)], \"hp\": 2}" >a.json
    jq '.hp = 3' a.json | sercat convert - out.json --like a.json
    assert_equal "$(tr -d ' \n' <out.json)" "$(tr -d ' \n' <a.json | sed 's/2}/3}/')"
}

@test "diff takes a rounded integer for what it is" {
    declare_types '["a", "uint64"]'
    pack '<Q' 5752203451793601677 >a.bin
    echo '{"a": 5752203451793602000}' >b.json
    exits 1 sercat diff a.bin b.json --types types.json --like a.bin
}

# shellcheck disable=SC2016
@test "a reference whose object has moved is an error, until it is given the new path" {
    declare_types '["all", "vector[shared_ptr[E]]"], ["target", "shared_ptr[E]"]' \
        '"E": [["name", "string"], ["friend", "shared_ptr[E]"]]'
    view='{"all": [{"name": "ann", "friend": null}, {"name": "bob", "friend": {"$ref": ".all[0]"}},
        {"name": "cy", "friend": {"$ref": ".all[1]"}}], "target": {"$ref": ".all[1]"}}'
    sercat convert - a.bin --types types.json <<<"$view"
    insert='.all = [{name: "eve", friend: null}] + .all'
    refuses "(at .all[2].friend)" back "$(jq "$insert" <<<"$view")"
    friends='.all[2].friend."$ref" = ".all[1]" | .all[3].friend."$ref" = ".all[2]"'
    refuses "(at .target)" back "$(jq "$insert | $friends" <<<"$view")"
    succeeds back "$(jq "$insert | $friends"' | .target."$ref" = ".all[2]"' <<<"$view")"
    succeeds back "$(jq -S '.all[1].name = "rob" | .all += [{name: "eve", friend: null}]' <<<"$view")"
}

@test "an object that was moved and edited, or removed, does not pass its references on" {
    declare_types '["all", "vector[shared_ptr[E]]"], ["target", "shared_ptr[E]"], ["gun", "shared_ptr[G]"]' \
        '"E": [["name", "string"], ["hp", "int8"], ["gun", "shared_ptr[G]"]], "G": [["shots", "int8"]]'
    view=$(jq -n '{all: [["ann", 1], ["bob", 2], ["cy", 3], ["di", 4]] | map({name: .[0], hp: .[1], gun: {shots: .[1]}}),
        target: {"$ref": ".all[1]"}, gun: {"$ref": ".all[2].gun"}}')
    sercat convert - a.bin --types types.json <<<"$view"
    for edit in '.all[1].hp = 9 | .all = [{name: "eve", hp: 0, gun: null}] + .all' 'del(.all[1])' \
        'del(.all[0]) | .all[].hp += 1'; do
        refuses "(at .target)" back "$(jq "$edit" <<<"$view")"
    done
    refuses "(at .gun)" back "$(jq '.target = null | del(.all[0]) | .all[].gun.shots += 10' <<<"$view")"
    for edit in '.all[].hp += 1' '.all[1] = {name: "eve", hp: 0, gun: null}' '.all[1] = .all[0]' \
        '.all += [.all[1] | .name = "eve"]' '.all[1].hp = 4 | del(.all[3])'; do
        succeeds back "$(jq "$edit" <<<"$view")"
    done
}

@test "--like takes the types of any archive" {
    python sys <<'PYTHON'
np.savez("a.npz", w=np.ones((2, 3), "f2"), e=np.zeros((0, 3), "u1"), c=np.array([1j], "c8"), n=np.int16(3))
np.save("a.npy", np.array([(1, 0.5)], [("i", "i1"), ("x", "f4")]))
PYTHON
    sercat convert a.npz a.safetensors
    for file in a.npz a.npy a.safetensors; do
        sercat cat "$file" | jq . | sercat convert - "back.${file##*.}" --like "$file"
        succeeds sercat diff --strict "$file" "back.${file##*.}"
    done
    sercat cat a.npz | jq '.w += [[2, 3, 4]] | .new = [1.5]' | sercat convert - out.npz --like a.npz
    python sys <<<'z = np.load("out.npz"); assert (z["w"].dtype, z["w"].shape, z["new"].dtype) == ("f2", (3, 3), "f8")'
    refuses "(at .n)" sercat convert - out.npz --like a.npz <<<'{"n": 40000}'
}

@test "--like keeps the groups, attributes and text types of a container" {
    needs_plugin hdf5
    python h5py <<'PYTHON'
with h5py.File("a.h5", "w") as file:
    file.create_dataset("g/w", data=np.ones(4, "i2"), chunks=(2,)).attrs["scale"] = np.float32(0.1)
    file["names"] = np.array([b"ab", b"c"], "S4")
PYTHON
    sercat cat a.h5 | jq '.g.w[0] = 5' | sercat convert - out.h5 --like a.h5
    python h5py <<'PYTHON'
file = h5py.File("out.h5")
w = file["g/w"]
assert (w.dtype, w.chunks, w[0], w.attrs["scale"].dtype, file["names"].dtype) == ("i2", (2,), 5, "f4", "S4")
PYTHON
}

@test "--like takes a dense tensor, and names the format of an extension that only it has" {
    printf '%s\n' '%%MatrixMarket matrix array real general' '1 2' 5 6 >a.matrix
    sercat cat a.matrix | jq '.arrays.values[0] = 7' | sercat convert - out.matrix --like a.matrix
    assert_equal "$(tail -3 out.matrix | xargs)" "1 2 7 6"
}

@test "a view does not pass for an archive whose bookkeeping it lacks" {
    sample=$FIXTURES/cereal/pointers.json
    sercat cat "$sample" >view.json
    refuses "only --types" sercat convert view.json out.json --like "$sample"
}

# shellcheck disable=SC2016
@test "an object that moves to another member, or is a number, is followed too" {
    declare_types '["a", "shared_ptr[E]"], ["b", "shared_ptr[E]"], ["c", "shared_ptr[E]"]' '"E": [["x", "int8"]]'
    sercat convert - a.bin --types types.json <<<'{"a": {"x": 1}, "b": {"x": 2}, "c": {"$ref": ".a"}}'
    refuses "(at .c)" back '{"a": {"x": 2}, "b": {"x": 1}, "c": {"$ref": ".a"}}'
    declare_types '["all", "vector[shared_ptr[int8]]"], ["n", "int8"], ["c", "shared_ptr[int8]"]'
    sercat convert - a.bin --types types.json <<<'{"all": [5, 6], "n": 0, "c": {"$ref": ".all[0]"}}'
    refuses "(at .c)" back '{"all": [4, 5, 6], "n": 0, "c": {"$ref": ".all[0]"}}'
    succeeds back '{"all": [7, 6], "n": 5, "c": {"$ref": ".all[0]"}}'
}
