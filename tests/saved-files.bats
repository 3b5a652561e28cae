#!/usr/bin/env bats
# Files as editors, Windows and other locales leave them.

# shellcheck disable=SC2154
load helpers

setup() {
    common_setup
    printf '%s\n' '%%MatrixMarket matrix coordinate real general' '% a comment' '2 2 2' \
        '1 1 0.5' '2 1 -1.25' >matrix.mtx
    samples=("$FIXTURES"/shogun/vectors.{json,xml} "$FIXTURES"/cereal/checkpoint.{json,xml}
        "$FIXTURES/spn/model1.spn" "$FIXTURES/shogun-ascii/every-type.dat" matrix.mtx)
}

with_mark() {
    printf '\xef\xbb\xbf'
    cat
}

with_crlf() {
    sed 's/$/\r/'
}

with_both_and_gzip() {
    with_crlf | with_mark | gzip
}

with_blank_lines() {
    printf '\n  \n'
    cat
    printf '\n\n  \n'
}

without_last_newline() {
    printf '%s' "$(cat)"
}

# assert_unchanged_by FILTER: every sample reads the same after it.
assert_unchanged_by() {
    local sample
    for sample in "${samples[@]}"; do
        "$1" <"$sample" >saved
        succeeds sercat cat saved
        assert_output "$(sercat cat "$sample")"
    done
}

@test "a byte order mark" {
    assert_unchanged_by with_mark
}

@test "CR LF" {
    assert_unchanged_by with_crlf
}

@test "a byte order mark and CR LF inside gzip" {
    assert_unchanged_by with_both_and_gzip
}

@test "blank lines at either end, or no newline" {
    assert_unchanged_by with_blank_lines
    assert_unchanged_by without_last_newline
}

@test "a declaration and a sample with a byte order mark and CR LF" {
    with_crlf <"$FIXTURES/cereal/checkpoint.layout.json" | with_mark >types.json
    sercat cat "$FIXTURES/cereal/checkpoint.bin" --types types.json >actual
    assert_same_json actual "$FIXTURES/cereal/checkpoint.plain.json"
    with_crlf <"$FIXTURES/shogun/vectors.xml" | with_mark >sample.xml
    sercat cat "$FIXTURES/shogun/vectors.bin" --like sample.xml >actual
    assert_same_json actual "$FIXTURES/shogun/vectors.plain.json"
}

@test "CR LF does not move the position of a fault" {
    printf '{\n  "a": 1,\n  "b": ?\n}\n' >bad.json
    refuses "bad.json:3:" sercat cat bad.json
    expected=$stderr
    printf '{\n  "a": 1,\n  "b": ?\n}\n' | with_crlf | with_mark >bad.json
    refuses "$expected" sercat cat bad.json
}

@test "UTF-16, as PowerShell redirects, is refused by name" {
    for sample in "${samples[@]}"; do
        for encoding in UTF-16LE UTF-16BE; do
            with_mark <"$sample" | iconv -f UTF-8 -t $encoding >saved
            refuses "UTF-16" sercat cat saved
        done
    done
}

@test "text in no format is shown by its first line, and is not called a binary" {
    printf '%s\n' '~~~json' '{"id": 1}' '~~~' >pasted.json
    cause='this is text, but no format that sercat reads begins with "~~~json"'
    refuses "$cause" sercat cat pasted.json
    [[ $stderr != *binary* ]]
    refuses "$cause" sercat cat pasted.json --types mlpack
    refuses "$cause" sercat convert pasted.json out.bin --like "$FIXTURES/demo/classifier.bin"
}

@test "True for true is named as the fault" {
    sed 's/>true</>True</' "$FIXTURES/shogun/readme.xml" >saved.xml
    refuses 'ref_counting must be true or false, not "True"' sercat cat saved.xml
}

@test "an empty file is not taken for data" {
    with_mark </dev/null >saved.json
    refuses "saved.json" sercat cat saved.json
}

@test "extensions in any case" {
    sercat convert "$FIXTURES/shogun/readme.json" OUT.XML
    assert_equal "$(head -c 5 OUT.XML)" "<?xml"
    sercat convert OUT.XML Out.Bin.GZ
    gzip -d <Out.Bin.GZ | cmp - "$FIXTURES/shogun/readme.bin"
}

@test "names with spaces, accents, a leading dash or another encoding" {
    for name in "My Résumé (1)" "-model" $'caf\xe9' $'two\nlines'; do
        succeeds sercat convert -- "$FIXTURES/shogun/readme.json" "$name {}.bin"
        assert_output "$name 1.bin"
        sercat convert --to binary -- "$name {}.bin" - | cmp - "$FIXTURES/shogun/readme.bin"
    done
    refuses "Résumé.json: cannot open" sercat cat Résumé.json
}

assert_same_with_commas() {
    succeeds "${commas[@]}" sercat "$@"
    assert_output "$(sercat "$@")"
}

@test "a locale with decimal commas changes nothing" {
    mkdir locales
    printf '%s\n' LC_NUMERIC 'decimal_point ","' 'thousands_sep "."' 'grouping 3' 'END LC_NUMERIC' >commas
    # localedef warns about the categories that are left out, and then exits with 1.
    localedef --force -i ./commas locales/commas 2>warnings || true
    commas=(env -u LC_ALL LOCPATH="$PWD/locales" LC_NUMERIC=commas)
    [[ $("${commas[@]}" printf %.1f 1) == 1,0 ]] || skip "cannot make a locale here"

    for sample in "${samples[@]}" "$FIXTURES/shogun/floatmax-digits.xml"; do
        assert_same_with_commas cat "$sample"
        assert_same_with_commas info "$sample"
        assert_same_with_commas convert "$sample" - --to json
    done
    assert_same_with_commas convert "$FIXTURES/shogun/vectors.bin" - --to xml
    sed 's/0.5/0.625/' matrix.mtx >near.mtx
    exits 1 "${commas[@]}" sercat diff --atol 0.1 matrix.mtx near.mtx
    succeeds "${commas[@]}" sercat diff --atol 0.2 matrix.mtx near.mtx
    refuses "0,5" "${commas[@]}" sercat diff --rtol 0,5 matrix.mtx matrix.mtx
}
