#!/usr/bin/env bats
# The classes and functions that a pickle names: info, validate --weights-only and diff --strict.
# shellcheck disable=SC2154,SC2016

load helpers

SAMPLES=$FIXTURES/checkpoints

# write FILE OPCODES: a pickle of protocol 2.
write() {
    printf '\x80\x02%b.' "$2" >"$1"
}

globals() {
    sercat info --json "$1" | jq -c .globals
}

@test "info lists each global once, wherever the opcodes name it" {
    write in.pkl 'cposix\ngetpid\n)R0\x8c\x01b\x8c\x01A\x930c__builtin__\nset\n0cposix\ngetpid\n0\x82\x070K\x01'
    assert_equal "$(globals in.pkl)" '["b.A","builtins.set","copyreg.extension","posix.getpid"]'
    succeeds sercat info in.pkl
    assert_contains "$output" "globals: b.A, builtins.set, copyreg.extension, posix.getpid"
    assert_equal "$(globals - <<<'[1]')" '[]'
}

@test "the globals of pickles in directories, ZIP archives and NumPy files count" {
    mkdir -p run/deep
    write inner.pkl 'ca\nB\n)R'
    python zipfile <<'PYTHON'
zipfile.ZipFile("run/deep/all.zip", "w").write("inner.pkl")
np.save("run/objects.npy", np.array([len], object))
PYTHON
    write packed.pkl 'cc\nD\n)R'
    gzip <packed.pkl >run/packed.pkl.gz
    assert_contains "$(globals run)" '"a.B"' '"builtins.len"' '"c.D"'
    exits 1 sercat validate --weights-only run
    assert_contains "$output" "run/deep/all.zip/inner.pkl: the pickle names a.B" \
        "run/packed.pkl.gz: the pickle names c.D"
}

@test "--weights-only passes plain checkpoints, and names what PyTorch would refuse" {
    succeeds sercat validate --weights-only "$SAMPLES"/{views.pt,views-legacy.pt,small.safetensors}
    succeeds sercat validate "$SAMPLES/module.pt"
    exits 1 sercat validate --weights-only "$SAMPLES/module.pt"
    assert_contains "$output" "torch.nn.modules.linear.Linear"
    for name in 'torch\nload' 'torch\nint8 int16' 'torch\n' 'builtins\nfrozenset'; do
        write in.pkl "c$name\\n"
        exits 1 sercat validate --weights-only in.pkl
    done
}

@test "--weights-only names a call that comes before the damage in a pickle" {
    write in.pkl 'cposix\ngetpid\n)R\xff'
    exits 1 sercat validate --weights-only --from pickle in.pkl
    assert_contains "$output" "0xFF is no opcode" "posix.getpid"
}

@test "diff --strict finds a call or an import that the view leaves out" {
    local hooks='ctorch._utils\n_rebuild_parameter\n(K\x01\x88'
    write plain.pkl 'K\x01'
    write dropped.pkl 'cposix\nmkdir\n(\x8c\x01atR0K\x01'
    write other.pkl 'cposix\nmkdir\n(\x8c\x01btR0K\x01'
    write imported.pkl 'cthis\ns\n0K\x01'
    write hook.pkl "$hooks"'cposix\ngetpid\n)RtR'
    write passed.pkl 'ctorch._tensor\n_rebuild_from_type_v2\n(cposix\nmkdir\nN(\x8c\x01ctNtR0K\x01'
    for case in 'dropped:"a"' imported:this.s hook:posix.getpid 'passed:"c"'; do
        succeeds sercat diff plain.pkl "${case%:*}.pkl"
        succeeds sercat diff --strict "${case%:*}.pkl"{,}
        exits 1 sercat diff --strict --json plain.pkl "${case%:*}.pkl"
        assert_contains "$output" "hidden code" "${case#*:}"
    done
    exits 1 sercat diff --strict dropped.pkl other.pkl
    [[ ! -e a && ! -e b && ! -e c ]]
}

@test "diff --strict looks into the pickle of a storage, and at the class of a wrapped archive" {
    python pickle <<'PYTHON'
inner = b"\x80\x02cposix\ngetpid\n)R."
open("nested.pkl", "wb").write(b"\x80\x03ctorch.storage\n_load_from_bytes\nC" + bytes([len(inner)]) + inner + b"\x85R0K\x01.")
for name in "AB":
    open(f"{name}.pkl", "wb").write(b"\x80\x02cm\n" + name.encode() + b'\n)\x81\x8c\x14{"weights": [1, 22]}b.')
PYTHON
    exits 1 sercat diff --strict nested.pkl - <<<1
    assert_contains "$(globals nested.pkl)" posix.getpid
    succeeds sercat diff A.pkl B.pkl
    exits 1 sercat diff --strict A.pkl B.pkl
}

@test "the protocol alone makes no difference to diff --strict" {
    python collections,pickle <<'PYTHON'
value = [b"x", {1}, np.ones(2), np.rec.array([(1, 2)], dtype="i4,i4"), collections.defaultdict(list), len]
for protocol in 0, 5:
    pickle.dump(value, open(f"{protocol}.pkl", "wb"), protocol)
PYTHON
    succeeds sercat diff --strict 0.pkl 5.pkl
}
