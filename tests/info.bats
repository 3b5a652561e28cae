#!/usr/bin/env bats
# sercat info: outlines and byte offsets.

# shellcheck disable=SC2154
load helpers

# outline JSON [OPTION...]: leaves in $output the rows for that text, with single spaces.
outline() {
    printf '%s' "$1" >in.json
    succeeds sercat info in.json "${@:2}" || return
    output=$(tail -n +3 <<<"$output" | grep '^ ' | squeeze)
}

squeeze() {
    sed -E 's/ +/ /g; s/^ //'
}

# row PATH: the row of the last run's --json document, compact.
row() {
    jq -c --arg path "$1" '.outline[] | select(.path == $path)' <<<"$output"
}

assert_gapless() {
    assert_equal "$(jq -c '[.offsets[].start, .size]' <<<"$output")" "$(jq -c '[0, .offsets[].end]' <<<"$output")"
}

@test "the outline is a table under a line about the file" {
    echo '{"epoch": 7, "name": "net", "w": [[1, 2.5], [NaN, -40]], "on": [true, false], "e": {}}' >in.json
    succeeds sercat info in.json
    assert_output <<'EOF'
in.json: format json, schema cereal, 87 bytes
  path    type     shape  min  max      mean    std   norm  non-finite
  .epoch  integer         = 7
  .name   string          = "net"
  .w      float    2 x 2  -40  2.5  -12.1667  19.69  40.09           1
  .on     bool     2      1 of 2 true
  .e      record
5 numbers in 42 bytes, 1 non-finite
EOF
}

@test "typed arrays show their stored type, whichever format holds them" {
    local format
    for format in json xml bin; do
        succeeds sercat info "$FIXTURES/shogun/matrices.$format" --like "$FIXTURES/shogun/matrices.json"
        assert_contains "$(squeeze <<<"$output")" 'schema shogun' '.AllMatrices.m_int32 int32 3 x 4 11 34 22.5 8.241 83.01 0'
    done
}

@test "a long list of records is summed up, and a short one is listed" {
    outline "$(jq -nc '{long: [range(100) | {id: ., v: [., 1]}], short: [{a: 1}, {a: 2}]}')"
    assert_output <<'EOF'
.long record 100
.long[].id integer 0 99 49.5 28.87 573 0
.long[].v integer 2 0 99 25.25 31.7 573.1 0
.short record 2
.short[0].a integer = 1
.short[1].a integer = 2
EOF
}

@test "ragged, mixed and empty lists are described as they are" {
    outline '{"ragged": [[1], [2, 3, 4]], "mixed": [1, null, [5]], "none": [], "words": ["a", "b"]}'
    assert_output <<'EOF'
.ragged integer 2 x 1..3 1 4 2.5 1.118 5.477 0
.mixed null|integer|list 3 1 1 1 0 1 0
.mixed[][] integer 5 5 5 0 5 0
.none list 0
.words string 2 "a", ...
EOF
}

@test "wide and deep trees give short outlines that miss no NaN" {
    outline "$(jq -nc '[range(2000) | {key: "k\(.)", value: .}] | {d: from_entries}')"
    assert_output $'.d record\n.d[] integer 0 1999 999.5 577.4 5.162e+04 0'
    outline "$(printf '{"a":%.0s' {1..5000})NaN$(printf '}%.0s' {1..5000})"
    (($(wc -l <<<"$output") == 2))
    assert_contains "$output" '.a | .. float|record 1'
}

@test "64-bit integers are exact, and a mean does not overflow" {
    outline '{"i": [18446744073709551615, 18446744073709551613], "f": [1.5e308, 1.7e308]}'
    assert_contains "$output" '18446744073709551613 18446744073709551615' '1.7e+308 1.6e+308 1e+307 2.267e+308 0'
}

@test "--path narrows the outline and keeps whole paths" {
    outline '{"a": {"b c": {"d": [1, 3]}}, "z": 0}' --path '.a'
    assert_output '.a["b c"].d integer 2 1 3 2 1 3.162 0'
}

@test "--json gives one document for each file" {
    echo '{"v": [0.1, Infinity, 0.5], "s": "x", "r": [[1], []]}' >a.json
    succeeds sercat info --json a.json "$FIXTURES/shogun/readme.bin"
    assert_equal "$(jq -c '[.format, .schema]' <<<"$output")" $'["json","cereal"]\n["binary","shogun"]'
    assert_equal "$(row .v)" \
        '{"path":".v","type":"float","shape":[3],"count":3,"min":0.1,"max":0.5,"mean":0.3,"std":0.2,"norm":0.5099019513592785,"non_finite":1}'
    assert_equal "$(row .s)" '{"path":".s","type":"string","shape":[],"count":1,"value":"x"}'
    assert_equal "$(row .r | jq -c .shape)" '[2,null]'
}

@test "statistics agree with NumPy in every type, and neither overflow, underflow nor cancel" {
    "$PYTHON" - <<'PYTHON'
import json, subprocess, numpy
noise = numpy.random.default_rng(1).normal(size=2003)
arrays = {t: (noise * 40).astype(t) for t in ("f2", "f4", "f8", "i2", "i8")}
arrays.update(offset=1e9 + noise, huge=noise * 1e200, tiny=noise * 1e-200, holes=numpy.where(noise > 2, numpy.nan, noise),
              halves=numpy.arange(65536, dtype="u2").view("f2")[:32768], cancel=[1e30, 1, -1e30, 3] * 256)
numpy.savez("a.npz", **arrays)
report = json.loads(subprocess.check_output("sercat info --json --histogram a.npz".split()))
assert report["numbers"] == sum(map(len, arrays.values()))
assert report["bytes"] == sum(numpy.array(a).nbytes for a in arrays.values())
for row, (name, values) in zip(report["outline"], arrays.items(), strict=True):
    values = numpy.array(values, "g")[numpy.isfinite(values)]
    wanted = [values.min(), values.max(), 1 if name == "cancel" else values.mean(), values.std(), (values**2).sum() ** 0.5]
    assert numpy.allclose([row[k] for k in ("min", "max", "mean", "std", "norm")], wanted, 1e-9, 0), row
    assert name == "cancel" or row["histogram"] == list(numpy.histogram(values.astype("f8"), 16)[0]), row
PYTHON
}

@test "like layers share a line, but not one that has gone wrong or has another shape" {
    jq -n '[range(12) | {"h.\(.).fc1": [., 1], "h.\(.).fc2": [0, 2]}] | add | ."h.3.fc2"[0] = "X" | ."h.4.fc2" = [7]' |
        sed 's/"X"/NaN/' >layers.json
    outline "$(cat layers.json)" --histogram
    assert_output <<'EOF'
.["h.*.fc1"] (12) integer 2 0 11 3.25 3.32 22.76 0 ▂█▂ ▂▂ ▂▂ ▂▂ ▂▂▂
.["h.*.fc2"] (10) integer 2 0 2 1 1 6.325 0 █ █
.["h.3.fc2"] float 2 2 2 2 0 2 1 █
.["h.4.fc2"] integer 1 7 7 7 0 7 0 █
EOF
    outline "$(cat layers.json)" --all
    assert_equal "$(wc -l <<<"$output")" 24
}

@test "columns stay aligned beside long paths" {
    jq -n '{a: [1, 2], ("b" * 70): [1, 2], ("c" * 200): [1, 2]}' >in.json
    succeeds sercat info in.json
    assert_equal "$(awk '/integer/ { print index($0, "integer") }' <<<"$output" | xargs)" "76 76 76"
}

@test "a file that cannot be read does not stop the others" {
    echo '{"a": 1}' >good.json
    refuses absent.json sercat info absent.json good.json
    assert_contains "$output" 'good.json: format json'
}

@test "colour is added on request, and an archive's own escapes never pass" {
    printf '%s' '{"a\u001b[2J": "\u001b]0;x\u0007"}' >in.json
    succeeds sercat info in.json
    [[ $output != *$'\e'* ]]
    succeeds sercat info --color always in.json
    [[ $output == *$'\e['* && $output != *$'\e[2J'* ]]
}

@test "a tensor shows its layout, density and picture" {
    printf '%s\n' '%%MatrixMarket matrix coordinate real symmetric' '4 4 2' '1 1 1.5' '3 2 2.5' >in.mtx
    succeeds sercat info in.mtx
    assert_contains "$(squeeze <<<"$output")" '. tensor 4 x 4' 'symmetric_lower, 2 stored values, density 18.8%' \
        '.arrays.values float64 2 1.5 2.5 2 0'
    succeeds sercat info --json in.mtx
    assert_equal "$(row . | jq -c '[.shape, .stored, .density]')" '[[4,4],2,0.1875]'
}

@test "an SPN shows its nodes by name, with their weights" {
    succeeds sercat info "$FIXTURES/spn/model10.spn"
    assert_contains "$(squeeze <<<"$output")" '.nodes[1] Weights "Sum_2_Weights"' \
        '.nodes[1].value float 1 x 3 0.166667 0.666667'
}

@test "--offsets puts each value beside its bytes" {
    succeeds sercat info --offsets --types "$FIXTURES/cereal/simple.layout.json" "$FIXTURES/cereal/simple.bin"
    output=$(tail -n +2 <<<"$output" | squeeze)
    assert_output <<'EOF'
start end type path value
0 4 int32 .id 42
4 17 string .label "hello"
17 25 float64 .origin.x 1.5
25 33 float64 .origin.y -2.0
33 53 int32[3] .counts
EOF
}

@test "--offsets names bookkeeping" {
    succeeds sercat info --offsets "$FIXTURES/shogun/readme.bin"
    assert_contains "$(squeeze <<<"$output")" '4 8 int32 .value0.value0 primitive type: 12' \
        '13 17 int32 .value0.value0 length: 5' '17 57 float64[5] .value0.value0'
    succeeds sercat info --offsets --types "$FIXTURES/cereal/pointers.layout.json" "$FIXTURES/cereal/pointers.pbin"
    assert_contains "$output" 'little-endian: true' 'id: 2147483649'
}

@test "--offsets covers every byte once" {
    local name file
    succeeds sercat info --offsets --json "$FIXTURES/shogun/empty.bin"
    assert_gapless
    for name in bits checkpoint classes containers empties pointers polymorphic wrappers; do
        for file in "$FIXTURES/cereal/$name".{bin,be.pbin}; do
            succeeds sercat info --offsets --json --types "$FIXTURES/cereal/$name.layout.json" "$file"
            assert_gapless
        done
    done
}

@test "--offsets shows what precedes a fault, then the fault" {
    head -c 30 "$FIXTURES/cereal/simple.bin" >cut.bin
    refuses 'offset 25' sercat info --offsets --from binary --types "$FIXTURES/cereal/simple.layout.json" cut.bin
    assert_equal "$(tail -n 1 <<<"$output" | squeeze)" '17 25 float64 .origin.x 1.5'
    head -c 30 "$FIXTURES/shogun/readme.bin" >cut.bin
    refuses 'cut.bin' sercat info --offsets cut.bin --from binary
    assert_contains "$output" 'primitive type: 12'
}

@test "--offsets is refused for text, and with --path" {
    refuses 'needs a cereal binary' sercat info --offsets "$FIXTURES/cereal/simple.json"
    refuses 'together' sercat info --offsets --path .a "$FIXTURES/shogun/readme.bin"
}

@test "--offsets numbers the members of a long loop" {
    echo '{"root": [["m", "M"]], "custom_types": {"M": [["elem", "repeat[P,300]"]], "P": [["x", "uint8"]]}}' >types.json
    head -c 300 /dev/zero >in.bin
    succeeds sercat info --offsets --from binary --types types.json in.bin
    assert_equal "$(tail -n 1 <<<"$output" | squeeze)" '299 300 uint8 .m.elem[299].x 0'
}

@test "an empty list of std::array does not hide the shape of its neighbours" {
    echo '{"root": [["v", "vector[vector[array[int32,2]]]"]]}' >types.json
    sercat convert --types types.json - in.bin <<<'{"v": [[], [[1, 2]], [[3, 4]]]}'
    succeeds sercat info --types types.json in.bin
    assert_equal "$(grep -F .v <<<"$output" | squeeze)" '.v int32 3 x 0..1 x 2 1 4 2.5 1.118 5.477 0'
}
