#!/usr/bin/env bats
# Compressed input and output. The judges are the formats' own programs and Python's modules.
# shellcheck disable=SC2154

load helpers

EXTENSIONS=(gz zz bz2 xz lzma zst lz4)

setup() {
    common_setup
    needs_plugin compress
    for library in libbz2 liblzma libzstd liblz4; do
        needs_library $library
    done
}

# squeeze EXTENSION [-d]: from standard input to standard output.
squeeze() {
    case $1 in
    gz) gzip "${@:2}" ;;
    zz) "$PYTHON" -S -c 'import sys, zlib
sys.stdout.buffer.write((zlib.decompress if sys.argv[1:] else zlib.compress)(sys.stdin.buffer.read()))' "${@:2}" ;;
    bz2) bzip2 "${@:2}" ;;
    xz | lzma) xz --format="$1" -1 "${@:2}" ;;
    zst) zstd -q "${@:2}" ;;
    lz4) lz4 -q "${@:2}" ;;
    esac
}

@test "each format is recognised by its content, and its streams are joined" {
    for extension in "${EXTENSIONS[@]}"; do
        { printf '[1, ' | squeeze "$extension" && squeeze "$extension" </dev/null &&
            printf '2]' | squeeze "$extension"; } >packed
        succeeds sercat cat -c packed
        assert_output '[1,2]'
        assert_equal "$(sercat cat -c < <(cat packed))" '[1,2]'
    done
    succeeds sercat info packed
    assert_contains "$output" "of lz4, from 6 bytes"
}

@test "padding and frames of notes are passed over" {
    { printf '[1, ' | xz && printf '\0\0\0\0' && printf '2]' | xz && printf '\0\0\0\0'; } >padded.xz
    { printf '\x50\x2a\x4d\x18\2\0\0\0ab' && echo '[1, 2]' | zstd && printf '\x5e\x2a\x4d\x18\0\0\0\0'; } >noted.zst
    for file in padded.xz noted.zst; do
        succeeds sercat cat -c $file
        assert_output '[1,2]'
    done
}

@test "the name of the output chooses the format, and threads do not change the bytes" {
    echo "[$(seq -s, 100000)]" >in.json
    sercat convert in.json plain.json
    for extension in "${EXTENSIONS[@]}"; do
        succeeds sercat convert in.json "one.json.$extension" --threads 1 --compress 1
        squeeze "$extension" -d <"one.json.$extension" | cmp - plain.json
        succeeds sercat convert "one.json.$extension" "FOUR.JSON.${extension^^}" --threads 4 --compress 1
        cmp "one.json.$extension" "FOUR.JSON.${extension^^}"
    done
}

@test "every level of --compress gives a sound file" {
    echo '"aaaaaaaa"' >in.json
    for extension in "${EXTENSIONS[@]}"; do
        for level in "" --compress=0 --compress=9; do
            succeeds sercat convert in.json "out.json.$extension" $level
            assert_equal "$(squeeze "$extension" -d <"out.json.$extension")" '"aaaaaaaa"'
        done
    done
}

@test "a file that is cut at any length, changed or followed by anything is refused" {
    for extension in "${EXTENSIONS[@]}"; do
        echo "[$(seq -s, 1000 1060)]" | squeeze "$extension" >whole
        refuses_every_cut whole
        head -c -1 whole >shorter
        refuses "truncated" sercat cat shorter
        { cat whole && printf junk; } >longer
        refuses "4 stray bytes" sercat cat longer
        { head -c -4 whole && printf XXXX; } >changed
        exits 2 sercat cat changed
        assert_contains "$stderr" " data "
    done
}

@test "--max-size holds for every format, before anything is written to TMPDIR" {
    for extension in "${EXTENSIONS[@]}"; do
        head -c 1000000 /dev/zero | squeeze "$extension" >one
        for _ in {1..30}; do cat one; done >bomb
        refuses "--max-size" sercat cat one --max-size 500K
        TMPDIR=absent refuses "--max-size" sercat cat bomb --max-size 20M
    done
}

@test "a binary that only begins like zlib or lzma is not taken for it" {
    declare_types '"uint64", "uint64", "uint64"'
    for first in 0x0178 0x9c78 0x5d 0x1000005d; do
        pack '<3Q' $first 0 7 >in.bin
        succeeds sercat cat -c --types types.json in.bin --path .value2
        assert_output 7
    done
}

@test "joblib's files are read with each compression" {
    for extension in "${EXTENSIONS[@]}"; do
        squeeze "$extension" <"$FIXTURES/checkpoints/arrays-joblib.pkl" >model.joblib
        succeeds sercat diff model.joblib "$FIXTURES/checkpoints/arrays.pkl"
    done
}

@test "without the plugin, gzip still works and the others say what they need" {
    cp "$SERCAT" alone
    echo 1 | gzip >in.gz
    succeeds ./alone cat in.gz
    refuses "xz needs the compress plugin" ./alone cat <(echo 1 | xz)
    refuses "zstd needs the compress plugin" ./alone convert in.gz out.json.zst
    [[ ! -e out.json.zst ]]
}

@test "lzma with a length, or with other properties, is recognised by its name" {
    python lzma <<'PYTHON'
data = lzma.compress(b"[1,2,3]", lzma.FORMAT_ALONE, filters=[{"id": lzma.FILTER_LZMA1, "lc": 0}])
open("in.json.lzma", "wb").write(data[:5] + (7).to_bytes(8, "little") + data[13:])
PYTHON
    succeeds sercat cat -c in.json.lzma
    assert_output '[1,2,3]'
    head -c 20 in.json.lzma >cut.json.lzma
    refuses "the lzma data ends early" sercat cat cut.json.lzma
}
