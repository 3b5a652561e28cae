#!/usr/bin/env bats
# Nesting, --max-size, claimed sizes, memory, and what an archive may not reach.

# shellcheck disable=SC2154
load helpers
load bulk

# capped COMMAND...: with 1 GB of addresses, which sanitizers need more than, and a guard on hangs.
capped() {
    if [[ -n ${SERCAT_SANITIZED-} ]]; then
        timeout 60 "$@"
    else
        limited -v 1048576 timeout 60 "$@"
    fi
}

# nested DEPTH [VALUE]: records inside each other.
nested() {
    echo "$(repeat "$1" '{"a":')${2-1}$(repeat "$1" '}')"
}

@test "every command copes with 10,000 levels, however small the stack" {
    nested 10000 >deep.json
    nested 10000 2 >other.json
    limited -s 1024 sercat convert deep.json deep.xml
    limited -s 1024 sercat cat -c deep.xml | cmp - deep.json
    for command in info validate types "diff deep.xml"; do
        # shellcheck disable=SC2086
        limited -s 1024 sercat $command deep.json >printed
    done
    exits 1 sercat diff deep.json other.json
    sercat load-params deep.json other.json loaded.json
    sercat cat -c loaded.json | cmp - other.json
}

@test "validate lists the spare members of a wide class in linear time" {
    seq 150000 | sed 's/.*/["k&", "int8"]/' | paste -sd, | sed 's/.*/{"root": [&]}/' >types.json
    seq 150000 | sed 's/.*/"q&": 1/' | paste -sd, | sed 's/.*/{&}/' >in.json
    limited -t 20 sercat validate in.json --types types.json >faults || true
    assert_equal "$(grep -c 'is not declared' faults)" 150000
}

@test "indentation does not make deep output quadratic" {
    nested 10000 >deep.json
    (($(sercat cat deep.json | wc -c) < 10000 * 1000))
}

@test "one level more is refused" {
    nested 10001 >deep.json
    refuses "nest" sercat cat deep.json
}

@test "endless nesting is refused in every format" {
    repeat 1000000 '[' >deep.json
    refuses "nest" capped sercat cat deep.json
    { printf '<cereal>' && repeat 1000000 '<a>'; } >deep.xml
    refuses "nest" capped sercat cat deep.xml
    echo '{"root": ["L"], "custom_types": {"L": ["unique_ptr[L]"]}}' >types.json
    repeat 1000000 $'\1' >deep.bin
    refuses "nest" capped sercat cat deep.bin --types types.json --from binary
    echo "{\"root\": [\"$(repeat 100000 'vector[')int8$(repeat 100000 ']')\"]}" >types.json
    exits 2 capped sercat cat deep.bin --types types.json
    assert_contains "$stderr" "nest"
}

@test "a size that a file claims is checked against what is left of it" {
    vector_head 2147483647 >vector.bin
    refuses "offset" capped sercat cat vector.bin --from binary
    { int32 3 12 && printf '\0' && int32 2147483647 2147483647; } >matrix.bin
    refuses "offset" capped sercat cat matrix.bin --from binary
    int32 0 268435456 >count.bin
    for type in string 'vector[float64]' 'vector[string]'; do
        echo "{\"root\": [\"$type\"]}" >types.json
        refuses "offset" capped sercat cat count.bin --types types.json --from binary
    done
    printf '%%%%MatrixMarket matrix coordinate real general\n9 9 99999999999\n1 1 1\n' >claim.mtx
    refuses "99999999999" capped sercat cat claim.mtx
}

@test "things that take no bytes still count against --max-size" {
    { int32 3 12 && printf '\0' && int32 2147483647 0; } >rows.bin
    refuses "--max-size" capped sercat cat rows.bin --max-size 1000000
    echo '{"root": ["vector[Nothing]"], "custom_types": {"Nothing": []}}' >types.json
    int32 0 268435456 >count.bin
    refuses "--max-size" capped sercat cat count.bin --types types.json --from binary
}

@test "--max-size bounds gzip and pipes, but not a mapped file" {
    zero_vector 500000 big.bin
    gzip -1 --keep big.bin
    refuses "--max-size" sercat validate big.bin.gz --max-size 1000000
    refuses "--max-size" sercat validate <(cat big.bin) --max-size 1000000
    succeeds sercat validate big.bin.gz --max-size 5000000
    succeeds sercat validate big.bin --max-size 1000000
    succeeds sercat validate - --max-size 1000000 <big.bin
}

@test "the default --max-size follows the memory allowed" {
    needs_plain_build
    head -c 10000000 /dev/zero | gzip -1 >member.gz
    for _ in {1..100}; do cat member.gz; done >bomb.gz
    refuses "--max-size" limited -d 65536 sercat cat bomb.gz
    refuses "--max-size" limited -d 65536 sercat cat /dev/zero
    refuses "--max-size" limited -v 400000 sercat cat bomb.gz
}

@test "a compressed array that is never held may be larger than --max-size" {
    "$PYTHON" -c 'import numpy; numpy.savez_compressed("big.npz", values=numpy.zeros(1000000))'
    succeeds capped sercat info --json big.npz --max-size 1000000
    assert_equal "$(jq .numbers <<<"$output")" 1000000
}

@test "a binary may be larger than the memory allowed" {
    needs_plain_build
    zero_vector 6000000 big.bin
    succeeds limited -d 32768 sercat info big.bin
    assert_contains "$output" 6000000
    succeeds limited -d 32768 sercat diff big.bin big.bin
    limited -d 32768 sercat convert big.bin - --to binary | cmp - big.bin
    assert_equal "$(limited -d 32768 sercat cat -c big.bin | tr -cd , | wc -c)" 5999999
}

@test "so may a pipe or a gzipped binary, if --max-size allows" {
    needs_plain_build
    rising_vector 6000000 big.bin
    gzip -1 --keep big.bin
    limited -d 32768 sercat convert big.bin.gz - --to binary --max-size 1G | cmp - big.bin
    limited -d 32768 sercat convert <(cat big.bin) - --to binary --max-size 1G | cmp - big.bin
}

@test "a large stream is kept in TMPDIR under no name, and read whole" {
    mkdir spool
    rising_vector 1100000 big.bin
    sercat convert big.bin big.json
    TMPDIR=spool sercat convert <(cat big.json) out.bin
    cmp out.bin big.bin
    TMPDIR=spool sercat convert <(gzip -1 <big.json) again.bin
    cmp again.bin big.bin
    assert_equal "$(ls -A spool)" ""
    TMPDIR=spool refuses "--max-size" sercat cat <(cat big.json) --max-size 20M
}

@test "a stream of just the size that memory holds loses no byte" {
    for nbytes in 8388607 8388608 8388609 16777216; do
        { head -c $((nbytes - 4)) /dev/zero | tr '\0' ' ' && printf 1234; } >in.json
        assert_equal "$(sercat cat <(cat in.json))" 1234
        assert_equal "$(sercat cat <(gzip -1 <in.json))" 1234
    done
}

@test "a TMPDIR that cannot take a large stream is named, and a small one needs none" {
    zero_vector 1100000 big.bin
    TMPDIR=absent refuses "absent (TMPDIR): No such file" sercat convert <(cat big.bin) out.json
    refuses "(TMPDIR): File too large" limited -f 1024 sercat convert <(cat big.bin) out.json
    [[ ! -e out.json ]]
    TMPDIR=absent succeeds sercat cat - <<<'[1]'
}

@test "gzip that heads past --max-size is refused before it fills TMPDIR" {
    head -c 40000000 /dev/zero | gzip -1 >bomb.gz
    TMPDIR=absent refuses "--max-size" sercat cat bomb.gz --max-size 30M
}

@test "gzip that only begins as if it were too large is read" {
    { head -c 9000000 /dev/zero | tr '\0' ' ' && echo "[$(seq -s, 200000)]"; } | gzip -1 >in.gz
    assert_equal "$(sercat cat in.gz --path '.[-1]' --max-size 12M)" 200000
}

@test "many threads do not use up the address space" {
    rising_vector 300000 in.bin
    capped sercat convert in.bin - --threads 64 | cmp - <(sercat convert in.bin - --threads 1)
}

@test "an XML entity opens no file" {
    echo swordfish >secret
    echo "<!DOCTYPE cereal [<!ENTITY s SYSTEM \"file://$PWD/secret\">]><cereal><a>&s;</a></cereal>" >entity.xml
    refuses "DOCTYPE" sercat cat entity.xml
    [[ $output$stderr != *swordfish* ]]
}

@test "a store leads nowhere outside itself" {
    needs_plugin zarr
    sercat convert - store.zarr <<<'{"group": {"numbers": [1.5, 2.5]}}'
    chunk=$(find store.zarr -name 0)
    mv "$chunk" outside
    ln -s "$PWD/outside" "$chunk"
    refuses "symbolic link" sercat cat store.zarr
    rm "$chunk"
    mkfifo "$chunk"
    refuses "neither a regular file" capped sercat cat store.zarr
    mv outside "$chunk"
    mv store.zarr/group .
    ln -s ../group store.zarr/group
    exits 0 sercat cat -c store.zarr
    # shellcheck disable=SC2016 # the member's name
    assert_contains "$output" '"group":{"$unread":"group is reached by a symbolic link'
}

@test "a name in an archive places no file outside the store" {
    needs_plugin zarr
    mkdir -p a/b
    echo '{"..": {"..": {"x": [1.5]}}, "../../y": [2.5]}' >in.json
    run sercat convert in.json a/b/store.zarr
    ((status == 2)) || sercat diff in.json a/b/store.zarr
    assert_equal "$(find . -type f -not -path './a/b/store.zarr/*')" ./in.json
}

@test "a store of many groups needs few descriptors" {
    needs_plugin zarr
    echo "{$(seq -f '"g%g": {"x": [1.5, 2.5]}' -s , 60)}" >in.json
    succeeds limited -n 32 sercat convert in.json store.zarr
    succeeds limited -n 32 sercat diff in.json store.zarr
}

@test "escape sequences in names, values and file names reach no terminal" {
    printf '%s\n' '{"a\u001b[2J": "\u001b]0;title\u0007", "b\u009b2J": [1]}' >$'odd\e[2J.json'
    echo '{}' >other.json
    for command in cat info validate types "diff other.json" "cat --path .missing"; do
        # shellcheck disable=SC2086
        run sercat $command $'odd\e[2J.json'
        ((status <= 2))
        [[ $output != *[$'\e\a']* && $output != *$'\xc2\x9b'* ]] || fail "sercat $command"
    done
}
