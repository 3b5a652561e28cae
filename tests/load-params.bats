#!/usr/bin/env bats
# sercat load-params: the structure and names of one archive with the values of another.

load helpers

# mtx FILE KIND LINE...
mtx() {
    printf '%s\n' "%%MatrixMarket matrix $2" "${@:3}" >"$1"
}

# loads TARGET SOURCE: of two JSON texts. $output is the stored result, on one line.
loads() {
    printf '%s' "$1" >target.json
    printf '%s' "$2" >source.json
    succeeds sercat load-params target.json source.json - && output=$(tr -d ' \n' <<<"$output")
}

# mismatch PART TARGET SOURCE: of two JSON texts.
mismatch() {
    printf '%s' "$2" >target.json
    printf '%s' "$3" >source.json
    refuses "$1" sercat load-params target.json source.json out.json && [[ ! -e out.json ]]
}

@test "an SPN is paired by its links, never by name" {
    succeeds sercat load-params "$FIXTURES"/spn/{renamed.spn,'model{}'} out
    cmp out.spn "$FIXTURES/spn/renamed+model10.expect.spn"
}

@test "the order of an SPN's nodes does not matter, and the target keeps its indentation" {
    "$PYTHON" -S -c 'import json, sys
graph = json.load(sys.stdin)
json.dump(graph, open("expected.spn", "w"), indent=2)
graph["nodes"].reverse()
json.dump(graph, sys.stdout)' <"$FIXTURES/spn/model10.spn" >reversed.spn
    succeeds sercat load-params "$FIXTURES/spn/no-values.spn" reversed.spn 'out{}'
    assert_output out1.spn
    cmp out1.spn expected.spn
}

@test "another graph is refused with both nodes and the member" {
    local target=$FIXTURES/spn/renamed.spn
    edited() {
        sed "$1" "$FIXTURES/spn/model10.spn" >source.spn
        refuses "$2" sercat load-params "$target" source.spn out
    }
    refuses 'in values: "pair_1"' sercat load-params "$target" "$FIXTURES/spn/other-structure.spn" out
    assert_contains "$stderr" '"Product_1"'
    edited 's/"log": true/"log": false/' 'in log: "right_Weights" has true'
    edited 's/true, true, true, false/true, true, false, false/' 'in mask[2]'
    edited 's/\["IndicatorLeaf", \[3\]\]/["IndicatorLeaf", [2]]/' 'in values indices[0]'
    edited 's/"latent_indicators"/"unused"/' 'in latent_indicators: "top" has 1 link'
    edited 's/"node_type": "SumsLayer"/"node_type": "ParallelSums"/' 'in node_type'
    edited 's/"name": "Product_2"/"name": "Product_1"/' 'is repeated'
    refuses "is no spn archive" sercat load-params "$target" "$FIXTURES/shogun/readme.json" out
    [[ ! -e out.spn ]]
}

@test "a null never erases a value, and a NaN comes with a warning" {
    refuses '"Sum_2_Weights" is null' sercat load-params "$FIXTURES"/spn/{renamed,no-values}.spn out
    [[ ! -e out.spn ]]
    exits 0 sercat load-params "$FIXTURES"/spn/{model1,model9}.spn out
    assert_contains "$stderr" warning NaN
    cmp out.spn "$FIXTURES/spn/model9.spn"
    succeeds sercat load-params "$FIXTURES"/spn/{model9,model1}.spn out
}

@test "a Shogun target keeps its names and reference counts" {
    sed 's/test_vector/w/; s/"refcount number": 3/"refcount number": 8/' \
        "$FIXTURES/shogun/readme.json" | sercat convert - expected.json
    sed 's/"value5": 4.0/"value5": 99.0/' expected.json >target.json
    exits 1 sercat diff -q target.json expected.json
    for source in readme.bin readme.xml readme.plain.json; do
        succeeds sercat load-params target.json "$FIXTURES/shogun/$source" out.json
        cmp out.json expected.json
    done
}

@test "every Shogun type and shape moves" {
    for name in scalars vectors matrices empty nonfinite; do
        succeeds sercat load-params "$FIXTURES/shogun/$name".{xml,bin} out.bin
        succeeds sercat diff --strict out.bin "$FIXTURES/shogun/$name.bin"
    done
}

@test "values take the target's type, or are refused" {
    echo '{"M": {"w": {"value0": 1, "value1": 11, "value2": 0}}}' >narrow.json
    echo '{"N": {"x": {"value0": 1, "value1": 12, "value2": 0.123456789012}}}' >wide.json
    refuses "float32 cannot hold 0.123456789012 exactly" sercat load-params narrow.json wide.json out.json
    assert_contains "$stderr" "(at .M.w)"
    exits 0 sercat load-params --lossy narrow.json wide.json out.json
    succeeds sercat cat -c out.json
    assert_output '{"M":{"w":0.12345679104328156}}'
}

@test "a vector of another length is refused by path" {
    echo '{"N": {"x": [1, 2]}}' >short.json
    refuses "(at .CerealObject.test_vector)" \
        sercat load-params "$FIXTURES/shogun/readme.json" short.json out.json
    [[ ! -e out.json ]]
}

@test "cereal archives go by position, and keep their class versions" {
    loads '{"a": {"cereal_class_version": 3, "x": 0.0, "s": "old"}, "n": [0, 0]}' \
        '{"b": {"y": 2, "t": "new"}, "m": {"cereal_class_version": 1, "value0": 1, "value1": 2}}'
    assert_output '{"a":{"cereal_class_version":3,"x":2.0,"s":"new"},"n":[1,2]}'
}

@test "strings and map keys are values, so an entry stays whole" {
    loads '{"m": [{"key": "a", "value": 0}, {"key": "b", "value": 0}]}' \
        '{"m": [{"key": "b", "value": 2}, {"key": "c", "value": 3}]}'
    assert_output '{"m":[{"key":"b","value":2},{"key":"c","value":3}]}'
}

@test "the same names in another order are paired by name, in any format" {
    loads '{"w": 0, "b": 0}' '{"b": 1, "w": 2}'
    assert_output '{"w":2,"b":1}'
}

@test "other names go by position, unless they contradict it" {
    loads '{"bn.weight": 0, "bn.bias": 0}' '{"module.bn.weight": 1, "module.bn.bias": 2}'
    assert_output '{"bn.weight":1,"bn.bias":2}'
    mismatch 'has "module.bn.bias" too; choose with --by' \
        '{"bn.bias": 0, "bn.weight": 0}' '{"module.bn.weight": 1, "module.bn.bias": 2}'
    mismatch 'has "b.w" too' '{"m.b.w": 0, "m.a.w": 0}' '{"a.w": 1, "b.w": 2}'
    mismatch 'has "m_lr" too' '{"lr": 0, "decay": 0}' '{"m_decay": 1, "m_lr": 2}'
    for names in 'Bias Weight' 'bias_ weight_' 'biases weights' 'bias:0 weight:0' 'mBiasTerm mWeightTerm'; do
        mismatch 'has "bias" too' "{\"${names% *}\": 0, \"${names#* }\": 0}" '{"weight": 1, "bias": 2}'
    done
    loads '{"n_rows": 0, "Columns": 0}' '{"rows": 1, "n_cols": 2}'
    assert_output '{"n_rows":1,"Columns":2}'
    mismatch "10 comes before 2" '{"a1": 0, "a10": 0, "a2": 0}' '[1, 2, 10]'
}

@test "cereal samples take their own values from another format unchanged" {
    for name in pointers polymorphic containers classes wrappers bits empties naming checkpoint; do
        sample=$FIXTURES/cereal/$name
        succeeds sercat load-params "$sample".{bin,json} out.bin --types "$sample.layout.json"
        cmp out.bin "$sample.bin"
        succeeds sercat load-params "$sample".{json,xml} out.json
        sercat convert "$sample.json" - | jq . | cmp - <(jq . out.json)
    done
}

@test "whatever gives a cereal archive its structure must match" {
    mismatch "[2 items], but source.json has [1 item] (at .v)" '{"v": [1, 2]}' '{"v": [1]}'
    mismatch "{1 member}, but source.json has {2 members}" '{"a": 1}' '{"a": 1, "b": 2}'
    mismatch "has null (at .a)" '{"a": 1}' '{"a": null}'
    mismatch 'has "1" (at .a)' '{"a": 1}' '{"a": "1"}'
    mismatch '"index": 1 (at .v)' '{"v": {"index": 0, "data": 1}}' '{"v": {"index": 1, "data": 1}}'
    mismatch '"valid": 0 (at .p)' '{"p": {"ptr_wrapper": {"valid": 1, "data": 1}}}' \
        '{"p": {"ptr_wrapper": {"valid": 0}}}'
}

@test "a plain view goes into pointers with --types, and the refusal without it says so" {
    for name in pointers polymorphic checkpoint; do
        sample=$FIXTURES/cereal/$name
        refuses "give --types" sercat load-params "$sample".{json,plain.json} out.bin
        succeeds sercat load-params "$sample".{json,plain.json} out.bin \
            --types "$sample.layout.json" --like "$sample.json"
        cmp out.bin "$sample.bin"
    done
}

@test "--path chooses a part of the source" {
    echo '{"w": [0, 0]}' >target.json
    echo '{"old": {"w": [1, 2]}, "best": {"w": [3, 4]}}' >source.json
    succeeds sercat load-params target.json source.json out.json --path .best
    assert_equal "$(jq -c . out.json)" '{"w":[3,4]}'
}

@test "a tensor keeps its layout, types and attributes" {
    mtx first.mtx 'coordinate real general' '%mine' '2 2 2' '1 2 0.5' '2 1 0.5'
    mtx source.mtx 'coordinate integer general' '%theirs' '2 2 2' '1 2 7' '2 1 8'
    sercat convert first.mtx target.json --layout CSC
    succeeds sercat load-params target.json source.mtx out.json
    assert_equal "$(jq -c '[.binsparse.format, .binsparse.data_types.values, .arrays.values]' out.json)" \
        '["CSC","float64",[8,7]]'
    assert_contains "$(jq .comment out.json)" mine

    mtx moved.mtx 'coordinate real general' '2 2 2' '1 1 7' '2 1 8'
    refuses "other positions" sercat load-params target.json moved.mtx bad.json
    mtx larger.mtx 'coordinate real general' '3 2 2' '1 2 7' '2 1 8'
    refuses "shape [3, 2]" sercat load-params target.json larger.mtx bad.json
}

@test "a complex tensor takes lists of pairs" {
    mtx target.mtx 'array complex general' '2 2' '0 0' '0 0' '0 0' '0 0'
    mtx expected.mtx 'array complex general' '2 2' '1 2' '5 6' '3 4' '7 8.5'
    echo '[[[1, 2], [3, 4]], [[5, 6], [7, 8.5]]]' >source.json
    succeeds sercat load-params target.mtx source.json out.mtx
    succeeds sercat diff --strict out.mtx expected.mtx
    echo '[[[1, 2], [3, 4]]]' >short.json
    refuses "shape [1, 2]" sercat load-params target.mtx short.json bad.mtx
}

@test "a checkpoint's values move to and from HDF5" {
    needs_plugin hdf5
    echo '{"w": [[0.0, 0.0], [0.0, 0.0]], "b": 0.0}' >zero.json
    echo '{"x": [[1.0, 2.0], [3.0, 4.0]], "y": 5.0}' >trained.json
    echo '{"w": [[1.0, 2.0], [3.0, 4.0]], "b": 5.0}' >expected.json
    sercat convert zero.json zero.h5
    succeeds sercat load-params --by position zero.h5 trained.json out.h5
    succeeds sercat diff out.h5 expected.json
    succeeds sercat load-params zero.json out.h5 out.json
    succeeds sercat diff --strict out.json expected.json
}

@test "two builds of one network compute the same afterwards, whatever the order of their factors" {
    density() {
        # shellcheck disable=SC2153
        "$PYTHON" -S "$SOURCE/tests/spn_density.py" "$1"
    }
    for network in single block; do
        local target=$FIXTURES/spn/${network}1.spn other=$FIXTURES/spn/${network}2.spn
        succeeds sercat load-params "$target" "$other" out.spn
        [[ $(density "$target") != "$(density "$other")" ]]
        assert_equal "$(density out.spn)" "$(density "$other")"
        succeeds sercat diff --ignore '.nodes[].value' "$target" out.spn
        succeeds sercat load-params "$other" out.spn back.spn
        cmp back.spn "$other"
    done
}

@test "a sum with latent indicators keeps the order of its inputs" {
    for build in 1 2; do
        jq '(.nodes[] | select(.node_type == "Sum")).latent_indicators = ["IndicatorLeaf", null]' \
            "$FIXTURES/spn/single$build.spn" >"$build.spn"
    done
    refuses "the structures differ" sercat load-params 1.spn 2.spn out.spn
}

# save_layers FILE FORMAT: twelve layers in the order of their numbers, each filled with its own.
save_layers() {
    "$PYTHON" -c 'import sys, numpy
numpy.savez(sys.argv[1], **{sys.argv[2] % i: numpy.full(2, float(i)) for i in range(12)})' "$@"
}

@test "containers with the same names are paired by name" {
    save_layers source.npz 'layer%d'
    sercat cat source.npz | jq -S 'map_values([0.5, 0.5])' >target.json
    succeeds sercat load-params target.json source.npz out.json
    succeeds sercat diff source.npz out.json
    succeeds sercat load-params --by position target.json source.npz out.json
    assert_equal "$(sercat cat -c out.json --path .layer10)" '[2.0,2.0]'
}

@test "a container goes by position only if the other side has no names" {
    save_layers source.npz 'layer%d'
    sercat cat source.npz | jq 'with_entries(.key |= "my" + .)' >renamed.json
    refuses "--by position" sercat load-params renamed.json source.npz out.json
    succeeds sercat load-params --by position renamed.json source.npz out.json
    jq '[.[] | [0.0, 0.0]]' renamed.json >list.json
    succeeds sercat load-params list.json source.npz out.json
    assert_equal "$(sercat cat -c out.json --path '.[10]')" '[10.0,10.0]'
}

@test "a dot or a slash in a name counts as nesting" {
    echo '{"net": {"layers": [{"w": [0, 0], "b": 0}, {"w": [0, 0], "b": 0}]}, "step": 0}' >nested.json
    echo '{"step": 7, "net.layers.1.b": 6, "net/layers/1/w": [4, 5], "net.layers": {"0.b": 3, "0.w": [1, 2]}}' >flat.json
    succeeds sercat load-params --by name nested.json flat.json out.json
    assert_equal "$(sercat cat -c out.json)" '{"net":{"layers":[{"w":[1,2],"b":3},{"w":[4,5],"b":6}]},"step":7}'
    succeeds sercat load-params --by name flat.json out.json back.json
    succeeds sercat diff flat.json back.json
}

@test "--by name needs the same names, and --partial lists what it leaves" {
    echo '{"a": 1, "b": 2, "c": 3, "head": [0, 0]}' >target.json
    echo '{"b": 20, "a": 10, "d": 40, "head": [1, 2, 3]}' >source.json
    refuses "nothing of this name; --partial keeps such values (at .c)" \
        sercat load-params --by name target.json source.json out.json
    jq '.c = 30' source.json >more.json
    refuses "no place for .d" sercat load-params --by name target.json more.json out.json
    exits 0 sercat load-params --partial target.json source.json out.json
    assert_contains "$stderr" "(at .c)" "another shape here (at .head)" "no place for .d"
    assert_equal "$(sercat cat -c out.json)" '{"a":10,"b":20,"c":3,"head":[0,0]}'
    echo '{"x": 1}' >other.json
    exits 2 sercat load-params --partial target.json other.json out.json
    refuses "name or position" sercat load-params --by size target.json source.json out.json
    refuses "cannot be used with" sercat load-params --by position --partial target.json source.json out.json
}

@test "cereal samples take their own values by name, with their pointers and versions" {
    for name in pointers classes naming containers; do
        succeeds sercat load-params --by name "$FIXTURES/cereal/$name".{json,xml} out.json
        succeeds sercat diff --strict "$FIXTURES/cereal/$name.json" out.json
    done
}

@test "a declared target goes by its view, so a matrix of another shape is refused" {
    cat >types.json <<'END'
{"root": [["m", "Matrix"]], "custom_types": {"Matrix": {
    "members": [["rows", "uint8"], ["columns", "uint8"], ["x", "repeat[int8, rows * columns]"]],
    "view": {"array": "x", "shape": ["rows", "columns"], "order": "column"}}}}
END
    printf '\2\3abcdef' >target.bin
    printf '\2\3ABCDEF' >source.bin
    printf '\3\2ABCDEF' >turned.bin
    succeeds sercat load-params --types types.json target.bin source.bin out.bin
    cmp out.bin source.bin
    refuses "structures differ" sercat load-params --types types.json target.bin turned.bin out.bin
}

@test "a source whose flag chooses other members cannot make a declared target corrupt" {
    echo '{"root": [["wide", "bool"], {"if": "wide", "then": [["x", "int16"]], "else": [["y", "int8"]]}]}' >types.json
    printf '\1\5\0' >target.bin
    printf '\0\7' >source.bin
    exits 2 sercat load-params --from binary --types types.json target.bin source.bin out.bin
    [[ ! -e out.bin ]]
}

@test "metadata on one side does not stop pairing by name" {
    echo '{"b": [3.5], "a": [1.5]}' >source.json
    echo '{"a": [0.5], "b": [0.5], "__metadata__": {"format": "pt"}}' |
        sercat convert - target.safetensors
    exits 0 sercat load-params target.safetensors source.json out.safetensors
    assert_contains "$stderr" "(at .__metadata__)"
    assert_equal "$(sercat cat -c out.safetensors | jq -cS .)" '{"__metadata__":{"format":"pt"},"a":[1.5],"b":[3.5]}'
    exits 0 sercat load-params source.json target.safetensors out.json
    assert_equal "$(sercat cat -c out.json)" '{"b":[0.5],"a":[0.5]}'
}
