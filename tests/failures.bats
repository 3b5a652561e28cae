#!/usr/bin/env bats
# Failure on purpose: the old file survives, nothing is left beside it, and the cause is named.

# shellcheck disable=SC2154
load helpers
load bulk

setup_file() {
    local name
    for name in mishap scarce; do
        cc -D_GNU_SOURCE -shared -fPIC -o "$BATS_FILE_TMPDIR/$name.so" "$FIXTURES/failures/$name.c" -ldl
    done
    rising_vector 200000 "$BATS_FILE_TMPDIR/in.bin"
}

setup() {
    common_setup
    cp "$BATS_FILE_TMPDIR/in.bin" .
    echo old >out.json
}

# with WORDS COMMAND...: runs the command with the mishaps that fixtures/failures/mishap.c lists.
with() {
    MISHAP=$1 ASAN_OPTIONS=${ASAN_OPTIONS-}:verify_asan_link_order=0 \
        env --default-signal=INT,HUP,TERM LD_PRELOAD="$BATS_FILE_TMPDIR/mishap.so" "${@:2}"
}

assert_untouched() {
    assert_equal "$(<out.json)" old
    assert_files in.bin out.json "$@"
}

@test "a full disk" {
    for system in "" old-system; do
        for target in out.json new.xml new.xml.gz 'new{}.json' 'run{}/new.json'; do
            refuses "$target: cannot write: No space left" \
                with "full-disk $system" sercat convert in.bin "$target"
            assert_output ""
            assert_untouched
        done
    done
}

@test "a full disk leaves a Zarr store as it was" {
    needs_plugin zarr
    sercat convert - out.zarr <<<'{"n": 1}'
    refuses "No space left" with full-disk sercat convert in.bin out.zarr
    succeeds sercat cat -c out.zarr
    assert_output '{"n":1}'
    assert_untouched out.zarr
}

@test "a full standard output, however little is written" {
    for command in "cat in.bin" "convert in.bin -" "info in.bin" "path --next a{}" --help; do
        refuses "No space left" bash -c "sercat $command >/dev/full"
    done
}

@test "a closed standard output" {
    refuses "standard output" bash -c "sercat cat in.bin >&-"
}

@test "a limit on the size of files" {
    refuses "out.json: cannot write: File too large" limited -f 64 sercat convert in.bin out.json
    assert_untouched
}

@test "a disk that fails when it is synced" {
    refuses "Input/output error" with bad-sync sercat convert in.bin out.json
    assert_untouched
}

@test "output is synced before it is renamed, and its directory after" {
    for target in out.json 'new{}.json'; do
        exits 0 with trace sercat convert in.bin "$target"
        assert_equal "$stderr" $'sync file\nrename\nsync directory'
    done
    exits 0 with trace sercat convert in.bin 'run{}/new.json'
    assert_contains "$stderr" $'sync file\nsync directory\nrename\nsync directory'
}

@test "short and interrupted writes lose nothing" {
    succeeds with short sercat convert in.bin copy.bin
    cmp in.bin copy.bin
}

@test "threads that cannot start are done without" {
    sercat convert in.bin expected.json --threads 1
    succeeds with no-workers sercat convert in.bin out.json --threads 4
    cmp expected.json out.json
}

@test "a file system without the newer calls does the same" {
    for target in out.bin out.bin 'new{}.bin' 'new{}.bin' 'run{}/new.bin'; do
        succeeds with old-system sercat convert in.bin "$target"
        cmp in.bin "${output:-$target}"
    done
    assert_untouched out.bin new1.bin new2.bin run1
}

@test "a file system without the newer calls still replaces a Zarr store" {
    needs_plugin zarr
    for n in 1 2; do
        succeeds with old-system sercat convert - out.zarr <<<"{\"n\": $n}"
    done
    succeeds sercat cat -c out.zarr
    assert_output '{"n":2}'
    assert_untouched out.zarr
}

@test "a signal in mid-write cleans up, and still kills" {
    for name in INT TERM HUP; do
        number=$(kill -l $name)
        for target in out.json 'run{}/deep/new.json'; do
            MISHAP_SIGNAL=$number exits $((128 + number)) \
                with "signal old-system" sercat convert in.bin "$target"
            assert_untouched
        done
    done
}

@test "a signal that was ignored stays ignored" {
    MISHAP_SIGNAL=$(kill -l HUP) succeeds with signal env --ignore-signal=HUP sercat convert in.bin out.json
    sercat diff in.bin out.json
}

@test "SIGKILL in mid-write keeps the old file, and uses up no number" {
    for target in out.json 'new{}.json' 'run{}/new.json'; do
        MISHAP_SIGNAL=9 exits 137 with signal sercat convert in.bin "$target"
    done
    assert_equal "$(<out.json)" old
    assert_equal "$(echo *)" "in.bin out.json"
}

@test "SIGKILL leaves no hidden file where files can be unnamed" {
    "$PYTHON" -S -c 'import os; os.open(".", os.O_TMPFILE | os.O_WRONLY)' || skip "no O_TMPFILE here"
    MISHAP_SIGNAL=9 exits 137 with signal sercat convert in.bin out.json
    assert_untouched
}

@test "a closed pipe is quiet, whether or not SIGPIPE is ignored" {
    exits 141 bash -o pipefail -c 'env --default-signal=PIPE sercat cat in.bin | head -c 1'
    assert_equal "$output$stderr" "{"
    exits 2 bash -o pipefail -c 'env --ignore-signal=PIPE sercat cat in.bin | head -c 1'
    assert_equal "$output$stderr" "{"
}

@test "an input that shrinks while it is turned into text" {
    MISHAP_COMMAND=": >in.bin" refuses "in.bin: " with "command old-system" sercat convert in.bin out.json
    assert_contains "$stderr" "shr"
    assert_untouched
}

@test "an input that shrinks while it is copied" {
    MISHAP_COMMAND=": >in.bin" refuses "in.bin: " with "command old-system" sercat convert in.bin new.bin
    assert_contains "$stderr" "shr"
    assert_untouched
}

@test "an input that loses only the end of its last page" {
    MISHAP_COMMAND="truncate --size -8 in.bin" refuses "in.bin: the file changed" \
        with command sercat convert in.bin out.json
    assert_untouched
}

@test "an input that is rewritten in place" {
    export MISHAP_COMMAND="printf x | dd of=in.bin bs=1 seek=1500000 conv=notrunc status=none"
    for command in "convert in.bin out.json" "load-params ../copy.bin in.bin out.json" \
        "cat in.bin ../copy.bin >../printed" "cat <in.bin >../printed"; do
        cp in.bin ../copy.bin
        touch --date yesterday in.bin
        refuses "the file changed" with command bash -c "sercat $command"
        assert_untouched
    done
}

@test "an input that is replaced by another file is read to its end" {
    cp in.bin ../copy.bin
    MISHAP_COMMAND="echo new >new && mv new in.bin" succeeds with command sercat convert in.bin out.json
    sercat diff ../copy.bin out.json
}

# starve INPUT OUTPUT [OPTION...]: lets each allocation in turn be the first that fails.
starve() {
    local granted
    sercat convert "$1" "expected-$2" "${@:3}"
    for ((granted = 0; ; granted += 1 + granted / 16)); do
        status=0
        SCARCE_ALLOCATIONS=$granted LD_PRELOAD=$BATS_FILE_TMPDIR/scarce.so \
            sercat convert "$1" "run{}/$2" "${@:3}" >../name 2>../message || status=$?
        ((status != 0)) || break
        assert_equal "$granted $status $(wc -l <../message)" "$granted 2 1"
        assert_contains "$(<../message)" "memory"
        assert_untouched "expected-$2"
    done
    ((granted > 0))
    cmp "expected-$2" "$(<../name)"
    rm -r "expected-$2" run1
}

@test "a failed allocation, wherever it comes" {
    needs_plain_build
    [[ -z ${SERCAT_COVERAGE-} ]] || skip "gcov itself crashes at exit when malloc fails"
    starve "$FIXTURES/shogun/matrices.json" new.xml
    starve "$FIXTURES/shogun/matrices.xml" new.bin
    starve "$FIXTURES/shogun/matrices.bin" new.json.gz
    starve "$FIXTURES/cereal/polymorphic.bin" new.json --types "$FIXTURES/cereal/polymorphic.layout.json"
}
