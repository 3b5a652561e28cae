#!/usr/bin/env bats
# Data that are read on demand and in pieces.
# shellcheck disable=SC2154

load helpers

# rows COMMAND ARGUMENT...: sercat on the files of generators/rows_plugin.c. A piece is 4 MB.
rows() {
    [[ -e rows.so ]] ||
        cc -std=c11 -shared -fPIC -I"$SOURCE/src" -o rows.so "$SOURCE/tests/generators/rows_plugin.c"
    sercat "$1" --plugin ./rows.so --from rows "${@:2}"
}

@test "an array that is not asked for is not read" {
    echo 1000000000000 1 0 >huge
    succeeds rows cat --path .note huge
    assert_output 7
    refuses "--max-size" rows info huge
}

@test "the pieces of an array join up, whatever their size" {
    echo 600000 7 600000 >a
    echo 600001 100000 600001 >b
    rows cat -c a >a.json
    rows convert a a.rows
    "$PYTHON" -c '
import json, numpy
rows = numpy.arange(600000.0)[:, None] * [1, -1]
assert (json.load(open("a.json"))["rows"] == rows).all()
assert (numpy.fromfile("a.rows").reshape(-1, 2) == rows).all()'
    succeeds rows cat -c --path '.rows[599999]' a
    assert_output '[599999.0,-599999.0]'
    succeeds rows info a
    assert_contains "$output" -599999
    exits 1 rows diff --json a b
    assert_equal "$(jq -c '[.kind, .count]' <<<"$output")" '["shape",0]'
}

@test "a piece that cannot be read is an error, and leaves no file" {
    echo 600000 1 599999 >damaged
    echo 600000 1 600000 >sound
    local message="damaged: a row is damaged (at .rows)"
    refuses "$message" rows cat damaged
    refuses "$message" rows info damaged
    refuses "$message" rows diff sound damaged
    refuses "$message" rows convert damaged out.json
    refuses "$message" rows convert damaged out.rows
    refuses "$message" rows convert --path .rows damaged out.npy
    assert_equal "$(ls -A)" $'damaged\nrows.so\nsound'
    exits 1 rows validate damaged
}
