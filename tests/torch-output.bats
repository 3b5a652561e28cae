#!/usr/bin/env bats
# Writing .pt files. The judge is Python's own unpickler, with stand-ins for PyTorch's functions.
# shellcheck disable=SC2154

load helpers

SAMPLES=$FIXTURES/checkpoints

# load_pt FILE: prints what torch.load would give, with a tensor as (type, shape, key, bytes in hex).
load_pt() {
    "$PYTHON" -S - "$1" <<'PYTHON'
import io, pickle, pickletools, struct, sys, zipfile
archive = zipfile.ZipFile(sys.argv[1])
assert archive.testzip() is None and archive.read("archive/version") == b"3\n"
def rebuild(storage, offset, shape, strides, requires_grad, hooks, dtype=None):
    assert offset == 0 and len(strides) == len(shape) and strides[-1:] in ((), (1,))
    return (dtype or storage[0], shape, *storage[1:])
class Unpickler(pickle.Unpickler):
    def find_class(self, module, name):
        if module.startswith("torch"):
            return rebuild if module == "torch._utils" else name
        return super().find_class(module, name)
    def persistent_load(self, id):
        member = archive.getinfo(f"archive/data/{id[2]}")
        archive.fp.seek(member.header_offset + 26)
        assert (member.header_offset + 30 + sum(struct.unpack("<HH", archive.fp.read(4)))) % 64 == 0
        return id[1], id[2], archive.read(member).hex()
program = archive.read("archive/data.pkl")
assert max(opcode.proto for opcode, _, _ in pickletools.genops(program)) == 2
print(Unpickler(io.BytesIO(program)).load())
PYTHON
}

@test "arrays become tensors of their own type, in row-major order" {
    python sys <<<'np.savez("in.npz", a=np.asfortranarray([[1, 2], [3, 4]], ">i2"), b=np.uint16(7), c=np.zeros((0, 2), "f4"))'
    succeeds sercat convert in.npz out.pt
    assert_equal "$(load_pt out.pt)" \
        "{'a': ('ShortStorage', (2, 2), '0', '0100020003000400'), 'b': ('uint16', (), '1', '0700'), 'c': ('FloatStorage', (0, 2), '2', '')}"
    succeeds sercat validate --weights-only out.pt
}

@test "checkpoints come back with every value and type, also through a pipe" {
    for sample in views.pt training.ckpt small.safetensors; do
        succeeds sercat convert "$SAMPLES/$sample" out.pth
        succeeds sercat diff --strict "$SAMPLES/$sample" out.pth
        sercat convert "$SAMPLES/$sample" - --to torch | cmp - out.pth
    done
}

@test "tied weights stay one storage" {
    succeeds sercat convert "$SAMPLES/views.pt" out.pt
    assert_contains "$(load_pt out.pt)" "{'w': ('FloatStorage', (2, 3, 4), '0'," "'tied': ('FloatStorage', (2, 3, 4), '0',"
}

@test "tied weights stay tied through a cast, an edit and a partial load" {
    local head="'FloatStorage', (2, 3, 4), '0', '0000a0400000c040"
    succeeds sercat set "$SAMPLES/views.pt" out.pt '.w[0][0][0]=5' '.tied[0][0][1]=6'
    assert_contains "$(load_pt out.pt)" "{'w': ($head" "'tied': ($head"

    succeeds sercat convert out.pt half.pt --dtype bfloat16
    head="'BFloat16Storage', (2, 3, 4), '0', 'a040c040"
    assert_contains "$(load_pt half.pt)" "{'w': ($head" "'tied': ($head"

    python sys <<<'np.savez("new.npz", w=np.full((2, 3, 4), 2, "f4"))'
    run sercat load-params "$SAMPLES/views.pt" new.npz out.pt --partial
    assert_equal "$status" 0
    assert_contains "$output" "those tied to a loaded one (1) share its new values"
    head="'FloatStorage', (2, 3, 4), '0', '0000004000000040"
    assert_contains "$(load_pt out.pt)" "{'w': ($head" "'tied': ($head"
}

@test "ties hold for single numbers, in lists, and when members change places" {
    local tied=$SAMPLES/tied.pt
    succeeds sercat set "$tied" out.pt .scale=9 '.encoder={"steps":1,"w":[5,6]}'
    assert_equal "$(sercat cat -c out.pt)" \
        '{"scale":9.0,"same_scale":9.0,"encoder":{"steps":1,"w":[5.0,6.0]},"layers":[[5.0,6.0],[1.0,2.0]]}'
    succeeds sercat convert "$tied" out.pt --dtype float16
    assert_contains "$(load_pt out.pt)" "'w': ('HalfStorage', (2,), '2'," "[('HalfStorage', (2,), '2',"
}

@test "load-params keeps a tie if both get the same values, and otherwise warns" {
    local values='{"scale":3,"same_scale":3,"encoder":{"w":[7,8],"steps":1},"layers":[[7,8],[0,0]]}'
    succeeds sercat convert - new.npz <<<"$values"
    succeeds sercat load-params "$SAMPLES/tied.pt" new.npz out.pt
    assert_contains "$(load_pt out.pt)" "'w': ('FloatStorage', (2,), '2'," "[('FloatStorage', (2,), '2',"

    run -0 sercat load-params "$SAMPLES/tied.pt" - out.pt <<<"${values/8/9}"
    assert_contains "$output" "the two get different values" ".layers[0]"
    assert_equal "$(sercat cat out.pt | jq -c '[.encoder.w, .layers[0]] | flatten | map(floor)')" '[7,9,7,8]'
}

@test "load-params does not tie what only the source ties" {
    python sys <<<'np.savez("apart.npz", w=np.zeros((2, 3, 4), "f4"), tied=np.zeros((2, 3, 4), "f4"))'
    succeeds sercat convert apart.npz apart.pt
    run -0 sercat load-params apart.pt "$SAMPLES/views.pt" out.pt --partial
    assert_contains "$(load_pt out.pt)" "{'w': ('FloatStorage', (2, 3, 4), '0', '000080bf000040bf" \
        "'tied': ('FloatStorage', (2, 3, 4), '1', '000080bf000040bf"
}

@test "a link in the target of load-params takes no tie from the source, and is checked in blocks" {
    needs_plugin hdf5
    python h5py <<'PYTHON'
with h5py.File("target.h5", "w") as file:
    file["a"] = np.zeros((2000, 2000), "f4")
    file["b"] = file["a"]
    file["c"] = np.zeros((2000, 2000), "f4")
import pickle
pickle.dump(dict.fromkeys("abc", np.ones((2000, 2000), "f4")), open("source.pkl", "wb"))
PYTHON
    succeeds sercat load-params target.h5 source.pkl out.h5 --max-size 12M
    python h5py <<<'file = h5py.File("out.h5"); assert all((file[name][:] == 1).all() for name in "abc")'
    run -0 sercat load-params target.h5 source.pkl out.pt
    python zipfile <<<'assert sum("/data/" in name for name in zipfile.ZipFile("out.pt").namelist()) == 3'
}

@test "load-params keeps a tied number that the source gives its old value" {
    local rest='"encoder":{"w":[1,2],"steps":1},"layers":[[1,2],[1,2]]'
    run -0 sercat load-params "$SAMPLES/tied.pt" - out.pt <<<"{\"scale\":9.5,\"same_scale\":2.5,$rest}"
    assert_contains "$output" "the two get different values" .same_scale
    assert_equal "$(sercat cat out.pt | jq -c '[.scale, .same_scale]')" '[9.5,2.5]'

    run -0 sercat load-params "$SAMPLES/tied.pt" - out.pt --partial <<<'{"scale":9.5}'
    assert_equal "$(sercat cat out.pt | jq -c '[.scale, .same_scale]')" '[9.5,9.5]'

    succeeds sercat set "$SAMPLES/tied.pt" out.pt .scale=7.5 .same_scale=8.5
    assert_equal "$(sercat cat out.pt | jq -c '[.scale, .same_scale]')" '[8.5,8.5]'
}

@test "NumPy arrays of one equal byte are not tied, though Python pickles that byte once" {
    python pickle <<<"pickle.dump({'a': np.zeros(1, 'u1'), 'b': np.zeros(1, 'u1')}, open('in.pkl', 'wb'), 4)"
    succeeds sercat set in.pkl out.npz '.a[0]=9'
    assert_equal "$(sercat cat -c out.npz)" '{"a":[9],"b":[0]}'
}

@test "arrays that are equal but not tied are edited apart" {
    python sys <<<'np.savez("in.npz", a=[1.0, 2.0], b=[1.0, 2.0])'
    succeeds sercat set in.npz out.pt '.*=[3.5,4.5]' '.a[0]=5'
    assert_equal "$(sercat cat -c out.pt)" '{"a":[5.0,4.5],"b":[3.5,4.5]}'
}

@test "a name in .bin needs --to torch, and the message says so" {
    refuses "--to torch" sercat convert "$SAMPLES/views.pt" pytorch_model.bin
}

@test "Python's own values stay what they were, also under set" {
    local value="{'state': {0: (0.9, -1), -5: [1, 2]}, 'x': [None, True, 2147483648, -18446744073709551616, $((7 ** 20))$((7 ** 20)), 'é', b'\\xff', b'', {(1, 2)}, (), {}]}"
    python pickle <<<"pickle.dump($value, open('in.pkl', 'wb'))"
    succeeds sercat convert in.pkl out.pt
    assert_equal "$(load_pt out.pt)" "$value"
    succeeds sercat set out.pt out.pt '.state."0"[0]=0.5'
    assert_equal "$(load_pt out.pt)" "${value/0.9/0.5}"
}

@test "a rectangle of numbers from text is a tensor, and one number is not" {
    succeeds sercat convert - out.pt <<<'{"w": [[1.5]], "step": 3, "ragged": [[1], []]}'
    assert_equal "$(load_pt out.pt)" \
        "{'w': ('DoubleStorage', (1, 1), '0', '000000000000f83f'), 'step': 3, 'ragged': [('LongStorage', (1,), '1', '0100000000000000'), []]}"
}

@test "what weights_only could not load is a loss" {
    for case in 'len:this Python object' '{1: 0, "a": 0}:keys other than' '{frozenset()}:a set of sets' \
        'np.longdouble(1) / 3:more digits' 'np.array([b"\xff"]):not UTF-8' 'np.array([5], "m8[ms]"):unit'; do
        python pickle <<<"pickle.dump({'x': ${case%:*}}, open('in.pkl', 'wb'))"
        refuses "${case##*:}" sercat convert in.pkl out.pt
        [[ ! -e out.pt ]]
        exits 0 sercat convert in.pkl lossy.pt --lossy
        load_pt lossy.pt
    done
}

@test "a new list, and one that has been through jq, is what the old one was in Python" {
    local value="{'state': {0: {'lr': 1.0, 'best': inf}}, 'betas': (0.9, 1.0), 'ids': [0, 1], 'rows': [(1, 2), (3, 4)]}"
    python pickle <<<"inf = np.inf; pickle.dump($value, open('in.pkl', 'wb'))"
    sercat convert in.pkl in.pt
    sercat cat in.pt | jq . | sercat convert - out.pt --like in.pt
    assert_equal "$(load_pt out.pt)" "$value"
    succeeds sercat load-params in.pt in.pt out.pt
    assert_equal "$(load_pt out.pt)" "$value"
    succeeds sercat set in.pt out.pt '.betas=[0.5,2]' '.ids=[7,8,9]' '.rows=[[5,6]]' '.state={"3":{}}'
    assert_equal "$(load_pt out.pt)" "{'state': {3: {}}, 'betas': (0.5, 2.0), 'ids': [7, 8, 9], 'rows': [(5, 6)]}"
}
