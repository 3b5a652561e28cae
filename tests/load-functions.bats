#!/usr/bin/env bats
# Declarations of what load functions do: loops, bases, values handed down, enums and versions.
# shellcheck disable=SC2154,SC2016

load helpers

LANGUAGE=$FIXTURES/language
SAMPLES=(loops bases wrappers release1 release2)
SHIPS=(--types "$LANGUAGE/release1.layout.json")

# view SAMPLE
view() {
    sercat cat -c "$LANGUAGE/$1.bin" --from binary --types "$LANGUAGE/$1.layout.json"
}

# edit SAMPLE FILTER: applies a jq filter to the view, and writes edited.bin.
edit() {
    view "$1" | jq "$2" | sercat convert - edited.bin --types "$LANGUAGE/$1.layout.json"
}

# shows BYTES: the view of the bytes, given as to printf, under types.json.
shows() {
    printf '%b' "$1" | sercat cat -c --from binary --types types.json
}

@test "every archive of the real cereal converts to every other, and back from its view" {
    local sample types from
    for sample in "${SAMPLES[@]}"; do
        types=(--types "$LANGUAGE/$sample.layout.json")
        for from in be.pbin json xml typed.xml; do
            sercat convert "$LANGUAGE/$sample.$from" out.bin "${types[@]}"
            cmp out.bin "$LANGUAGE/$sample.bin"
        done
        sercat convert out.bin out.json --from binary "${types[@]}"
        assert_same_json out.json "$LANGUAGE/$sample.json"
        view "$sample" >view.json
        sercat convert view.json back.bin "${types[@]}" --like out.bin
        cmp back.bin out.bin
        sercat diff view.json "$LANGUAGE/$sample.xml" "${types[@]}"
    done
}

@test "a loop is a list of its turns, and an enum its label" {
    succeeds view loops
    assert_output '{"lines":[{"more":true,"line":"one"},{"more":true,"line":"two"},{"more":false}],'$(
    )'"names":["ann","bob","cy"],"people":[{"age":30,"cells":[]},{"age":40,"cells":[{"cell":1}]},'$(
    )'{"age":50,"cells":[{"cell":2},{"cell":3}]}],"header":{"has_extra":true,"extra":-7,"channels":2},'$(
    )'"frame":[[0.5,1.5],[2.5,3.5]],"flags":5,"mode":"Stop","modes":["Idle",7,"Run"],'$(
    )'"nbytes":{"nullopt":false,"data":3},"seed":99,"blob":"YWJj"}'
    edit loops '.mode = 1 | .modes = [-1, 7, "Run"]'
    cmp edited.bin "$LANGUAGE/loops.bin"
}

@test "a view that does not go with its loops, counts or labels is refused by path" {
    refuses 'but the loop has fewer turns (at .lines)' edit loops '.lines += [{"more": false}]'
    refuses 'more is missing from the root (at .lines[2].more)' edit loops 'del(.lines[2])'
    refuses '(at .lines[2].line)' edit loops '.lines[2].line = "three"'
    refuses 'age is missing from the root (at .people[3].age)' edit loops '.names += ["di"]'
    refuses '(at .people[0].cells[0].cell)' edit loops '.people[0].cells = [{"cell": 1}]'
    refuses 'found 1 (at .frame[1])' edit loops '.frame[1] = [1]'
    refuses 'a label of Mode or a number, found "Walk" (at .modes[0])' edit loops '.modes[0] = "Walk"'
    refuses 'found 3 bytes (at .blob)' edit loops '.nbytes.data = 2'
}

@test "a base is merged into its class unless a name clashes, and a virtual one is saved once" {
    succeeds view bases
    assert_output '{"modems":[{"serial":1,"in":2,"out":3,"backup":{"$type":"Modem","serial":9,"in":0,'$(
    )'"out":0,"backup":null}},{"serial":4,"in":5,"out":6,"backup":{"$ref":".modems[0].backup"}}],'$(
    )'"clone":{"base":{"serial":7},"serial":"seven"}}'
    edit bases .
    cmp edited.bin "$LANGUAGE/bases.bin"
    refuses 'requires base.in <= writer.out' edit bases '.modems[1].in = 7'
    refuses '(at .modems[1].serial)' edit bases 'del(.modems[1].serial)'
    refuses 'not declared in Modem (at .modems[0].cereal)' edit bases '.modems[0].cereal = 1'
}

@test "a binary with loops or bases is refused at every cut" {
    local sample length
    for sample in loops bases; do
        for ((length = $(stat -c %s "$LANGUAGE/$sample.bin") - 1; length >= 0; length--)); do
            head -c "$length" "$LANGUAGE/$sample.bin" >"$sample-$length"
        done
        exits 1 sercat validate --json "$sample"-* --from binary --types "$LANGUAGE/$sample.layout.json"
        [[ $output != *'"valid":true'* ]]
    done
}

@test "operators have the precedence of C, and functions leave alone what they do not need" {
    declare_types '["a", "int8"], ["s", "string"], ["p", "unique_ptr[int8]"],
        {"require": "a % 4 == -3 && (a & 15) == 9 && a >> 1 == -4 && (1 | 2 ^ 3 & 1 << 1) == 1"},
        {"require": "1 << 2 + 1 == 8 && size(s) == 1 && !has(p) && if(has(p), p, 5) == 5"}'
    succeeds shows '\xf9\1\0\0\0\0\0\0\0x\0'
    declare_types '["a", "uint8"], {"require": "1 << a"}'
    refuses 'more than 63 bits: a is 64' shows '\x40'
    declare_types '["a", "uint8"], {"require": "1 % a"}'
    refuses 'divides by zero' shows '\0'
}

@test "a later member of a loop takes the place of an earlier one in expressions" {
    declare_types '{"type": "bool", "label": "more"},
        {"label": "rest", "loop": [{"while": "more"}, ["x", "uint8"], {"type": "bool", "label": "more"}]}'
    succeeds shows '\1\5\1\6\0'
    assert_output '{"more":true,"rest":[{"x":5,"more":true},{"x":6,"more":false}]}'
    sercat convert - back.bin --types types.json <<<"$output"
    printf '\1\5\1\6\0' | cmp - back.bin
}

@test "a value of any type is handed down through containers, and the nearest wins" {
    declare_types '["kinds", "Kinds"], {"name": "rows", "type": "array[Row,2]", "with": {"of": "kinds", "k": "0"}}' \
        '"Kinds": [{"type": "repeat[uint8,2]", "label": "wide"}],
         "Row": {"given": ["k"], "members": [["a", "Cell"], {"name": "b", "type": "Cell", "with": {"k": "k + 1"}}]},
         "Cell": {"given": ["of", "k"], "view": {"member": "x"},
                  "members": [{"if": "of.wide[k]", "then": [["x", "uint16"]], "else": [["x", "uint8"]]}]}'
    succeeds shows '\0\1\1\2\1\3\4\0'
    assert_output '{"kinds":{"wide":[0,1]},"rows":[{"a":1,"b":258},{"a":3,"b":4}]}'
    declare_types '"A"' '"A": {"given": ["n"], "members": ["bytes[n]"]}'
    refuses 'n is not given' shows x
}

@test "a loop that never ends stops at --max-size" {
    declare_types '{"label": "turns", "loop": [{"while": "1"}]}'
    refuses --max-size sercat cat --from binary --types types.json --max-size 1M </dev/null
}

@test "what is unknown is an error only for the files that reach it" {
    declare_types '["n", "uint8"], {"if": "n", "then": [{"unknown": "game.hpp:12: a call of f"}]}, ["m", "uint8"]'
    succeeds shows '\0\0'
    printf '\1\0\0\0' >a.bin
    refuses 'incomplete: game.hpp:12: a call of f' sercat cat a.bin --types types.json
    refuses 'game.hpp:12' sercat convert - b.bin --types types.json <<<'{"n": 1}'
}

@test "a custom type hides a standard container of its name" {
    declare_types '["q", "queue"]' '"queue": [["n", "uint8"]]'
    succeeds shows '\7'
    assert_output '{"q":{"n":7}}'
}

@test "a later version is a fault, in a binary, in text and in a long list" {
    jq '.ships[0].cereal_class_version = 3' "$LANGUAGE/release2.json" >later.json
    exits 1 sercat validate later.json "${SHIPS[@]}"
    assert_contains "$output$stderr" 'Ship has version 3 here' 'only up to version 2'
    declare_types '"vector[A]"' '"A": {"version": 1, "members": [["s", "string"]]}'
    { pack '<QI' 300000 2 && head -c 2400000 /dev/zero; } >later.bin
    refuses 'A has version 2 here' sercat info later.bin --from binary --types types.json
}

@test "a view is written at the current version, and a default fills in what it hides" {
    edit release2 .
    cmp edited.bin "$LANGUAGE/release2.bin"
    refuses 'give an archive of that version with --like' edit release1 .
    declare_types '["a", "A"]' '"A": {"view": {"member": "data"}, "members":
        [{"name": "flags", "type": "uint8", "default": 9}, ["n", "uint8"], ["data", "bytes[n]"]]}'
    sercat convert - a.bin --types types.json <<<'{"a": "YWI="}'
    printf '\11\2ab' | cmp - a.bin
}

@test "faults in loops, bases, enums and sets are named" {
    local fault
    while IFS='#' read -r fault definition; do
        declare_types '"A"' "\"A\": $definition"
        exits 1 sercat validate types.json
        assert_contains "$output$stderr" "$fault"
    done <<'CASES'
needs a "label"#[{"loop": [], "count": "1"}]
needs a "count", or a "while"#[{"loop": [], "label": "l"}]
needs a name or a label#[{"loop": ["int8"], "label": "l", "count": "1"}]
belongs in a "loop"#[{"while": "1"}]
"i", which is no earlier member#[{"loop": [], "label": "l", "count": "1", "index": "i"}, {"require": "i"}]
cannot have a loop#{"members": [{"loop": [], "label": "l", "count": "1"}], "view": {"member": "l"}}
the label base is also#[{"base": "monostate"}, {"base": "monostate"}]
contains itself#[{"base": "A"}]
has no size#[["n", "int8"], {"require": "size(n)"}]
is no pointer or optional#[["n", "int8"], {"require": "has(n)"}]
expected bytes[N]#[["n", "int8"], "vector[bytes[n]]"]
expected uint8, found 256#{"enum": {"Big": 256}, "type": "uint8"}
needs an integer as its "type"#{"enum": {}}
has a "version"#[["n", "int8"], {"set": "n", "value": 1}]
which is no member#{"version": 1, "members": [{"set": "n", "value": 1}]}
CASES
}

@test "a class that is declared for binaries only is refused as cereal's text, if a file holds it" {
    declare_types '["p", "unique_ptr[A]"]' '"A": {"binary_only": "its names vary", "members": [["x", "int8"]]}'
    succeeds shows '\1\5'
    sercat convert - a.bin --types types.json <<<"$output"
    printf '\1\5' | cmp - a.bin
    refuses 'its names vary (at .p)' sercat convert a.bin a.json --from binary --types types.json
    refuses 'its names vary' sercat cat --types types.json <<<'{"p": {"ptr_wrapper": {"valid": 1, "data": {"x": 5}}}}'
    printf '\0' | sercat convert - a.json --from binary --types types.json
}

@test "lists of small classes show their labels and enums, whichever way they are held" {
    local from expected='{"p":[{"x":1,"in":{"a":2,"b":3}},{"x":4,"in":{"a":5,"b":6}}],'
    expected+='"e":[{"e":"On","pair":["On",0]}],"m":[{"x":1,"value1":2}],"all":["On",0,"On"]}'
    declare_types '["p", "vector[P]"], ["e", "vector[HasEnum]"], ["m", "vector[Mixed]"], ["all", "vector[E]"], "V"' \
        '"P": [{"type": "int8", "label": "x"}, {"name": "inner", "type": "In", "label": "in"}],
         "In": [{"type": "int8", "label": "a"}, ["b", "int8"]], "Mixed": [{"type": "int8", "label": "x"}, "int8"],
         "HasEnum": [["e", "E"], ["pair", "array[E,2]"]], "E": {"enum": {"On": 1}, "type": "uint8"},
         "V": {"version": 1, "members": []}'
    pack '<Q6b Q3B Q2b Q3B I' 2 1 2 3 4 5 6 1 1 1 0 1 1 2 3 1 0 1 1 >a.bin
    sercat convert a.bin a.json --types types.json
    sercat cat a.bin --types types.json >view.json
    for from in a.bin a.json view.json; do
        succeeds sercat cat -c "$from" --types types.json
        assert_equal "$(jq -c 'del(.value0)' <<<"$output")" "$expected"
        sercat convert "$from" b.bin --types types.json --upgrade
        cmp b.bin a.bin
    done
    jq '.all = [range(99) | ("On", 2)]' view.json | tee long.json | sercat convert - long.bin --types types.json
    SERCAT_TINY_THRESHOLDS=1 sercat cat long.bin --types types.json | jq . | cmp - long.json
}
