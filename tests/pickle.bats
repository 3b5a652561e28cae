#!/usr/bin/env bats
# Python's pickles and the files of torch.save.
# shellcheck disable=SC2154,SC2016

load helpers

SAMPLES=$FIXTURES/checkpoints

# dump EXPRESSION [STATEMENTS]: writes 0.pkl to 5.pkl, one for each protocol.
dump() {
    "$PYTHON" - <<PYTHON
import collections, datetime, os, pickle
import numpy as np
${2-}
value = $1
for protocol in range(6):
    pickle.dump(value, open(f"{protocol}.pkl", "wb"), protocol)
PYTHON
}

# all_show VIEW: every protocol has that view.
all_show() {
    for protocol in 0 1 2 3 4 5; do
        succeeds sercat cat -c $protocol.pkl
        assert_output "$1"
    done
}

# matches SAMPLE EXPECTED
matches() {
    sercat cat "$SAMPLES/$1" >view.json
    assert_same_json view.json "$SAMPLES/$2"
    exits 0 sercat validate "$SAMPLES/$1"
}

@test "Python's own types are the same in every protocol" {
    dump '[None, True, -129, 2**40, -2**63, 2**64 - 1, 0.1, -0.0, float("inf"), "é\n\\€😀", b"\xff\0", b"",
           bytearray(b"ab"), (), (1, [2]), 1 + 2j, {"b", "a", "c"}, frozenset([9, 1]),
           collections.OrderedDict(b=1, a=2), collections.defaultdict(list, a=[]), collections.Counter("aab")]'
    all_show '[null,true,-129,1099511627776,-9223372036854775808,18446744073709551615,0.1,-0.0,"Infinity","é\n\\€😀","/wA=","","YWI=",[],[1,[2]],[1.0,2.0],["a","b","c"],[1,9],{"b":1,"a":2},{"a":[]},{"a":2,"b":1}]'
}

@test "an integer past 64 bits keeps its digits, and equals them in JSON" {
    dump '[2**64, -2**63 - 1, -10**30, 3**100]'
    all_show '[18446744073709551616,-9223372036854775809,-1000000000000000000000000000000,515377520732011331036461129765621272702107522001]'
    succeeds sercat diff 4.pkl - <<<"$output"
    exits 1 sercat diff 4.pkl - <<<'[18446744073709551617,-9223372036854775809,-1e30,515377520732011331036461129765621272702107522001]'
    dump '2**70000'  'import sys; sys.set_int_max_str_digits(0)'
    refuses "longer than the limit of 8192 bytes" sercat cat 4.pkl
}

@test "keys become names, and a dict whose keys cannot is a list of pairs" {
    dump '[{1: 0, 2.5: 0, None: 0, False: 0, (1, "a"): 0, b"x": 0, np.int64(7): 0}, {1: "a", "1": "b"}]'
    all_show '[{"1":0,"2.5":0,"None":0,"False":0,"(1, '"'a'"')":0,"x":0,"7":0},[{"key":1,"value":"a"},{"key":"1","value":"b"}]]'
}

@test "an object is a record with its class, and nothing is called" {
    dump '[model, Table(a=1), Row([1]), Point(1, 2), Call(), len, datetime.datetime(2020, 1, 2, 3, 4, 5, 6)]' '
class Model: pass
class Table(dict): pass
class Row(list): pass
class Call:
    def __reduce__(self): return os.mkdir, ("made",), 5
Point = collections.namedtuple("Point", "x y")
model = Model()
model.rate = 0.5'
    all_show '[{"$type":"__main__.Model","rate":0.5},{"$type":"__main__.Table","a":1},{"$type":"__main__.Row","$items":[1]},{"$type":"__main__.Point","$args":[1,2]},{"$type":"posix.mkdir","$args":["made"],"$state":5},{"$type":"global","name":"builtins.len"},{"$type":"datetime.datetime","value":"2020-01-02T03:04:05.000006"}]'
    [[ ! -e made ]]
}

@test "NumPy's arrays and scalars keep their values and types" {
    dump '[np.asfortranarray(np.arange(6, dtype="f2").reshape(2, 3)), np.array([1, 2], ">i2"), np.float32(1.5),
           np.bool_(True), np.array(["a", "bé"]), np.array([[1, "a"], [None, [2]]], object).T, np.zeros((2, 0)),
           np.array([(1, [2, 3])], np.dtype([("a", "u1"), ("b", "f8", 2)], align=True)), np.ma.array([1, 2], mask=[0, 1])]'
    all_show '[[[0.0,1.0,2.0],[3.0,4.0,5.0]],[1,2],1.5,true,["a","bé"],[[1,null],["a",[2]]],[[],[]],[{"a":1,"b":[2.0,3.0]}],{"$type":"numpy.ma.MaskedArray","data":[1,2],"mask":[false,true],"fill_value":null}]'
    sercat convert 0.pkl --path '.[0]' out.npy
    "$PYTHON" -c 'import numpy; assert numpy.load("out.npy").dtype == "f2"'
    matches arrays.pkl arrays.json
    matches arrays-joblib.pkl arrays.json
}

@test "dates, durations and text in records keep their NumPy types" {
    dump '{"d": np.array(["2020-01-02"], "M8[D]"), "t": np.array([5], "m8[10s]"), "r": np.array([("é", 1)], "U3,i2")}'
    all_show '{"d":["2020-01-02"],"t":[5],"r":[{"f0":"é","f1":1}]}'
    succeeds sercat convert 2.pkl out.npz
    "$PYTHON" -c 'import numpy, pickle
old, new = pickle.load(open("2.pkl", "rb")), numpy.load("out.npz")
assert all(old[name].dtype == new[name].dtype and old[name] == new[name] for name in old)'
    dump '{"t": np.array([5], "m8[ms]")}'
    exits 1 sercat diff 2.pkl out.npz --path .t
}

@test "Python 2's strings, longs, instances and line ends are read" {
    printf '%s\n' "(lp0" "S'caf\\xc3\\xa9\\n'" "aS'\\xff'" "aL5L" "aI01" "aVtwo" "a(i__main__" Old "(dS'x'" I1 \
        "sbaccollections" OrderedDict "((l(lS'k'" aI2 "aatRa." >unix.pkl
    sed 's/$/\r/' unix.pkl >windows.pkl
    for file in unix.pkl windows.pkl; do
        succeeds sercat cat -c $file
        assert_output '["café\n","/w==",5,true,"two",{"$type":"__main__.Old","x":1},{"k":2}]'
    done
    succeeds sercat cat <<<$'F0.25\n.'
    assert_output 0.25
}

@test "an object whose state is an archive is that archive" {
    dump '[Holder(open(f"{F}/shogun/readme.bin", "rb").read()), Named((True, open(f"{F}/shogun/readme.json").read())),
           Holder(b"no archive, only some bytes")]' '
F = os.environ["FIXTURES"]
def rebuild(name, base, state): pass
class Holder:
    def __init__(self, state): self.state = state
    def __getstate__(self): return self.state
class Named(Holder):
    def __reduce__(self): return rebuild, ("Named", object, None), self.state'
    all_show "[$(sercat cat -c "$FIXTURES/shogun/readme.bin"),$(sercat cat -c "$FIXTURES/shogun/readme.json"),"'{"$type":"__main__.Holder","$state":"bm8gYXJjaGl2ZSwgb25seSBzb21lIGJ5dGVz"}]'
}

@test "the pickle of one model in the catalogue stands for its binary" {
    local model=$FIXTURES/demo/classifier.bin
    "$PYTHON" -c 'import pickle, sys
class Model:
    def __getstate__(self): return open(sys.argv[1], "rb").read()
pickle.dump(Model(), open("model.pkl", "wb"))' "$model"
    succeeds sercat convert model.pkl out.bin
    cmp out.bin "$model"
    sercat convert "$model" twin.json
    succeeds sercat diff model.pkl twin.json
    sercat cat model.pkl | sercat convert - like.bin --like model.pkl
    cmp like.bin "$model"
    succeeds sercat info model.pkl
    assert_contains "$output" "format pickle" "types mlpack/softmax-regression"
    sercat types model.pkl >types.json
    succeeds sercat validate --types types.json model.pkl
    succeeds sercat convert --types types.json model.pkl declared.bin
    cmp declared.bin "$model"
}

@test "a shared object is shown in each place, and a cycle as a reference" {
    dump 'tree' 'row = [1]; tree = {"a": row, "b": row, "c": {}}; tree["c"]["up"] = tree["c"]'
    all_show '{"a":[1],"b":[1],"c":{"up":{"$ref":".c"}}}'
}

@test "sharing cannot make the view explode" {
    dump 'tree' $'tree = [1]\nfor _ in range(60): tree = [tree, tree]'
    succeeds sercat cat -c 4.pkl
    assert_contains "$output" '[[1],{"$ref":".[0][0][0]' ',{"$ref":".[0]"}]'
    ((${#output} < 10000))
    dump '["x" * 100000] * 10000'
    refuses "repeats its values" sercat cat 4.pkl
}

@test "nesting is limited" {
    "$PYTHON" -c 'import sys; sys.stdout.buffer.write(b"\x80\x02N" + b"\x85" * 20000 + b".")' >deep.pkl
    refuses "10000" sercat cat deep.pkl
}

@test "a pickle that breaks the rules is refused with the place" {
    for case in 'N\xff.:offset 3: 0xFF is no opcode' 'h\x05.:refers to no earlier value' 'NNa.:does not fit the values' \
        '(Nd.:does not fit the values' 'NN.:exactly one value' 'N.junk:4 bytes follow the pickle' \
        '\x95\x03\0\0\0\0\0\0\0N.:for this frame' 'Ix\n.:malformed' '\x97.:out of band' '\x8e\xff\xff\xff\xff\xff\xff\xff\xff.:ends too soon'; do
        printf '\x80\x02%b' "${case%%:*}" >bad.pkl
        refuses "${case#*:}" sercat cat --from pickle bad.pkl
    done
    dump 'np.arange(3)'
    sed 's/^(I3$/(I4/' 0.pkl >bad.pkl
    refuses "does not fit its shape" sercat cat bad.pkl
    refuses "pickle can only be read" sercat convert 0.pkl out.pkl
}

@test "pickles in a row are a list under --many" {
    dump '{"step": 1, "loss": [0.5]}'
    for protocol in 0 4; do
        cat $protocol.pkl $protocol.pkl >log.pkl
        refuses "use --many" sercat cat log.pkl
        succeeds sercat cat -c --many log.pkl
        assert_output '[{"step":1,"loss":[0.5]},{"step":1,"loss":[0.5]}]'
    done
}

@test "load-params pairs a pickle's members by name" {
    dump '{"b": np.array([3.0]), "a": np.array([4.0])}'
    echo '{"a": [1.5], "b": [2.5]}' >target.json
    succeeds sercat load-params target.json 4.pkl out.json
    assert_equal "$(jq -c . out.json)" '{"a":[4],"b":[3]}'
}

@test "both layouts of torch.save give every view of a storage" {
    matches views.pt views.json
    matches views-legacy.pt views.json
    matches training.ckpt training.json
    succeeds sercat diff --strict "$SAMPLES"/views.{pt,safetensors}
    succeeds sercat diff --strict "$SAMPLES"/views.{pt,pkl} --path .part
    succeeds sercat cat -c "$SAMPLES/module.pt" --path '._modules."0"._parameters'
    assert_output "$(sercat cat "$SAMPLES/training.ckpt" | jq -c '.model | {weight: ."0.weight", bias: ."0.bias"}')"
}

@test "a tensor that is no plain array keeps its parts, and is never passed off as one" {
    succeeds sercat cat "$SAMPLES/unusual.pt"
    assert_equal "$(jq -c '[.sparse, .quantized.values, .quantized.quantizer[1:],
        .conjugate."$args"[6], .options.dtype.name, .options.size]' <<<"$output")" \
        '[{"$type":"torch.sparse_coo","indices":[[0,1],[0,1]],"values":[1,1],"shape":[2,2],"is_coalesced":true},[[5,3],[3,5]],[0.5,3],{"conj":true},"torch.float32",[2,2]]'
}

@test "an array.array is its numbers in every protocol" {
    dump '[array.array("d", [1.5, -2]), array.array("h", [-3]), array.array("Q", [2**64 - 1])]' 'import array'
    all_show '[[1.5,-2.0],[-3],[18446744073709551615]]'
}

# edit NAME EXPRESSION: copies views.pt as edited.pt, with the bytes of one member changed.
edit() {
    "$PYTHON" - "$SAMPLES/views.pt" <<PYTHON
import sys, zipfile
with zipfile.ZipFile(sys.argv[1]) as old, zipfile.ZipFile("edited.pt", "w", zipfile.ZIP_DEFLATED) as new:
    for name in old.namelist():
        data = old.read(name)
        data = ($2) if name.endswith("/$1") else data
        if data is not None:
            new.writestr(name, data)
PYTHON
}

@test "a tensor must lie within its storage, and a storage within the file" {
    edit data/0 data
    succeeds sercat diff edited.pt "$SAMPLES/views.pt"
    edit data/0 'data[:-1]'
    refuses "shorter than its id says" sercat cat edited.pt
    edit data/0 None
    refuses "no member data/0" sercat cat edited.pt
    edit data.pkl 'data.replace(b"K\x02K\x03K\x04", b"K\x03K\x03K\x04")'
    refuses "past the end of its storage (at .w)" sercat cat edited.pt
    edit data.pkl 'data.replace(b"K\x03K\x02\x86", b"J\xff\xff\xff\x7fK\x02\x86")'
    refuses "--max-size" sercat cat --max-size 1G edited.pt
    edit byteorder 'b"big"'
    refuses "big-endian" sercat cat edited.pt
}

@test "a file that is cut at any length is refused" {
    refuses_every_cut "$SAMPLES"/{mixed-0.pkl,arrays.pkl,arrays-joblib.pkl,views-legacy.pt,small.pt}
}
