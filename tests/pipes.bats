#!/usr/bin/env bats
# Standard input and output, named pipes, devices, gzip and threads.

load helpers
load bulk

setup() {
    common_setup
    sample=$FIXTURES/shogun/matrices
}

@test "every format is recognised in a pipe, a redirection and a substitution" {
    for format in bin json xml; do
        sercat cat "$sample.$format" >expected
        sercat cat < <(cat "$sample.$format") | cmp - expected
        sercat cat - <"$sample.$format" | cmp - expected
        sercat cat <(cat "$sample.$format") | cmp - expected
    done
}

@test "a redirected file is read from where the shell left it" {
    printf 'a line to skip\n[1, 2]' >file
    { read -r && succeeds sercat cat -c && assert_equal "$(cat)" ""; } <file
    assert_output '[1,2]'
}

@test "a missing file and an unreadable standard input are named" {
    refuses "missing.json: cannot open: No such file" sercat cat missing.json
    refuses "standard input: cannot read" sercat cat <.
}

@test "a named pipe is written in place" {
    mkfifo pipe.bin
    cat pipe.bin >received 3>&- &
    succeeds sercat convert "$sample.json" pipe.bin
    wait $!
    [[ -p pipe.bin ]]
    cmp received "$sample.bin"
}

@test "a name for a descriptor keeps its redirection, and gains no extension" {
    echo before >log
    sercat convert "$sample.json" /dev/stdout --to binary >>log
    sercat convert "$sample.json" /dev/fd/5 --to binary 5>>log
    cmp log <(echo before && cat "$sample.bin" "$sample.bin")
    sercat convert "$sample.xml" /dev/stdout >received
    assert_same_json received "$sample.json"
}

@test "gzip is recognised by content, in a file or a pipe" {
    gzip <"$sample.bin" >packed
    sercat convert packed - --to binary | cmp - "$sample.bin"
    gzip <"$sample.xml" | sercat convert - - --to binary | cmp - "$sample.bin"
}

@test "gzip members are joined" {
    { printf '[1, ' | gzip && gzip </dev/null && printf '2]' | gzip; } >joined.gz
    succeeds sercat cat -c joined.gz
    assert_output '[1,2]'
}

@test "gzip that is cut, changed or followed by anything is refused" {
    gzip <"$sample.json" >whole.gz
    for nbytes in 5 100 -8 -1; do
        head -c $nbytes whole.gz >cut.gz
        refuses "truncated" sercat cat cut.gz
    done
    { head -c -8 whole.gz && printf 'XXXX' && tail -c 4 whole.gz; } >changed.gz
    refuses "damaged" sercat cat changed.gz
    { cat whole.gz && printf 'junk'; } >longer.gz
    refuses "4 stray bytes" sercat cat longer.gz
}

@test ".gz compresses, as hard as --compress says" {
    rising_vector 20000 in.bin
    for level in 0 1 9; do
        sercat convert in.bin $level.bin.gz --compress $level
        gzip -d <$level.bin.gz | cmp - in.bin
    done
    (($(wc -c <0.bin.gz) > $(wc -c <in.bin)))
    (($(wc -c <1.bin.gz) < $(wc -c <in.bin) / 2))
    (($(wc -c <9.bin.gz) != $(wc -c <1.bin.gz)))
}

@test "the number of threads does not change a byte" {
    rising_vector 200000 in.bin
    for format in json xml json.gz; do
        sercat convert in.bin one.$format --threads 1 --compress 1
        for threads in 2 7; do
            sercat convert in.bin many.$format --threads $threads --compress 1
            cmp one.$format many.$format
        done
    done
    gzip -d <many.json.gz | cmp - one.json
    sercat convert many.json.gz - --to binary | cmp - in.bin
}

@test "nor does it in a compressed container" {
    needs_plugin hdf5 zarr
    rising_vector 200000 in.bin
    for format in h5 zarr; do
        sercat convert in.bin one.$format --threads 1 --compress 1
        sercat convert in.bin many.$format --threads 7 --compress 1
        diff -r one.$format many.$format
    done
}

@test "a pipe that does not block loses nothing" {
    rising_vector 100000 in.bin
    {
        "$PYTHON" -S -c 'import os; os.set_blocking(1, False)'
        sercat convert in.bin - --to binary
    } | cmp - in.bin
}

# on_terminal COMMAND: what a shell command shows on a terminal.
on_terminal() {
    TERM=xterm "$PYTHON" -S -c 'import pty, sys; pty.spawn(["bash", "-c", sys.argv[1]])' "$1" </dev/null
}

@test "long work shows its progress on a terminal, and wipes it" {
    zero_vector 500000 in.bin
    slowly='{ head -c 2000000 in.bin; sleep 1.1; tail -c +2000001 in.bin; } | sercat convert - out.bin'
    succeeds on_terminal "$slowly"
    [[ $output == *"sercat: reading "?" MB"*$'\r\e[K' ]]
    succeeds on_terminal "sercat convert '$sample.bin' out.bin"
    assert_output ""
    succeeds bash -c "$slowly"
}

# await_progress: until on_terminal has put some in the file screen, or will not.
await_progress() {
    timeout 60 sh -c 'until grep -q "sercat: working for" screen; do sleep 0.1; done' || true
}

@test "so does work that has no measure" {
    echo '[1]' >first.json
    mkfifo second.json
    on_terminal "sercat diff first.json second.json" >screen &
    await_progress
    cat first.json >second.json
    wait $!
    [[ $(<screen) == *"sercat: working for "[1-9]*" s"$'\r\e[K' ]]
}

@test "a signal wipes the progress too" {
    echo '[1]' >first.json
    mkfifo second.json
    on_terminal 'echo $$ >pid; exec sercat diff first.json second.json' >screen &
    await_progress
    kill "$(<pid)"
    wait $!
    [[ $(<screen) == *"sercat: working for "[1-9]*" s"$'\r\e[K' ]]
}

@test "a closed standard output matters only if something is printed" {
    echo '[1]' >a.json
    succeeds bash -c 'sercat convert a.json b.json >&-'
    succeeds sercat diff a.json b.json
    refuses "standard output" bash -c 'sercat cat a.json >&-'
}

@test "a snapshot whose name cannot be printed is named in the message" {
    echo '[1]' >a.json
    exits 2 bash -c 'sercat convert a.json "n{}.json" >/dev/full'
    assert_contains "$stderr" "n1.json: this file was made"
}
