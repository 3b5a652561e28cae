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

@test "log goes on after a snapshot with a piece that cannot be read" {
    echo 600000 1 599999 >damaged
    echo 600000 1 600000 >sound
    refuses "damaged: a row is damaged (at .rows)" rows log --json sound damaged sound
    assert_equal "$(jq -sc 'map(.error // .changes)' <<<"$output")" '[null,"a row is damaged",0]'
    exits 2 rows log --json --path '.rows[-1]' damaged sound
    assert_equal "$(jq -sc 'map(.error // .value)' <<<"$output")" '["a row is damaged",[599999,-599999]]'
}

@test "log finds the number that became NaN in a later piece" {
    "$PYTHON" -c 'import numpy
w = numpy.zeros(1200000)
w[[3, 600000]] = -numpy.inf
numpy.savez_compressed("s1", w=w[:-1])
w[1100000] = numpy.nan
numpy.savez_compressed("s2", w=w)'
    succeeds sercat log --json 's{}.npz'
    assert_equal "$(jq -sc 'map([.nonfinite_at, .became_nonfinite_at])' <<<"$output")" \
        '[[".w[3]",null],[".w[1100000]",".w[1100000]"]]'
}

# make_list STEM [EDIT]: see long_lists.py.
make_list() {
    "$PYTHON" "$SOURCE/tests/long_lists.py" "$@"
}

typed() {
    sercat "$1" --types types.json "${@:2}"
}

@test "a long list of records goes from any encoding to any other, on any number of threads" {
    make_list a
    sercat convert a.json a.xml
    sed 's/$/\r/' a.xml >crlf.xml
    for input in a.bin a.be.pbin a.json a.xml crlf.xml; do
        for threads in 1 3; do
            succeeds typed convert --threads $threads $input out.bin
            cmp out.bin a.bin
            succeeds typed convert --threads $threads $input out.xml
            cmp out.xml a.xml
        done
        typed convert $input out.json
        assert_same_json out.json a.json
        typed cat $input >view.json
        assert_same_json view.json a.plain.json
    done
    succeeds typed convert a.plain.json out.bin --like a.bin
    cmp out.bin a.bin
}

@test "a long list takes little memory, from text too" {
    make_list a
    sercat convert a.json a.xml
    refuses "--max-size" sercat info --max-size 2M a.json
    for input in a.bin a.json a.xml; do
        succeeds typed info --max-size 2M $input
        succeeds typed diff --max-size 2M $input a.bin
        succeeds typed convert --max-size 2M $input out.json
        succeeds typed cat --max-size 2M -c --path '.rows[7001].value.point' $input
        assert_output '[1750.25,1750.25]'
        succeeds typed cat --max-size 2M --path '.rows[].key' $input
        assert_output "$(seq 0 7999)"
    done
}

@test "info sums up every piece of a long list" {
    make_list a
    typed info --json a.bin >info.json
    assert_equal "$(jq -c '.. | objects | select(.path == ".rows[].key") | [.min, .max, .mean]' \
        info.json)" '[0,7999,3999.5]'
}

@test "diff finds in long lists what it finds in their plain views" {
    make_list a
    for edit in 'rows[10]["value"]["name"] += "!"; rows[7999]["value"]["pair"][1] = 5' \
        'del rows[7000:]' 'del rows[6000]'; do
        make_list b "$edit"
        exits 1 sercat diff --json a.plain.json b.plain.json
        expected=$(jq -ce '[.kind, .path, .key]' <<<"$output")
        exits 1 typed diff --json a.bin b.bin
        assert_equal "$(jq -c '[.kind, .path, .key]' <<<"$output")" "$expected"
    done
    make_list b 'rows.insert(0, rows.pop())'
    succeeds typed diff a.bin b.bin
    make_list b 'rows[4000]["value"]["pair"][0] = 9'
    exits 1 typed diff a.bin b.json
    assert_contains "$output" ".rows[4000].value.pair"
}

@test "log finds a value that is not finite in a long list" {
    make_list a
    make_list b 'rows[7001]["value"]["point"][1] = float("inf")'
    succeeds typed log --json a.bin b.bin
    assert_contains "$output" '.rows[7001].value.point[1]'
}

@test "a fault deep in a long list is reported with its path" {
    make_list a
    sed 's/"key": 7000,/"key": -1,/' a.json >range.json
    refuses "(at .rows[7000].key)" typed cat --path .title range.json
    exits 1 typed validate range.json
    sed 's/"key": 7000,/"key": 7000 x,/' a.json >syntax.json
    refuses "(at .rows[7000]" typed cat --path .title syntax.json
    exits 1 typed validate syntax.json
    head -c -30 a.bin >cut.bin
    refuses "(at .rows[7999]" typed cat --path .title cut.bin
    make_list nul 'rows[7000]["value"]["name"] = "a\0b"'
    refuses "NUL in a string; --lossy allows it (at .rows[7000].value.name)" \
        typed convert nul.bin out.xml
}

@test "a long list keeps the names that text gives to unnamed members" {
    echo '{"root": [["v", "vector[P]"]], "custom_types": {"P": ["int32"]}}' >types.json
    "$PYTHON" -c 'import json; print(json.dumps({"v": [{"value0": 1}] * 20000 + [{"x": 2}]}))' >a.json
    typed convert a.json out.json
    assert_same_json out.json a.json
}

@test "a comma too many in a long list is a fault, wherever the list is cut" {
    echo '{"root": [["v", "vector[string]"]]}' >types.json
    "$PYTHON" -c 'print("{\"v\": [" + "\"text\"," * 30000 + " " * 1000 + "]}")' >a.json
    refuses "no comma may follow the last item" typed cat a.json
}

@test "a list of std::array is a matrix, from a binary and from long text" {
    echo '{"root": [["v", "vector[array[float64,2]]"]]}' >types.json
    seq 20000 | sed 's/.*/[&.5,-1.0]/' | paste -sd, | sed 's/.*/{"v":[&]}/' >a.json
    typed convert a.json a.bin
    for input in a.bin a.json; do
        typed convert $input out.safetensors
        sercat cat -c out.safetensors | cmp - a.json
        typed convert --path .v $input out.mtx
        sercat convert out.mtx out.npy
        sercat cat -c out.npy | cmp - <(sercat cat -c --path .v a.json)
        assert_equal "$(typed cat --entries $input | tail -n 2)" $'[19999,0,20000.5]\n[19999,1,-1.0]'
    done
}

@test "a list that proves too short to be deferred leaves nothing behind" {
    "$PYTHON" -c 'import json, struct
types = {f"C{i}": [] for i in range(2000)}
types["Row"] = [["p", "unique_ptr[int8]"], ["texts", "vector[string]"]]
json.dump({"root": [["v", "vector[Row]"]], "custom_types": types}, open("types.json", "w"))
row = struct.pack("<BQ", 0, 64) + bytes(8 * 64)
open("a.bin", "wb").write(struct.pack("<Q", 1000) + row * 1000)'
    succeeds typed cat --max-size 8M --from binary --path '.v[999].texts[63]' a.bin
    assert_output '""'
}

@test "--layout takes a list of std::array, from a binary and from short text" {
    echo '{"root": [["v", "vector[array[float64,2]]"]]}' >types.json
    echo '{"v": [[1, 0], [0, 4]]}' >a.json
    typed convert a.json a.bin
    for input in a.bin a.json; do
        typed convert --layout CSR --path .v $input out.json
        assert_equal "$(jq -c '[.binsparse.format, .arrays.values]' out.json)" '["CSR",[1,4]]'
    done
}

@test "an empty list of std::array is a matrix without rows" {
    echo '{"root": [["v", "vector[array[float64,2]]"]]}' >types.json
    typed convert - a.bin <<<'{"v": []}'
    typed convert a.bin out.safetensors
    assert_contains "$(tail -c +9 out.safetensors)" '"dtype":"F64"' '"shape":[0,2]'
    typed convert --path .v a.bin out.npy
    assert_equal "$("$PYTHON" -c 'import numpy; a = numpy.load("out.npy"); print(a.dtype, a.shape)')" "float64 (0, 2)"
}
