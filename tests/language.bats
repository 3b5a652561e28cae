#!/usr/bin/env bats
# Declarations: conditions, expressions, type parameters, labels, views, and other forms of cereal.
# shellcheck disable=SC2154,SC2016

load helpers

LANGUAGE=$FIXTURES/language
TREE=(--types "$LANGUAGE/tree.layout.json")
VIEWS=(--types "$LANGUAGE/views.layout.json")

# round_trips BINARY OPTION...: the binary comes back from JSON, XML and the plain view.
round_trips() {
    local format
    for format in json xml plain; do
        sercat convert "$1" text --from binary --to "$format" "${@:2}"
        sercat convert text back.bin "${@:2}" --like "$1"
        cmp back.bin "$1"
        sercat diff text "$1" "${@:2}"
    done
}

# edit FILTER: applies a jq filter to the view of views.bin, and writes edited.bin.
edit() {
    jq "$1" "$LANGUAGE/views.plain.json" >edited.json
    sercat convert edited.json edited.bin "${VIEWS[@]}" --like "$LANGUAGE/views.bin"
}

@test "conditions choose members, each instance has its version, and labels name members" {
    {
        pack '<Q5s IBQ?? B' 5 'b"small"' 1 1 2 0 1 1
        pack '<? ?b b ?b' 0 1 4 5 1 6
        pack '<IBhb BBB b' 2 1 7 8 2 1 9 3
    } >tree.bin
    cmp tree.bin "$LANGUAGE/tree.bin"
    sercat cat tree.bin "${TREE[@]}" >view.json
    assert_same_json view.json "$LANGUAGE/tree.plain.json"
    round_trips tree.bin "${TREE[@]}"
    sercat convert tree.bin tree.json "${TREE[@]}"
    assert_equal "$(jq -c '[(.tree | keys_unsorted), .value0]' tree.json)" \
        '[["isLeaf","value0","value1","value2"],3]'
}

@test "views show members, arrays and tensors" {
    {
        pack '<Q 9b 5b 5b 3b' 4 2 3 0 1 2 3 4 5 6 2 1 1 7 8 1 2 2 9 10 0 5 0
        pack '<3b4f' 2 1 0 1 2 3 4
        pack '<II 3B2f2B3B I' 0 0x80000001 3 2 2 1.5 2.5 2 0 0 1 2 1
        pack '<Q ?IBQs ? ?BQs' 3 1 4 11 1 'b"a"' 0 1 12 1 'b"b"'
        pack '<Q IQ3sBb IQ4sBBb' 2 0x80000001 3 'b"dot"' 1 1 0x80000002 4 'b"line"' 1 1 2
    } >views.bin
    cmp views.bin "$LANGUAGE/views.bin"
    sercat cat views.bin "${VIEWS[@]}" >view.json
    assert_same_json view.json "$LANGUAGE/views.plain.json"
    round_trips views.bin "${VIEWS[@]}"
    succeeds sercat convert views.bin - --to mtx --path .sparse "${VIEWS[@]}"
    assert_contains "$output" $'3 2 2\n' $'\n3 1 1.5' $'\n1 2 2.5'
}

@test "an edited view gives its counts and shapes, and the sample the rest" {
    edit '.dense = [[[1], [2], [3]], [4], [5, 6, 7], []] | .notes = ["c"]
        | .sparse = [[0, 0, 9], [8, 0, 0]] | .shapes[1].value = []'
    {
        pack '<Q 6b 4b 6b 3b' 4 3 1 0 1 2 3 1 1 1 4 1 3 2 5 6 7 0 5 0
        pack '<3b4f' 2 1 0 1 2 3 4
        pack '<II 3B2f2B4B I' 0 0x80000001 2 3 2 8 9 1 0 0 1 1 2 1
        pack '<Q ?IBQs' 1 1 4 11 1 'b"c"'
        pack '<Q IQ3sBb IQ4sBB' 2 0x80000001 3 'b"dot"' 1 1 0x80000002 4 'b"line"' 1 0
    } | cmp - edited.bin
}

@test "a view that leaves a hidden member open is refused" {
    refuses "the view of Note hides stamp; the --like sample does not tell (at .notes[3])" \
        edit '.notes += ["c"]'
    refuses "can save this value in several ways" edit '.dense += [[1, 2]]'
    refuses "the --like sample has another form here (at .dense[1])" edit '.dense[1] = [[7], [8]]'
    refuses "expected 3 items like the first list, found [1 item] (at .dense[0][1])" \
        edit '.dense[0][1] = [2]'
    refuses "300 is out of range for int8 (at .dense[0][1][2])" edit '.dense[0][1][2] = 300'
    refuses "--like" sercat convert "$LANGUAGE/views.plain.json" out.bin "${VIEWS[@]}"
}

@test "a view is printed and compared without a sample" {
    succeeds sercat diff "$LANGUAGE/tree.plain.json" "$LANGUAGE/tree.bin" "${TREE[@]}"
    succeeds sercat diff "$LANGUAGE/views.plain.json" "$LANGUAGE/views.bin" "${VIEWS[@]}"
}

@test "text without bookkeeping is told from a view" {
    echo '{"root": {"members": [["grid", "Grid"]], "view": {"member": "grid"}}, "custom_types": {
        "Grid": {"members": [["n", "uint8"], ["cells", "vector[int8]"]],
                 "view": {"array": "cells", "shape": ["n", 2]}}}}' >types.json
    pack '<BQ4b' 2 4 1 2 3 4 >grid.bin
    succeeds sercat cat -c grid.bin --types types.json
    assert_output '[[1,2],[3,4]]'
    round_trips grid.bin --types types.json
    echo '{"any name": {"n": 1, "cells": [5, 6]}}' >renamed.json
    succeeds sercat cat -c renamed.json --types types.json
    assert_output '[[5,6]]'
    sed s/6/600/ renamed.json >bad.json
    refuses "600 is out of range" sercat cat bad.json --types types.json
    sed s/1/3/ renamed.json >bad.json
    refuses "needs 6 items in cells, which has 2" sercat cat bad.json --types types.json
    echo '[[1, 2, 3]]' >wide.json
    refuses "a length of 2 along axis 1, found 3" sercat convert wide.json out.bin --types types.json
}

@test "a view that is as long as the binary is still text" {
    echo '{"root": {"members": [["v", "array[int16,3]"]], "view": {"member": "v"}}}' >types.json
    printf '[1,2]\n' >short.json
    refuses "found 2 items" sercat cat short.json --types types.json
}

@test "namesakes in a branch are one list only when both are saved" {
    declare_types '["x", "int8"], {"if": "x", "then": [["x", "int8"]], "else": [["y", "int8"]]},
        {"if": "x == 2", "then": [["z", "vector[int8]"]], "else": [["z", "int8"]]}'
    pack '<bbQbb' 1 2 2 3 4 >both.bin
    succeeds sercat cat -c both.bin --types types.json
    assert_output '{"x":[1,2],"z":[3,4]}'
    round_trips both.bin --types types.json
    pack '<bbb' 0 2 3 >one.bin
    round_trips one.bin --types types.json
}

@test "expressions have C's precedence, and checked arithmetic" {
    pack '<Qb' '2**64-1' -7 >in.bin
    while IFS=';' read -r expression message; do
        declare_types '["big", "uint64"], ["a-b", "int8"], {"require": "'"$expression"'"}'
        if [[ $message ]]; then
            refuses "$message" sercat cat in.bin --from binary --types types.json
        else
            succeeds sercat cat in.bin --from binary --types types.json
        fi
    done <<'CASES'
1 + 2 * 3 == 7 && (1 + 2) * 3 == 9 && 8 - 2 - 1 == 5
-7 / 2 == -3 && !0 && !(1 > 1) && 1 >= 1 && 0 || 1
big == 18446744073709551615 && big > -1 && big - big == 0
0 > a-b
1 || 1 / 0
big < 10;offset 0: the root requires big < 10: big is 18446744073709551615
big + 1;big + 1 is too large for 64 bits
big * big;is too large for 64 bits
0 - big;is too large for 64 bits
1 / (big - big);divides by zero
CASES
}

@test "a value without a case, or out of range, is a fault with its place" {
    sed s/small/other/ "$LANGUAGE/tree.bin" >other.bin
    refuses 'offset 0: the root has no case for this value of kind: kind is "other"' \
        sercat cat other.bin --from binary "${TREE[@]}"
    jq '.flags.held = []' "$LANGUAGE/tree.plain.json" >short.json
    refuses "flags.held[index] is out of range" sercat cat short.json "${TREE[@]}"
    jq '.flags.held = null' "$LANGUAGE/tree.plain.json" >null.json
    refuses "flags.held is null" sercat cat null.json "${TREE[@]}"
    jq '.tree.right.value = "x"' "$LANGUAGE/tree.plain.json" >wrong.json
    refuses "(at .tree.right.value)" sercat cat wrong.json "${TREE[@]}"
    declare_types '["count", "int32"], ["extras", "vector[Empty]"]' '"Empty": []'
    pack '<iQ' 2 '2**40' >count.bin
    refuses "offset 4" sercat cat count.bin --types types.json
    assert_contains "$stderr" "(at .extras)"
}

@test "validate gives the line and cause of what --types refuses" {
    while IFS=';' read -r definition message; do
        printf '{"root": [], "custom_types": {"P[T]": [["x", "T"]],\n%s}}' "$definition" >types.json
        exits 1 sercat validate types.json
        assert_contains "$output" "types.json:2:" "$message"
        refuses "$message" sercat cat "$LANGUAGE/tree.bin" --types types.json
    done <<'CASES'
"A": [{"if": "later", "then": []}, ["later", "bool"]];"later", which is no earlier member
"A": [{"if": "version", "then": []}];not "versioned"
"A": [{"if": "1 +", "then": []}];at the end of "1 +"
"A": [{"if": "1 = 1", "then": []}];expected an operator before "= 1"
"A": [{"if": "1", "than": []}];did you mean then?
"A": [["s", "string"], {"require": "s == 1"}];s, which is no integer
"A": [["p", "P[int8]"], {"require": "p.y"}];P[int8] has no member saved as y
"A": [["n", "int8"], {"switch": "n", "cases": {"one": []}}];the case "one" is no integer
"A": [["n", "int8"], {"type": "int8", "label": "n"}];also that of another member
"A": ["repeat[int8,1-2]"];is negative
"A": ["P"];expected P[T]
"A": ["P[int8,int8]"];expected P[T]
"A[T,T]": [];distinct names
"Unused[T]": ["vector[U]"];unknown type U
"A[T]": ["vector[A[pair[T,T]]]"];ever new arguments
"A[T]": ["vector[A[list[T]]]", "vector[A[set[T]]]"];ever new arguments
"A": {"members": [], "view": {"member": "x"}};"x", which is no member
"A": {"members": [["x", "int8"]], "view": {"array": "x", "shape": [1]}};but x is int8
"A": {"members": [["x", "set[int8]"]], "view": {"array": "x"}};needs "shape"
CASES
    echo '{"root": [["n", "uint64"], ["x"]]}' >types.json
    exits 1 sercat validate types.json
    echo '{"root": ["int8"], "include": ["nothing"]}' >types.json
    exits 1 sercat validate types.json
    assert_contains "$output" 'cannot include "nothing"'
}

@test "one C++ type has one version, however its arguments are spelled" {
    declare_types '"V[double]", "V[ float64 ]", "V[vector[int8]]", "V[list[int8]]"' \
        '"V[T]": {"versioned": true, "members": []}'
    pack '<3I' 1 2 3 >in.bin
    sercat convert in.bin out.json --types types.json
    assert_equal "$(jq -c '[.[].cereal_class_version]' out.json)" "[1,null,2,3]"
}

@test "a count may be a member of any name, and a class may be called old_bitset" {
    declare_types '["-n (1)", "int8"], ["x", "repeat[int8, 2 * -n (1)]"]'
    pack '<3b' 1 3 4 >in.bin
    succeeds sercat cat -c in.bin --types types.json
    assert_output '{"-n (1)":1,"x":[3,4]}'
    declare_types '"old_bitset"' \
        '"old_bitset": {"versioned": true, "members": [["version", "int8"], ["x", "repeat[int8,version]"]]}'
    pack '<I3b' 9 2 3 4 >in.bin
    succeeds sercat cat -c in.bin --types types.json
    assert_output '{"value0":{"version":2,"x":[3,4]}}'
}

@test "boost::variant" {
    declare_types '["bv", "boost::variant[int32,string]"]'
    sercat convert "$LANGUAGE/boost_variant.bin" out.json --types types.json
    cmp out.json "$LANGUAGE/boost_variant.json"
    round_trips "$LANGUAGE/boost_variant.bin" --types types.json
    declare_types '["bv", "variant[int32,string]"]'
    exits 0 sercat convert "$LANGUAGE/boost_variant.json" out.bin --types types.json
    assert_contains "$stderr" "declare a boost::variant"
    cmp out.bin "$LANGUAGE/boost_variant.bin"
}

@test "a list as the root" {
    echo '{"root": "vector[int32]"}' >types.json
    sercat convert "$LANGUAGE/rootlist.bin" out.json --types types.json
    cmp out.json "$LANGUAGE/rootlist.json"
    round_trips "$LANGUAGE/rootlist.bin" --types types.json
    declare_types '"vector[int32]"'
    sercat convert "$LANGUAGE/rootlist.json" out.bin --types types.json
    cmp out.bin "$LANGUAGE/rootlist.bin"
}

@test "sizes of 32 bits" {
    declare_types '["v", "vector[int32]"]'
    refuses '"size_type": "uint32"' sercat cat "$LANGUAGE/sizes.bin" --types types.json
    echo '{"size_type": "uint32", "root": [["v", "vector[string]"]]}' >types.json
    pack '<IIsI' 2 1 'b"a"' 0 >strings.bin
    succeeds sercat cat -c strings.bin --types types.json
    assert_output '{"v":["a",""]}'
    round_trips strings.bin --types types.json
    pack '>BIIs' 0 1 1 'b"a"' >big-endian.pbin
    succeeds sercat info --offsets --json big-endian.pbin --types types.json
    assert_equal "$(jq -c '.offsets[1] | [.end, .type, .value]' <<<"$output")" '[5,"uint32",1]'
}

@test "bitsets from before cereal 1.2" {
    declare_types '["bits", "bitset[8]"]'
    succeeds sercat cat -c "$LANGUAGE/bitset.bin" --types types.json
    assert_output '{"bits":{"type":0,"data":5}}'
    declare_types '["bits", "old_bitset[8]"]'
    round_trips "$LANGUAGE/bitset.bin" --types types.json
    pack '<BQ8s' 2 8 'b"10000001"' >digits.bin
    round_trips digits.bin --types types.json
    pack '<BQ' 0 256 >wide.bin
    refuses "out of range for 8 bits" sercat cat wide.bin --from binary --types types.json
}

@test "a member that its condition rules out is refused as such" {
    echo '{"root": [["has", "bool"], {"if": "has", "then": [["x", "int8"]]}]}' >types.json
    echo '{"has": false, "x": 1}' >in.json
    refuses "the member x is ruled out by the earlier members" sercat cat in.json --types types.json
}
