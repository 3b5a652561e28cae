#!/usr/bin/env bats
# Several documents in one file, and files that sercat cannot read.
# shellcheck disable=SC2154

load helpers

@test "JSON Lines are one list with --many, which the refusal names" {
    printf '\xef\xbb\xbf{"loss": 0.5, "note": "} ]"}\r\n\r\n{"loss": NaN} // late\n[1]"two"3 -4.5e1\nnull' >log.jsonl
    refuses --many sercat cat log.jsonl
    succeeds sercat cat -c --many log.jsonl
    assert_output '[{"loss":0.5,"note":"} ]"},{"loss":"NaN"},[1],"two",3,-45.0,null]'
    succeeds sercat convert --many log.jsonl list.json
    succeeds sercat cat -c list.json --path '.[0].loss'
    assert_output 0.5
}

@test "one document is a list of one" {
    echo '[1]' >one.json
    succeeds sercat cat -c --many one.json
    assert_output '[[1]]'
}

@test "a fault is reported with its line and its document" {
    printf '{"a": 1}\n{"a": 2}\n{"a": x}\n' >bad.jsonl
    refuses "bad.jsonl:3:" sercat cat --many bad.jsonl
    assert_contains "$stderr" "(at .[2].a)"
    printf '{"a": 1}\n{"a": 2' >cut.jsonl
    refuses "cut short" sercat cat --many cut.jsonl
    printf '{"a": 1}\n}' >stray.jsonl
    refuses "stray.jsonl:2:" sercat cat --many stray.jsonl
}

@test "appended archives each have their own pointers, in every format" {
    local sample=$FIXTURES/cereal/pointers
    sercat cat "$sample.json" |
        jq '[range(2) as $i | walk(if type == "object" and has("$ref") then ."$ref" |= ".[\($i)]" + . else . end)]' >expected.json
    grep -q '"\.\[1\]\.' expected.json
    for extension in json xml bin pbin; do
        cat "$sample.$extension"{,} >twice
        refuses --many sercat cat --types "$sample.layout.json" twice
        sercat cat --many --types "$sample.layout.json" twice | jq . >view.json
        assert_same_json view.json expected.json
    done
}

@test "arrays that NumPy saved into one file are a list" {
    "$PYTHON" -c 'import numpy
with open("two.npy", "wb") as file:
    for array in numpy.arange(3), numpy.zeros(0), numpy.ones((1, 2)): numpy.save(file, array)'
    refuses --many sercat cat two.npy
    succeeds sercat cat -c --many two.npy
    assert_output '[[0,1,2],[],[[1.0,1.0]]]'
    refuses truncated sercat cat --many <(head -c -1 two.npy)
}

@test "each document gets the schema that fits it" {
    cat "$FIXTURES"/shogun/readme.json "$FIXTURES"/cereal/simple.json >mixed.json
    sercat cat --many mixed.json --path '.[0]' >first.json
    sercat cat "$FIXTURES/shogun/readme.json" | cmp - first.json
}

@test "a declaration of no bytes does not make --many go on for ever" {
    echo '{"root": [["a", "array[int32, 0]"]]}' >types.json
    printf '\2\0' >a.bin
    refuses "takes no bytes" sercat cat --many --from binary --types types.json a.bin
}

@test "a format that is not read is called by its name, and validate cannot judge it" {
    called() {
        printf '%b' "$2" >file
        refuses "$1" sercat cat file
        [[ $stderr != *--types* ]]
        exits 2 sercat validate --json file
        assert_contains "$output" '"valid":null'
    }
    called "MATLAB 5" 'MATLAB 5.0 MAT-file, Platform: posix\0\0'
    called "classic NetCDF" 'CDF\01\0\0\0\0'
    called "Git LFS" 'version https://git-lfs.github.com/spec/v1\noid sha256:87428f\nsize 4\n'
    called Harwell-Boeing 'Title   0\n  4  1  1  2\nRUA   3  3  4  0\n(40I2) (40I2) (3E25.16)\n'
    called Harwell-Boeing '1138 BUS\r\n  4  1  1  2\r\nrsa   3  3  4  0\r\n(40I2) (40I2)\r\n'
    called "C++ source" '#pragma once\nclass A {};\n'
    called "C++ source" '\xef\xbb\xbf// A game.\n/* Its world. */\n#include <vector>\n'
}

@test "validate cannot judge a binary without its types, but an empty file is a fault" {
    printf '\377\376\375\374\0\0\0\0\0' >unknown.bin
    exits 2 sercat validate --json unknown.bin
    assert_contains "$output" '"valid":null'
    : >empty
    exits 1 sercat validate empty
}

@test "JSON may have a DEL byte near its start" {
    printf '["a\177b"]' >a.json
    succeeds sercat cat -c a.json
    assert_equal "$(jq -j '.[0]' <<<"$output")" $'a\177b'
}
