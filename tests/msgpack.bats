#!/usr/bin/env bats
# MessagePack, and the arrays of Flax.
# shellcheck disable=SC2154,SC2016

load helpers

SAMPLES=$FIXTURES/checkpoints

setup() {
    common_setup
    needs_plugin msgpack
}

# write EXPRESSION: writes in.msgpack. array() and chunked() store a NumPy array as Flax does.
write() {
    python msgpack <<PYTHON
def array(a, name=None, code=1):
    return msgpack.ExtType(code, msgpack.packb((a.shape, name or a.dtype.name, a.tobytes())))
def numbered(items):
    return dict(sorted((str(i), item) for i, item in enumerate(items)))
def chunked(a, count, shape=None):
    return {"__msgpack_chunked_array__": True, "chunks": numbered(map(array, np.array_split(a.ravel(), count))),
            "shape": numbered(shape or a.shape)}
open("in.msgpack", "wb").write(msgpack.packb($1))
PYTHON
}

@test "every kind of value is read" {
    write '{"all": [None, True, -2**63, 2**64 - 1, 0.1, "é", b"\xff", b"", [], {}, list(range(3)), {7: 0, -1: 0, None: 0, b"b": 0},
                    msgpack.Timestamp(-1, 5), msgpack.ExtType(1, b"other")]}'
    succeeds sercat cat -c in.msgpack
    assert_output '{"all":[null,true,-9223372036854775808,18446744073709551615,0.1,"é","/w==","",[],{},[0,1,2],{"7":0,"-1":0,"null":0,"b":0},{"$type":"timestamp","seconds":-1,"nanoseconds":5},{"$type":"extension","code":1,"data":"b3RoZXI="}]}'
    write '{"long": [list(range(70000)), {f"k{i}": i for i in range(20)}]}'
    assert_equal "$(sercat cat in.msgpack | jq -c '.long | map(length)')" '[70000,20]'
    assert_contains "$(printf '\xca\x3f\xc0\0\0' | sercat info --from msgpack)" float32 1.5
}

@test "Flax's own files give arrays and scalars of their types" {
    succeeds sercat info --json "$SAMPLES/flax-chunked.msgpack"
    assert_equal "$(jq -c '[.outline[] | [.type, .shape]]' <<<"$output")" \
        '[["float32",[6,4]],["bfloat16",[4]],["int32",[]],["float",[]],["int32",[3]],["float32",[]]]'
    succeeds sercat diff --strict "$SAMPLES"/flax{,-chunked}.msgpack
    write '{"pair": msgpack.ExtType(2, msgpack.packb((1.0, 2.0))), "w": array(np.array([[1, 2], [3, 4]], "i2"))}'
    succeeds sercat cat -c in.msgpack
    assert_output '{"pair":[1.0,2.0],"w":[[1,2],[3,4]]}'
}

@test "chunks are joined in the order of their numbers, for any region" {
    local values='np.arange(360.0).reshape(4, 9, 10)'
    write "{'all': chunked($values, 13)}"
    python sys <<<"np.savez('want.npz', all=$values)"
    for path in .all '.all[2]' '.all[1][3][4:]'; do
        succeeds sercat diff --strict in.msgpack want.npz --path "$path"
        SERCAT_TINY_THRESHOLDS=1 succeeds sercat diff in.msgpack want.npz --path "$path"
    done
}

@test "an array of an unknown type is unread" {
    write '{"small": array(np.zeros(2, "u1"), "int4")}'
    exits 0 sercat cat -c in.msgpack
    assert_output '{"small":{"$unread":"sercat has no type int4"}}'
    exits 2 sercat convert in.msgpack out.json
    assert_contains "$stderr" "not read" "(at .small)"
}

@test "a file that breaks the rules is refused with the cause" {
    for case in 'array(np.zeros(2, "f4"), "float64"):does not fit its shape' \
        'chunked(np.zeros(6), 2, [7]):do not fit its shape' 'chunked(np.zeros(6), 2, [-6]):malformed' \
        '{(1, 2): 0}:a key must be'; do
        write "{'key': ${case%:*}}"
        refuses "${case##*:}" sercat cat in.msgpack
    done
    for case in '\xc1:0xC1' '\xdd\xff\xff\xff\xff\1:ends inside' '\xc9\xff\xff\xff\xff\1:ends inside' '\1\2:1 bytes follow'; do
        refuses "${case#*:}" sercat cat --from msgpack <(printf '%b' "${case%:*}")
    done
}

@test "nesting and size are limited, and values in a row are a list under --many" {
    "$PYTHON" -S -c 'import sys; sys.stdout.buffer.write(b"\x91" * 20000 + b"\0")' >deep.msgpack
    refuses 10000 sercat cat deep.msgpack
    succeeds sercat validate <(tail -c 9000 deep.msgpack)
    write '{"rows": [[None]] * 100000}'
    refuses "--max-size" sercat cat in.msgpack --max-size 1M
    write '{"step": 1}'
    succeeds sercat cat -c --many <(cat in.msgpack in.msgpack)
    assert_output '[{"step":1},{"step":1}]'
}

@test "a short binary that happens to be MessagePack is taken for it only by its name" {
    pack '<I' 403 >in.bin
    refuses "not recognised" sercat cat in.bin
    assert_equal "$(sercat cat -c --from msgpack in.bin)" '[1,0,0]'
    gzip <in.bin >in.msgpack.gz
    assert_equal "$(sercat cat -c in.msgpack.gz)" '[1,0,0]'
}

@test "a file that is cut at any length is refused" {
    refuses_every_cut "$SAMPLES"/flax{,-chunked}.msgpack
}

@test "an array of rank 0 becomes a dataset, and a scalar an attribute" {
    needs_plugin hdf5
    write '{"step": array(np.array(7, "i4")), "rate": array(np.array(0.5), code=3)}'
    sercat convert in.msgpack out.h5
    python h5py <<<'file = h5py.File("out.h5"); assert file["step"][()] == 7 and file.attrs["rate"] == 0.5'
}

@test "load-params does not go by the order of Flax's members, which are sorted" {
    write '{"bias": array(np.zeros(2, "f4")), "scale": array(np.ones(2, "f4"))}'
    echo '{"gain": [5.0, 5.0], "offset": [6.0, 6.0]}' >target.json
    refuses "--by position" sercat load-params target.json in.msgpack out.json
    succeeds sercat load-params target.json in.msgpack out.json --by position
    assert_equal "$(jq -c .offset out.json)" "[1,1]"
}
