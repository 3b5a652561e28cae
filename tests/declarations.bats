#!/usr/bin/env bats
# --types: the language, binaries, text archives and plain views.
# shellcheck disable=SC2154,SC2016

load helpers

CEREAL=$FIXTURES/cereal
SAMPLES=(bits checkpoint classes containers empties floats lookalikes naming pointers polymorphic
    scalars simple strings wrappers)

@test "every encoding of a sample gives its plain view" {
    for name in "${SAMPLES[@]}"; do
        for kind in bin pbin be.pbin json xml nosize.xml; do
            # cereal reverses a whole C array when it swaps bytes.
            [[ -e $CEREAL/$name.$kind && $name.$kind != lookalikes.be.pbin ]] || continue
            from=()
            [[ $kind != *pbin ]] || from=(--from portable)
            sercat cat "$CEREAL/$name.$kind" --types "$CEREAL/$name.layout.json" "${from[@]}"
            cat "$CEREAL/$name.plain.json" >&4
        done
    done >actual 4>expected
    assert_equal "$(jq -c . actual)" "$(jq -c . expected)"
}

@test "text and plain views become cereal's binaries, byte for byte" {
    for name in "${SAMPLES[@]}"; do
        types=(--types "$CEREAL/$name.layout.json")
        sercat convert "$CEREAL/$name.json" out.bin "${types[@]}"
        cmp out.bin "$CEREAL/$name.bin"
        sercat convert "$CEREAL/$name.xml" out.pbin "${types[@]}"
        cmp out.pbin "$CEREAL/$name.pbin"
        sercat convert "$CEREAL/$name.plain.json" out.bin "${types[@]}" --like "$CEREAL/$name.bin"
        cmp out.bin "$CEREAL/$name.bin"
    done
}

@test "a binary comes back from HDF5" {
    needs_plugin hdf5
    for name in checkpoint containers polymorphic naming; do
        types=(--types "$CEREAL/$name.layout.json")
        sercat convert "$CEREAL/$name.bin" out.h5 "${types[@]}"
        sercat convert out.h5 out.bin "${types[@]}" --like "$CEREAL/$name.bin"
        cmp out.bin "$CEREAL/$name.bin"
    done
}

@test "a view takes its class versions from --like, whatever the order of its members" {
    types=(--types "$CEREAL/classes.layout.json")
    jq -S '.sensors |= reverse' "$CEREAL/classes.plain.json" >edited.json
    refuses "--like" sercat convert edited.json out.bin "${types[@]}"
    succeeds sercat convert edited.json out.json "${types[@]}" --like "$CEREAL/classes.bin"
    assert_equal "$(jq -c '.sensors[0] | [.cereal_class_version, .level]' out.json)" "[3,0]"

    jq '.sensors = []' edited.json >few.json
    sercat convert few.json few.bin "${types[@]}" --like "$CEREAL/classes.xml"
    refuses "version of Sensor is unknown" \
        sercat convert edited.json out.bin "${types[@]}" --like few.bin
}

@test "a view is printed and compared without its class versions" {
    types=(--types "$CEREAL/classes.layout.json")
    succeeds sercat diff "$CEREAL/classes.plain.json" "$CEREAL/classes.bin" "${types[@]}"
    sercat cat "$CEREAL/classes.plain.json" "${types[@]}" >plain.json
    assert_same_json plain.json "$CEREAL/classes.plain.json"
    refuses "--like" sercat convert plain.json out.json "${types[@]}"
    exits 1 sercat validate plain.json "${types[@]}"
    assert_contains "$output" "lacks its cereal_class_version"
}

@test "a view's \$ref and \$type must name something" {
    types=(--types "$CEREAL/polymorphic.layout.json")
    jq '.selected["$ref"] = ".owned"' "$CEREAL/polymorphic.plain.json" >bad.json
    refuses "(at .selected)" sercat convert bad.json out.bin "${types[@]}"
    jq '.owned["$type"] = "Star"' "$CEREAL/polymorphic.plain.json" >bad.json
    refuses '"Star" is not declared as derived from Shape' sercat cat bad.json "${types[@]}"
}

@test "a repeat of any length goes through text and the view" {
    declare_types '["m", "Mat"], ["rows", "Rows"]' '
        "Mat": [["r", "uint8"], ["c", "int8"], ["elem", "repeat[float32,r*c]"]],
        "Rows": ["uint8", "repeat[vector[int8], value0]"]'
    for n in 0 1 2 40; do
        mapfile -t values < <(seq "$n")
        {
            pack "<Bb${n}fB" "$n" 1 "${values[@]}" "$n"
            for value in "${values[@]}"; do printf '\1\0\0\0\0\0\0\0%s' "${value: -1}"; done
        } >in.bin
        for format in json xml plain; do
            sercat convert in.bin text --from binary --to "$format" --types types.json
            sercat convert text out.bin --types types.json
            cmp out.bin in.bin
        done
    done
    echo '{"m": {"r": 2, "c": 2, "elem": [1, 2, 3]}, "rows": [0]}' >short.json
    refuses "expected 4 values" sercat cat short.json --types types.json
    echo '{"m": {"r": 1, "c": 2, "elem": [1, 2, 3]}, "rows": [0]}' >long.json
    refuses "more values" sercat cat long.json --types types.json
    pack '<BbB' 1 -1 0 >negative.bin
    refuses "is negative" sercat cat negative.bin --from binary --types types.json
}

@test "an unnamed member takes the next one, whatever it is called" {
    declare_types '"int8", "int8"'
    echo '{"a": 1, "value0": 2}' >in.json
    succeeds sercat convert in.json out.bin --types types.json
    cmp out.bin <(printf '\1\2')
}

@test "vectors of fixed-size records are read in either byte order, and their bools checked" {
    declare_types '["v", "vector[P]"]' '"P": [["on", "bool"], ["xy", "array[int16,2]"]]'
    pack '>BQBhhBhh' 0 2 1 -2 3 0 4 5 >big.pbin
    succeeds sercat cat -c big.pbin --types types.json
    assert_output '{"v":[{"on":true,"xy":[-2,3]},{"on":false,"xy":[4,5]}]}'
    pack '<QBhhBhh' 2 1 -2 3 7 4 5 >bad.bin
    refuses "offset 13: a bool is the byte 0 or 1, not 7 (at .v[1].on)" \
        sercat cat bad.bin --types types.json
}

@test "flags, indexes and ids in a binary are checked" {
    while IFS='|' read -r type format value message; do
        declare_types "[\"a\", \"$type\"]" '"Base": {"derived": {}}'
        pack "$format" "$value" >in.bin
        refuses "$message" sercat cat in.bin --from binary --types types.json
    done <<'CASES'
unique_ptr[int8]|B|2|valid flag of a pointer is 2
variant[int8,bool]|<i|2|index 2 is out of range
shared_ptr[int8]|<I|5|pointer id 5 is not defined
shared_ptr[Base]|<I|7|polymorphic id 7 is not defined
shared_ptr[Base]|<I|1<<30|declared without members
bitset[3]|>H|0x0310|more than its 3 bits
CASES
}

@test "missing and spare bytes are errors, and text mode is named" {
    declare_types '"vector[int32]"'
    pack '<Q3i' 4 7 10 26 >short.bin
    refuses "offset 0: the input ends early" sercat cat short.bin --types types.json
    pack '<Q2iH' 2 7 8 0 >spare.bin
    refuses "offset 16: 2 bytes left over" sercat cat spare.bin --types types.json
    pack '<QiBi' 2 7 13 10 >windows.bin
    refuses "text mode" sercat cat windows.bin --types types.json
    refuses "the file is empty" sercat cat - --types types.json </dev/null
    head -c -3 "$CEREAL/simple.pbin" >cut.pbin
    refuses "read as portable" sercat cat cut.pbin --types "$CEREAL/simple.layout.json"
}

@test "a binary may begin like JSON, and damaged JSON is still JSON" {
    declare_types '["a", "int32"]'
    printf '{\0\0\0' >brace.bin
    succeeds sercat cat -c brace.bin --types types.json
    assert_output '{"a":123}'
    printf '1234' >digits.bin
    succeeds sercat cat -c digits.bin --types types.json
    assert_output '{"a":875770417}'
    printf '{"a": 1,' >cut.json
    refuses "cut.json:1:" sercat cat cut.json --types types.json
}

@test "a file that fits as binary and as portable needs --from" {
    refuses "--from" sercat cat "$CEREAL/strings.pbin" --types "$CEREAL/strings.layout.json"
}

@test "claimed counts and nesting are bounded" {
    declare_types '"vector[Nothing]"' '"Nothing": []'
    pack '<Q' '2**60' >count.bin
    refuses "--max-size" sercat cat count.bin --from binary --types types.json
    declare_types '"L"' '"L": ["unique_ptr[L]"]'
    head -c 20000 /dev/zero | tr '\0' '\1' >chain.bin
    refuses "nesting" sercat cat chain.bin --from binary --types types.json
    printf '{"value0": %s null %s}' "$(printf '[%.0s' {1..9000})" "$(printf ']%.0s' {1..9000})" >deep
    refuses "nesting" sercat cat deep --types types.json
}

@test "a bad declaration is refused with the cause" {
    while IFS='|' read -r definition message; do
        declare_types '"Thing"' "\"Thing\": $definition"
        refuses "$message" sercat cat "$CEREAL/simple.bin" --types types.json
    done <<'CASES'
["vector[Thnig]"]|did you mean Thing?
["size_t"]|did you mean uint64?
["vector<int32>"]|square brackets
["pair[int8,Thing]"]|contains itself
["map[int32]"]|expected map[A,B]
["int8]"]|unexpected "]"
["repeat[int8,n]", ["n", "int8"]]|no earlier member
[["n", "float"], "repeat[int8,n]"]|no integer
["vector[repeat[int8,2]]"]|whole type of a member
{"derived": {}}|needs members
{"member": []}|did you mean members?
[["a", "b", "c"]]|expected a member
CASES
    declare_types "\"$(printf 'set[%.0s' {1..200})\""
    refuses "nested more than 100" sercat cat "$CEREAL/simple.bin" --types types.json
    echo '{"custom_types": {}}' >types.json
    refuses 'no "root"' sercat cat "$CEREAL/simple.bin" --types types.json
}

@test "the C header compiles, whatever the names" {
    declare_types '' '
        "a b": [["int", "a_b"], ["2*/", "pair[char,longdouble]"], "array[bytes[3],2]"],
        "a_b": [["x", "bool"], ["x", "complex[float32]"], ["", "repeat[int16,3]"], ["NULL", "char"]]'
    sercat types --header types.json >types.c
    cc -std=c11 -Wall -Wpedantic -Werror -fsyntax-only types.c
    assert_equal "$(sercat types --offsets types.json | jq -c .a_b)" \
        '{"size":20,"alignment":4,"offsets":[0,4,12,18]}'
}
