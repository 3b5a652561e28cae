#!/usr/bin/env bats
# A guess is never used as a fact: what the catalogue claims, signs, and dialects.

load helpers

CATALOGUE=$FIXTURES/catalogue

@test "a matrix of integers is not taken for floats" {
    pack '<3Q2q' 2 1 0 -1 -2 >int64.bin
    refuses "armadillo/mat, armadillo/labels, armadillo/imat" sercat cat int64.bin
    succeeds sercat cat -c int64.bin --types armadillo/imat
    assert_output '[[-1],[-2]]'
    pack '<3Q4i' 2 2 0 1 5 7 2 >int32.bin
    refuses "armadillo/fmat, armadillo/s32-mat" sercat cat int32.bin
    pack '<3Q2q' 2 1 1 1700000000000000000 1700000000000000001 >nanoseconds.bin
    refuses armadillo/imat sercat cat nanoseconds.bin
    pack '<3Q4q' 1 2 2 0 0 0 9 >cube.bin
    refuses "armadillo/cube, armadillo/icube" sercat cat cube.bin
}

@test "a matrix of floats opens, also with zeros, NaN and infinity" {
    pack '<3Q4d' 4 1 0 0 1e-30 'float("nan")' 'float("-inf")' >float64.bin
    succeeds sercat cat -c float64.bin
    assert_output '[[0.0],[1e-30],["NaN"],["-Infinity"]]'
    pack '<3Q20f' 20 1 1 {0..19} >float32.bin
    succeeds sercat cat float32.bin --path '.[19]'
    assert_output 19.0
}

@test "a few small numbers are no evidence of a class" {
    pack '<3q' 5 0 100 >numbers.bin
    refuses "may be chance" sercat cat numbers.bin
    succeeds sercat cat -c numbers.bin --types armadillo/cube
    assert_output '[[],[],[],[],[]]'
}

@test "Shogun's reader is silent about a binary that only begins like its own" {
    pack '<2i?i' 2 3 False -7 >game.bin
    refuses "not recognised" sercat cat game.bin
    [[ $stderr != *Shogun* ]]
    refuses "-7 is no Shogun dimension" sercat cat game.bin --from binary
    pack '<2i?i' 2 3 False 640 >game.bin
    refuses "not recognised" sercat cat game.bin
    refuses "ends early" sercat cat game.bin --from binary
}

@test "naive Bayes of mlpack 4.3 is no scaler" {
    succeeds sercat convert "$CATALOGUE/nbc_mlpack43.bin" out.json
    assert_same_json out.json "$CATALOGUE/nbc_mlpack43.json"
}

@test "--dialect chooses the spellings that the bytes do not tell" {
    succeeds sercat convert "$CATALOGUE/knn_mlpack43.bin" out.json --dialect metric
    assert_same_json out.json "$CATALOGUE/knn_mlpack43.json"
    succeeds sercat convert out.json back.bin --types mlpack --dialect metric
    cmp back.bin "$CATALOGUE/knn_mlpack43.bin"
    succeeds sercat convert "$CATALOGUE/nbc_mlpack43.bin" out.json --dialect metric,numeric-sizes
    assert_equal "$(jq .model.means.n_rows out.json)" 2
    refuses "numeric-sizes" sercat cat back.bin --dialect mlpack3
}

@test "a sign that twins leave open is marked, and an error once it matters" {
    echo '{"port": 7, "offset": -1, "x": 1.5}' >a.json
    pack '<Hhd' 7 -1 1.5 >a.bin
    sercat types a.json a.bin >types.json
    assert_equal "$(jq -c '[.root[][1]]' types.json)" '["int16?","int16","float64"]'
    pack '<Hhd' 60000 -1 1.5 >b.bin
    refuses "60000 if unsigned but -5536 if signed" sercat cat b.bin --types types.json
    refuses "(at .port)" sercat diff a.bin b.bin --like a.json
    echo '{"port": -7, "offset": -1, "x": 1.5}' >b.json
    refuses "65529 if unsigned" sercat convert b.json out.bin --types types.json
}

@test "a guessed sign is checked in vectors, records and long lists, in either byte order" {
    declare_types '["v", "vector[pair[float32,uint16?]]"]'
    pack '>BQfHfH' 0 2 1.5 255 1.5 32768 >a.pbin
    refuses "(at .v[1].second)" sercat cat a.pbin --types types.json --from portable
    declare_types '["v", "vector[pair[string,int8?]]"]'
    python struct <<'PYTHON' >long.bin
import sys
items = [struct.pack("<Q2sB", 2, b"ab", 200 if i == 19000 else 1) for i in range(20000)]
sys.stdout.buffer.write(struct.pack("<Q", len(items)) + b"".join(items))
PYTHON
    refuses "(at .v[19000].second)" sercat info long.bin --types types.json
}

@test "a twin that fits both kinds of binary does not decide for another file" {
    echo '{"step": 0, "loss": 0.0, "mode": 0}' >a.json
    head -c 17 /dev/zero >a.bin
    refuses "--from portable" sercat diff a.bin a.bin --like a.json
    succeeds sercat diff a.bin a.bin --like a.json --from binary
}

@test "a guessed width does not read a neighbour's bytes, nor a float, as an integer" {
    echo '{"n": 7, "flags": 0, "x": 1.5}' >twin.json
    for layout in '<Qid' '<iQd' '<hid' '<ihd'; do
        pack "$layout" 7 0 1.5 >a.bin
        sercat types twin.json a.bin >types.json
        pack "$layout" 9 0 2.5 >b.bin
        succeeds sercat cat -c b.bin --types types.json
        assert_output '{"n":9,"flags":0,"x":2.5}'
        pack "$layout" 9 3 2.5 >b.bin
        run --separate-stderr sercat cat -c b.bin --types types.json
        [[ $output == '{"n":9,"flags":3,"x":2.5}' || ($status == 2 && $stderr == *"?? is a guess"*) ]]
    done
    echo '<cereal><loss>0</loss><x>1.5</x></cereal>' >twin.xml
    pack '<fd' 0 1.5 >a.bin
    pack '<fd' 2.5 1.5 >b.bin
    refuses "may be a float" sercat diff a.bin b.bin --like twin.xml
}

@test "a guessed width is checked in lists and in either byte order" {
    declare_types '["v", "vector[int32??]"], ["w", "vector[pair[string,int16??]]"]'
    for order in '1 <' '0 >'; do
        pack "${order#* }BQ2iQQh" "${order% *}" 2 1 65535 1 0 255 >a.pbin
        succeeds sercat cat -c a.pbin --types types.json --from portable
        assert_output '{"v":[1,65535],"w":[{"first":"","second":255}]}'
        pack "${order#* }BQ2iQQh" "${order% *}" 2 1 65536 1 0 255 >a.pbin
        refuses "(at .v[1])" sercat cat a.pbin --types types.json --from portable
        pack "${order#* }BQ2iQQh" "${order% *}" 2 1 65535 1 0 256 >a.pbin
        refuses "(at .w[0].second)" sercat cat a.pbin --types types.json --from portable
    done
}

@test "a width is no guess if the zero beside it cannot take its bytes" {
    echo '{"a": 7, "off": false, "x": 1.5, "b": 7, "name": "", "y": 1.5}' >twin.json
    pack '<i?diQd' 7 False 1.5 7 0 1.5 >a.bin
    sercat types twin.json a.bin >types.json
    assert_equal "$(jq -c '[.root[0,3][1]]' types.json)" '["int32?","int32?"]'
}
