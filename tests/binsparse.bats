#!/usr/bin/env bats
# Binsparse: the text form, its rules, layouts, and views in containers.
# bats sets stderr in run, and $order and $value are names in JSON.
# shellcheck disable=SC2016,SC2154

load helpers

CSR=$FIXTURES/binsparse/csr.json
RECORDS=$FIXTURES/binsparse/records.json
CSR_ENTRIES='[0,0,1.5] [0,2,-2.0] [2,1,0.0] [3,0,4.0]'

# assert_entries EXPECTED ARGUMENT...: the lines of cat --entries, joined by spaces.
assert_entries() {
    succeeds sercat cat --entries "${@:2}"
    assert_equal "${lines[*]}" "$1"
}

# assert_at PATH EXPECTED FILE
assert_at() {
    succeeds sercat cat -c --path "$1" "$3"
    assert_output "$2"
}

# is_invalid FILTER PART [FILE]: after the jq filter, validate finds the fault and cat refuses.
is_invalid() {
    jq "$1" "${3:-$CSR}" >bad.json
    exits 1 sercat validate bad.json
    assert_contains "$output$stderr" "$2"
    refuses "$2" sercat cat --entries bad.json
}

# is_dialect FILTER: after the jq filter the tensor is the same, and only --strict objects.
is_dialect() {
    jq "$1" "$CSR" >old.json
    assert_same_view old.json "$CSR"
    exits 0 sercat validate old.json
    exits 1 sercat validate --strict old.json
}

# matrix STRUCTURE TYPE ROWS COLUMNS VALUES: a COO matrix of 3 by 3.
matrix() {
    jq -n --arg structure "$1" --arg type "$2" --argjson i "$3" --argjson j "$4" --argjson v "$5" '
        {binsparse: {version: "0.1", format: "COO", shape: [3, 3], structure: $structure,
                     number_of_stored_values: ($i | length),
                     data_types: {indices_0: "uint8", indices_1: "uint8", values: $type}},
         arrays: {indices_0: $i, indices_1: $j, values: $v}}'
}

@test "the text form is read at any depth, from JSON and XML, and with sorted keys" {
    assert_entries "$CSR_ENTRIES" "$CSR"
    succeeds sercat validate --strict "$CSR"
    jq -S '{runs: [1, {m: .}]}' "$CSR" >deep.json
    assert_entries "$CSR_ENTRIES" deep.json
    succeeds sercat convert deep.json deep.xml
    assert_entries "$CSR_ENTRIES" deep.xml --path '.runs[1].m'
}

@test "other JSON with a member called binsparse is left alone" {
    echo '{"binsparse":{"version":"1.2","url":"x"}}' >package.json
    assert_at . "$(cat package.json)" package.json
}

@test "a descriptor without arrays is checked and printed" {
    jq 'del(.arrays)' "$RECORDS" >descriptor.json
    succeeds sercat validate --strict descriptor.json
    assert_at .binsparse.shape '[9]' descriptor.json
    is_invalid '.binsparse.data_types.values = "prob"' prob descriptor.json
}

@test "a scalar and an empty matrix survive XML" {
    jq '.binsparse += {format: "custom", custom: {level: {level_desc: "element"}}, shape: [],
                       number_of_stored_values: 1, data_types: {values: "int8"}}
        | .arrays = {values: [7]}' "$CSR" | sercat convert - scalar.xml
    assert_entries '[7]' scalar.xml
    matrix symmetric_lower int8 '[]' '[]' '[]' | sercat convert - empty.xml
    assert_at .arrays '{"indices_0":[],"indices_1":[],"values":[]}' empty.xml
}

@test "custom levels with a transpose give entries in the order of the shape" {
    jq -n '{binsparse: {version: "0.1", format: "custom", shape: [2, 3, 4],
        number_of_stored_values: 4,
        data_types: {indices_0: "int8", indices_1: "int8", values: "int8"},
        custom: {transpose: [1, 2, 0], level: {level_desc: "sparse", rank: 2,
            level: {level_desc: "dense", rank: 1, level: {level_desc: "element"}}}}},
        arrays: {indices_0: [0, 2], indices_1: [3, 1], values: [1, 2, 3, 4]}}' >cube.json
    assert_entries '[0,0,3,1] [0,2,1,3] [1,0,3,2] [1,2,1,4]' cube.json
    is_invalid '.binsparse.custom.transpose = [1, 1, 0]' transpose cube.json
    is_invalid '.binsparse.custom |= {level, transpos: .transpose}' 'only the members' cube.json
    is_invalid '.binsparse.shape = [2, 3]' 'rank 2' cube.json
}

@test "mirror images are equal, conjugated or negated" {
    matrix symmetric_upper 'iso[bint8]' '[0, 1]' '[2, 1]' '[true]' >a.json
    assert_entries '[0,2,true] [1,1,true] [2,0,true]' a.json
    matrix hermitian_lower 'complex[float32]' '[1]' '[0]' '[1, 2]' >b.json
    assert_entries '[0,1,[1.0,-2.0]] [1,0,[1.0,2.0]]' b.json
    matrix skew_symmetric_lower uint8 '[2]' '[0]' '[200]' >c.json
    assert_entries '[0,2,-200] [2,0,200]' c.json
    succeeds sercat convert c.json c.npy
    assert_at . '[[0,0,-200],[0,0,0],[200,0,0]]' c.npy
}

@test "faults in the descriptor are named" {
    is_invalid '.binsparse.version = "1.0"' version
    is_invalid '.binsparse.format = "ELL"' 'unknown format "ELL"'
    is_invalid '.binsparse.shape[1] = -3' 'shape[1]'
    is_invalid '.binsparse.fill = 1' 'fill must be true or false'
    is_invalid '.binsparse.fill = true' 'no type for fill_value'
    is_invalid '.binsparse.structure = "symmetric_lower"' square
    is_invalid '.binsparse.data_types.indices_1 = "float32"' 'indices_1 must have an integer type'
    is_invalid '.binsparse.number_of_stored_values = 5' 'number_of_stored_values is 5'
    is_invalid '.binsparse.custom = {level: {level_desc: "element"}}' contradict
}

@test "faults in the arrays are named with their position" {
    is_invalid 'del(.arrays.indices_1)' 'indices_1 is missing'
    is_invalid '.arrays.pointers_to_1 |= .[1:]' 'pointers_to_1 has 4 elements'
    is_invalid '.arrays.pointers_to_1[0] = 1' 'pointers_to_1[0] is 1'
    is_invalid '.arrays.pointers_to_1[2] = 1' 'pointers_to_1[2] is 1 after 2'
    is_invalid '.arrays.pointers_to_1[4] = 200' 'pointers_to_1[4] is 200'
    is_invalid '.arrays.indices_1[2] = 3' 'indices_1[2] is 3'
    is_invalid '.arrays.indices_1[2] = -1' 'indices_1[2] is -1'
    is_invalid '.arrays.indices_1[1] = 0' duplicate
    is_invalid '.arrays.indices_1[:2] = [2, 0]' 'indices_1[1] is 0 after 2'
    is_invalid '.arrays.values += [1]' 'values holds 5 values'
    is_invalid '.binsparse.data_types.values = "iso[float64]"' 'values is iso'
    is_invalid '.binsparse.format = "DCSR" | .binsparse.data_types.indices_0 = "int8"
                | .arrays.indices_0 = [0, 1, 2, 3]' 'no empty row'
    matrix symmetric_lower int8 '[0]' '[2]' '[1]' >upper.json
    is_invalid . 'at (0, 2), outside the triangle' upper.json
    is_invalid '.binsparse.structure = "hermitian_upper"' 'needs complex values' upper.json
}

@test "validate reports the faults of every array, up to ten in each" {
    jq '.arrays.pointers_to_1[0] = 1 | .arrays.indices_1 = [range(100; 130)]' "$CSR" >bad.json
    exits 1 sercat validate bad.json
    assert_contains "$output$stderr" 'pointers_to_1[0]' 'indices_1[9]' 'values holds 4' 'not checked'
    [[ $output$stderr != *'indices_1[10]'* ]]
}

@test "dialects are read in the current form" {
    is_dialect '.binsparse.version = 0.1'
    is_dialect 'del(.binsparse.version, .binsparse.number_of_stored_values)'
    is_dialect '.binsparse |= (.nnz = 4 | del(.number_of_stored_values))'
    is_dialect '.binsparse.attrs = {}'
    is_dialect '.binsparse.tensor.level = {level_kind: "dense", rank: 1,
        level: {level_kind: "sparse", rank: 1, level: {level_kind: "element"}}}'
    jq '.binsparse.attrs.author = "a lab"' "$CSR" >attrs.json
    assert_at .author '"a lab"' attrs.json
}

@test "empty index arrays may be absent, even if the count is too" {
    local absent='del(.arrays.indices_0, .arrays.indices_1, .binsparse.number_of_stored_values)'
    matrix symmetric_lower int8 '[]' '[]' '[]' | jq "$absent" >empty.json
    assert_at .arrays '{"indices_0":[],"indices_1":[],"values":[]}' empty.json
    is_invalid '.arrays.values = [1]' 'indices_0 is missing' empty.json
}

@test "every sparse layout keeps the entries, and index types where they fit" {
    for layout in CSC DCSR DCSC COOR cooc; do
        succeeds sercat convert "$CSR" out.json --layout $layout
        assert_at .binsparse.format "\"${layout^^}\"" out.json
        assert_entries "$CSR_ENTRIES" out.json
    done
    assert_at .binsparse.data_types '{"indices_0":"int64","indices_1":"int16","values":"float64"}' out.json
    jq '.binsparse += {format: "COO", shape: [70000, 3]} | .binsparse.data_types.indices_0 = "uint32"
        | .arrays |= (del(.pointers_to_1) | .indices_0 = [0, 0, 2, 69999])' "$CSR" |
        sercat convert - tall.json --layout CSC
    assert_at .binsparse.data_types.indices_1 '"int64"' tall.json
    assert_at .arrays.indices_1 '[0,69999,2,0]' tall.json
    refuses 'unknown --layout' sercat convert "$CSR" out.json --layout ELL
    refuses 'rank 1' sercat convert "$CSR" out.json --layout CVEC
}

@test "--layout takes any chain of levels, in any order of the axes" {
    echo '[[[0, 1], [0, 0], [2, 3]], [[0, 0], [0, 0], [0, 4]]]' >cube.json
    for levels in s3 s1,s1,s1 d1,s2 d2,s1 s1,d1,s1 s2,d1 s1,d2 d1,s1,d1 d3; do
        for axes in '[0,1,2]' '[2,0,1]'; do
            layout=$(jq -nc --arg levels $levels --argjson axes "$axes" '{transpose: $axes, level:
                (reduce ($levels / "," | reverse[]) as $level ({level_desc: "element"};
                    {level_desc: {d: "dense", s: "sparse"}[$level[:1]], rank: ($level[1:] | tonumber), level: .}))}')
            succeeds sercat convert cube.json out.json --layout "$layout"
            assert_at .binsparse.custom.transpose "$axes" out.json
            succeeds sercat diff cube.json out.json
        done
    done
    refuses '--layout: expected a level' sercat convert cube.json out.json --layout '{"level": 1}'
}

@test "a general layout stores both triangles, and iso stays where it can" {
    matrix skew_symmetric_lower uint8 '[1, 2]' '[0, 1]' '[3, 200]' >skew.json
    succeeds sercat convert skew.json full.json --layout csr,general
    assert_at .arrays '{"pointers_to_1":[0,1,3,4],"indices_1":[1,0,2,1],"values":[-3,3,-200,200]}' full.json
    assert_equal "$(jq .binsparse.structure full.json)" null
    matrix symmetric_lower 'iso[int8]' '[1, 2]' '[0, 1]' '[7]' >iso.json
    succeeds sercat convert iso.json full.json --layout COO,general
    assert_at .arrays '{"indices_0":[0,1,1,2],"indices_1":[1,0,2,1],"values":[7]}' full.json
    matrix symmetric_lower 'iso[int8]' '[0, 1, 1, 2, 2, 2]' '[0, 0, 1, 0, 1, 2]' '[7]' >iso.json
    succeeds sercat convert iso.json dense.json --layout DMAT
    assert_at .arrays '{"values":[7]}' dense.json
}

@test "a stated version and a fill of false are kept, and other tensors get the version 0.1.0" {
    jq '.binsparse.version = "0.1.3" | .binsparse.fill = false' "$CSR" >stated.json
    succeeds sercat convert stated.json out.json --layout CSC
    assert_equal "$(jq -c '.binsparse | [.version, .fill]' out.json)" '["0.1.3",false]'
    echo '[[1]]' | sercat convert - new.json --layout CSR
    assert_at .binsparse.version '"0.1.0"' new.json
}

@test "dense layouts write the fill out, and sparse ones drop it" {
    jq '.binsparse.fill = true | .binsparse.data_types.fill_value = "float64"
        | .arrays.fill_value = [9]' "$CSR" >fill.json
    succeeds sercat convert fill.json dense.json --layout DMATC
    assert_at .arrays.values '[1.5,9.0,9.0,4.0,9.0,9.0,0.0,9.0,-2.0,9.0,9.0,9.0]' dense.json
    succeeds sercat convert dense.json sparse.json --layout COO
    assert_entries "$CSR_ENTRIES" sparse.json
    echo '[[0, 5], [0, 0]]' | sercat convert - lists.json --layout CSR
    assert_entries '[0,1,5]' lists.json
}

@test "a huge shape costs what its entries cost" {
    printf '%s\n' '%%MatrixMarket matrix coordinate integer general' \
        '9000000000000000001 9000000000000000001 2' '9000000000000000001 1 5' \
        '1 9000000000000000001 6' >huge.mtx
    succeeds sercat convert huge.mtx huge.json --layout DCSC
    assert_entries '[0,9000000000000000000,6] [9000000000000000000,0,5]' huge.json
    assert_entries '[0,"9000000000000000000",6] ["9000000000000000000",0,5]' huge.json --quote-big
    refuses --max-size sercat convert huge.json out.json --layout CSR
    refuses --max-size sercat convert huge.json out.npy
}

@test "custom values are records, also from XML and with sorted keys" {
    local first='{"live":true,"at":{"v1":0.25,"v2":-3},"tag":"1234","gain":[1.0,-1.0]}'
    local second='{"live":false,"at":{"v1":-0.0,"v2":8},"tag":"YWJj","gain":[0.5,2.0]}'
    jq -S . "$RECORDS" | sercat convert - records.xml
    assert_entries "[2,$first] [7,$second]" records.xml
    is_invalid '.arrays.values[1].tag = "YQ=="' 'expected 3 bytes' "$RECORDS"
    is_invalid '.arrays.values[1].at.v2 = 70000' '.arrays.values[1].at.v2' "$RECORDS"
    is_invalid '.arrays.values[0].at = {v1: 1, v3: 2}' 'v2 is missing' "$RECORDS"
}

@test "stored offsets win on reading, and C alignment on writing" {
    needs_plugin hdf5
    "$PYTHON" - "$RECORDS" <<'PYTHON'
import h5py, json, numpy, sys
document = json.load(open(sys.argv[1]))
del document["arrays"]
for name, second in ("packed", ">i2"), ("wrong", ">u2"):
    probe = [("live", "u1"), ("at", [("v1", ">f8"), ("v2", second)]), ("tag", "V3"), ("gain", "c8")]
    with h5py.File(name + ".h5", "w") as file:
        file.attrs["binsparse"] = json.dumps(document)
        file["indices_0"] = numpy.array([2, 7], "u1")
        file["values"] = numpy.array([(1, (0.25, 3), b"\xd7m\xf8", 1 - 1j),
                                      (0, (-0.0, 8), b"abc", 0.5 + 2j)], probe)
PYTHON
    jq '.arrays.values[0].at.v2 = 3 | .binsparse.version = "0.1.0"' "$RECORDS" >expected.json
    succeeds sercat convert packed.h5 aligned.h5
    assert_same_view aligned.h5 expected.json
    succeeds "$PYTHON" -c 'import h5py; t = h5py.File("aligned.h5")["values"].dtype
print(t.itemsize, [t.fields[name][1] for name in t.names], t["live"])'
    assert_output '40 [0, 8, 24, 28] uint8'
    refuses 'v2 of values is declared int16, but stored as uint16' sercat cat wrong.h5
}

@test "a descriptor that is not strict JSON is a dialect" {
    needs_plugin hdf5
    jq '.note = "\"N/A\\"' "$CSR" | sercat convert - text.h5
    succeeds sercat validate --strict text.h5
    sed '1s/{/{"loss": NaN,/' "$CSR" | sercat convert - nan.h5 --lossy
    assert_at .loss '"NaN"' nan.h5
    exits 0 sercat validate nan.h5
    exits 1 sercat validate --strict nan.h5
    assert_contains "$output$stderr" 'not strict JSON'
}

@test "a dataset of another rank, or of strings, is named for that" {
    sercat convert "$CSR" good.npz
    "$PYTHON" - <<'PYTHON'
import numpy
for name, values in ("square", numpy.eye(2)), ("words", list("abcd")):
    numpy.savez(name, **{**numpy.load("good.npz"), "values": values})
PYTHON
    refuses 'values must be one-dimensional, but has rank 2' sercat cat square.npz
    refuses 'values is declared float64, but stored as strings' sercat cat words.npz
}

@test "arrays may have dimension scales, as in NetCDF-4" {
    needs_plugin hdf5
    sercat convert "$CSR" scales.h5
    "$PYTHON" - <<'PYTHON'
import h5py
with h5py.File("scales.h5", "a") as file:
    file.create_dataset("nnz", (4,), "f4").make_scale()
    file["values"].dims[0].attach_scale(file["nnz"])
PYTHON
    assert_entries "$CSR_ENTRIES" scales.h5
}

@test "tensors keep their attributes and children in containers" {
    needs_plugin hdf5 zarr
    jq '.notes = {by: "a lab", ids: [1, 2]}' "$CSR" >one.json
    jq --slurpfile child "$RECORDS" '.child = $child[0]' one.json >two.json
    for target in h5 zarr; do
        succeeds sercat convert two.json out.$target
        succeeds sercat diff two.json out.$target
    done
    assert_entries "$CSR_ENTRIES" out.h5
    refuses '(at .child)' sercat convert out.h5 out.npz
    exits 0 sercat convert out.h5 out.npz --lossy
    succeeds sercat diff one.json out.npz
    refuses '(at .notes)' sercat convert one.json out.npy
}

@test "user data that repeats a name has one list under it" {
    jq -c '.notes = [{"a": 1, "A": 2}] | .b = 3 | .B = 4' "$CSR" | sed 's/"A"/"a"/; s/"B"/"b"/' >twice.json
    assert_at .notes '[{"a":[1,2]}]' twice.json
    assert_at .b '[3,4]' twice.json
    needs_plugin zarr
    mkdir twice.zarr
    echo '{"zarr_format": 2}' >twice.zarr/.zgroup
    echo '{"notes": {"a": 1, "a": 2}}' >twice.zarr/.zattrs
    assert_at . '{"notes":{"a":[1,2]}}' twice.zarr
}

@test "a target for one tensor asks for --path if there is more" {
    jq '{a: ., b: .}' "$CSR" >two.json
    refuses 'there are 2 tensors; choose one with --path' sercat convert two.json out.npy
    jq '{a: ., epoch: 3}' "$CSR" >beside.json
    refuses 'choose it with --path' sercat convert beside.json out.npy
    jq '{runs: {a: .}}' "$CSR" | sercat convert - out.npy
    assert_at '.[0]' '[1.5,0.0,-2.0]' out.npy
}

@test "any view goes into a container and comes back" {
    needs_plugin hdf5 zarr
    jq -c '{z: [1, 2], a: 1, "a/b": [3], ".": {x: [4]}, odd: {"": [5]}, empty: [], none: {},
            inner: {binsparse: 1, "$order": ["x"]}, records: [{m: .}, null], ragged: [[1], []]}' \
        "$CSR" >record.json
    echo '[{"a": 1}, "text"]' >list.json
    echo '{"$value": 1}' >reserved.json
    for name in record list reserved; do
        for target in h5 zarr; do
            succeeds sercat convert $name.json $name.$target
            succeeds sercat diff $name.json $name.$target
            assert_equal "$(sercat cat $name.$target | jq -c keys_unsorted)" \
                "$(jq -c keys_unsorted $name.json)"
        done
    done
}

@test "a record goes into HDF5 even if it has more scalars than a group has room for" {
    needs_plugin hdf5
    seq 70000 | sed 's/.*/"k&":&/' | paste -s -d , | sed 's/.*/{"wide":{&},"w":[1]}/' >wide.json
    succeeds sercat convert wide.json wide.h5
    succeeds sercat diff wide.json wide.h5
    assert_at .w '[1]' wide.h5
}

@test "a Shogun checkpoint returns from a container byte for byte" {
    needs_plugin hdf5 zarr
    for target in h5 zarr; do
        for name in scalars vectors matrices; do
            local sample=$FIXTURES/shogun/$name
            # zarr-python 3 cannot open the long doubles.
            exits 0 sercat convert "$sample.json" $name.$target --lossy
            succeeds sercat diff "$sample.bin" $name.$target
            succeeds sercat convert $name.$target back.bin --like "$sample.json"
            cmp back.bin "$sample.bin"
        done
    done
}

@test "info draws where a sparse matrix is not zero" {
    succeeds sercat info "$CSR"
    assert_contains "$output" '│⡁⠁│'
}
