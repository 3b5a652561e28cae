#!/usr/bin/env bats
# sercat validate: its report and its statuses.
# shellcheck disable=SC2154

load helpers

CEREAL=$FIXTURES/cereal
SIMPLE=(--types "$CEREAL/simple.layout.json")

@test "each sound file gets one line" {
    cat "$FIXTURES/shogun/vectors.bin" >model.bin
    cat "$CEREAL/checkpoint.layout.json" >types.json
    succeeds sercat validate model.bin types.json - <"$CEREAL/pointers.json"
    assert_output <<'OUTPUT'
model.bin: valid
types.json: valid declaration
<stdin>: valid
OUTPUT
}

@test "every fault against a declaration has its position and path" {
    printf '{"id": 2147483648,\n"label": 5,\n"origin": {"x": 1.5, "z": 0},\n"counts": [1, true]}' >a
    exits 1 sercat validate a "${SIMPLE[@]}"
    assert_equal "$stderr" ""
    assert_output <<'OUTPUT'
a:1:8: 2147483648 is out of range for int32 (at .id)
a:2:10: expected a string, found 5 (at .label)
a:3:11: the member y is missing from Point (at .origin.y)
a:3:27: the member z is not declared in Point (at .origin.z)
a:4:15: expected int32, found true (at .counts[1])
a: invalid, 5 faults
OUTPUT
}

@test "faults behind pointers have the paths of the view" {
    jq '.head.ptr_wrapper.data.value = "x" | .tail.ptr_wrapper.id = 9' "$CEREAL/pointers.json" >a
    exits 1 sercat validate a --types "$CEREAL/pointers.layout.json"
    assert_contains "$output" "(at .head.value)" "pointer id 9 is not defined (at .tail)" "2 faults"
}

@test "an undefined polymorphic id is found without a declaration" {
    jq '.shapes[2].polymorphic_id = 7' "$CEREAL/polymorphic.json" >a
    exits 1 sercat validate a
    assert_contains "$output" "polymorphic id 7" "(at .shapes[2])"
}

@test "every fault of a declaration is listed" {
    echo '{"root": ["int24", "A"], "custom_types": {"A": ["A"], "string": []}}' >a
    exits 1 sercat validate a
    assert_contains "$output" "(at .root[0])" "contains itself" '"string"' \
        "a: invalid declaration, 3 faults"
}

@test "a Binsparse descriptor needs no arrays" {
    echo '{"binsparse": {"version": "0.1", "format": "DVEC", "shape": [2],
        "number_of_stored_values": 2, "data_types": {"values": "pair"},
        "custom_types": {"pair": ["float", "bint8"]}}}' >good
    succeeds sercat validate good
    sed 's/"bint8"/"string"/' good >bad
    exits 1 sercat validate bad
    assert_contains "$output" "unknown type string"
}

@test "bad syntax is a fault, and an absent file or a limit is trouble" {
    exits 1 sercat validate "$CEREAL/simple.unclosed.json"
    exits 2 sercat validate absent.json "$CEREAL/simple.json"
    assert_contains "$stderr" "absent.json"
    assert_output "$CEREAL/simple.json: valid"
    head -c 20000 /dev/zero | tr '\0' '[' >deep.json
    refuses "nesting" sercat validate deep.json
}

@test "a departure is a warning, and a fault under --strict" {
    view=("$CEREAL/pointers.plain.json" --types "$CEREAL/pointers.layout.json")
    succeeds sercat validate "${view[@]}"
    assert_contains "$output" "warning: this is a plain view" ": valid, 1 warning"
    exits 1 sercat validate --strict "${view[@]}"
    assert_contains "$output" ": invalid, 1 fault"
}

@test "--json prints a line for each file" {
    jq -c '.id = "x"' "$CEREAL/simple.json" >a.json
    cat "$CEREAL/simple.bin" - <<<"" >b.bin
    cat "$CEREAL/simple.xml" >c.xml
    exits 2 sercat validate --json a.json b.bin c.xml d.bin "${SIMPLE[@]}"
    assert_output <<'OUTPUT'
{"file":"a.json","valid":false,"faults":[{"message":"expected int32, found \"x\"","path":".id","line":1,"column":7,"offset":6}],"warnings":[]}
{"file":"b.bin","valid":false,"faults":[{"message":"1 byte left over after the last declared member; for appended archives, give --many","offset":53}],"warnings":[]}
{"file":"c.xml","valid":true,"faults":[],"warnings":[]}
{"file":"d.bin","valid":null,"faults":[],"warnings":[]}
OUTPUT
}

@test "an ordinary document with a root is no declaration" {
    local document
    while read -r document; do
        echo "$document" >a
        succeeds sercat validate a
        assert_output "a: valid"
    done <<'CASES'
{"root": "/srv/[x]"}
{"root": "src", "include": ["*.c"]}
{"roots": ["src"], "include": ["*.c"]}
{"root": ["a"], "description": "x"}
{"root": [["a", 1], ["b", 2]]}
{"root": [{"type": "dir", "label": "x"}]}
{"root": {"members": ["ann", "bob"]}}
CASES
}

@test "a declaration needs no custom_types to be known as one" {
    local document
    while read -r document; do
        echo "$document" >a
        succeeds sercat validate a
        assert_output "a: valid declaration"
    done <<'CASES'
{"root": "vector[int32]"}
{"root": ["uint8"], "description": "x"}
{"root": [["m", "GMM"]], "include": ["mlpack"]}
{"root": [{"type": "int8", "label": "x"}]}
{"roots": {"a": {"members": [["x", "int8"]]}}}
CASES
}

@test "a guess does not make a binary valid" {
    printf '\377\376\375\374\373' >a.bin
    exits 2 sercat validate --json --guess a.bin
    assert_equal "$(jq .valid <<<"$output")" null
    assert_contains "$stderr" "checks nothing"
}

@test "a binary that only begins like Shogun's is not judged" {
    printf '\1\0\0\0\1\0\0\0\1\377\377\0\0' >a.bin
    exits 2 sercat validate --json a.bin
    assert_equal "$(jq .valid <<<"$output")" null
    assert_contains "$stderr" "the format is not recognised" "--guess"
    printf '\1\0\0\0\1\0\0\0\1' | cat - a.bin >b.bin
    exits 1 sercat validate b.bin
}
