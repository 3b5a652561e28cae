#!/usr/bin/env bats
# Directories and ZIP archives as one tree, and the accounting for all of their entries and bytes.
# shellcheck disable=SC2016 # names of members begin with $

load helpers

SAMPLES=$FIXTURES/directories

# make_run DIRECTORY WEIGHT
make_run() {
    mkdir -p "$1/deep" "$1/empty"
    sercat convert - "$1/deep/part.safetensors" <<<"{\"w\": [$2]}"
    echo '{"lr": 0.5}' >"$1/config.json"
    echo 1.10 >"$1/version"
    printf '\0\1\2' >"$1/blob.bin"
}

# add_member ARCHIVE NAME TEXT
add_member() {
    python zipfile <<<"with zipfile.ZipFile('$1', 'a') as archive: archive.writestr('$2', '$3')"
}

@test "a directory is a record of its files, and so is a ZIP archive of it" {
    make_run run 1.5
    succeeds sercat cat -c run
    assert_output '{"blob.bin":"AAEC","config.json":{"lr":0.5},"deep":{"part.safetensors":{"w":[1.5]}},"empty":{},"version":"1.10\n"}'
    python shutil <<<'shutil.make_archive("flat", "zip", "run"), shutil.make_archive("folder", "zip", ".", "run")'
    succeeds sercat diff --strict run flat.zip
    succeeds sercat diff --strict run folder.zip
    succeeds sercat validate run flat.zip
    refuses "name one of its files" sercat types run
    sercat convert run/deep deep.json
    succeeds sercat diff run/deep deep.json
}

@test "diff and log see into every file" {
    make_run run1 1.5
    make_run run2 2.5
    exits 1 sercat diff --json run1/ run2/
    assert_equal "$(jq -r .path <<<"$output")" '.deep["part.safetensors"].w'
    succeeds sercat log --json 'run{}' --path '.deep."part.safetensors".w[0]'
    assert_equal "$(jq -sc 'map(.value)' <<<"$output")" '[1.5,2.5]'
}

@test "--strict compares the bookkeeping of every file" {
    mkdir -p run{1,2}/deep
    echo '{"a": {"cereal_class_version": 1, "x": 1}}' >run1/deep/m.json
    echo '{"a": {"cereal_class_version": 2, "x": 1}}' >run2/deep/m.json
    succeeds sercat diff run1 run2
    exits 1 sercat diff --strict --json run1 run2
    assert_equal "$(jq -c '[.path, .old, .new]' <<<"$output")" '[".deep[\"m.json\"].a",1,2]'
}

@test "text that only begins like an archive is a string" {
    mkdir run
    echo '{% if x %}' >run/chat.jinja
    echo '<div>a</div>' >run/README.md
    echo '[1] Knuth' >run/notes
    echo '{"a": 1}' >run/data
    : >run/empty
    succeeds sercat cat -c run
    assert_output '{"README.md":"<div>a</div>\n","chat.jinja":"{% if x %}\n","data":{"a":1},"empty":"","notes":"[1] Knuth\n"}'
}

@test "a damaged file is unread, hides no other, and is a fault" {
    make_run run 1.5
    printf '{\n"lr": }' >run/config.json
    head -c 300 "$FIXTURES/checkpoints/small.pt" >run/deep/state.bin
    exits 0 sercat cat -c run
    assert_contains "$output" '"config.json":{"$unread":"config.json:2:7: ' '"w":[1.5]' '"state.bin":{"$unread"'
    exits 1 sercat validate run
    assert_contains "$output" "run/config.json:2:7: " "run/deep/state.bin: " "2 faults"
    exits 2 sercat diff run run
    exits 2 sercat convert run out.json
    [[ ! -e out.json ]]
}

@test "only the files that a path leads to are opened" {
    make_run run 1.5
    echo '{' >run/config.json
    echo '{' >run/deep/other.json
    succeeds sercat cat -c run --path '.deep."part.safetensors".w'
    assert_output '[1.5]'
}

@test "references inside a file lead from the root of the directory" {
    mkdir -p run/deep
    echo '{"a": {"ptr_wrapper": {"id": 2147483649, "data": {"x": 1}}}, "b": {"ptr_wrapper": {"id": 1}}}' >run/deep/m.json
    succeeds sercat cat run
    assert_equal "$(jq -r '.deep["m.json"].b["$ref"]' <<<"$output")" '.deep["m.json"].a'
}

@test "types and compression apply to the files of a directory" {
    mkdir run
    declare_types '["hp", "int32"]'
    pack '<i' 7 >run/a.bin
    pack '<i' 8 | gzip >run/b.bin.gz
    echo '{"other": true}' | gzip >run/c.json.gz
    succeeds sercat cat -c run --types types.json
    assert_output '{"a.bin":{"hp":7},"b.bin.gz":{"hp":8},"c.json.gz":{"other":true}}'
    pack '<h' 7 >run/a.bin
    exits 1 sercat validate run --types types.json
    assert_contains "$output" "run/a.bin: "
}

@test "a link is followed only if it stays inside and does not loop" {
    mkdir -p run/a run/b
    echo '[1]' >secret.json
    echo '[2]' >run/a/own.json
    ln -s ../secret.json run/out.json
    ln -s "$PWD/run/a/own.json" run/in.json
    ln -s self run/self
    ln -s .. run/a/up
    ln -s ../a run/b/to-a
    ln -s ../b run/a/to-b
    succeeds sercat cat run
    assert_equal "$(jq -c '[."out.json", ."in.json", .self, .a.up, .b."to-a"."own.json", .b."to-a"."to-b"]' <<<"$output")" \
        '[{"$link":"../secret.json"},[2],{"$link":"self"},{"$link":".."},[2],{"$link":"../b"}]'
}

@test "a named pipe is not opened" {
    mkdir run
    mkfifo run/pipe.json
    exits 0 timeout 20 sercat cat -c run
    assert_contains "$output" '"$unread"' "neither a regular file nor a directory"
    exits 2 timeout 20 sercat validate run
}

@test "nesting has a limit" {
    python io,os,zipfile <<'PYTHON'
data = b"[1]"
for level in range(10):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("in.zip" if level else "in.json", data)
    data = stream.getvalue()
    open(f"{level}.zip", "wb").write(data)
data = b"0" * 1000
for level in range(8):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for number in range(16):
            archive.writestr(str(number), data)
    data = stream.getvalue()
open("wide.zip", "wb").write(data)
os.makedirs("d/" * 200)
PYTHON
    succeeds sercat cat -c 2.zip
    assert_output '{"in.zip":{"in.zip":{"in.json":[1]}}}'
    refuses "ZIP archives are nested more than 8 deep" sercat cat 9.zip
    refuses "nested ZIP archives expand more than" timeout 60 sercat cat wide.zip
    refuses "directories are nested more than 128 deep" sercat cat d
}

@test "many files take few descriptors" {
    python os <<'PYTHON'
for number in range(300):
    os.makedirs(f"run/{number}")
    open(f"run/{number}/a.json", "w").write(f"[{number}]")
PYTHON
    succeeds bash -c 'ulimit -n 24 && sercat cat run'
    assert_equal "$(jq '[.[][][]] | add' <<<"$output")" 44850
}

@test "an Orbax checkpoint is a directory of Zarr arrays" {
    needs_plugin zarr
    succeeds sercat cat "$SAMPLES/orbax-plain"
    assert_equal "$(jq -c '[.step, ."params.Dense_0.bias", ._METADATA.use_zarr3]' <<<"$output")" \
        '[3,[-0.8125,-1.1484375,1.640625,-0.87109375],false]'
}

@test "TorchScript shows its constants and its code" {
    exits 1 sercat diff --json "$SAMPLES"/frozen-{a,b}.pt
    assert_contains "$output" '$constants'
    succeeds sercat cat "$SAMPLES/frozen-a.pt"
    assert_equal "$(jq -c '."$constants" | map(length)' <<<"$output")" '[3,3,2,2]'
    assert_contains "$(jq '."$code"' <<<"$output")" "def forward"
}

@test "a member that its reader knows nothing of is shown" {
    needs_plugin hdf5
    cp "$FIXTURES/keras/model.keras" "$FIXTURES/checkpoints/small.pt" .
    add_member model.keras assets/words.txt cat
    succeeds sercat cat -c model.keras --path .assets
    assert_output '{"words.txt":"cat"}'
    add_member small.pt small/extra/note dog
    succeeds sercat cat -c small.pt --path '."$extra"'
    assert_output '{"note":"dog"}'
    exits 2 sercat convert small.pt out.safetensors
}

@test "members that no name leads to are unread" {
    add_member in.zip a.json '[1]'
    add_member in.zip a.json '[2]'
    add_member in.zip /root '3'
    add_member in.zip a.json/below '4'
    exits 0 sercat cat in.zip
    assert_equal "$(jq -c '[.[] | ."$unread"? // .]' <<<"$output")" \
        '[[2],"a later member has the same name","no file could have this name","no file could have this name"]'
}

@test "bytes outside the members of a ZIP archive are accounted for" {
    python zipfile <<'PYTHON'
np.savez("a.npz", a=[1])
np.savez("b.npz", a=[2])
np.savez("comment.npz", a=[1])
with zipfile.ZipFile("comment.npz", "a") as archive:
    archive.comment = b"hello"
np.savez("gap.npz", a=[1], b=[2])
with zipfile.ZipFile("gap.npz", "a") as archive:
    del archive.filelist[1]
    archive.comment = b""
PYTHON
    cat a.npz b.npz >joined.npz
    refuses "joined end to end" sercat cat joined.npz
    succeeds sercat cat -c comment.npz
    assert_output '{"a":[1],"$comment":"hello"}'
    cat a.npz - <<<junk >longer.npz
    for file in longer.npz gap.npz; do
        exits 0 sercat cat -c $file
        assert_contains "$output" '"a":[1]' "belong to no member"
        exits 2 sercat diff a.npz $file
        exits 2 sercat convert $file out.json
    done
}

@test "the CRC of a large tensor is checked when it is used, on any number of threads" {
    python zipfile <<'PYTHON'
def tensor(key, count):
    size = b"J" + count.to_bytes(4, "little")
    return (b"V%s\nctorch._utils\n_rebuild_tensor_v2\n((Vstorage\nctorch\nFloatStorage\nV%s\nVcpu\n%stQK\0%s\x85K\1\x85tRs"
            % (key, key, size, size))
with zipfile.ZipFile("sound.pt", "w") as archive:
    archive.writestr("m/data.pkl", b"\x80\2}" + tensor(b"big", 1_300_000) + tensor(b"small", 1) + b".")
    archive.writestr("m/data/big", np.arange(1_300_000, dtype="f4").tobytes())
    archive.writestr("m/data/small", np.ones(1, "f4").tobytes())
data = bytearray(open("sound.pt", "rb").read())
data[5_000_000] ^= 1
open("flipped.pt", "wb").write(data)
PYTHON
    for threads in 1 3; do
        succeeds sercat convert sound.pt out.safetensors --threads $threads
        refuses "m/data/big: the ZIP archive is truncated or damaged: CRC error" \
            sercat convert flipped.pt out.safetensors --threads $threads
    done
    for command in cat info "diff sound.pt"; do
        # shellcheck disable=SC2086 # a command and its first operand
        exits 2 sercat $command flipped.pt
        assert_contains "$stderr" "CRC error"
    done
    succeeds sercat cat -c flipped.pt --path .small
    assert_output '[1.0]'
}

@test "a ZIP archive that is cut anywhere is not valid" {
    add_member in.zip deep/a.json '[1]'
    add_member in.zip b 'text'
    refuses_every_cut in.zip
}

@test "the output may go into the directory that is read" {
    make_run run 1.5
    sercat cat run >expected.json
    succeeds sercat convert run run/deep/all.json
    assert_same_json run/deep/all.json expected.json
    mkdir weights weights/old
    cp run/deep/part.safetensors weights/old
    succeeds sercat convert weights weights/old/all.zarr
}

@test "log does not call files equal that it could not read" {
    make_run run1 1.5
    make_run run2 1.5
    head -c 300 "$SAMPLES/dcp.pt" >run1/optimizer.pt
    head -c 400 "$SAMPLES/dcp.pt" >run2/optimizer.pt
    exits 0 sercat log 'run{}'
    assert_contains "$output" "no change in what could be read"
    exits 0 sercat log --json 'run{}'
    assert_equal "$(jq -sc 'map(.has_unread)' <<<"$output")" '[null,true]'
}

@test "damage that shows only when an array is read names the file that has it" {
    cp -r "$SAMPLES/orbax-plain" run
    echo junk >run/params.Dense_0.bias/0
    refuses "run/params.Dense_0.bias: chunk 0 is truncated or damaged" sercat cat run
}

@test "a file of JSON Lines is a list" {
    mkdir old new
    printf '{"loss": 2, "time": 1}\n{"loss": 1, "time": 2}\n' >old/log.jsonl
    printf '\xef\xbb\xbf{"loss": 2, "time": 7}\r\n\r\n{"loss": 1, "time": 8}' >new/log.jsonl
    succeeds sercat diff --strict old new --ignore ..time
    echo '{"a": 1}' | gzip >old/one.NDJSON.gz
    echo >old/blank.jsonl
    succeeds sercat cat -c old
    assert_output '{"blank.jsonl":[],"log.jsonl":[{"loss":2,"time":1},{"loss":1,"time":2}],"one.NDJSON.gz":[{"a":1}]}'
    printf '{"loss": ' >>old/log.jsonl
    exits 1 sercat validate old
    assert_contains "$output" "old/log.jsonl:3:"
}
