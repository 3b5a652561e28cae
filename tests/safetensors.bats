#!/usr/bin/env bats
# safetensors files, and directories of them.
# shellcheck disable=SC2154,SC2016

load helpers

SAMPLES=$FIXTURES/checkpoints

# craft HEADER DATA: writes in.safetensors. DATA may have escapes.
craft() {
    "$PYTHON" -S -c 'import os, sys
header = os.fsencode(sys.argv[1])
sys.stdout.buffer.write(len(header).to_bytes(8, "little") + header)' "$1" >in.safetensors
    printf '%b' "$2" >>in.safetensors
}

# entry NAME START END: one array of bytes in a header.
entry() {
    printf '"%s":{"dtype":"U8","shape":[%d],"data_offsets":[%d,%d]}' "$1" $(($3 - $2)) "$2" "$3"
}

# contents FILE: each array's name, type, shape and bytes, which must be aligned.
contents() {
    "$PYTHON" -S - "$1" <<'PYTHON'
import json, math, sys
data = open(sys.argv[1], "rb").read()
base = 8 + int.from_bytes(data[:8], "little")
for name, row in sorted(json.loads(data[8:base]).items()):
    if name != "__metadata__":
        start, end = (base + offset for offset in row.pop("data_offsets"))
        assert start == end or start % ((end - start) // math.prod(row["shape"])) == 0
        row["data"] = data[start:end].hex()
    print(name, row)
PYTHON
}

@test "a checkpoint becomes the arrays that the safetensors library wrote" {
    succeeds sercat convert "$SAMPLES/views.pt" out.safetensors
    assert_equal "$(contents out.safetensors)" "__metadata__ {'format': 'pt'}"$'\n'"$(contents "$SAMPLES/views.safetensors")"
    sercat convert - - --to safetensors <"$SAMPLES/small.safetensors" >out.safetensors
    assert_equal "$(contents out.safetensors)" "$(contents "$SAMPLES/small.safetensors")"
}

@test "bfloat16 and float8 are reported, compared and range-checked as what they are" {
    succeeds sercat info "$SAMPLES/small.safetensors"
    assert_contains "$output" bfloat16 float8_e4m3 float8_e5m2
    succeeds sercat diff --strict "$SAMPLES"/small.{pt,safetensors} --ignore .__metadata__
    craft '{"a":{"dtype":"F8_E4M3","shape":[4],"data_offsets":[0,4]},"b":{"dtype":"F8_E5M2","shape":[2],"data_offsets":[4,6]}}' '\x01\x7e\x7f\x80\xc0\x7c'
    succeeds sercat cat -c in.safetensors
    assert_output '{"a":[0.001953125,448.0,"NaN",-0.0],"b":[-2.0,"Infinity"]}'
    echo '{"a": [1, 2, 3, 500], "b": [1, 2]}' >large.json
    refuses "float8_e4m3 cannot hold 500" sercat load-params in.safetensors large.json out.safetensors
    exits 0 sercat load-params --lossy in.safetensors large.json out.safetensors
    assert_equal "$(sercat cat -c out.safetensors --path .a)" '[1.0,2.0,3.0,448.0]'
    succeeds sercat convert "$SAMPLES/small.safetensors" --path .bfloat16 out.npy
    "$PYTHON" -c 'import numpy; a = numpy.load("out.npy"); assert a.dtype == "f4" and list(a) == [1.5, -0.25, 448]'
}

@test "nested names are joined by dots" {
    echo '{"step": 3, "a": {"b": [1.5, 2]}, "layers": [{"w": [true]}], "__metadata__": {"by": "é"}}' >in.json
    succeeds sercat convert in.json out.safetensors
    succeeds sercat cat out.safetensors
    assert_equal "$(jq -Sc . <<<"$output")" '{"__metadata__":{"by":"é"},"a.b":[1.5,2],"layers.0.w":[true],"step":3}'
}

@test "what safetensors cannot hold is a loss with its path" {
    refuses "(at .a.name)" sercat convert - out.safetensors <<<'{"a": {"name": "x", "w": [1]}}'
    refuses "(at .a)" sercat convert - out.safetensors <<<'{"a": null}'
    refuses "(at .__metadata__" sercat convert - out.safetensors <<<'{"__metadata__": 1}'
    refuses "the name a.b is taken" sercat convert - out.safetensors <<<'{"a.b": 1, "a": {"b": 2}}'
    refuses "only dense arrays; --layout DMATR" sercat convert "$FIXTURES/binsparse/csr.json" out.safetensors
    [[ ! -e out.safetensors ]]
    exits 0 sercat convert --lossy - out.safetensors <<<'{"a": {"name": "x", "w": [1]}}'
    assert_equal "$(sercat cat -c out.safetensors)" '{"a.w":[1]}'
}

# breaks HEADER DATA MESSAGE
breaks() {
    craft "$1" "$2"
    refuses "$3" sercat cat --from safetensors in.safetensors
    exits 1 sercat validate --from safetensors in.safetensors
}

@test "every rule of the header is checked" {
    breaks "{$(entry a 0 2),$(entry b 1 3)}" abc "overlaps another (at .b)"
    breaks "{$(entry a 0 1),$(entry b 2 3)}" abc "gap before this array (at .b)"
    breaks "{$(entry a 0 2)}" abc "1 bytes follow the last array"
    breaks "{$(entry a 0 4)}" abc "ends before this array does (at .a)"
    breaks "{$(entry a 0 1),$(entry a 1 2)}" ab "this name twice"
    breaks '{"a":{"dtype":"I16","shape":[2],"data_offsets":[0,2]}}' ab "do not fit the shape"
    breaks '{"a":{"dtype":"U8","shape":[4294967296,4294967296],"data_offsets":[0,0]}}' '' "do not fit the shape"
    breaks '{"a":{"dtype":"U8","shape":[-1],"data_offsets":[0,1]}}' a "shape must be"
    breaks '{"a":{"dtype":"U8","shape":[1],"data_offsets":[1,0]}}' a "a start and an end"
    breaks '{"a":{"dtype":"U7","shape":[1],"data_offsets":[0,1]}}' a 'no dtype "U7"'
    breaks '{"a":1}' '' "needs a dtype"
    breaks '{"__metadata__":{"a":1}}' '' "record of strings"
    breaks '[]' '' "begin with {"
    breaks $'{"\xff":1}' '' "UTF-8"
    craft '{"a":{"dtype":"U8","shape":[4294967296000,0],"data_offsets":[0,0]}}' ''
    refuses "--max-size" sercat cat in.safetensors
}

@test "an array of a type that sercat lacks hides no other" {
    craft "{$(entry a 0 1),"'"b":{"dtype":"F4","shape":[2],"data_offsets":[1,2]}}' ab
    exits 0 sercat cat -c in.safetensors
    assert_output '{"a":[97],"b":{"$unread":"sercat has no type F4"}}'
    exits 2 sercat convert in.safetensors out.safetensors
}

@test "a directory of shards is one archive, with or without its index" {
    cp -r "$SAMPLES/shards" model
    sercat convert "$SAMPLES/training.ckpt" --path .model whole.safetensors
    succeeds sercat diff --strict whole.safetensors model --ignore .__metadata__
    assert_equal "$(sercat cat -c model --path .__metadata__)" '{"format":"pt"}'
    mv model/*.index.json index.json
    succeeds sercat diff "$SAMPLES/shards" model

    cp whole.safetensors model/model-00003-of-00002.safetensors
    refuses "have this array" sercat cat model
    sed 's/00002-of/00001-of/' index.json >model/model.safetensors.index.json
    refuses 'which does not have it (at .["0.bias"])' sercat cat model
    sed 's|model-00002-of-00002|../whole|' index.json >model/model.safetensors.index.json
    refuses "../whole.safetensors" sercat cat model
    rm model/model-0000[23]*.safetensors model/*.json
    refuses "only 1 of its 2 shards" sercat cat model
}

@test "a shard is missed although another file makes up the number" {
    mkdir model
    cp "$SAMPLES"/shards/model-00001* model
    sercat convert - model/best-of-5.safetensors <<<'{"extra": [1]}'
    refuses "only 1 of its 2 shards" sercat cat model
    rm model/model-*
    succeeds sercat cat -c model --from shards
    assert_output '{"extra":[1]}'
}

@test "a model's directory may hold PyTorch's files, and other files beside them" {
    mkdir model
    echo '{}' >model/config.json
    cp "$SAMPLES/training.ckpt" model/training_args.bin
    cp "$SAMPLES/views.pt" model/pytorch_model-00001-of-00002.bin
    refuses "only 1 of its 2 shards" sercat cat model
    cp "$SAMPLES/small.pt" model/pytorch_model-00002-of-00002.bin
    exits 0 sercat convert model all.safetensors
    assert_contains "$stderr" "not in the output: config.json, training_args.bin"
    assert_equal "$(sercat cat all.safetensors | jq -Sc 'del(.__metadata__)')" \
        "$(sercat cat "$SAMPLES"/{views,small}.pt | jq -Ssc add)"

    echo '{"weight_map": {"bfloat16": "pytorch_model-00002-of-00002.bin"}}' >model/pytorch_model.bin.index.json
    succeeds sercat diff --strict model "$SAMPLES/small.pt"
    cp "$SAMPLES/views.safetensors" model/model.safetensors
    succeeds sercat diff model "$SAMPLES/views.pt"
}

@test "a shard that is a link out of the directory is refused with the way out" {
    mkdir model
    ln -s "$SAMPLES/small.safetensors" model/model.safetensors
    refuses "leaves the directory; copy with cp -rL" sercat cat model
    succeeds sercat diff model/model.safetensors "$SAMPLES/small.safetensors"
}

@test "an output that is named like a directory does not pass for a change of it" {
    cp -r "$SAMPLES/shards" model
    exits 0 sercat load-params model model model
    assert_contains "$stderr" "the directory model stays as it is: without --to, the output is model.spn"
}

@test "a lone array is written, and read back alone" {
    echo '[[1.5, 2], [3, 4]]' | sercat convert - in.npy
    sercat convert in.npy --layout CSR sparse.json
    succeeds sercat convert in.npy out.safetensors
    grep -qF '{"$value":{"dtype":"F64","shape":[2,2]' out.safetensors
    assert_equal "$(sercat cat -c out.safetensors)" '[[1.5,2.0],[3.0,4.0]]'
    succeeds sercat convert sparse.json --layout DMATC dense.safetensors
    cmp out.safetensors dense.safetensors
}

@test "a training checkpoint is refused with the member to choose" {
    refuses "to write only the weights in model, choose them with --path" \
        sercat convert "$SAMPLES/training.ckpt" out.safetensors
}

@test "load-params does not pair a state dict with sorted names by position" {
    sercat convert - target.safetensors <<<'{"bn.bias": [0.0], "bn.weight": [0.0]}'
    "$PYTHON" -c 'import pickle
pickle.dump({"module.bn.weight": [1.0], "module.bn.bias": [2.0]}, open("source.pkl", "wb"))'
    refuses "--by position ignores names" sercat load-params target.safetensors source.pkl out.safetensors
    succeeds sercat load-params --by position target.safetensors source.pkl out.safetensors
    assert_equal "$(sercat cat -c out.safetensors)" '{"bn.bias":[1.0],"bn.weight":[2.0]}'
}

@test "a file that is cut at any length is refused" {
    refuses_every_cut "$SAMPLES/small.safetensors"
}

@test "diff pairs a list of lists with its items under joined names" {
    echo '{"v.0.0": [1, 2], "v.0.1": [3, 4], "v.1.0": [5, 6], "v.1.1": [7, 8]}' |
        sercat convert - flat.safetensors
    echo '{"v": [[[1, 2], [3, 4]], [[5, 6], [7, 8]]]}' >same.json
    succeeds sercat diff same.json flat.safetensors
    succeeds sercat diff flat.safetensors same.json
    sed s/6/9/ same.json >changed.json
    exits 1 sercat diff changed.json flat.safetensors
    assert_contains "$output" v.1.0 "9 -> 6"
    exits 1 sercat diff flat.safetensors changed.json
    assert_contains "$output" "6 -> 9"
    echo '{"v": [[[1, 2], [3, 4]]]}' >shorter.json
    exits 1 sercat diff shorter.json flat.safetensors
    exits 1 sercat diff flat.safetensors shorter.json
}
