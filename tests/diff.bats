#!/usr/bin/env bats
# sercat diff: comparing by meaning, and the two forms of its report.

# jq programs and $ref are in single quotes on purpose.
# shellcheck disable=SC2016

load helpers

# equal ARGUMENT...: diff finds nothing, and says nothing.
equal() {
    succeeds sercat diff "$@" && assert_output ""
}

# pair OLD NEW: writes a.json and b.json.
pair() {
    printf '%s' "$1" >a.json
    printf '%s' "$2" >b.json
}

# finds FILTER ARGUMENT...: diff finds something; $output is its JSON report through jq.
finds() {
    exits 1 sercat diff --json "${@:2}" && assert_equal "$stderr" "" || return
    output=$(jq -c "$1" <<<"$output")
}

# mtx FILE KIND LINE...
mtx() {
    printf '%s\n' "%%MatrixMarket matrix $2" "${@:3}" >"$1"
}

# shared ID [DATA]: a shared pointer as cereal stores it.
shared() {
    if (($# == 2)); then
        printf '{"ptr_wrapper": {"id": %s, "data": %s}}' $((0x80000000 + $1)) "$2"
    else
        printf '{"ptr_wrapper": {"id": %s}}' "$1"
    fi
}

@test "the report has a line for each finding, and a count" {
    exits 1 sercat diff "$FIXTURES"/cereal/checkpoint{.bin,-next.json} \
        --types "$FIXTURES/cereal/checkpoint.layout.json"
    assert_output <<'END'
~ .epoch: 3 -> 4
~ .model.layers[0].weight.data: 2 of 24 differ, most by 0.25 at [17], relatively by 0.29 at [17]
    [5]: -0.1684037446975708 -> -0.1684027463197708
    [17]: -0.6124629974365234 -> -0.8624629974365234
~ .optimizer.step: 1500 -> 2000
~ .history[0].value (key "loss"): shape [3] -> [4]
  + [3]: 0.16666666666666666
~ .history[1].value (key "val/loss"): shape [3] -> [4]
  + [3]: 0.18181818181818182
~ .best_loss.nullopt: true -> false
+ .best_loss.data: 0.18181818181818182
7 differences: 4 changed, 1 added, 2 in shape
END
}

@test "--json has every kind of finding" {
    pair '{"c": 1, "r": [true, "x"], "s": [[1, 2]], "t": 1, "v": [1, 2, 4]}' \
        '{"c": 2, "s": [[1], [2]], "t": "1", "v": [1, 1], "a": null}'
    finds . a.json b.json
    assert_output <<'END'
{"path":".c","kind":"changed","old":1,"new":2}
{"path":".r","kind":"removed","old":[true,"x"]}
{"path":".s","kind":"shape","old_shape":[1,2],"new_shape":[2,1]}
{"path":".t","kind":"type","old":1,"new":"1"}
{"path":".v","kind":"shape","old_shape":[3],"new_shape":[2],"dropped":[4],"count":1,"max_abs":1,"max_abs_at":[1],"max_rel":1,"max_rel_at":[1],"differences":[{"at":[1],"old":2,"new":1}],"norm":1,"relative_norm":0.4472135954999579,"max_finite_abs":1,"new_nonfinite":0}
{"path":".a","kind":"added","new":null}
END
}

@test "one object is equal to itself in every format" {
    for name in vectors matrices scalars empty nonfinite chars extremes; do
        equal "$FIXTURES/shogun/$name".{bin,json}
        equal --strict "$FIXTURES/shogun/$name".{xml,bin}
    done
    for name in containers empties strings pointers polymorphic naming lookalikes bits; do
        equal "$FIXTURES/cereal/$name".{json,xml}
        equal "$FIXTURES/cereal/$name".{typed.xml,json}
    done
    equal "$FIXTURES"/cereal/empties.{nosize.xml,json}
    equal "$FIXTURES"/cereal/scalars.{xml,typed.xml}
}

@test "an archive equals its own plain view" {
    for file in shogun/nonfinite.bin shogun/matrices.xml cereal/pointers.json spn/model9.spn; do
        sercat cat "$FIXTURES/$file" >plain.json
        equal - "$FIXTURES/$file" <plain.json
    done
}

@test "a side without names goes by position, and the other gives the path" {
    sed 's/"value5": 4/"value5": 9/' "$FIXTURES/shogun/readme.json" >changed.json
    finds '[.path, .count]' changed.json "$FIXTURES/shogun/readme.bin"
    assert_output '[".CerealObject.test_vector",1]'
    finds '[.path, .count]' "$FIXTURES/shogun/readme.bin" changed.json
    assert_output '[".CerealObject.test_vector",1]'
}

@test "numbers compare by value, and exactly" {
    pair '[1, -0.0, NaN, 1e400, 18446744073709551615, 0.12345678901234567890123]' \
        '[1.0, 0, NaN, 10e399, 18446744073709551615.0, 1.2345678901234567890123e-1]'
    equal a.json b.json
    pair '[9007199254740993, 1e400, 0.1234567890123456789012345678, 100000000000000000000001]' \
        '[9007199254740992.0, 2e400, 0.1234567890123456789012345679, 1e23]'
    finds .count a.json b.json
    assert_output 4
}

@test "tolerances hold for tiny numbers, and never for NaN, infinities or booleans" {
    pair '{"x": 6e-21}' '{"x": 9e-21}'
    exits 1 sercat diff a.json b.json --rtol 0.33
    equal a.json b.json --rtol 0.34
    exits 1 sercat diff b.json a.json --rtol 0.34
    equal a.json b.json --atol 2e-21 --rtol 0.2
    pair '[NaN, 1, Infinity, true, 5]' '[1, Infinity, -Infinity, false, 6]'
    finds '[.count, .max_abs, .max_abs_at]' a.json b.json --atol 1e300 --rtol 1
    assert_output '[4,"NaN",[0]]'
}

@test "an array lists its first differences, and all of them with --all" {
    pair "$(jq -nc '[range(40)]')" "$(jq -nc '[range(40) | if . < 33 then . else . + 1 end]')"
    exits 1 sercat diff a.json b.json
    assert_equal "${lines[5]}" "    [37]: 37 -> 38"
    assert_equal "${lines[6]}" "    and 2 more (--all lists them)"
    finds '[.differences[].at[0]]' a.json b.json --all
    assert_output '[33,34,35,36,37,38,39]'
}

@test "large arrays of any type and order agree with NumPy, whatever the number of threads" {
    "$PYTHON" - >expected <<'PYTHON'
import json, numpy
random = numpy.random.default_rng(1)
old = random.integers(1, 1000, (1100, 1001)).astype("f8")
new = old + (random.random(old.shape) < 1e-4) * random.integers(1, 9, old.shape)
for name, array in ("old", old), ("new", new):
    numpy.save(f"{name}-c", array)
    numpy.save(f"{name}-f", numpy.asfortranarray(array))
    numpy.save(f"{name}-narrow", numpy.asfortranarray(array.astype("f4")))
    numpy.save(f"{name}-integer", array.astype("i2"))
gap = abs(old - new) * (abs(old - new) > 0.01 * new)
at = numpy.argwhere(gap).tolist()
print(json.dumps([len(at), int(gap.max()), numpy.argwhere(gap == gap.max())[0].tolist(), at[:5]],
                 separators=(",", ":")))
PYTHON
    for forms in c,c f,f c,f f,integer narrow,f; do
        for threads in 1 2; do
            finds '[.count, .max_abs, .max_abs_at, [.differences[].at]]' --rtol 0.01 \
                --threads $threads "old-${forms%,*}.npy" "new-${forms#*,}.npy"
            assert_output <expected
        done
    done
    equal old-narrow.npy old-integer.npy
    finds '[.kind, .old_type, .new_type]' --strict old-narrow.npy old-f.npy
    assert_output '["type","float32","float64"]'
}

@test "packed 64-bit integers and complex numbers are exact too" {
    "$PYTHON" - <<'PYTHON'
import numpy
big = numpy.full(600, 2**63, "u8")
waves = numpy.asfortranarray(numpy.ones((30, 20), "c16"))
numpy.save("big-a", big)
numpy.save("waves-a", waves)
big[599] += numpy.uint64(1)
waves[2, 19] += 0.5j
numpy.save("big-b", big)
numpy.save("waves-b", waves)
PYTHON
    finds '[.count, .max_abs, .max_abs_at]' big-a.npy big-b.npy
    assert_output '[1,1,[599]]'
    finds '[.count, .max_abs, .max_abs_at]' waves-a.npy waves-b.npy
    assert_output '[1,0.5,[2,19,1]]'
}

@test "a list of records that grew shows the new ones" {
    pair '[{"n": 1}]' '[{"n": 1}, {"n": 2}]'
    exits 1 sercat diff a.json b.json
    assert_output $'+ .[1]: {"n": 2}\n1 difference: 1 added'
}

@test "long strings are shown where they differ" {
    pair "[\"$(printf '%0100d' 0)old\"]" "[\"$(printf '%0100d' 0)new\"]"
    exits 1 sercat diff a.json b.json
    assert_contains "$output" '0old" -> ..."0' '0new"'
}

@test "bytes that are not UTF-8 are told apart" {
    pair $'["caf\xe9"]' $'["caf\xe8"]'
    exits 1 sercat diff a.json b.json
    assert_equal "${lines[0],,}" '~ .[0]: "caf\xe9" -> "caf\xe8"'
}

@test "numbered members go by name in any order" {
    pair '{"value0": 1, "value1": 2}' '{"value1": 1, "value0": 2}'
    finds '[.path, .old, .new]' a.json b.json
    assert_output $'[".value0",1,2]\n[".value1",2,1]'
    pair '{"value1": 2, "value0": 1}' '{"value0": 1, "value1": 2}'
    equal a.json b.json
}

@test "maps go by key, also where keys repeat" {
    pair '[{"key": 1, "value": "a"}, {"key": [2], "value": "b"}, {"key": 1, "value": "c"}, {"key": 3, "value": 0}]' \
        '[{"key": [2], "value": "B"}, {"key": 4, "value": 0}, {"key": 1.0, "value": "a"}, {"key": 1, "value": "c"}]'
    finds '[.path, .kind, .key]' a.json b.json
    assert_output <<'END'
[".[0].value","changed",[2]]
[".[3]","removed",3]
[".[1]","added",4]
END
}

@test "a char key is found in untyped XML, in any order" {
    entry() {
        printf '<value%s type="pair"><key type="char">%s</key><value type="int">%s</value></value%s>' \
            "$1" "$2" "$3" "$1"
    }
    map() {
        echo "<cereal><m size=\"dynamic\" type=\"map\">$(entry 0 "$1" "$2")$(entry 1 "$3" "$4")</m></cereal>"
    }
    map a 1 7 2 >typed.xml
    map 7 2 a 1 | sed 's/ type="[a-z]*"//g' >untyped.xml
    succeeds sercat cat -c typed.xml --path '.m[0].key'
    assert_output 97
    equal typed.xml untyped.xml
}

@test "wide records and maps in another order are equal" {
    jq -nc '[range(50000) | {key: "k\(.)", value: .}] | {map: ., record: from_entries}' >a.json
    jq -c '{record: (.map | reverse | from_entries), map: (.map | reverse)}' a.json >b.json
    equal a.json b.json
}

@test "a shared object may be met first under another key" {
    entries() {
        printf '{"m": [{"key": "%s", "value": %s}, {"key": "%s", "value": %s}]}' "$@"
    }
    entries x "$(shared 1 "{\"w\": 1, \"self\": $(shared 1)}")" y "$(shared 1)" >a.json
    entries y "$(shared 1 "{\"w\": 1, \"self\": $(shared 1)}")" x "$(shared 1)" >b.json
    equal a.json b.json
    sed -i 's/"w": 1/"w": 2/' b.json
    finds '[.path, .old, .new]' a.json b.json
    assert_output '[".m[1].value.w",1,2]'

    entries x "$(shared 1 '{"w": 1}')" y "$(shared 1)" >tied.json
    entries y "$(shared 1 '{"w": 1}')" x "$(shared 2 '{"w": 1}')" >untied.json
    finds .old tied.json untied.json
    assert_output '{"$ref":".m[0].value"}'
}

@test "a pointer that moves to an equal object has changed, in any order and any part" {
    for object in '{"w": 1}' 7; do
        a="\"a\": $(shared 1 "$object")" b="\"b\": $(shared 2 "$object")"
        pair "{$a, $b, \"c\": $(shared 1)}" "{$b, $a, \"c\": $(shared 2)}"
        for option in --all --path=.c --ignore=.a; do
            finds '[.path, .old[], .new[]]' a.json b.json "$option"
            assert_output '[".c",".a",".b"]'
        done
    done
}

@test "two equal objects that became one have changed, though the references are as many" {
    pair '{"a": {"n": {"$ref": ".a"}}, "b": {"n": {"$ref": ".b"}}}' \
        '{"b": {"n": {"$ref": ".b"}}, "a": {"$ref": ".b"}}'
    finds '[.path, .old, .new]' a.json b.json
    assert_output "[\".b\",{\"n\":{\"\$ref\":\".b\"}},{\"\$ref\":\".a\"}]"
}

@test "a reference follows its object to another index, also outside the compared part" {
    x='{"key": "x", "value": [1, 1]}' y='{"key": "y", "value": [1, 1]}'
    pair "{\"m\": [$x, $y], \"p\": {\"\$ref\": \".m[0].value[1]\"}}" \
        "{\"m\": [$y, $x], \"p\": {\"\$ref\": \".m[1].value[1]\"}}"
    for option in --all --path=.p --ignore=.m; do
        equal a.json b.json "$option"
    done
    sed -i 's/m\[1\]/m[0]/' b.json
    finds .path a.json b.json
    assert_output '".p"'
}

@test "untyped XML equals the string or number it could be, and JSON's strings are no numbers" {
    echo '<cereal><a>7</a><b>7</b><c>true</c><d/><e></e><f>1.50</f></cereal>' >a.xml
    echo '{"a": 7, "b": "7", "c": "true", "d": "", "e": [], "f": "1.50"}' >b.json
    equal a.xml b.json
    echo '{"a": 8, "b": "07", "c": true, "d": {}, "e": [1], "f": "1.5"}' >b.json
    finds '[.path, .kind]' a.xml b.json
    assert_output $'[".a","changed"]\n[".b","changed"]\n[".e","shape"]\n[".f","changed"]'
}

@test "--ignore takes members, items, [] and indices from the end" {
    pair '{"t": 1, "l": [{"a": 1, "b": 1}, {"a": 1, "b": 1}], "v": [1, 1, 1], "gone": 1}' \
        '{"t": 2, "l": [{"a": 2, "b": 1}, {"a": 2, "b": 2}], "v": [2, 2, 2]}'
    finds '[.path, .count]' a.json b.json --ignore .t --ignore '.l[].a' --ignore '.v[0]' \
        --ignore '.v[-1]' --ignore .gone
    assert_output $'[".l[1].b",null]\n[".v",1]'
    finds .path a.json b.json --path .l --ignore '.l[].a'
    assert_output '".l[1].b"'
    equal a.json b.json --ignore .
    refuses "is not a path" sercat diff a.json b.json --ignore '.l['
}

@test "--strict counts types and bookkeeping" {
    sed 's/"refcount number": 3/"refcount number": 1/' "$FIXTURES/shogun/readme.json" >recounted.json
    equal "$FIXTURES/shogun/readme.bin" recounted.json
    exits 1 sercat diff --strict "$FIXTURES/shogun/readme.bin" recounted.json
    assert_equal "${lines[0]}" "~ .CerealObject.test_vector: reference count 3 -> 1"
    equal --strict "$FIXTURES/shogun/readme.bin" recounted.json --ignore .CerealObject.test_vector

    pair '{"o": {"cereal_class_version": 1, "x": 1}, "p": 0}' \
        '{"o": {"cereal_class_version": 2, "x": 1.0}, "p": 0}'
    equal a.json b.json
    finds '[.path, .kind, .bookkeeping]' --strict a.json b.json
    assert_output $'[".o.x","type",null]\n[".o","changed","class version"]'
    equal --strict a.json b.json --path .p
}

@test "tensors go by entry, whatever their layout" {
    mtx lower.mtx 'coordinate real symmetric' '2 2 1' '2 1 5'
    mtx both.mtx 'coordinate integer general' '2 2 3' '1 2 5' '2 1 5' '2 2 0'
    mtx dense.mtx 'array real general' '2 2' 0 5 5 0
    mtx one.mtx 'coordinate real general' '2 2 1' '2 1 5'
    mtx wide.mtx 'coordinate real general' '2 3 1' '2 1 5'
    echo '[[0, 5], [5, 0]]' >lists.json
    sercat convert both.mtx columns.json --layout CSC
    for other in both.mtx dense.mtx lists.json columns.json; do
        equal lower.mtx $other
        equal $other dense.mtx
        finds '[.count, .max_abs, .max_abs_at]' $other one.mtx
        assert_output '[1,5,[0,1]]'
    done
    finds '[.kind, .old_shape, .new_shape]' one.mtx wide.mtx
    assert_output '["shape",[2,2],[2,3]]'
    finds 'select(.path == ".binsparse.format") | [.kind, .new]' --strict both.mtx columns.json
    assert_output '["type","CSC"]'
}

@test "mirror images of complex entries are compared and shown" {
    mtx a.mtx 'coordinate complex hermitian' '3 3 2' '2 1 1 2' '3 1 3 4'
    mtx b.mtx 'coordinate complex symmetric' '3 3 2' '2 1 1 2' '3 1 3 4'
    finds '.differences[]' a.mtx b.mtx
    assert_output <<'END'
{"at":[0,1],"old":[1,-2],"new":[1,2]}
{"at":[0,2],"old":[3,-4],"new":[3,4]}
END
}

@test "custom values go by member, or by position if those have no names" {
    local records=$FIXTURES/binsparse/records.json
    sed 's/"double", *"int16"/["x", "double"], ["n", "int16"]/; s/"v1"/"x"/g; s/"v2"/"n"/g' \
        <(jq -c . "$records") >named.json
    equal "$records" named.json
    sed -i 's/"n":8/"n":11/' named.json
    finds '[.count, .max_abs, .max_abs_at]' "$records" named.json
    assert_output '[1,3,[7]]'
}

@test "a huge shape costs what its entries cost, even where the fills differ" {
    mtx a.mtx 'coordinate real general' '1000000 1000000 2' '1 1 1' '1000000 1000000 2'
    sercat cat a.mtx | jq '.binsparse.fill = true | .binsparse.data_types.fill_value = "float64"
        | .arrays.fill_value = [0.5]' >filled.json
    finds '[.count, .max_abs, .differences[0]]' a.mtx filled.json
    assert_output '[999999999998,0.5,{"at":[0,1],"old":0,"new":0.5}]'
}

@test "a tensor's user attribute is a member like any other" {
    mtx a.mtx 'coordinate real general' '1 1 1' '1 1 1'
    mtx b.mtx 'coordinate real general' '%note' '1 1 1' '1 1 1'
    finds '[.path, .kind]' a.mtx b.mtx
    assert_output '[".comment","added"]'
    equal a.mtx b.mtx --ignore .comment
}

@test "a sparse tensor of records equals its dense array" {
    sercat convert "$FIXTURES/binsparse/records.json" dense.npy
    equal "$FIXTURES/binsparse/records.json" dense.npy
    jq '.arrays.values[0].at.v2 = 9' "$FIXTURES/binsparse/records.json" >other.json
    finds '[.kind, .count]' dense.npy other.json
    assert_output '["changed",1]'
}

@test "a checkpoint equals its copy in HDF5" {
    needs_plugin hdf5
    for name in matrices empty; do
        sercat convert "$FIXTURES/shogun/$name.json" $name.h5
        equal $name.h5 "$FIXTURES/shogun/$name.bin"
    done
}

@test "an SPN's findings name their node" {
    finds .node "$FIXTURES"/spn/model{1,2}.spn
    assert_output $'"Sum_2_Weights"\n"Sum_Weights"\n"SumsLayer_Weights"'
}

@test "numbers too small for any type keep their sign" {
    pair '[1e-5000]' '[-1e-5000]'
    finds .count a.json b.json
    assert_output 1
    equal b.json <(echo '[-10e-5001]')
}

@test "--strict sees how untyped XML spells a number, also in a long list" {
    local many
    many=$(printf '<v>%s</v>' {1..40})
    echo "<cereal><a>1.10</a><l>$many<v>1.10</v></l></cereal>" >a.xml
    sed 's/1\.10/1.1/g' a.xml >b.xml
    equal a.xml b.xml
    finds '.differences[0] // . | [.old, .new]' --strict a.xml b.xml
    assert_output $'["1.10","1.1"]\n["1.10","1.1"]'
}

@test "keys that are records, bytes or long digits pair in any order" {
    pair '[{"key": {"x": 1, "y": 2}, "value": 1}, {"key": {"x": 2, "y": 1}, "value": 2}]' \
        '[{"key": {"y": 1, "x": 2}, "value": 2}, {"key": {"y": 2, "x": 1}, "value": 1}]'
    equal a.json b.json
    pair '[{"key": 1000000000000000000000001, "value": 1}, {"key": 10000000000000000001, "value": 2}]' \
        '[{"key": 10000000000000000001.0, "value": 2}, {"key": 1.0000000000000000000000010e24, "value": 1}]'
    equal a.json b.json
    echo '{"root": [["m", "map[bytes[3],uint8]"]]}' >types.json
    echo '{"m": [{"key": "YWJj", "value": 1}, {"key": "1234", "value": 2}]}' >a.json
    sercat convert a.json a.xml --types types.json
    jq '.m |= reverse' a.json >b.json
    equal a.xml b.json
}

@test "joined names pair with groups and records, but only in a format that has no groups" {
    "$PYTHON" -c 'import numpy; numpy.savez("a", **{"l/0/w": [1, 2], "l/1/w": [3, 4], "l/1/b": [5], "x.y": [6]})'
    pair '{"l": [{"w": [1, 2]}, {"w": [3, 4], "b": [5]}], "x.y": [6]}' '{"l": {"0": {"w": [1, 2]}, "1": {"w": [3, 0]}}, "x": {"y": [6]}}'
    equal a.npz a.json
    equal a.json a.npz
    finds '.kind + .path' -- a.npz b.json
    assert_output $'"changed.l[\\"1\\"].w"\n"removed.l[\\"1\\"].b"'
    pair '{"a/b": 1}' '{"a": {"b": 1}}'
    exits 1 sercat diff a.json b.json
}

@test "safetensors pairs its dotted names with NPZ's, and a list of records with a record array" {
    "$PYTHON" -c 'import numpy; numpy.savez("a", **{"l/0/w": [1, 2], "l/1/w": [3]})
numpy.savez("r", **{"l/w": [1], "r": numpy.ones(2, [("x", "i4")])})'
    sercat convert <(echo '{"l": {"0": {"w": [1, 2]}, "1": {"w": [3]}}}') a.safetensors
    succeeds sercat cat -c a.safetensors
    assert_output '{"l.0.w":[1,2],"l.1.w":[3]}'
    equal a.npz a.safetensors
    equal a.safetensors a.npz --path '."l/1/w"'
    equal <(echo '{"l": {"w": [1]}, "r": [{"x": 1}, {"x": 1}]}') r.npz
}

@test "a dot and a slash both nest, in a pickle too, and only --strict tells them apart within one format" {
    "$PYTHON" -c 'import numpy, pickle
numpy.savez("slash", **{"l/w": [1]})
numpy.savez("dot", **{"l.w": [1]})
pickle.dump({"l.w": [1]}, open("dot.pkl", "wb"))'
    sercat convert slash.npz slash.safetensors
    echo '{"l": {"w": [1]}}' >nested.json
    equal slash.safetensors nested.json
    equal nested.json dot.pkl
    equal dot.pkl slash.npz
    equal slash.npz dot.npz
    exits 1 sercat diff --strict slash.npz dot.npz
    "$PYTHON" -c 'import pickle; pickle.dump({"l": {"w": [1]}}, open("nested.pkl", "wb"))'
    equal dot.pkl nested.pkl
    equal nested.pkl dot.pkl
    "$PYTHON" -c 'import pickle
for name in "0", "value0": pickle.dump({"a": 1, name: 2}, open(name + ".pkl", "wb"))'
    exits 1 sercat diff 0.pkl value0.pkl
}

@test "paths find a joined name that was removed" {
    "$PYTHON" -c 'import numpy; numpy.savez("old", **{f"l/{i}/w": [i] for i in range(11)})'
    jq -n '{l: [range(9) | {w: [.]}]}' >list.json
    finds '.kind + .path' old.npz list.json --path '.l[].w'
    assert_output $'"removed.l[9].w"\n"removed.l[10].w"'
    equal old.npz list.json --ignore '.l[9:]'
    "$PYTHON" -c 'import numpy; numpy.savez("gap", **{"l/0": [0], "l/5": [1]})'
    sercat convert gap.npz gap.safetensors
    "$PYTHON" -c 'import numpy, pickle; pickle.dump({"l": list(numpy.array([[0], [1]]))}, open("list.pkl", "wb"))'
    exits 1 sercat diff gap.safetensors list.pkl
    exits 1 sercat diff gap.safetensors list.pkl --path '.l[]'
}

@test "[] does not pair the items of a list with the members of a record" {
    pair '{"x": [1]}' '{"x": {"a": 1}}'
    finds '.kind + .path' a.json b.json --path '.x[]'
    assert_output $'"removed.x[0]"\n"added.x.a"'
}

@test "enum labels, units and bit fields count, also inside a record" {
    needs_plugin hdf5
    "$PYTHON" - <<'PYTHON'
import h5py, numpy
for name, labels, bits, unit in ("a", {"OFF": 0, "ON": 1}, 4, "s"), ("b", {"ON": 0, "OFF": 1}, 2, "ms"):
    enum = h5py.enum_dtype(labels, basetype="i1")
    numpy.savez(name, wait=numpy.array([5], f"m8[{unit}]"))
    with h5py.File(f"{name}.h5", "w") as file:
        file["e"], file["r"] = numpy.zeros(2, enum), numpy.zeros(2, [("x", "f4"), ("e", enum)])
        record = h5py.h5t.create(h5py.h5t.COMPOUND, 1)
        record.insert(b"flags", 0, h5py.h5t.STD_B8LE)
        dataset = h5py.h5d.create(file.id, b"b", record, h5py.h5s.create_simple((1,)))
        dataset.write(h5py.h5s.ALL, h5py.h5s.ALL, numpy.array([bits], "u1"), record)
PYTHON
    finds '.kind + .path' a.h5 b.h5
    assert_output $'"changed.b[0].flags"\n"type.e"\n"type.r"'
    finds .new_type a.h5 b.h5 --path '.e[0]'
    assert_contains "$output" "ON = 0"
    equal a.h5 <(echo '{"e": [0, 0]}') --path .e
    finds '[.old_type, .new_type]' a.npz b.npz
    assert_output '["duration[s]","duration[ms]"]'
}

@test "a member that was not read gives status 2, unless it is left out" {
    needs_plugin hdf5
    "$PYTHON" - <<'PYTHON'
import h5py
with h5py.File("a.h5", "w") as file:
    file["w"] = [1]
    file.create_dataset("g/outside", (1,), "i1", external=[("elsewhere", 0, 1)])
PYTHON
    echo '{"w": [2]}' >b.json
    exits 2 sercat diff a.h5 a.h5
    assert_contains "$stderr" "cannot compare what was not read" "(at .g.outside)"
    exits 2 sercat diff a.h5 b.json
    assert_contains "$output" "~ .w"
    exits 0 sercat diff a.h5 a.h5 --path .w
    exits 0 sercat diff a.h5 a.h5 --ignore '.*.outside'
    exits 1 sercat diff a.h5 b.json --ignore .g.outside
    exits 0 sercat log a.h5 a.h5
}

@test "a dataset's attributes go with it under --path and --ignore" {
    needs_plugin hdf5
    "$PYTHON" - <<'PYTHON'
import h5py
for name, unit in ("a", "m"), ("b", "km"):
    with h5py.File(f"{name}.h5", "w") as file:
        file["w"], file["wide"] = [1, 2], [3]
        file["w"].attrs["unit"] = unit
PYTHON
    finds .path a.h5 b.h5 --path .w
    assert_output '".[\"w@unit\"]"'
    equal a.h5 b.h5 --path .wide
    equal a.h5 b.h5 --ignore .w
}

@test "/dev/null holds nothing, as git says of a file that was added or removed" {
    pair '{"a": 1, "b": [2]}' '[1]'
    finds '.kind + .path' /dev/null a.json --strict
    assert_output $'"added.a"\n"added.b"'
    finds '.kind + .path' a.json /dev/null --path .b
    assert_output '"removed.b"'
    finds .dropped b.json /dev/null
    assert_output '[1]'
}

@test "a pattern alone compares its last two snapshots" {
    echo '{"n": 2}' >'{x}2.json'
    refuses "only one snapshot" sercat diff '{x}{}.json'
    echo '{"n": 9}' >'{x}9.json'
    echo '{"n": 10}' >'{x}10.json'
    finds '[.old, .new]' '{x}{}.json'
    assert_output '[9,10]'
    finds '[.old, .new]' '{x}{-1}.json'
    assert_output '[2,9]'
    refuses "give two archives" sercat diff '{x}2.json'
}

@test "-q prints nothing, colour comes on request, and trouble has status 2" {
    pair '{"a\u001b": 1}' '{"a\u001b": 2}'
    exits 1 sercat diff -q a.json b.json
    assert_output ""
    exits 1 sercat diff a.json b.json
    [[ $output != *$'\e'* ]]
    exits 1 sercat diff --color always a.json b.json
    assert_contains "$output" $'\e[31m1' $'\e[32m2'
    refuses absent.json sercat diff a.json absent.json
    refuses "standard input" sercat diff - -
    refuses 'no member "b"' sercat diff a.json b.json --path .b
}

@test "the deepest nesting is compared" {
    nest() {
        "$PYTHON" -S -c "print('{\"a\":' * 9999 + '[$1]' + '}' * 9999)"
    }
    pair "$(nest 1)" "$(nest 2)"
    equal --strict a.json a.json
    finds '[(.path | length), .count]' a.json b.json
    assert_output '[19998,1]'
}

@test "git shows what changed in a binary checkpoint" {
    command -v git || skip "git is not installed"
    export HOME=$PWD GIT_CONFIG_NOSYSTEM=1
    unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE XDG_CONFIG_HOME
    git init -q .
    echo '*.bin diff=sercat' >.gitattributes
    cat "$FIXTURES/shogun/readme.bin" >model.bin
    git add model.bin
    sed 's/"value5": 4/"value5": 9/' "$FIXTURES/shogun/readme.json" | sercat convert - model.bin

    git config diff.sercat.textconv 'sercat cat'
    succeeds git diff
    assert_equal "$(grep '^[-+] ' <<<"$output" | tr -d ' ')" $'-4.0\n+9.0'

    git config diff.sercat.command 'f() { echo "$1"; sercat diff "$2" "$5"; [ $? -le 1 ]; }; f'
    succeeds git diff
    assert_contains "$output" model.bin "[4]: 4.0 -> 9.0"
}

@test "--strict sees the numbers of a std::array, not how a binary packs them" {
    echo '{"root": [["v", "vector[pair[int8,array[float64,20]]]"], ["w", "vector[array[int8,2]]"]]}' >types.json
    echo "{\"v\": [{\"first\": 1, \"second\": [$(seq -s, 20)]}], \"w\": []}" >a.json
    sercat convert --types types.json a.json a.bin
    succeeds sercat diff --strict --types types.json a.json a.bin
    sed 's/"w": \[\]/"w": [[1, 2]]/' a.json | sercat convert --types types.json - b.bin
    exits 1 sercat diff --strict --json --types types.json a.bin b.bin
    assert_equal "$(jq -r .kind <<<"$output")" shape
}

@test "--strict sees the types of empty arrays" {
    "$PYTHON" -c 'import numpy
numpy.save("records.npy", numpy.zeros(0, [("a", "i4"), ("b", "f8")]))
numpy.save("floats.npy", numpy.zeros(0))'
    succeeds sercat diff records.npy floats.npy
    exits 1 sercat diff --strict records.npy floats.npy
    assert_contains "$output" "type {a: int32, b: float64} -> float64"
}
