#!/usr/bin/env bats
# convert --upgrade.
# shellcheck disable=SC2154

load helpers

LANGUAGE=$FIXTURES/language
SHIPS=(--types "$LANGUAGE/release1.layout.json")

# upgrades BYTES: upgrades the bytes, given as to printf, under types.json, and prints the view.
upgrades() {
    printf '%b' "$1" >old.bin
    sercat convert old.bin new.bin --from binary --types types.json --upgrade &&
        sercat cat -c new.bin --from binary --types types.json
}

@test "an upgraded file is what the new program saves after loading the old one" {
    local from
    for from in bin be.pbin json xml; do
        exits 0 sercat convert "$LANGUAGE/release1.$from" new.bin --upgrade "${SHIPS[@]}"
        assert_contains "$stderr" 'painted is left out'
        [[ $stderr != *$'\n'* ]]
        cmp new.bin "$LANGUAGE/release2.bin"
    done
    sercat convert "$LANGUAGE/release1.bin" new.json --upgrade "${SHIPS[@]}"
    assert_same_json new.json "$LANGUAGE/release2.json"
}

@test "the real cereal loads an upgraded file" {
    local kind
    [[ -x $SERCAT_GENERATORS/language_classes ]] || skip "the generators are not built"
    for kind in bin pbin json xml; do
        sercat convert "$LANGUAGE/release1.bin" "new.$kind" --upgrade "${SHIPS[@]}"
        "$SERCAT_GENERATORS/language_classes" check release2 "new.$kind" "$kind"
    done
}

@test "a file that is current stays as it is" {
    local sample
    for sample in release2 bases loops; do
        succeeds sercat convert "$LANGUAGE/$sample.bin" new.bin --from binary --upgrade \
            --types "$LANGUAGE/$sample.layout.json"
        cmp new.bin "$LANGUAGE/$sample.bin"
    done
}

@test "members without names keep their values when one is added between them" {
    declare_types '"A"' '"A": {"version": 1, "members":
        ["int8", {"if": "version", "then": [{"type": "int8", "default": 7}]}, "int8"]}'
    succeeds upgrades '\0\0\0\0\1\2'
    assert_output '{"value0":[1,7,2]}'
}

@test "what a view hides is kept, and a new base takes the defaults of its members" {
    declare_types '["a", "A"], ["b", "B"]' \
        '"A": {"version": 0, "view": {"member": "x"}, "members": [["hidden", "shared_ptr[int8]"], ["x", "int8"]]},
         "B": {"version": 1, "members": [{"if": "version", "then": [{"base": "Base"}]},
             {"label": "l", "count": "1", "loop": [["y", "int8"],
                 {"if": "version", "then": [{"name": "z", "type": "string", "default": "new"}]}]}]},
         "Base": [{"name": "id", "type": "int8", "default": -1}]'
    succeeds upgrades '\0\0\0\0\1\0\0\x80\5\6\0\0\0\0\7'
    assert_output '{"a":6,"b":{"id":-1,"l":[{"y":7,"z":"new"}]}}'
    cmp -n 10 old.bin new.bin
}

@test "an upgrade that would have to guess names the member, and writes nothing" {
    declare_types '["a", "A"]' '"A": {"version": 1, "members": [{"if": "version", "then": [["rate", "float32"]]}]}'
    refuses 'rate is missing from A; to upgrade the file, give that member a "default"' upgrades '\0\0\0\0'
    declare_types '["a", "A"]' '"A": {"version": 1, "members": [["x", "int8"], {"set": "x", "unknown": "a.hpp:3"}]}'
    refuses 'from version 0, since the value of x is unknown: a.hpp:3' upgrades '\0\0\0\0\1'
    declare_types '["a", "A"]' '"A": {"version": 1, "members": [{"if": "version", "then": [["x", "int8"]], "else": [["x", "uint8"]]}]}'
    refuses '(at .a.x)' upgrades '\0\0\0\0\xff'
    declare_types '["a", "A"]' '"A": {"versioned": true, "members": []}'
    refuses 'does not give its current "version"' upgrades '\0\0\0\0'
    refuses '--types' sercat convert "$LANGUAGE/release1.json" new.bin --upgrade
    [[ ! -e new.bin ]]
}

@test "a long list is upgraded like a short one" {
    declare_types '["all", "vector[A]"]' '"A": {"version": 1, "members":
        [["x", "int8"], {"if": "version < 1", "then": [{"set": "x", "to": "x * 2"}]}]}'
    SERCAT_TINY_THRESHOLDS=1 succeeds upgrades "\\x28\\0\\0\\0\\0\\0\\0\\0\\0\\0\\0\\0$(printf '\\3%.0s' {1..40})"
    assert_equal "$(jq -c '[.all[].x] | [length, unique]' <<<"$output")" '[40,[6]]'
}
