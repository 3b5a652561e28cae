#!/usr/bin/env bats
# The catalogue: binaries that open with no option, its names, and entries of the user's own.
# bats sets stderr in run, and $type is a name in JSON.
# shellcheck disable=SC2016,SC2154

load helpers

CATALOGUE=$FIXTURES/catalogue
MLPACK=$CATALOGUE/mlpack

# assert_types EXPECTED FILE
assert_types() {
    succeeds sercat info --json "$2"
    assert_equal "$(jq -r .types <<<"$output")" "$1"
}

# assert_jq FILTER EXPECTED ARGUMENT...
assert_jq() {
    succeeds sercat cat "${@:3}"
    assert_equal "$(jq -c "$1" <<<"$output")" "$2"
}

# own_entry NAME JSON
own_entry() {
    mkdir -p types
    echo "$2" >"types/$1"
    export SERCAT_TYPES_PATH=$PWD/missing:$PWD/types
}

@test "every file of the catalogue is a valid declaration" {
    succeeds sercat validate "$SOURCE"/src/catalogue/*.json
}

@test "each of mlpack's programs has an entry, and its model comes back from its plain view" {
    for model in "$MLPACK"/*.bin; do
        assert_types "mlpack/$(basename "$model" .bin)" "$model"
        sercat cat "$model" | sercat convert - back.bin --like "$model"
        cmp back.bin "$model"
    done
}

@test "a model shows matrices and named children, not its serialization" {
    assert_jq '[.gaussians, (.dists[0] | .mean, .covariance, .covariance[0] | length)]' \
        '[2,3,3,3]' "$MLPACK/gmm.bin"
    assert_jq '.typedSearch.ns.referenceTree | [has("left"), (.dataset | length)]' \
        '[true,3]' "$MLPACK/knn.bin"
    assert_jq .typedModel.cf.cleanedData.binsparse.format '"CSC"' "$MLPACK/cf.bin"
}

@test "a binary becomes mlpack's own JSON, and that the binary" {
    sercat convert "$MLPACK/gmm.bin" - | sed 's/"model"/"GMM"/' >out.json
    assert_same_json out.json "$MLPACK/gmm.json"
    succeeds sercat convert "$MLPACK/gmm.json" out.bin --types mlpack
    cmp out.bin "$MLPACK/gmm.bin"
}

@test "text keeps its own view, except beside a binary that was recognised" {
    assert_jq '.GMM.weights | has("n_rows")' true "$MLPACK/gmm.json"
    succeeds sercat diff "$MLPACK/gmm.json" "$MLPACK/gmm.bin"
    succeeds sercat log --json "$MLPACK"/gmm.{json,bin,json}
    assert_equal "$(jq -sc 'map(.changes)[1:]' <<<"$output")" '[0,0]'
    sercat cat "$MLPACK/gmm.bin" | jq '.weights = [0.25, 0.75]' >edited.json
    succeeds sercat load-params "$MLPACK/gmm.bin" edited.json out.bin
    assert_jq .weights '[0.25,0.75]' out.bin
    echo '{"other": 1}' >other.json
    exits 1 sercat diff "$MLPACK/gmm.bin" other.json
}

@test "a pickled model is the model" {
    succeeds sercat diff "$MLPACK/gmm.pkl" "$MLPACK/gmm.bin"
}

@test "networks open with the old and the new names of their layers" {
    assert_jq '.network.layers | [length, .[0]."$type", .[0].outSize]' \
        '[33,"mlpack::Linear<arma::mat>",4]' "$CATALOGUE/dense-4.7.bin"
    assert_jq '.network.layers[2] | [."$type", .kernelWidth]' \
        '["mlpack::MaxPoolingType<arma::mat>",2]' "$CATALOGUE/convolution-4.5.bin"
}

@test "a file that fits two entries is not guessed at" {
    refuses 'armadillo/mat, armadillo/labels' sercat cat "$CATALOGUE/labels.bin"
    assert_jq '.[:4]' '[0,1,0,1]' "$CATALOGUE/labels.bin" --types armadillo/labels
    assert_types armadillo/sp-mat "$CATALOGUE/sparse.bin"
}

@test "a scene opens with every camera model, and stays portable under the name .bin" {
    assert_jq '[.intrinsics[].value."$type"] | sort' \
        '["fisheye","pinhole","pinhole_brown_t2","pinhole_radial_k1","pinhole_radial_k3","spherical"]' \
        "$CATALOGUE/sfm_data.bin"
    assert_jq '[.views[].value.center // empty]' '[[1,2,3]]' "$CATALOGUE/sfm_data.bin"
    sercat convert "$CATALOGUE/sfm_data.bin" - | sercat convert - out.bin --types openmvg
    cmp out.bin "$CATALOGUE/sfm_data.bin"
    assert_jq . '[{"key":{"first":0,"second":1},"value":[{"i":3,"j":4},{"i":5,"j":6}]}]' \
        "$CATALOGUE/matches.bin"
}

@test "in a scene of format 0.2 the views are not polymorphic" {
    "$PYTHON" -S - <<'PYTHON'
import struct
view = struct.pack("<IIQQ5s5I", 0, 0x80000001, 0, 5, b"a.jpg", 640, 480, 0, 0, 0)
open("old.bin", "wb").write(struct.pack("<BQ3sQQ", 1, 3, b"0.2", 0, 1) + view + bytes(32))
PYTHON
    assert_jq '.views[0].value | [.filename, .width]' '["a.jpg",640]' old.bin
}

@test "a nested model comes back from a format that joins names" {
    for copy in nbc.npz det.npz gmm.safetensors lars.safetensors; do
        sercat convert "$MLPACK/${copy%.*}.bin" $copy
        sercat convert $copy back.bin --like "$MLPACK/${copy%.*}.bin"
        cmp back.bin "$MLPACK/${copy%.*}.bin"
    done
}

@test "joined names are items by their numbers, or members if they are declared so" {
    echo '{"a.1.x": 7, "a.0.x": 5}' | sercat convert - a.safetensors
    echo '{"root": [["a", "vector[P]"]], "custom_types": {"P": [["x", "int8"]]}}' >nested.json
    assert_jq . '{"a":[{"x":5},{"x":7}]}' a.safetensors --types nested.json
    echo '{"root": [["a.0.x", "int8"], ["a.1.x", "int8"]]}' >flat.json
    assert_jq . '{"a.0.x":5,"a.1.x":7}' a.safetensors --types flat.json
    echo '{"a.2.x": 7, "a.0.x": 5}' | sercat convert - gap.safetensors
    refuses '(at .a)' sercat cat gap.safetensors --types nested.json
}

@test "a file that starts like a known class is told where it stops fitting" {
    head -c 300 "$MLPACK/gmm.bin" >cut.bin
    refuses 'starts like mlpack/gmm' sercat cat cut.bin
    assert_contains "$stderr" 'offset 296' '.dists[0].invCov'
    refuses 'no layout of openmvg fits' sercat cat cut.bin --types openmvg
    sed '0,/"n_rows": "3"/s//"n_rows": "4"/' "$MLPACK/gmm.json" >wrong.json
    refuses 'the closest is mlpack/gmm' sercat cat wrong.json --types mlpack
}

@test "the classes that a short file starts like are all named" {
    head -c -7 "$MLPACK/linear-regression.bin" >cut.bin
    refuses 'also starts like' sercat cat cut.bin
    assert_contains "$stderr" mlpack/linear-regression mlpack/lars
    head -c 300 "$MLPACK/gmm.bin" >cut.bin
    refuses 'starts like mlpack/gmm' sercat cat cut.bin
    [[ $stderr != *also* ]]
}

@test "zeros and the binaries of other programs fit nothing" {
    for nbytes in 9 24 28 36 52; do
        head -c $nbytes /dev/zero >zeros.bin
        exits 2 sercat cat zeros.bin
    done
    for file in "$FIXTURES"/cereal/{simple,checkpoint,containers,floats}.{bin,pbin}; do
        exits 2 sercat cat "$file"
        [[ $stderr != *mlpack* ]]
    done
}

@test "types lists the catalogue, and prints an entry that stands alone" {
    succeeds sercat types --list
    assert_contains "$output" mlpack/gmm 'a Gaussian mixture' openmvg/scene
    sercat types mlpack/gmm >gmm.types.json
    assert_equal "$(sercat types "$MLPACK/gmm.bin")" "$(cat gmm.types.json)"
    assert_same_view "$MLPACK/gmm.bin" "$MLPACK/gmm.bin" --types gmm.types.json
    sercat types mlpack >library.json
    succeeds sercat validate "$MLPACK/gmm.json" --types library.json
}

@test "a wrong name for --types leads to the list" {
    for name in gmm mlpack/GMM openfhe/context-1.3; do
        refuses "$name: there is no such file, nor such a name in sercat types --list" \
            sercat cat "$MLPACK/gmm.bin" --types $name
    done
    refuses 'gmm.json: cannot open' sercat cat "$MLPACK/gmm.bin" --types gmm.json
}

@test "a file wins over a name of the catalogue" {
    echo '{"root": [["x", "uint8"]]}' >mlpack
    printf '\7' >seven.bin
    assert_jq . '{"x":7}' seven.bin --types mlpack
}

@test "SERCAT_TYPES_PATH adds entries, which may include others" {
    own_entry tagged.types.json '{"include": ["armadillo"],
        "root": [["tag", "string"], {"require": "tag == '"'ok'"'"}, ["w", "Mat[int8]"]]}'
    printf '\2\0\0\0\0\0\0\0ok\1\0\0\0\0\0\0\0\2\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\5\6' >a.bin
    assert_jq . '{"tag":"ok","w":[[5,6]]}' a.bin
    assert_types tagged a.bin
}

@test "a fault in the catalogue names its file, and troubles no file that has a format" {
    own_entry broken.json '{"root": [["x", "nonesuch"]]}'
    refuses 'broken.json:1:' sercat cat "$MLPACK/gmm.bin"
    succeeds sercat cat "$MLPACK/gmm.json"
}

@test "a fault in an included file has that file's line" {
    own_entry parts.json $'{"custom_types": {\n"A": [["x", "int24"]]}}'
    echo '{"include": ["parts"], "root": [["a", "A"]]}' >own.json
    exits 1 sercat validate own.json
    assert_contains "$output" "types/parts.json:2:" "unknown type int24"
}
