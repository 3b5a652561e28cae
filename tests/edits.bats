#!/usr/bin/env bats
# The edits between a view and its user: --rename, --ignore, --old-path and --new-path; and cat -r.
# shellcheck disable=SC2016,SC2154

load helpers

# becomes INPUT VIEW OPTION...: convert makes that view of the JSON.
becomes() {
    succeeds sercat convert - - --to plain "${@:3}" <<<"$1" || return
    assert_equal "$(jq -c . <<<"$output")" "$2"
}

@test "--rename works on joined names, and keeps the order" {
    local flat='{"module.b.w":1,"module.a.w":2,"step":3}'
    becomes "$flat" '{"b.w":1,"a.w":2,"step":3}' --rename 'module.*=*'
    becomes "$flat" '{"net.b.w":1,"net.a.w":2,"step":3}' --rename module=net
    becomes "$flat" '{"b.k":1,"a.k":2,"step":3}' --rename 'module/*=*' --rename '*.w=*.k'
    becomes "$flat" '{"b_w":1,"a_w":2,"step":3}' --rename 'module.*.*=*_*'
    becomes '{"__metadata__":{"a":"b"},"w":1,"l.w":2}' '{"__metadata__":{"a":"b"},"m.w":1,"m.l.w":2}' --rename '*=m.*'
}

@test "--rename nests a value as its neighbours are" {
    becomes '{"a":{"l":[{"w":1},{"w":2}]},"n":3}' '{"b":{"l":[{"w":1},{"w":2}]},"n":3}' --rename a=b
    becomes '{"a":{"l":[{"w":1},{"w":2}]},"n":3}' '{"a":{"l":[{"k":1},{"k":2}]},"n":3}' --rename '*.w=*.k'
    becomes '{"a":{"x":1},"b":{"y":2}}' '{"b":{"y":2,"x":1}}' --rename a.x=b.x
    becomes '{"sd":{"m.f.w":[1],"m.g":[2]},"e":{}}' '{"sd":{"f.w":[1],"g":[2]},"e":{}}' --rename 'sd.m.*=sd.*'
}

@test "a clash and a bad rule are errors, and a rule without a match is told" {
    echo '{"a.w": [1], "b.w": [2], "c": {"x": 1}}' >in.json
    refuses 'gives both a.w and b.w the name w' sercat convert in.json out.json --rename '*.w=w'
    refuses 'gives both a.w and b.w the name b.w' sercat convert in.json out.json --rename a=b
    refuses 'gives both a.w and c the name c' sercat convert in.json out.json --rename a.w=c
    refuses 'gives both a.w and c.x the name c.x' sercat convert in.json out.json --rename a.w=c.x
    refuses 'the name l.0, but that list has such an item' sercat convert - out.json --rename a=l.0 <<<'{"a": 1, "l": [2]}'
    refuses "not 'a'" sercat convert in.json out.json --rename a
    refuses "'a=*' has more *" sercat convert in.json out.json --rename 'a=*'
    [[ ! -e out.json ]]
    exits 0 sercat convert in.json out.json --rename z=y
    assert_contains "$stderr" "--rename 'z=y' matches no name"
}

@test "references follow what is renamed or left out" {
    local tied='{"enc":{"emb":{"w":1,"t":2}},"dec":{"$ref":".enc.emb"}}'
    becomes "$tied" '{"e":{"emb":{"w":1,"t":2}},"dec":{"$ref":".e.emb"}}' --rename 'enc.*=e.*'
    becomes "$tied" '{"x":{"w":1,"t":2},"dec":{"$ref":".x"}}' --rename 'enc.emb.*=x.*'
    becomes "$tied" '{"dec":{"w":1,"t":2}}' --ignore .enc
    becomes "$tied" '{"enc":{"emb":{"w":1}},"dec":{"$ref":".enc.emb"}}' --ignore .dec.t
    becomes '{"l":[0,{"a":1}],"p":{"$ref":".l[1]"}}' '{"l":[{"a":1}],"p":{"$ref":".l[0]"}}' --ignore '.l[0]'
}

@test "convert --ignore leaves out what it matches, after --path and --rename" {
    local all='{"m":{"w":[1,2,3],"opt.x":4,"l":[{"t":5,"u":6}]},"t":7}'
    becomes "$all" '{"m":{"w":[2,3],"l":[{"u":6}]}}' --ignore '..t' --ignore .m.opt --ignore '.m.w[0]'
    becomes "$all" '{"w":[1,2,3]}' --path .m --ignore .m.l --ignore .opt
    becomes "$all" '{"t":7}' --rename m=n --ignore .n
    exits 0 sercat convert - out.json --ignore .absent <<<"$all"
    assert_contains "$stderr" '--ignore matches nothing: there is no member "absent"'
    refuses 'leaves nothing' sercat convert - none.json --ignore . <<<"$all"
    refuses 'give the plain view' sercat convert "$FIXTURES/shogun/readme.bin" out.bin --ignore .x
}

@test "diff renames the side that needs it, and names the rule" {
    echo '{"epoch": 1, "state": {"model.a.w": [1], "model.b.w": [2], "model.model.c": [3]}}' >ckpt.json
    echo '{"a.w": [1], "b.w": [2], "model.c": [3]}' | sercat convert - flat.safetensors
    exits 1 sercat diff ckpt.json flat.safetensors --old-path .state
    assert_equal "${lines[-1]}" "most names would pair with --rename 'model.*=*'"
    succeeds sercat diff ckpt.json flat.safetensors --old-path .state --rename 'model.*=*'
    exits 1 sercat diff flat.safetensors ckpt.json
    assert_equal "${lines[-1]}" "most names would pair with --rename 'state.model.*=*'"
    succeeds sercat diff flat.safetensors ckpt.json --rename 'state.model.*=*' --ignore .epoch
    succeeds sercat diff ckpt.json ckpt.json --rename 'state.*=*'
    sed 's/\[2\]/[5]/' ckpt.json >other.json
    exits 1 sercat diff --json flat.safetensors other.json --new-path .state --rename 'model.*=*'
    assert_equal "$(jq -r .path <<<"$output")" '.["b.w"]'
    succeeds sercat diff ckpt.json other.json --old-path .state --new-path .state --ignore .state.model.b
    refuses 'flat.safetensors: there is no member "x"' sercat diff ckpt.json flat.safetensors --new-path .x
}

@test "load-params renames its source" {
    echo '{"a.w": [0], "b.w": [0]}' | sercat convert - target.safetensors
    echo '{"module.b.w": [2], "module.a.w": [1]}' >source.json
    succeeds sercat load-params target.safetensors source.json out.safetensors --rename 'module.*=*'
    succeeds sercat cat -c out.safetensors
    assert_output '{"a.w":[1],"b.w":[2]}'
}

@test "cat -r prints strings as they are, and all else as JSON" {
    succeeds sercat cat -rc --path '.[]' <<<'["a\"\té", ["b"], 1]'
    assert_output $'a"\té\n["b"]\n1'
}

@test "diff --key pairs items by a member, through pointers and in arrays of records" {
    echo '{"boss": {"id": 3, "hp": 3}, "all": [{"id": 1}, null, {"id": 2}, {"$ref": ".boss"}], "n": [{"k": "a"}, {"k": "b"}]}' >a.json
    echo '{"boss": {"id": 3, "hp": 3}, "all": [{"$ref": ".boss"}, {"id": 2, "x": 0}, null], "n": [{"k": "b"}, {"k": "a"}]}' >b.json
    exits 1 sercat diff --json a.json b.json --key id --key k
    assert_equal "$(jq -c '[.kind, .path, .key]' <<<"$output" | xargs)" '[removed,.all[0],1] [added,.all[1].x,2]'
    "$PYTHON" -c 'import numpy
rows = numpy.array([(i, 10 * i) for i in range(3000)], [("id", "i4"), ("hp", "f4")])
numpy.save("a", rows), numpy.save("b", rows[1:])'
    exits 1 sercat diff --json a.npy b.npy --key id
    assert_equal "$(jq -c '[.kind, .key]' <<<"$output")" '["removed",0]'
}

@test "diff --key gives one result for a long declared list" {
    echo '{"root": [["all", "vector[E]"]], "custom_types": {"E": [["id", "int32"], ["name", "string"]]}}' >t.json
    jq -n '{all: [range(20000) | {id: ., name: "n"}]}' | sercat convert - a.bin --types t.json
    sercat cat a.bin --types t.json | jq 'del(.all[70]) | .all[-1].name = "m"' | sercat convert - b.bin --types t.json
    exits 1 sercat diff --json a.bin b.bin --types t.json --key id
    assert_equal "$(jq -c '[.kind, .key]' <<<"$output" | xargs)" '[removed,70] [changed,19999]'
}

@test "edits keep the types of arrays, and a dataset's attributes go with it" {
    needs_plugin hdf5
    "$PYTHON" -c 'import h5py, numpy
with h5py.File("in.h5", "w") as file:
    file["g/w"], file["g/v"] = numpy.ones((3, 2), "f2"), numpy.arange(3, dtype="i1")
    file["g/w"].attrs["unit"], file["g/v"].attrs["unit"] = "m", "s"
    file["g"].attrs["note"] = "n"
    file["link"] = h5py.SoftLink("/g/w")
    file["hard"] = file["g/v"]'
    succeeds sercat convert in.h5 out.h5 --rename g=h --rename '*.w=*.k' --ignore .h.v --ignore '.h.k[0]'
    "$PYTHON" -c 'import h5py
file = h5py.File("out.h5")
assert sorted(file) == ["h", "hard", "link"] and list(file["h"]) == ["k"], (list(file), list(file["h"]))
assert dict(file["h"].attrs) == {"note": "n"} and dict(file["h/k"].attrs) == {"unit": "m"}
assert (file["h/k"].dtype, file["h/k"].shape, file["link"].shape) == ("f2", (2, 2), (3, 2))
assert list(file["hard"]) == [0, 1, 2]'
}

@test "new names reach every container, and dimension scales follow them" {
    needs_plugin hdf5 zarr
    "$PYTHON" -c 'import h5py, numpy
numpy.savez("in", **{"m.a": [1], "m.b": [2]})
with h5py.File("in.h5", "w") as file:
    file["t"], file["u"], file["v"] = [1, 2], [3, 4], [5, 6]
    file["t"].make_scale("t")
    file["v"].dims[0].attach_scale(file["t"])'
    for out in out.npz out.h5 out.zarr out.safetensors; do
        succeeds sercat convert in.npz $out --path .m --rename b=c
        succeeds sercat cat -c $out
        assert_output '{"a":[1],"c":[2]}'
    done
    succeeds sercat convert in.h5 out.h5 --rename t=time --rename v=g/w --ignore .u
    "$PYTHON" -c 'import h5py
file = h5py.File("out.h5")
assert sorted(file) == ["g", "time"] and file["g/w"].dims[0][0].name == "/time"'
    succeeds sercat convert in.h5 out.h5 --ignore .v
    "$PYTHON" -c 'import h5py; assert sorted(h5py.File("out.h5")) == ["t", "u"]'
}

@test "a record that is renamed as a whole keeps its structure" {
    echo '{"model": {"fc.0.w": [1], "fc.1.w": [2]}, "opt": {"state": {"0": {"m": 1}, "1": {"m": 2}}}, "b": {"x": 1}}' >in.json
    succeeds sercat convert in.json out.json --rename model=weights --rename 'opt.*=b.optim.*'
    assert_equal "$(jq -cS . out.json)" \
        '{"b":{"optim":{"state":{"0":{"m":1},"1":{"m":2}}},"x":1},"weights":{"fc.0.w":[1],"fc.1.w":[2]}}'
    succeeds sercat convert in.json out.json --rename 'model.fc.*=weights.*'
    assert_equal "$(jq -c .weights out.json)" '{"0.w":[1],"1.w":[2]}'
    succeeds sercat convert in.json out.json --rename opt=b --ignore .model
    assert_equal "$(jq -cS . out.json)" '{"b":{"state":{"0":{"m":1},"1":{"m":2}},"x":1}}'
}

@test "a --key that no item has gets a warning" {
    echo '{"e": [{"id": 1}, {"id": 2}]}' >a.json
    echo '{"e": [{"id": 2}]}' >b.json
    exits 1 sercat diff a.json b.json --key ID
    assert_contains "$stderr" 'no member has the name "ID"'
    exits 1 sercat diff a.json b.json --key id
    assert_equal "$stderr" ""
}

@test "a block or a column of an array is written as an array" {
    python sys <<<'np.savez("in.npz", **{"g.w": np.arange(24, dtype="f4").reshape(6, 4)})'
    succeeds sercat convert in.npz block.npy --path '.g.w[2:5][][1:3]'
    succeeds sercat convert in.npz column.npy --path '.g.w[][3]'
    python sys <<'PYTHON'
w = np.load("in.npz")["g.w"]
for name, part in ("block", w[2:5, 1:3]), ("column", w[:, 3]):
    found = np.load(name + ".npy")
    assert found.dtype == "f4" and found.tolist() == part.tolist()
PYTHON
    refuses "no item 4" sercat convert in.npz out.npy --path '.g.w[][4]'
}

@test "an edit that would leave an archive without its bookkeeping is a loss" {
    echo '{"a": {"cereal_class_version": 2, "x": 1, "y": 2}}' >in.json
    refuses "class versions" sercat convert in.json out.json --ignore .a.y
    [[ ! -e out.json ]]
    succeeds sercat convert in.json out.json --ignore .a.y --to plain
    assert_equal "$(jq -c . out.json)" '{"a":{"x":1}}'
}

@test "--shard-size makes a model's directory of a name without an extension" {
    succeeds sercat convert - out --shard-size 8 <<<'{"a": [1], "b": [2]}'
    [[ -e out/model-00002-of-00002.safetensors ]]
}
