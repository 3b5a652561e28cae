#!/usr/bin/env bats
# --help is tidy and true, and the arguments of options are taken as users type them.

load helpers

commands() {
    sercat --help | sed -nE '/^Commands:/,/^$/ s/^  ([a-z-]+).*/\1/p'
}

@test "--help has fewer than 80 columns, and the texts of its options line up" {
    assert_equal "$(sercat --help | awk 'length > 79')" ""
    for name in $(commands); do
        sercat "$name" --help >help
        assert_equal "$(awk 'length > 79' help)" ""
        assert_equal "$(grep -E '^  (-., |    )--' help | grep -vE '^.{24}  [^ ]')" ""
    done
}

@test "convert --help lists the formats that can be written, and no others" {
    echo '{"w": [1]}' >a.json
    sercat convert --help | sed -n '/^Formats:/,/^$/p' | tr -cs 'a-z0-9-' '\n' >listed
    for format in $(sercat plugins --formats); do
        run sercat convert a.json "out-$format" --to "$format"
        if [[ $output != *"only be read"* ]]; then
            grep -qx "$format" listed || fail "$format is missing"
        elif [[ $format != directory ]]; then
            run ! grep -qx "$format" listed
        fi
    done
}

@test "KB is 1000 bytes, and K and KiB are 1024" {
    jq -n '{a: [range(64)], b: [range(64)]}' >a.json
    for size in 1K 1KiB 1kb; do
        succeeds sercat convert a.json "$size" --to shards --shard-size $size
    done
    [[ -e 1K/model.safetensors && -e 1KiB/model.safetensors && -e 1kb/model.safetensors.index.json ]]
    refuses "--shard-size takes" sercat convert a.json out --to shards --shard-size 1KX
}

@test "an output that an edit or its name rules out is refused with the reason" {
    refuses "give the plain view" sercat convert "$FIXTURES/cereal/simple.typed.xml" out.bin --ignore .id
    refuses "give one with --to" sercat convert "$FIXTURES/cereal/simple.json" out/
    [[ ! -e out.bin && ! -e out ]]
}
