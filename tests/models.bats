#!/usr/bin/env bats
# Directories of models: which files are the weights, the other files, the cache, and writing shards.
# shellcheck disable=SC2016 # names of members begin with $

load helpers

SAMPLES=$FIXTURES/checkpoints

# make_model DIRECTORY
make_model() {
    mkdir -p "$1/tokenizer"
    sercat convert - "$1/model.safetensors" <<<'{"a": [1.5, 2.5], "b": [3.5], "c": [4.5, 5.5, 6.5], "d": [7.5]}'
    echo '{ "layers":  2 }' >"$1/config.json"
    echo cat >"$1/tokenizer/words.txt"
}

# weights_are JSON
weights_are() {
    exits 0 sercat cat model
    assert_equal "$(jq -c 'del(."$files")' <<<"$output")" "$1"
}

@test "the weights are those that transformers would load" {
    mkdir model
    sercat convert - model/model.fp16.safetensors <<<'{"w": [1]}'
    weights_are '{"w":[1]}'
    sercat convert - model/model-00001-of-00001.safetensors <<<'{"w": [2]}'
    echo '{"weight_map": {"w": "model-00001-of-00001.safetensors"}}' >model/model.safetensors.index.json
    weights_are '{"w":[2]}'
    sercat convert - model/model.safetensors <<<'{"w": [3]}'
    weights_are '{"w":[3]}'
    assert_equal "$(jq -c '."$files" | keys' <<<"$output")" \
        '["model-00001-of-00001.safetensors","model.fp16.safetensors","model.safetensors.index.json"]'
    echo '{"transformers_weights": "model.fp16.safetensors"}' >model/config.json
    weights_are '{"w":[1]}'
}

@test "weights that are damaged, or only a pointer, are named" {
    mkdir model
    echo junk >model/pytorch_model.bin
    refuses "pytorch_model.bin: " sercat info model
    printf 'version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 5\n' >model/pytorch_model.bin
    refuses "pytorch_model.bin: this is a Git LFS pointer" sercat info model
    exits 1 sercat validate model
}

@test "the other files count between directories, but not beside a single file" {
    make_model model
    make_model other
    echo '{"layers": 3}' >other/config.json
    mkdir other/.git
    exits 1 sercat diff --json model other
    assert_equal "$(jq -r .path <<<"$output")" '.["$files"]["config.json"].layers'
    head -c 300 "$SAMPLES/small.pt" >other/optimizer.pt
    exits 1 sercat validate other
    succeeds sercat diff model/model.safetensors other
    succeeds sercat cat -c other --path .b
    exits 0 sercat convert other out.safetensors
    assert_contains "$stderr" "not in the output: config.json, optimizer.pt, tokenizer"
    cmp out.safetensors model/model.safetensors
    succeeds sercat convert other config.json --path '."$files"."config.json"'
    assert_same_json config.json other/config.json
    refuses "name that file itself" sercat set other other '."$files"."config.json".layers=4'
}

@test "the links of Hugging Face's cache are followed into its blobs, and no further" {
    make_model model
    mkdir -p models--org--name/{blobs,refs,snapshots/5ba9/tokenizer} models--org--other/blobs
    cd models--org--name
    printf 5ba9 >refs/main
    cp ../model/{model.safetensors,config.json,tokenizer/words.txt} blobs
    ln -s ../../blobs/{model.safetensors,config.json} snapshots/5ba9
    ln -s ../../../blobs/words.txt snapshots/5ba9/tokenizer
    succeeds sercat diff --strict ../model .
    succeeds sercat diff --strict ../model snapshots/5ba9
    succeeds sercat convert . ../copy --to shards
    diff -r ../model ../copy
    [[ ! -L ../copy/config.json ]]

    echo secret >../models--org--other/blobs/secret
    ln -s ../../../models--org--other/blobs/secret snapshots/5ba9
    succeeds sercat cat -c snapshots/5ba9 --path '."$files".secret'
    assert_output '{"$link":"../../../models--org--other/blobs/secret"}'
    refuses "this cannot be copied" sercat convert . ../again --to shards
    ln -s ../../refs/main snapshots/5ba9
    succeeds sercat diff --strict . snapshots/5ba9
    echo ../.. >refs/main
    refuses "outside the directory" sercat cat .
}

@test "shards are filled in order, and the other files go along as they are" {
    make_model model
    succeeds sercat convert model out --to shards --shard-size 23
    assert_equal "$(jq -c '[.metadata.total_size, (.weight_map | map_values(.[6:20]))]' out/model.safetensors.index.json)" \
        '[56,{"a":"00001-of-00004","b":"00002-of-00004","c":"00003-of-00004","d":"00004-of-00004"}]'
    succeeds sercat diff --strict model out
    succeeds sercat convert model out --to shards --shard-size 32
    assert_equal "$(cd out && echo *.safetensors)" "model-00001-of-00002.safetensors model-00002-of-00002.safetensors"
    succeeds sercat convert out out --to shards
    diff -r model out
    refuses "--shard-size goes with --to shards" sercat convert model out.json --shard-size 1K
    refuses "--shard-size takes a number of bytes" sercat convert model out --to shards --shard-size 0
}

@test "edits apply to the weights, and --ignore also leaves out whole files" {
    make_model model
    cp "$SAMPLES/small.pt" model/optimizer.pt
    succeeds sercat convert model out --to shards --dtype float16 --rename '*=model.*' --ignore '."$files".tokenizer."*.txt"'
    assert_equal "$(cd out && echo *)" "config.json model.safetensors optimizer.pt"
    cmp model/optimizer.pt out/optimizer.pt
    succeeds sercat info --json out --path .model.b
    assert_contains "$output" float16
    succeeds sercat convert model out.safetensors --ignore '."$files"'
    exits 0 sercat convert model out --to shards --ignore '."$files"."config.json".layers'
    assert_contains "$stderr" "copied whole"
}

@test "writing a model keeps the user's files, and leaves stale weights behind" {
    make_model model
    echo '{"weight_map": {}}' >model/model.safetensors.index.json
    make_model out
    echo '{"layers": 3}' >out/config.json
    echo mine >out/tokenizer/notes
    exits 0 sercat convert model out --to shards
    assert_contains "$stderr" "not in the output: model.safetensors.index.json"
    assert_equal "$(find out -type f | LC_ALL=C sort | xargs)" \
        "out/config.json out/model.safetensors out/tokenizer/notes out/tokenizer/words.txt"
    cmp model/config.json out/config.json
    mkdir empty other
    touch other/thesis.tex
    succeeds sercat convert model/model.safetensors empty --to shards
    refuses "will not replace a directory" sercat convert model other --to shards
}

@test "the marker that transformers wants is written for PyTorch's tensors, and is bookkeeping" {
    succeeds sercat convert "$SAMPLES/views.pt" marked.safetensors
    succeeds sercat cat -c marked.safetensors --path .__metadata__
    assert_output '{"format":"pt"}'
    succeeds sercat diff --strict "$SAMPLES/views.pt" marked.safetensors
    exits 0 sercat convert marked.safetensors out.npz
    succeeds sercat convert out.npz bare.safetensors
    refuses "no member" sercat cat bare.safetensors --path .__metadata__
    succeeds sercat diff marked.safetensors bare.safetensors
    exits 1 sercat diff --strict marked.safetensors bare.safetensors
    mkdir run
    cp marked.safetensors run
    sercat convert run run.json
    succeeds sercat diff run run.json
    sercat set marked.safetensors other.safetensors '.__metadata__.format="tf"'
    exits 1 sercat diff marked.safetensors other.safetensors
}

@test "files with other names are one model if they fit together and their directory is named" {
    mkdir -p outer/model
    sercat convert - outer/model/encoder.safetensors <<<'{"a": [1]}'
    sercat convert - outer/model/decoder.safetensors <<<'{"b": [2]}'
    succeeds sercat cat -c outer/model
    assert_output '{"b":[2],"a":[1]}'
    succeeds sercat cat -c outer
    assert_output '{"model":{"decoder.safetensors":{"b":[2]},"encoder.safetensors":{"a":[1]}}}'
    sercat convert - outer/model/decoder.safetensors <<<'{"a": [2]}'
    succeeds sercat cat -c outer/model
    assert_output '{"decoder.safetensors":{"a":[2]},"encoder.safetensors":{"a":[1]}}'
}

@test "log compares the other files only from one directory to the next" {
    make_model first
    make_model second
    echo dog >second/tokenizer/words.txt
    succeeds sercat log --json first/model.safetensors first second first/model.safetensors
    assert_equal "$(jq -sc 'map(.changes)' <<<"$output")" '[null,0,1,0]'
}

@test "a configuration that names the old weights does not hide the new ones" {
    make_model model
    mv model/model.safetensors model/own.safetensors
    echo '{"transformers_weights": "own.safetensors", "dtype":"float64"}' >model/config.json
    succeeds sercat convert model model --to shards --dtype float16
    assert_equal "$(<model/config.json)" '{"transformers_weights": null, "dtype":"float16"}'
    succeeds sercat info --json model --path .a
    assert_contains "$output" float16
}

@test "a name in a ZIP archive can neither replace the new weights nor leave the output" {
    make_model model
    for name in ./model.safetensors ../stray; do
        python zipfile <<PYTHON
with zipfile.ZipFile("model.zip", "w") as archive:
    archive.write("model/model.safetensors", "model.safetensors")
    archive.writestr("$name", "other")
PYTHON
        refuses "no directory could have this name" sercat convert model.zip out --to shards
        exits 0 sercat convert model.zip out --to shards --lossy
        cmp model/model.safetensors out/model.safetensors
        [[ ! -e stray ]]
    done
}
