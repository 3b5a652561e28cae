#!/usr/bin/env bats
# Binsparse's custom types: arrays in them, members without names, and checks against a declaration.
# shellcheck disable=SC2154,SC2016

load helpers

setup() {
    common_setup
    needs_plugin hdf5
}

# tensor FILE DTYPE CUSTOM_TYPES: writes a vector of two values of the type cell, with h5py.
tensor() {
    python h5py,json <<PYTHON
with h5py.File("$1", "w") as file:
    values = np.zeros(2, $2)
    values[1:] = np.ones(1, $2)
    file["values"] = values
    file.attrs["binsparse"] = json.dumps({"binsparse": {"version": "0.1.0", "format": "DVEC", "shape": [2],
        "number_of_stored_values": 2, "data_types": {"values": "cell"}, "custom_types": $3}})
PYTHON
}

@test "a member may be an array, also of arrays and of records" {
    tensor in.h5 '[("tag", "u1"), ("m", "f8", (2, 3)), ("ends", [("on", "u1"), ("x", ">f4")], 2)]' \
        '{"cell": [["tag", "uint8"], ["m", "array[array[float64,3],2]"], ["ends", "array[end,2]"]],
          "end": [["on", "bint8"], ["x", "float32"]]}'
    succeeds sercat cat -c in.h5 --path '.arrays.values[1]'
    assert_output '{"tag":1,"m":[[1.0,1.0,1.0],[1.0,1.0,1.0]],"ends":[{"on":true,"x":1.0},{"on":true,"x":1.0}]}'
    for target in json xml npz; do
        succeeds sercat convert in.h5 out.$target
        succeeds sercat convert out.$target $target.h5 --layout CVEC
        succeeds sercat diff in.h5 $target.h5
    done
    python h5py <<'PYTHON'
values = h5py.File("json.h5")["values"][:]
assert values.dtype.itemsize == 72 and values["m"].shape == (1, 2, 3) and values["ends"]["x"].tolist() == [[1, 1]]
PYTHON
    succeeds sercat types in.h5 --offsets
    assert_equal "$(jq -c '.[] | [.size, .offsets, .stored_size, .stored_offsets]' <<<"$output")" \
        $'[72,[0,8,56],59,[0,1,49]]\n[8,[0,4],5,[0,1]]'
    jq '.arrays.values[1].m[0] |= .[1:]' out.json >short.json
    refuses "expected a list of 3" sercat cat short.json
}

@test "an array must be stored as it is declared" {
    tensor long.h5 '[("p", "f8", 3)]' '{"cell": [["p", "array[float64,2]"]]}'
    refuses "declared array[float64,2], but stored as array[float64,3]" sercat cat long.h5
    tensor other.h5 '[("p", "i8", 2)]' '{"cell": [["p", "array[float64,2]"]]}'
    refuses "an item of member p of values is declared float64, but stored as int64" sercat cat other.h5
    tensor empty.h5 '[("p", "f8")]' '{"cell": [["p", "array[float64,0]"]]}'
    refuses "must be at least 1" sercat cat empty.h5
    tensor named.h5 '[("p", [("x", "f8")])]' '{"cell": [["p", "array"]], "array": [["x", "float64"]]}'
    succeeds sercat validate named.h5
}

@test "members without names match any, and a conversion keeps the stored names" {
    tensor in.h5 '[("weight", "f4"), ("flag", "u1")]' '{"cell": ["float", "bint8"]}'
    succeeds sercat cat -c in.h5 --path '.arrays.values[1]'
    assert_output '{"v1":1.0,"v2":true}'
    succeeds sercat convert in.h5 out.h5
    python h5py <<<'assert h5py.File("out.h5")["values"].dtype.names == ("weight", "flag")'
}

@test "types prints those of a descriptor alone, and derives them from an array of records" {
    local descriptor='{"version": "0.1", "format": "DVEC", "shape": [4], "number_of_stored_values": 4,
                       "custom_types": {"cell": ["float", "int32"]}, "data_types": {"values": "cell"}}'
    for text in "{\"binsparse\": $descriptor}" "$descriptor"; do
        succeeds sercat types - <<<"$text"
        assert_equal "$(jq -c . <<<"$output")" '{"custom_types":{"cell":["float","int32"]}}'
    done
    python h5py <<'PYTHON'
cells = np.zeros(2, [("id", "u1"), ("pos", "f8", 3), ("name", "S4")])
np.save("in.npy", cells)
with h5py.File("in.h5", "w") as file:
    file["cells"], file["numbers"], file["g/others"] = cells, [1], np.zeros(1, [("x", "f4")])
PYTHON
    refuses "choose one with --path" sercat types in.h5
    for operands in in.npy "in.h5 --path .cells"; do
        # shellcheck disable=SC2086
        succeeds sercat types $operands
        assert_equal "$(jq -c .custom_types <<<"$output")" \
            '{"record1":[["id","uint8"],["pos","array[float64,3]"],["name","bytes[4]"]]}'
    done
    succeeds sercat types in.h5 --path .cells --offsets
    assert_equal "$(jq -c '.record1 | [.size, .stored_size]' <<<"$output")" '[40,29]'
}

@test "a declaration without a root checks the custom types of the same names" {
    tensor in.h5 '[("w", "f4"), ("id", "i8"), ("p", "f8", 2)]' \
        '{"cell": [["w", "float32"], ["id", "int64"], ["p", "array[float64,2]"]]}'
    declares() {
        printf '{"custom_types": {"%s": [%s]}}' "${2-cell}" "$1" >types.json
    }
    declares '"float", ["id", "longlong"], ["p", "array[double,2]"]'
    succeeds sercat validate in.h5 --types types.json
    assert_same_view in.h5 in.h5 --types types.json
    declares '["weight", "float32"], ["id", "uint64"], ["p", "array[float64,3]"]'
    exits 1 sercat validate in.h5 --types types.json
    assert_contains "$output" 'member 1 of cell is "weight" in the declaration, but "w" in the tensor' \
        "member id of cell is uint64 in the declaration, but int64" "member p of cell is array[float64,3]"
    declares '"float"'
    refuses "cell has 1 members in the declaration, but 3" sercat cat in.h5 --types types.json
    declares '"float"' other
    refuses "here is one called cell" sercat cat in.h5 --types types.json
    echo '{"a": 1}' >plain.json
    refuses 'has no "root"' sercat cat plain.json --types types.json
}
