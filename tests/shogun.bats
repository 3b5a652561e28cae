#!/usr/bin/env bats
# Shogun's archives in all three encodings, and --like.

load helpers

setup() {
    common_setup
    SHOGUN=$FIXTURES/shogun
}

SAMPLES=(scalars vectors matrices chars empty extremes nonfinite no-refcount readme unlabelled)

# edit SAMPLE PROGRAM: the sample's plain view, changed by jq, in edited.json.
edit() {
    sercat cat --quote-big "$SHOGUN/$1.json" | jq "$2" >edited.json
}

@test "every encoding gives the values that the writer had in memory" {
    local name kind
    for name in "${SAMPLES[@]}"; do
        for kind in json xml; do
            sercat cat "$SHOGUN/$name.$kind" >"$kind.view"
        done
        sercat cat "$SHOGUN/$name.bin" --like "$SHOGUN/$name.json" >bin.view
        assert_same_json json.view "$SHOGUN/$name.plain.json"
        cmp json.view xml.view
        cmp json.view bin.view
    done
}

@test "every encoding converts to the binary, byte for byte, directly or through text" {
    local name kind
    for name in "${SAMPLES[@]}"; do
        for kind in json xml; do
            sercat convert "$SHOGUN/$name.$kind" out.bin
            cmp out.bin "$SHOGUN/$name.bin"
            sercat convert "$SHOGUN/$name.bin" - --to "$kind" | sercat convert - out.bin
            cmp out.bin "$SHOGUN/$name.bin"
        done
    done
}

@test "a binary has no names, and is written as the unlabelled form" {
    succeeds sercat cat -c "$SHOGUN/readme.bin"
    assert_output '{"value0":{"value0":[0.0,1.0,2.0,3.0,4.0]}}'
    sercat convert "$SHOGUN/unlabelled.bin" out.json
    sed 's/"test_vector"/"value0"/; s/"table"/"value1"/' "$SHOGUN/unlabelled.json" | cmp - out.json
}

@test "an archive written as portable binary is read back" {
    sercat convert "$SHOGUN/matrices.json" out.pbin
    sercat convert out.pbin out.bin
    cmp out.bin "$SHOGUN/matrices.bin"
}

@test "--like lends a binary its names, but not its reference counts" {
    sed 's/"refcount number": 3/"refcount number": 9/' "$SHOGUN/readme-as-written.json" >sample.json
    sercat convert "$SHOGUN/readme.bin" out.json --like sample.json
    cmp out.json "$SHOGUN/readme-as-written.json"
}

@test "--like refuses a binary of another class" {
    refuses "but the --like sample has" sercat cat "$SHOGUN/readme.bin" --like "$SHOGUN/vectors.json"
    sed 's/"value1": 12/"value1": 11/' "$SHOGUN/readme.json" >sample.json
    refuses "a vector of float64, but in the --like sample it is a vector of float32" \
        sercat cat "$SHOGUN/readme.bin" --like sample.json
}

@test "a long double keeps all its digits" {
    sercat convert "$SHOGUN/floatmax-digits.bin" out.xml
    succeeds sercat cat -c out.xml --path .value0.value0
    assert_output '[1.00000000000000000011,0.333333333333333333342,18446744073709551615.0]'
}

@test "packed text is read again when its type asks for more: digits as chars, long doubles" {
    local i members=
    for i in {0..19}; do members+="<value$i>$((i % 10))</value$i>"; done
    cat >in.xml <<END
<cereal><C><s><value0>2</value0><value1>2</value1><value2>
<ReferencedData><ref_counting>false</ref_counting></ReferencedData><length>20</length>$members
</value2></s></C></cereal>
END
    exits 0 sercat cat -c in.xml --path .C.s
    assert_output "[$(seq -s, 48 57),$(seq -s, 48 57)]"
    echo "{\"values\": [$(printf '0.3, /* 1 */ %.0s' {1..19}) 0.1]}" >edited.json
    succeeds sercat cat edited.json --like "$SHOGUN/floatmax-digits.json" --path '.Wide.values[-1]'
    assert_output 0.100000000000000000001
}

@test "the unchanged plain view converts back to the same binary" {
    local name
    for name in "${SAMPLES[@]}"; do
        sercat cat "$SHOGUN/$name.json" | sercat convert - out.bin --like "$SHOGUN/$name.json"
        cmp out.bin "$SHOGUN/$name.bin"
    done
}

@test "the plain view of a nameless binary converts back, and equals it" {
    local name
    for name in "${SAMPLES[@]}"; do
        sercat cat "$SHOGUN/$name.bin" >view.json
        succeeds sercat diff "$SHOGUN/$name.bin" view.json
        sercat convert view.json out.bin --like "$SHOGUN/$name.bin"
        cmp out.bin "$SHOGUN/$name.bin"
        sercat convert view.json out.bin --like "$SHOGUN/$name.json"
        cmp out.bin "$SHOGUN/$name.bin"
    done
}

@test "nameless parameters are matched by their numbers, in any order" {
    local i
    for i in {0..19}; do printf '\1\0\0\0\4\0\0\0%b' "\\x$i"; done >in.bin
    sercat cat in.bin | sercat convert - out.bin --like in.bin
    cmp in.bin out.bin
    sercat cat in.bin | jq -S . | sercat convert - out.bin --like in.bin
    cmp in.bin out.bin
    sercat cat in.bin | jq 'del(.value0.value3)' >edited.json
    refuses "missing (at .value0.value3)" sercat convert edited.json out.bin --like in.bin
}

@test "parameters that are really called valueN are matched by those names" {
    local scalar='"value0": 1, "value1": 7, "value2"'
    echo "{\"C\": {\"value1\": {$scalar: 0}, \"value0\": {$scalar: 0}}}" >sample.json
    succeeds sercat cat -c --like sample.json <<<'{"C": {"value0": 5, "value1": 6}}'
    assert_output '{"C":{"value1":6,"value0":5}}'
}

@test "a view edited with jq may change values, lengths and member order" {
    edit no-refcount '.Views |= {confusion: [[1, 2, 3]], w: (.w + [8])} + del(.w, .confusion)'
    sercat convert edited.json out.bin --like "$SHOGUN/no-refcount.json"
    sercat cat out.bin --like "$SHOGUN/no-refcount.json" | jq -S . >back.json
    jq -S . edited.json | cmp - back.json
}

@test "an edit that does not fit is refused by path" {
    local like=(--like "$SHOGUN/no-refcount.json")
    edit no-refcount '.Views.confusion[0][1] = 0.5'
    refuses "found 0.5 (at .Views.confusion[0][1])" sercat convert edited.json out.bin "${like[@]}"
    edit no-refcount '.Views.confusion[1] += [1]'
    refuses "expected 2 items, found 3 (at .Views.confusion[1])" \
        sercat convert edited.json out.bin "${like[@]}"
    edit no-refcount 'del(.Views.w)'
    refuses "missing (at .Views.w)" sercat convert edited.json out.bin "${like[@]}"
    edit no-refcount '.View.w = [1]'
    refuses "beside its class, Views (at .View)" sercat convert edited.json out.bin "${like[@]}"
    edit no-refcount '.Views.extra = 1'
    refuses "--lossy allows it (at .Views.extra)" sercat convert edited.json out.bin "${like[@]}"
    [[ ! -e out.bin ]]
}

@test "a float32 takes 0.1, but not digits that it would lose" {
    echo '{"C": {"rate": {"value0": 1, "value1": 11, "value2": 0.5}}}' >sample.json
    succeeds sercat cat -c --like sample.json <<<'{"rate": 0.1}'
    assert_output '{"C":{"rate":0.10000000149011612}}'
    refuses "float32 cannot hold 0.123456789 exactly" \
        sercat convert - out.json --like sample.json <<<'{"rate": 0.123456789}'
    refuses "float32 cannot hold 16777217" sercat cat --like sample.json <<<'{"rate": 16777217}'
    exits 0 sercat convert - out.json --like sample.json --lossy <<<'{"rate": 0.123456789}'
    assert_contains "$stderr" warning .rate
    assert_equal "$(sercat cat out.json --path .C.rate)" 0.12345679104328156
}

@test "an integer takes a whole float, but none that was rounded to look whole" {
    echo '{"C": {"n": {"value0": 1, "value1": 9, "value2": 0}}}' >sample.json
    succeeds sercat cat -c --like sample.json <<<'{"n": 1e15}'
    assert_output '{"C":{"n":1000000000000000}}'
    refuses "no exact int64" sercat cat --like sample.json <<<'{"n": 9007199254740993.0}'
    refuses "expected int64" sercat cat --like sample.json <<<'{"n": 1.0000000000000000000000001}'
}

@test "once there is reference data, a wrong length or value is a fault" {
    sed 's/"length": 5/"length": 6/' "$SHOGUN/readme.json" >in.json
    refuses "calls for 6 values, but there are 5 (at .CerealObject.test_vector)" sercat cat in.json
    sed 's/"value1": 12/"value1": 15/' "$SHOGUN/readme.json" >in.json
    refuses "primitive type must be from 1 to 14" sercat cat in.json
}

@test "keys that were sorted or reversed give the same values, with a warning" {
    reorder() {
        "$PYTHON" -S -c "import json, sys
json.dump(json.load(sys.stdin, object_pairs_hook=lambda pairs: dict($1(pairs))), sys.stdout)"
    }
    echo "{\"test_vector\": [$(seq -s, 40)]}" | sercat convert - long.json --like "$SHOGUN/readme.json"
    for file in long.json "$SHOGUN/matrices.json"; do
        for order in sorted reversed; do
            exits 0 sercat diff "$file" <(reorder "$order" <"$file")
            assert_contains "$stderr" "warning: the keys are out of order"
        done
    done
    echo '{"C": {"n": {"value2": 5, "value1": 7, "value0": 1}}}' >scalar.json
    exits 0 sercat cat -c scalar.json
    assert_output '{"C":{"n":5}}'
}

@test "the early numbering of types is used where only it fits" {
    local early=$FIXTURES/shogun-early
    succeeds sercat cat -c "$early/whole.bin"
    assert_output '{"value0":{"value0":[0.0,1.0,2.0,3.0,4.0]}}'
    succeeds sercat cat -c "$early/fractions.xml"
    assert_output '{"CerealObject":{"test_vector":[0.5,-1.25]}}'
    succeeds sercat convert "$early/whole.json" out.bin
    cmp out.bin "$early/whole.bin"
    succeeds sercat convert "$early/whole.bin" named.json --like "$early/whole.json"
    succeeds sercat diff --strict named.json "$early/whole.json"
    succeeds sercat info --json "$early/whole.json"
    assert_contains "$output" '"schema":"shogun-early"'
}

@test "where both numberings fit with different values, a warning names the other" {
    exits 0 sercat cat -c "$FIXTURES/shogun-early/scalar.xml"
    assert_output '{"CerealObject":{"C":49}}'
    assert_contains "$stderr" "--schema shogun-early"
    succeeds sercat cat -c --schema shogun-early "$FIXTURES/shogun-early/scalar.xml"
    assert_output '{"CerealObject":{"C":1.0}}'
    refuses "does not have the form" sercat cat --schema shogun-early "$SHOGUN/readme.json"
}

@test "a fault in a matrix is named by row and column" {
    cat >in.json <<'END'
{"C": {"m": {"value0": 3, "value1": 4, "value2": {"value0": {"ref_counting": false},
    "num_rows": 2, "num_cols": 2, "value1": 1, "value2": 300, "value3": 3, "value4": 4}}}}
END
    refuses "in.json:2:58: 300 is out of range for uint8 (at .C.m[1][0])" sercat cat in.json
}

@test "without reference data, what only resembles a parameter is another archive" {
    succeeds sercat cat -c <<<'{"C": {"a": {"value0": 1, "value1": 4, "value2": 300}}}'
    assert_output '{"C":{"a":[1,4,300]}}'
}

@test "a damaged binary is refused with its offset" {
    head -c 30 "$SHOGUN/readme.bin" >cut.bin
    refuses "cut.bin: offset 17: the file ends early" sercat cat cut.bin --from binary
    printf '\1\0\0\0\1\0\0\0\2' >bool.bin
    refuses "offset 8: a bool must be 0 or 1" sercat cat bool.bin --from binary
}

@test "reference data stays first, whatever its members are called" {
    echo '{"C": {"v": {"value0": 2, "value1": 7, "value2": {"value0": {"counted": false}, "length": 1,
        "value1": 5}}, "w": {"value0": 2, "value1": 7, "value2": {"value0": {"ref_counting": false},
        "length": 0}}}}' >in.json
    succeeds sercat cat -c in.json
    assert_output '{"C":{"v":[5],"w":[]}}'
}
