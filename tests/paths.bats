#!/usr/bin/env bats
# Paths with slices, [] and *, in --path and --ignore.

load helpers

setup() {
    common_setup
    echo '{"layers": [{"w": [1, 2, 3, 4], "bias": 5}, {"w": [6]}, {"w": [], "bias": 7}], "a.1": 8, "a.2": 9, "none": []}' >a.json
}

# finds ARGUMENT...: $output is the kind and path of each finding between a.json and b.json.
finds() {
    exits 1 sercat diff --json a.json b.json "$@" && assert_equal "$stderr" "" || return
    output=$(jq -r '"\(.kind) \(.path)"' <<<"$output" | paste -sd ' ')
}

@test "cat prints what jq prints" {
    local path
    for path in '.layers[0].w'{'[1:3]','[-1:]','[:-1]','[3:1]','[-9:9]','[1:][1:]','[1:][0]','[1:3][-1]','[1:][]','[]'} \
        '.layers[].w[]' '.layers[].w[:1]' '.layers[1:][].w' '.layers[0][]' '.[]' '.none[]'; do
        succeeds sercat cat -c a.json --path "$path"
        assert_equal "$path: $output" "$path: $(jq -c "$path" a.json)"
    done
}

@test "what lacks the rest of a path is passed over, but something must have it" {
    succeeds sercat cat a.json --path '.layers[].bias'
    assert_output $'5\n7'
    succeeds sercat cat a.json --path '.layers[1:].bias'
    assert_output 7
    refuses 'no member "bios", only w, bias (at .layers[0])' sercat cat a.json --path '.layers[].bios'
    refuses 'no member like "b*"' sercat info a.json --path '.b*'
    refuses 'no member like "b*"' sercat diff a.json a.json --path '.b*'
    refuses 'no item 2 in a list of 2' sercat cat a.json --path '.layers[1:][2]'
    refuses 'a record has no items' sercat cat a.json --path '.[0:1]'
    refuses 'is not a path' sercat cat a.json --path '.layers[0:2:1]'
}

@test "* matches within a name, and an exact name wins" {
    succeeds sercat cat a.json --path '."a.*"'
    assert_output $'8\n9'
    echo '{"a*": 1, "ab": 2}' >a.json
    echo '{"a*": 3, "ab": 4}' >b.json
    succeeds sercat cat a.json --path '.a*'
    assert_output 1
    finds --path '.a*'
    assert_output 'changed .["a*"]'
    finds --ignore '.a*'
    assert_output 'changed .ab'
}

@test "convert and info keep the matches under their full paths" {
    succeeds sercat convert a.json out.json --path '.layers[].bias'
    assert_equal "$(jq -c . out.json)" '{"layers":[{"bias":5},null,{"bias":7}]}'
    succeeds sercat info --json a.json --path '.layers[].bias'
    assert_equal "$(jq -c '[.outline[].path]' <<<"$output")" '[".layers",".layers[0].bias",".layers[2].bias"]'
    succeeds sercat info --json a.json --path '.layers[0].w[-3:]'
    assert_equal "$(jq -c '.outline[] | [.path, .min]' <<<"$output")" '[".layers[0].w[1:4]",2]'
}

@test "diff compares the matches of either side" {
    echo '{"layers": [{"w": [1, 2, 0, 4, 5], "bias": 0}, {"w": [6], "bias": 0}, {"w": []}], "a.2": 9, "a.3": 1}' >b.json
    finds --path '.layers[].bias'
    assert_output 'changed .layers[0].bias added .layers[1].bias removed .layers[2].bias'
    finds --path '."a.*"'
    assert_output 'removed .["a.1"] added .["a.3"]'
    finds --path '.layers[1:]' --ignore '.layers[-1]'
    assert_output 'added .layers[1].bias'
    finds --path '.layers[0].w[1:4]'
    assert_output 'changed .layers[0].w[1:4]'
    succeeds sercat diff a.json b.json --path '.layers[0].w[:2]'
    succeeds sercat diff a.json b.json --path '.layers[0].w[1:4]' --ignore '.layers[0].w[2]'
    finds --ignore '.layers[:2]' --ignore '."a.*"' --ignore '.n*'
    assert_output 'removed .layers[2].bias'
}

@test "a slice of a matrix keeps its type" {
    "$PYTHON" -c 'import numpy; numpy.save("m", numpy.arange(12, dtype="i2").reshape(4, 3, order="F"))'
    succeeds sercat convert m.npy part.npy --path '.[1:3]'
    "$PYTHON" -c 'import numpy; p = numpy.load("part.npy"); assert p.dtype == "i2" and (p == numpy.load("m.npy")[1:3]).all()'
}

@test "a path reaches joined names where no nested member has the name" {
    echo '{"m.l.0.w": [1], "m.l.1.w": [2], "m/b": 3, "k": {"x": 4}, "k.x": 5, "k.y": 6}' >a.json
    local path expected
    while read -r path expected; do
        succeeds sercat cat -c a.json --path "$path"
        assert_equal "$path ${lines[*]}" "$path $expected"
    done <<'END'
.m.l.1.w [2]
.m.l[1].w[0] 2
.m {"l.0.w":[1],"l.1.w":[2],"b":3}
.m.l[].w [1] [2]
.m.l[1:].w [2]
.*.b 3
.k {"x":4}
.k.x 4
.k.y 6
END
    refuses 'no member "z", only 0.w, 1.w (at .m.l)' sercat cat a.json --path .m.l.z
    jq 'map_values(0)' a.json >b.json
    finds --path .m.l
    assert_output 'type .["m.l.0.w"] type .["m.l.1.w"]'
    finds --ignore '.m.l[].w' --ignore .k
    assert_output 'changed .["m/b"] changed .["k.x"] changed .["k.y"]'
}

@test ".. is any depth, in joined names too" {
    echo '{"t": 1, "a": [{"t": 2, "u": {"t": [3, 4]}}], "b.t": 5}' >a.json
    succeeds sercat cat -c a.json --path '..t'
    assert_equal "${lines[*]}" '1 2 [3,4] 5'
    succeeds sercat cat -c a.json --path '.a..t[1:]'
    assert_output '[4]'
    succeeds sercat convert a.json out.json --path '..u'
    assert_equal "$(jq -c . out.json)" '{"a":[{"u":{"t":[3,4]}}]}'
    tr 1-5 5-9 <a.json >b.json
    succeeds sercat diff a.json b.json --ignore '.."t"'
    finds --path '..u..t'
    assert_output 'changed .a[0].u.t'
    refuses 'nothing at any depth' sercat cat a.json --path '..v'
    refuses 'is not a path' sercat cat a.json --path '...t'
}

@test "diff names the file that lacks a path, whichever joins its names" {
    echo '{"state": {"l.w": [1]}}' >nested.json
    sercat convert nested.json flat.safetensors --path .state
    refuses 'flat.safetensors: there is no member "state"' sercat diff nested.json flat.safetensors --path .state
    refuses 'flat.safetensors: there is no member "state"' sercat diff flat.safetensors nested.json --path .state
}
