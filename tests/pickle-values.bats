#!/usr/bin/env bats
# Values in pickles that are easily lost, or shown as the calls that make them.
# shellcheck disable=SC2154,SC2016

load helpers

SAMPLES=$FIXTURES/checkpoints

# dump FILE PROTOCOL EXPRESSION: Call(function, arguments[, state]) pickles as that call, and
# named("module.name") as that global.
dump() {
    "$PYTHON" - <<PYTHON
import collections, pickle, sys, types
import numpy as np
class Call:
    def __init__(self, *parts): self.parts = parts
    def __reduce__(self): return self.parts
def named(name):
    module, name = name.rsplit(".", 1)
    sys.modules.setdefault(module.split(".")[0], types.ModuleType(module))
    thing = type(name, (), {"__module__": module})
    setattr(sys.modules.setdefault(module, types.ModuleType(module)), name, thing)
    return thing
pickle.dump($3, open("$1", "wb"), $2)
PYTHON
}

# shows EXPRESSION VIEW: in an old protocol and in the latest.
shows() {
    local protocol
    for protocol in 2 5; do
        dump in.pkl $protocol "$1"
        succeeds sercat cat -c in.pkl
        assert_output "$2"
    done
}

@test "a recarray, and fields that are out of order or overlap, are records" {
    shows '[np.rec.array([(1, "é")], dtype="i4,U2"),
            np.array([(1, 2.5)], [("a", ">i2"), ("b", "f8")])[["b", "a"]],
            np.frombuffer(b"\1\2", {"names": ["both", "low"], "formats": ["<u2", "u1"], "offsets": [0, 0]}),
            np.array([(1, None, ("x",))], [("n", "i4"), ("o", "O"), ("r", [("s", "O")])])]' \
        '[[{"f0":1,"f1":"é"}],[{"b":2.5,"a":1}],[{"both":513,"low":1}],[{"n":1,"o":null,"r":{"s":"x"}}]]'
    dump in.pkl 4 'np.array([(1, 2.5), (3, 4.5)], [("a", "i2"), ("b", "f8")])[["b", "a"]]'
    succeeds sercat convert in.pkl out.npy
    python pickle <<<'assert np.load("out.npy").tolist() == [(2.5, 1), (4.5, 3)]'
}

@test "an array in order K has its axes put back, whatever its type" {
    local buffer='np.core.numeric._frombuffer'
    shows "[Call($buffer, (np.array(list(items), kind).tobytes(), np.dtype(kind), (2, 1, 3), 'K', (1, 2, 0)))
            for items, kind in (('abcdef', 'U1'), (range(6), '>i2'))]" \
        '[[[["a","d"],["b","e"],["c","f"]]],[[[0,3],[1,4],[2,5]]]]'
}

@test "equal sets are equal, in whatever order they were pickled" {
    local items='[(2, "b"), (10, "a"), (2, "a"), None, 1.5, -3, frozenset("xyz"), b"q", np.int64(2), 2j]'
    dump a.pkl 2 "Call(set, ($items,))"
    dump b.pkl 4 "set($items)"
    dump c.pkl 4 "Call(set, (${items}[::-1],))"
    succeeds sercat diff a.pkl b.pkl
    succeeds sercat diff a.pkl c.pkl
    succeeds sercat cat -c c.pkl
    assert_output '[null,-3,1.5,2,"cQ==",[2,"a"],[2,"b"],[10,"a"],["x","y","z"],[0.0,2.0]]'
}

@test "TorchScript's lists and dicts are plain" {
    succeeds sercat cat "$SAMPLES/script-lists.pt"
    assert_equal "$(jq -c '[.l, .f, .d, .t]' <<<"$output")" '[[1,2,3],[1.5],{"a":[1]},[[1,1]]]'
}

@test "quantized values of 4 bits are unpacked" {
    succeeds sercat cat -c "$SAMPLES/quint4x2.pt" --path .w.values
    assert_output '[0,1]'
}

@test "the attributes of a tensor or of a NumPy type are shown beside the array" {
    local tensor='Call(named("torch._utils._rebuild_parameter_with_state"), (np.ones(1), True, {}, {"lr": 2}))'
    shows "{'w': $tensor, 'e': np.zeros(1, np.dtype('u1', metadata={'enum': {'cat': 0}}))}" \
        '{"w":[1.0],"w@attributes":{"lr":2},"e":[0],"e@attributes":{"enum":{"cat":0}}}'
    shows "[$tensor]" '[{"$value":[1.0],"$value@attributes":{"lr":2}}]'
}

@test "a state dict's _metadata is left out only if it holds nothing but versions" {
    shows '[Call(collections.OrderedDict, (), {"_metadata": {"": {"version": value}}}) for value in (1, "x")]' \
        '[{},{"$type":"collections.OrderedDict","_metadata":{"":{"version":"x"}}}]'
}

@test "an array that is in another file, or of an unknown type, is unread" {
    dump old.pkl 2 '{"coef": [Call(named("sklearn.externals.joblib.numpy_pickle.NDArrayWrapper"), (), {"filename": "old.pkl_01.npy"})]}'
    dump odd.pkl 2 '{"w": Call(np.core.multiarray.scalar, (Call(np.dtype, (named("ml_dtypes.int4"),)), b"\1"))}'
    exits 0 sercat cat -c old.pkl
    assert_output '{"coef":[{"$unread":"joblib saved this array in the file old.pkl_01.npy"}]}'
    for file in old.pkl odd.pkl; do
        exits 2 sercat convert $file out.json
        assert_contains "$stderr" "not read" "--lossy"
        exits 2 sercat diff $file $file
    done
}

@test "bytes after the pickle of a ZIP archive are refused, even under --many" {
    python zipfile <<<'zipfile.ZipFile("in.pt", "w").writestr("m/data.pkl", b"\x80\x02K\x01.K\x02.")'
    refuses "3 bytes follow the pickle in data.pkl" sercat cat in.pt
    refuses "3 bytes follow the pickle in data.pkl" sercat cat --many in.pt
}

@test "a masked array of records has a flag for each value" {
    shows 'np.ma.array([(1, [2.5, 3.5], ("x",))], mask=[(0, [1, 0], (1,))], dtype=[("a", "i4"), ("b", "f8", 2), ("r", [("s", "U1")])])' \
        '{"$type":"numpy.ma.MaskedArray","data":[{"a":1,"b":[2.5,3.5],"r":{"s":"x"}}],"mask":[{"a":false,"b":[true,false],"r":{"s":true}}],"fill_value":{"a":999999,"b":[1e+20,1e+20],"r":{"s":"N"}}}'
}
