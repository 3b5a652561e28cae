#!/usr/bin/env bats
# The ASCII format of released Shogun.
# shellcheck disable=SC2154,SC2016

load helpers

SAMPLE=$FIXTURES/shogun-ascii/every-type.dat

# edit STATEMENTS: writes out.dat from the sample's view, after Python has changed that.
edit() {
    sercat cat "$SAMPLE" | "$PYTHON" -S -c "import json, sys
view = json.load(sys.stdin)
$1
json.dump(view, sys.stdout)" | sercat convert - out.dat --to shogun-ascii --like "$SAMPLE"
}

@test "the view has rows, strings, sparse entries and typed objects" {
    succeeds sercat cat -c "$SAMPLE"
    assert_output '{"trained":true,"letter":200,"count":18446744073709551615,'\
'"limits":[1.7976931348623157e+308,"-Infinity","NaN",-0.0,5e-324],"narrow":0.10000000149011612,'\
'"wide":0.100000000000000000001,"z":[[1.5,-2.0]],"m":[[1,2,3],[4,5,-6]],"none":[],"words":["hi",""],'\
'"codes":[[[1],[2]],[[3],[]]],"sparse":[[{"index":0,"value":0.5},{"index":7,"value":2.0}],[]],'\
'"twice":[1,2],"kernel":{"$type":"Kernel","parts":[null,{"$type":"Wrapped<float64>","value":0.25}]}}'
}

@test "a file is written back byte for byte, also through its view and through JSON" {
    succeeds sercat convert "$SAMPLE" same.dat
    cmp same.dat "$SAMPLE"
    edit pass
    cmp out.dat "$SAMPLE"
    succeeds sercat convert "$SAMPLE" view.json
    succeeds sercat diff "$SAMPLE" view.json
    succeeds sercat convert view.json back.dat --to shogun-ascii --like "$SAMPLE"
    cmp back.dat "$SAMPLE"
}

@test "an edited double gets the digits that it needs, and lists may change their length" {
    edit 'view["limits"] = [0.1 + 0.2, 0.1]; view["m"] = [[7], [8]]
view["kernel"]["parts"].reverse(); view["words"] = ["a"]'
    assert_contains "$(<out.dat)" '2 ({0.30000000000000004}{0.1})' '<int16> 2 1 ({7}{8})' \
        '2 ({Wrapped float64 [' ']}{null []})' '1 ({1 [{97}]})'
}

@test "a view that does not fit the sample is refused by path" {
    refuses "out of range for int16 (at .m[1][0])" edit 'view["m"][1][0] = 40000'
    refuses "a row as long as the first" edit 'view["m"][1].pop()'
    refuses "is missing (at .letter)" edit 'del view["letter"]'
    refuses "is missing (at .twice)" edit 'view["twice"] = 1'
    refuses "no such parameter" edit 'view["kernel"]["width"] = 1'
    refuses "no object of the class Other" edit 'view["kernel"]["$type"] = "Other"'
    refuses "index and value" edit 'view["sparse"][0][0] = {"index": 1}'
    [[ ! -e out.dat ]]
    echo '{"a": 1}' >a.json
    refuses --like sercat convert a.json out.dat --to shogun-ascii
    refuses "needs the width" sercat convert "$SAMPLE" out.bin
}

@test "load-params keeps the target's types" {
    edit 'view["kernel"]["parts"][1]["value"] = 3'
    succeeds sercat load-params "$SAMPLE" out.dat loaded.dat
    cmp loaded.dat out.dat
}

@test "a byte order mark, CR LF, blank lines and no last line feed change nothing" {
    { printf '\xef\xbb\xbf' && sed 's/$/\r\n\r/' "$SAMPLE"; } >saved.dat
    succeeds sercat diff --strict saved.dat "$SAMPLE"
    succeeds sercat diff <(head -c -1 "$SAMPLE") "$SAMPLE"
    refuses "may be cut short" sercat cat <(head -n 3 "$SAMPLE" | head -c -2)
}

@test "a fault is reported with its line and path" {
    damaged() {
        sed "$1" "$SAMPLE" >in.dat
        refuses "in.dat:$2:" sercat cat in.dat
        assert_contains "$stderr" "$3"
    }
    damaged 's/bool t/bool 1/' 2 'expected t or f, found "1" (at .trained)'
    damaged 's/char 200/char 256/' 3 '(at .letter)'
    damaged 's/float32 [0-9.]*/float32 1e300/' 6 'expected float32'
    damaged 's/floatmax/float80/' 7 'expected a Shogun type'
    damaged 's/{-6}/{x}/' 9 '(at .m[1][2])'
    damaged 's/> 2 3 (/> 2 2 (/' 9 "expected ')'"
    damaged 's/> 2 3 (/> 2000000000 3 (/' 9 'do not fit'
    damaged 's/V_00/V_01/' 1 V_00
}

@test "a file that is cut at any length is refused, unless that is between two parameters" {
    "$PYTHON" -S -c 'import sys
data = open(sys.argv[1], "rb").read()
for length in range(len(data)):
    open(f"cut-{length}", "wb").write(data[:length])' "$SAMPLE"
    exits 2 sercat validate --json cut-*
    for cut in $(jq -r 'select(.valid).file' <<<"$output"); do
        assert_equal "$(<"$cut")" "$(head -n "$(grep -c '' "$cut")" "$SAMPLE")"
        (($(grep -c '' "$cut") <= 15)) || assert_equal "$(<"$cut")" "$(<"$SAMPLE")"
    done
    assert_equal "$(grep -c '"valid":true' <<<"$output")" 25
}

@test "objects that are nested too deeply are refused" {
    { head -n 1 "$SAMPLE" && yes 'a SGSerializable* A [' | head -n 20000; } >deep.dat
    refuses "10000" sercat cat deep.dat
}

@test "a pickled Shogun object is shown as its parameters" {
    "$PYTHON" -S -c 'import pickle, sys
class Machine:
    def __getstate__(self):
        return True, open(sys.argv[1]).read()
pickle.dump(Machine(), open("machine.pkl", "wb"), 0)' "$SAMPLE"
    succeeds sercat diff machine.pkl "$SAMPLE"
}
