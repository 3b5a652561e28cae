#!/usr/bin/env bats
# Paths, diff and log look through $ref, so nothing depends on where a shared object is shown.
# shellcheck disable=SC2016,SC2154

load helpers

# shows VIEW ARGUMENT...
shows() {
    succeeds sercat cat -c "${@:2}" && assert_output "$1"
}

# finds FINDINGS ARGUMENT...: the path, old and new value of each finding.
finds() {
    exits 1 sercat diff --json "${@:2}" || return
    assert_equal "$(jq -c '[.path, .old, .new]' <<<"$output" | paste -sd ' ')" "$1"
}

@test "a path goes through a reference, and takes along what is shown outside it" {
    echo '{"enc": {"emb": {"w": [7]}}, "dec": {"emb": {"$ref": ".enc.emb"}, "out": {"$ref": ".enc.emb"}}}' >a.json
    shows '[7]' a.json --path .dec.emb.w
    shows '{"w":[7]}' a.json --path .dec.out
    shows '".enc.emb"' a.json --path '.dec.out["$ref"]'
    shows $'[7]\n[7]' a.json --path '.dec[].w'
    succeeds sercat convert a.json out.json --path .dec
    shows '{"emb":{"w":[7]},"out":{"$ref":".emb"}}' out.json
    succeeds sercat convert a.json out.json --path '.d*.out'
    shows '{"dec":{"out":{"w":[7]}}}' out.json
}

@test "references inside a part lead from its own root, also in a cycle" {
    echo '{"n": 1, "kid": {"up": {"$ref": "."}, "me": {"$ref": ".kid"}}}' >a.json
    shows '{"up":{"n":1,"kid":{"$ref":"."}},"me":{"$ref":"."}}' a.json --path .kid
    shows 1 a.json --path '..n'
    shows 1 a.json --path '.kid..n'
    echo '{"kid": {"up": {"$ref": "."}}, "l": [0, {"a": 1}, {"$ref": ".l[1]"}]}' >a.json
    shows '{"up":{"kid":{"$ref":"."},"l":[0,{"a":1},{"$ref":".up.l[1]"}]}}' a.json --path .kid
    shows '[{"a":1},{"$ref":".[0]"}]' a.json --path '.l[1:]'
    shows '[{"a":1}]' a.json --path '.l[2:]'
    succeeds sercat convert a.json out.json --path '.l*[1:]'
    shows '{"l":[{"a":1},{"$ref":".l[0]"}]}' out.json
}

@test "a reference that leads nowhere is a record like any other" {
    echo '{"a": {"$ref": ".absent"}, "b": {"$ref": ".b"}}' >a.json
    shows '{"$ref":".absent"}' a.json --path .a
    shows '{"$ref":".b"}' a.json --path .b
    sed s/absent/other/ a.json >b.json
    finds '[".a[\"$ref\"]",".absent",".other"]' a.json b.json
}

@test "an object that is shown elsewhere has its changes reported once" {
    echo '{"player": {"target": null}, "monster": {"hp": 9, "rage": 1}}' >a.json
    echo '{"player": {"target": {"hp": 9, "rage": 2}}, "monster": {"$ref": ".player.target"}}' >b.json
    finds '[".player.target",null,{"hp":9,"rage":2}] [".monster.rage",1,2]' a.json b.json
    finds '[".monster.rage",1,2]' a.json b.json --path .monster.rage
    finds '[".monster.rage",1,2]' a.json b.json --ignore .player
    succeeds sercat log --json --path .monster.rage a.json b.json
    assert_equal "$(jq -sc 'map(.value)' <<<"$output")" '[1,2]'
}

@test "a pointer that leads elsewhere is one finding, even where it shows its object" {
    echo '{"target": {"hp": 1}, "all": [{"$ref": ".target"}, {"hp": 2}]}' >a.json
    echo '{"target": {"hp": 3}, "all": [{"hp": 1}, {"$ref": ".target"}]}' >b.json
    finds '[".target",{"$ref":".all[0]"},{"$ref":".all[1]"}] [".all[1].hp",2,3]' a.json b.json
}

@test "a member of a shared object is ignored by any path to it, but a pointer only by its own" {
    echo '{"x": {"t": 1, "v": 1}, "y": {"$ref": ".x"}}' >a.json
    echo '{"x": {"t": 2, "v": 1}, "y": {"$ref": ".x"}}' >b.json
    succeeds sercat diff a.json b.json --ignore .x.t
    succeeds sercat diff a.json b.json --ignore .y.t
    succeeds sercat diff a.json b.json --ignore .x.t --path .y
    finds '[".y.t",1,2]' a.json b.json --ignore .x
    finds '[".x.t",1,2]' a.json b.json --ignore .y
    finds '[".x.t",1,2]' a.json b.json --path '..t'
}

@test "log finds a NaN in an object that is shown outside its path" {
    echo '{"a": {"w": 1.0}, "b": {"p": {"$ref": ".a"}}}' >1.json
    sed s/1.0/NaN/ 1.json >2.json
    exits 0 sercat log --path .b 1.json 2.json
    assert_contains "$output" NaN .b.p.w
}

@test "a container's reference is followed, and an ignored dataset is ignored through it too" {
    needs_plugin hdf5
    "$PYTHON" -c 'import h5py
for name, value in ("a", 1), ("b", 2):
    with h5py.File(f"{name}.h5", "w") as file:
        file["time"] = [value]
        file.create_group("g").attrs["axis"] = file["time"].ref'
    shows 1 a.h5 --path '.g.axis[0]'
    shows '{"axis":[1]}' a.h5 --path .g
    finds '[".time",null,null]' a.h5 b.h5
    succeeds sercat diff a.h5 b.h5 --ignore .time
    exits 1 sercat diff a.h5 b.h5 --path .g
}

@test "a pickle that shares an object many times shows it in each place" {
    "$PYTHON" -c 'import pickle
config = {"lr": 0.1, "sizes": list(range(500))}
pickle.dump([{"step": i, "cfg": config} for i in range(20000)], open("steps.pkl", "wb"))
pickle.dump([[0] * 1500] * 1500, open("shared.pkl", "wb"))
pickle.dump([[0] * 1500 for _ in range(1500)], open("copied.pkl", "wb"))'
    sercat cat steps.pkl --path '.[].cfg.lr' | uniq -c >counts
    assert_equal "$(xargs <counts)" '20000 0.1'
    assert_equal "$(sercat cat steps.pkl --path '.[-2:]' | jq -c 'map(.cfg.sizes[-1])')" '[499,499]'
    succeeds sercat diff shared.pkl copied.pkl
}

@test "the references of an archive inside a pickle lead from the pickle's root" {
    "$PYTHON" -c 'import pickle
class Model:
    def __getstate__(self):
        return """{"a": {"ptr_wrapper": {"id": 2147483649, "data": {"w": 1}}}, "b": {"ptr_wrapper": {"id": 1}}}"""
pickle.dump({"a": {"w": 2}, "model": Model()}, open("a.pkl", "wb"))'
    shows '{"a":{"w":2},"model":{"a":{"w":1},"b":{"$ref":".model.a"}}}' a.pkl
    shows 1 a.pkl --path .model.b.w
}

@test "no result depends on where the objects of a random graph are shown" {
    succeeds "$PYTHON" "$SOURCE/tests/references.py" "$SERCAT" 60
}
