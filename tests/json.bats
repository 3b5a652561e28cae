#!/usr/bin/env bats
# Reading and writing JSON: all that cereal and Python write, exactly.

load helpers

# prints TEXT EXPECTED: the plain view of a document, on one line.
prints() {
    printf '%s' "$1" >in.json
    succeeds sercat cat -c in.json && assert_output "$2"
}

# rejects TEXT PART...
rejects() {
    printf '%s' "$1" >in.json
    refuses "$2" sercat cat in.json && assert_contains "$stderr" "${@:2}"
}

@test "ordinary JSON is printed as it is" {
    local text
    for text in '[1,2.5,null,"x",[[]],{"a":{"b":{}}},true]' '"text"' 7 -0.5 null; do
        prints "$text" "$text"
    done
}

@test "cat indents by two, as jq does" {
    echo '{"a": [1, {"b": []}], "c": {}}' >in.json
    assert_equal "$(sercat cat in.json)" "$(jq . in.json)"
}

@test "64-bit integers are exact" {
    local text='[18446744073709551615,-9223372036854775808,9007199254740993]'
    prints "$text" "$text"
}

@test "a number that fits neither 64 bits nor a double keeps its spelling" {
    local text='[18446744073709551617,-9223372036854775809,1e999,1e-999,0.333333333333333333342]'
    prints "$text" "$text"
}

@test "a double is printed with its shortest digits" {
    prints '[0.30000000000000007,0.10000000000000000555,1E5,-0,5e-324,1e21,0.00001]' \
        '[0.30000000000000004,0.1,100000.0,-0.0,5e-324,1e+21,1e-05]'
}

@test "--quote-big quotes the integers that a double cannot hold" {
    echo '[9007199254740992, 9007199254740993, -9007199254740993, 18446744073709551617, 1e300]' >in.json
    succeeds sercat cat -c --quote-big in.json
    assert_output '[9007199254740992,"9007199254740993","-9007199254740993","18446744073709551617",1e+300]'
}

@test "bare NaN and Infinity are numbers, but not in strings and comments" {
    prints '{"NaN \" NaN": [NaN,Infinity, -Infinity] /* NaN " */, // Infinity "
        "b": "-Infinity", "c":NaN}' '{"NaN \" NaN":["NaN","Infinity","-Infinity"],"b":"-Infinity","c":"NaN"}'
    succeeds sercat convert in.json - --to spn
    assert_output '{"NaN \" NaN": [NaN, Infinity, -Infinity], "b": "-Infinity", "c": NaN}'
}

@test "words that only resemble NaN are errors" {
    local text
    for text in '[1NaN]' '[NaN1]' '[-NaN]' '{NaN:1}' '[nan]' '[--Infinity]'; do
        rejects "$text" in.json:1: "malformed JSON"
    done
}

@test "members that share a name become one list, in order" {
    prints '{"x":1,"y":2,"x":[3],"x":4}' '{"x":[1,[3],4],"y":2}'
    prints "{\"n\":0$(printf ',"elem":%d' {1..20}),\"z\":0,\"elem\":21}" \
        "{\"n\":0,\"elem\":[$(seq -s, 21)],\"z\":0}"
}

@test "a member that is really called valueN joins the unnamed one" {
    local members i
    for i in {0..19}; do members+="\"value$i\":$i,"; done
    printf '{"a":{%s"value3":"again"}}' "$members" >in.json
    succeeds sercat cat -c in.json --path .a.value3
    assert_output '[3,"again"]'
    succeeds sercat cat -c in.json --path .a.value19
    assert_output 19
}

@test "a record of unnamed members is a list, except at the root" {
    prints '{"value0":{"value0":1,"value1":2},"value1":{"value1":3}}' \
        '{"value0":[1,2],"value1":{"value1":3}}'
}

@test "a long list keeps each number's kind and value as it widens" {
    local text
    text="[$(seq -s, 20),200,-200,70000,0.5,$(seq -s, 20),16777217,0.1,-0.0,9007199254740993"
    text+=",$(seq -s, 20),18446744073709551615,-1,$(printf 'true,%.0s' {1..20})0]"
    prints "$text" "$text"
}

@test "escapes are decoded, and control characters stay escaped" {
    prints '["\u00e9\ud83d\ude00\/\n\u0000\u001B\u009b\\",{"a\u0000b":1,"a":2}]' \
        '["é😀/\n\u0000\u001b\u009b\\",{"a\u0000b":1,"a":2}]'
}

@test "half a surrogate pair is refused, not changed" {
    rejects '{"a": "\ud800\u0041"}' in.json:1:8: surrogate "(at .a)"
    rejects '["\udc00"]' surrogate
}

@test "bytes that are not UTF-8 are kept in conversion and replaced in the plain view" {
    printf '{\n    "s": "caf\351"\n}' >in.json
    exits 0 sercat cat -c in.json
    assert_output '{"s":"caf�"}'
    assert_contains "$stderr" warning U+FFFD "(at .s)"
    sercat convert in.json out.json
    cmp in.json out.json
    refuses "not UTF-8" sercat convert in.json out.spn
}

@test "a syntax error has its line, column and path" {
    rejects $'{"a": {"b": [1, 2,\n  x]}}' in.json:2:3: "(at .a.b[2])"
    rejects $'{"a": 1,\n}' in.json:2:1: "no comma may follow the last"
    rejects '[1, ]' "no comma may follow the last"
    rejects '{"a": 1} {"b": 2}' "more text after"
    rejects '{"a": 1} "open' "more text after"
}

@test "a file that is cut short says how" {
    refuses "archive was destroyed" sercat cat "$FIXTURES/cereal/simple.unclosed.json"
    rejects '{"a": {"b":' "where a value is expected" "(at .a.b)"
    rejects '{"a": [1' "cut short"
    rejects '' "the file is empty"
}

@test "cereal's JSON is written with cereal's layout" {
    local name
    for name in simple containers empties pointers polymorphic raw-strings naming; do
        sercat convert "$FIXTURES/cereal/$name.json" out.json
        cmp out.json "$FIXTURES/cereal/$name.json"
    done
}

@test "what cereal would not load back from a typed archive is a loss" {
    refuses "at its NUL" sercat convert "$FIXTURES/cereal/lossy.bin" out.json --types "$FIXTURES/cereal/lossy.layout.json"
    exits 0 sercat convert --lossy "$FIXTURES/cereal/lossy.bin" out.json --types "$FIXTURES/cereal/lossy.layout.json"
    assert_contains "$stderr" "at its NUL (at .with_nul)" "long double (at .wide_subnormal)"
    cmp out.json "$FIXTURES/cereal/lossy.json"
    succeeds sercat convert out.json untyped.json
    echo '{"values": [1, 1e-4940]}' >edited.json
    refuses subnormal sercat convert edited.json out.json --like "$FIXTURES/shogun/floatmax-digits.json"
    exits 0 sercat convert --lossy edited.json out.json --like "$FIXTURES/shogun/floatmax-digits.json"
    assert_contains "$stderr" warning "(at .Wide.values[1])"
}

@test "floats are written as cereal spells them" {
    echo '[1e2, 1e-6, 1e-7, 1e20, 1e21, -0.0, NaN]' >in.json
    assert_equal "$(sercat convert in.json - | tr -d ' \n')" \
        '[100.0,0.000001,1e-7,100000000000000000000.0,1e21,-0.0,NaN]'
}

@test "a LibSPN checkpoint is written back as Python wrote it, indented or not" {
    local name
    for name in model9 no-values; do
        sercat convert "$FIXTURES/spn/$name.spn" out.spn
        cmp out.spn "$FIXTURES/spn/$name.spn"
    done
}

@test "a large document gives the same as Python on any number of threads" {
    "$PYTHON" -S - <<'PYTHON'
import json, random, struct
random.seed(1)
def double():
    value = struct.unpack("d", random.randbytes(8))[0]
    return value * 0 == 0 and value or random.random()
document = {
    "doubles": [double() for _ in range(30000)] + [float("inf")],
    "scaled": [random.random() * 10 ** random.randint(-8, 22) for _ in range(30000)],
    "records": [{"name": f'a,"NaN\\{i}\u00e9', "id": i, "xy": [i / 7, -i]} for i in range(9000)],
    "long": "x,\n" * 200000,
}
json.dump(document, open("in.json", "w"))
PYTHON
    local threads
    for threads in 1 3; do
        sercat convert in.json out.spn --threads "$threads"
        cmp in.json out.spn
    done
}

@test "anything may interrupt a long row of numbers, and no fault in it is passed over" {
    # row ITEM-FORMAT ODD-ITEM: the odd one is item 40000, on line 40002.
    row() {
        awk -v format="$1" -v odd="$2" 'BEGIN {
            print (format ~ /:/) ? "{" : "["
            for (i = 0; i < 50000; i++) print (i == 40000 ? odd : sprintf(format, i, i)) ","
            print (format ~ /:/) ? "\"z\": 0}" : "0]" }' >row.json
    }
    for odd in '-0.5e+3' NaN '"1,"' '[1,2]' '/* 1, */ 2' '"\\t"' null \
        '{"a": [true, false, {}, [], ""], "b": {"c": "d"}}'; do
        row '"k%d": %d.5' "\"odd\": $odd"
        sercat convert row.json out.json
        sed -i 's|/\*.*\*/||' row.json
        assert_same_json out.json row.json
    done
    for odd in 01 1. - .5 1e +1 '1 2' '"a": 1' '' truer fals '[1,]' '[,1]' '[1}' '{"a"}' '{1}' \
        '{"a": 1,}' $'"\t"'; do
        row '%d' "$odd"
        refuses "row.json:40002:" sercat cat row.json
    done
    row '"k%d": %d' 5
    refuses "row.json:40002:" sercat cat row.json
}
