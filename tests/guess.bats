#!/usr/bin/env bats
# A first look at a binary that has no declaration: --guess, and the draft that types prints.

# bats sets output and stderr in run.
# shellcheck disable=SC2154

load helpers

CEREAL=$FIXTURES/cereal

# binary FILE CODE: the bytes of a Python expression. P is struct.pack, little-endian, and
# floats(FORMAT, N) are N random ones.
binary() {
    "$PYTHON" -S -c 'import random, struct, sys
random.seed(1)
P = lambda format, *values: struct.pack("<" + format, *values)
floats = lambda format, n: P(f"{n}{format}", *(random.gauss(0, 1) for _ in range(n)))
sys.stdout.buffer.write(eval(sys.argv[1]))' "$2" >"$1"
}

# drafts CODE TYPES: the types of the root that is guessed for those bytes.
drafts() {
    binary in.bin "$1"
    exits 0 sercat types in.bin --from binary
    assert_equal "$(jq -r '[.root[][1]] | join(" ")' <<<"$output")" "$2"
}

@test "an unknown binary is refused with its classes and the name of --guess" {
    for file in polymorphic.bin polymorphic.be.pbin; do
        refuses "--guess; it names the classes Circle, geo::Box" sercat cat "$CEREAL/$file"
    done
}

@test "so is one that begins like a Shogun archive" {
    refuses "--guess; it names the classes dense, dropout" sercat cat "$CEREAL/checkpoint.bin"
    exits 0 sercat cat "$CEREAL/checkpoint.bin" --guess --path .string_1
    assert_output '"tied autoencoder"'
}

@test "a guess is called a guess, and shows strings and floats" {
    binary in.bin 'P("iQ5sQ3db", 12, 5, b"layer", 3, 0.1, 0.2, 0.3, 1)'
    exits 0 sercat cat -c in.bin --guess
    assert_output '{"bytes_1":"DAAAAA==","string_1":"layer","floats_1":[0.1,0.2,0.3],"bytes_2":"AQ=="}'
    assert_contains "$stderr" "warning: the layout is a guess" "45 of 50"
}

@test "what an encoding reads is not guessed" {
    echo '{"a": 1}' >in.json
    succeeds sercat cat -c in.json --guess
    assert_output '{"a":1}'
    echo '{"a": ' >cut.json
    refuses "cut short" sercat cat cut.json --guess
}

@test "the draft converts every sample back byte for byte" {
    for file in "$CEREAL"/*bin; do
        sercat types "$file" --from binary >types.json
        sercat convert "$file" back.bin --types types.json --from binary
        cmp "$file" back.bin
    done
}

@test "a portable binary keeps its one mark" {
    sercat convert "$CEREAL/checkpoint.pbin" back.pbin --guess
    cmp "$CEREAL/checkpoint.pbin" back.pbin
}

@test "lists of floats have their width, and items of several floats their length" {
    drafts 'P("Q", 64) + floats("d", 64) + P("Q", 50) + floats("f", 50) + P("Q", 20) + floats("f", 60)' \
        "vector[float64] vector[float32] vector[array[float32,3]]"
    drafts 'b"x" + floats("f", 100) + b"\0\0\0\0" + P("i", 7) + floats("d", 9)' \
        "bytes[1] array[float32,100] bytes[8] array[float64,9]"
}

@test "matrices, records and integers are found by their counts" {
    drafts 'P("3Q", 2, 3, 0) + floats("d", 6) + P("2i", 4, 5) + floats("f", 20) + P("Q5i", 5, 1, 2, 3, 4, 5)' \
        "ArmadilloMatrix SmallFloatMatrix vector[int32]"
    drafts 'P("Q", 40) + b"".join(P("i", i) + floats("d", 1) + b"\1" + floats("f", 1) for i in range(40))' \
        "vector[Record1]"
    assert_equal "$(jq -c '[.custom_types.Record1[][1]]' <<<"$output")" \
        '["bytes[4]","float64","bytes[1]","float32"]'
}

@test "noise, zeros and integers stay bytes" {
    drafts 'random.randbytes(100000)' "bytes[100000]"
    drafts 'bytes(1000)' "bytes[1000]"
    drafts 'P("6Q", 0, 64, 63, 1000, 831, 0)' "bytes[48]"
}

@test "a draft stays small however many strings there are" {
    binary in.bin 'P("Q5s", 5, b"hello") * 100000'
    exits 0 sercat types in.bin
    (($(jq '.root | length' <<<"$output") < 10000))
    echo "$output" >types.json
    sercat convert in.bin back.bin --types types.json
    cmp in.bin back.bin
}

@test "a big-endian portable binary is recognised" {
    exits 0 sercat cat "$CEREAL/checkpoint.be.pbin" --guess --path .string_1
    assert_output '"tied autoencoder"'
    assert_contains "$stderr" "--from portable"
}

@test "a big-endian guess is written in its own byte order, or not at all" {
    sercat convert "$CEREAL/checkpoint.be.pbin" back.pbin --guess
    cmp "$CEREAL/checkpoint.be.pbin" back.pbin
    sercat cat back.pbin --guess | sercat convert - again.pbin --like back.pbin --guess
    cmp back.pbin again.pbin
    exits 2 sercat convert back.pbin out.bin --guess
    assert_contains "$stderr" "--to portable"
    [[ ! -e out.bin ]]
}

@test "diff reads both files with the guess for the old one" {
    binary old.bin 'P("Q4d", 4, 0.1, 0.2, 0.3, 0.4)'
    binary new.bin 'P("Q4d", 4, 0.1, 0, 1e300, 0.4)'
    exits 1 sercat diff --json --guess old.bin new.bin
    assert_equal "$(jq -c '[.path, .count]' <<<"$output")" '[".floats_1",2]'
}

@test "a file that the guess does not fit gets its own" {
    binary old.bin 'P("Q4d", 4, 0.1, 0.2, 0.3, 0.4)'
    binary new.bin 'P("Q4dQ4s", 4, 0.1, 0.2, 0.3, 0.4, 4, b"more")'
    exits 1 sercat diff --json --guess old.bin new.bin
    assert_equal "$(jq -c '[.path, .kind]' <<<"$output")" '[".string_1","added"]'
}

@test "an edited guess is written back with --like" {
    binary in.bin 'P("iQ5sQ3d", 12, 5, b"layer", 3, 0.1, 0.2, 0.3)'
    binary expected.bin 'P("iQ2sQ3d", 12, 2, b"ab", 3, 0.1, 0.2, 0.3)'
    sercat cat in.bin --guess | jq '.string_1 = "ab"' | sercat convert - out.bin --like in.bin --guess
    cmp out.bin expected.bin
}

@test "a guess is not written as an archive in text, but its view is" {
    pack '<Q5sd' 5 'b"hello"' 1.25 >in.bin
    for out in out.json out.xml; do
        exits 2 sercat convert in.bin "$out" --guess
        assert_contains "$stderr" "could not load this"
        [[ ! -e $out ]]
    done
    exits 0 sercat convert in.bin out.json --guess --to plain
    assert_equal "$(jq -r .string_1 out.json)" hello
    exits 0 sercat convert "$CEREAL/simple.json" out.xml --guess
}
