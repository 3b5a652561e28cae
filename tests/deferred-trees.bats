#!/usr/bin/env bats
# Long lists whose items have unique pointers, views or recursion stay in their bytes too.
# shellcheck disable=SC2154

load helpers

TREE='"Tree": {"version": 1, "members": [
    {"type": "Kind", "label": "kind"}, ["weights", "Mat"], ["note", "optional[string]"],
    {"if": "kind", "then": [["left", "unique_ptr[Tree]"], ["others", "vector[Tree]"]]}]},
  "Kind": {"enum": {"Leaf": 0, "Fork": 1}, "type": "uint8"},
  "Mat": {"members": [["rows", "uint8"], ["cols", "uint8"], ["elem", "vector[int16]"]],
          "view": {"array": "elem", "shape": ["rows", "cols"], "order": "column"}}'

# forest SEED [JQ-FILTER]: writes forest.bin from the view that it leaves in forest.json.
forest() {
    declare_types '["trees", "vector[Tree]"], ["last", "Tree"]' "$TREE"
    "$PYTHON" -S - "$1" <<'PYTHON' | jq "${2-.}" >forest.json
import json, random, sys
random.seed(sys.argv[1])
def tree(depth):
    forks = random.random() < 0.7 - depth / 5
    node = {"kind": "Fork" if forks else "Leaf", "note": {"nullopt": True},
            "weights": [[random.randrange(99) for _ in range(3)] for _ in range(2)]}
    if forks:
        node["left"] = tree(depth + 1) if random.random() < 0.8 else None
        node["others"] = [tree(depth + 1) for _ in range(random.randrange(4))]
    return node
print(json.dumps({"trees": [tree(0) for _ in range(30)], "last": tree(0)}))
PYTHON
    sercat convert forest.json forest.bin --types types.json
}

# same_when_deferred ARGUMENT...: output, messages and status do not depend on the thresholds.
same_when_deferred() {
    run sercat "$@"
    local expected="$status $output"
    SERCAT_TINY_THRESHOLDS=1 run sercat "$@"
    assert_equal "$status $output" "$expected"
}

@test "a forest reads the same in pieces and on several threads as it does whole" {
    local types=(--types types.json --threads 3)
    forest 1 '.trees[17].weights[1][2] += 1 | .trees[20].kind = "Leaf" | del(.trees[20] | .left, .others)'
    mv forest.bin changed.bin
    forest 1
    SERCAT_TINY_THRESHOLDS=1 sercat cat forest.bin "${types[@]}" | jq -S . | cmp - <(jq -S . forest.json)
    same_when_deferred cat forest.bin --schema cereal "${types[@]}"
    same_when_deferred convert forest.bin - --to json "${types[@]}"
    same_when_deferred convert forest.bin - --to xml "${types[@]}"
    same_when_deferred info forest.bin "${types[@]}"
    same_when_deferred diff --strict forest.bin changed.bin "${types[@]}"
    assert_contains "$output" '.trees[17].weights'
    SERCAT_TINY_THRESHOLDS=1 sercat convert forest.json back.bin --like forest.bin "${types[@]}"
    cmp back.bin forest.bin
}

@test "a damaged forest gets the same message, also where only a view does not fit" {
    local offset
    forest 2
    for offset in {12..60} 700 701 702; do
        { head -c "$offset" forest.bin && printf '\5' && tail -c "+$((offset + 2))" forest.bin; } >"bad-$offset.bin"
    done
    same_when_deferred validate bad-*.bin --from binary --types types.json
    assert_contains "$output" 'the view of Mat needs'
}

@test "items with loops and bases read the same in pieces" {
    local sample
    for sample in loops bases; do
        jq '.custom_types.Whole = .root | .root = [["all", "vector[Whole]"]]
            | del(.custom_types.Modem.members[3]?)' "$FIXTURES/language/$sample.layout.json" >types.json
        sercat cat "$FIXTURES/language/$sample.json" --types "$FIXTURES/language/$sample.layout.json" |
            jq '{all: [del(.modems[]?.backup) | ., ., ., ., .]}' >view.json
        sercat convert view.json all.bin --types types.json
        SERCAT_TINY_THRESHOLDS=1 sercat cat all.bin --types types.json >again.json
        assert_equal "$(jq -c . again.json)" "$(jq -c . view.json)"
    done
}

@test "info gives the same from columns, on any number of threads, as from the values one by one" {
    declare_types '["all", "map[uint16,Item]"]' '"Point": [["x", "float32"], ["seen", "bool"], ["z", "complex[float64]"]],
        "Item": [["name", "string"], ["at", "Point"], ["path", "vector[Point]"], ["none", "vector[int8]"],
                 ["tags", "vector[string]"], ["rare", "optional[pair[string,int64]]"], ["never", "optional[int8]"],
                 ["grid", "vector[vector[uint8]]"], ["raw", "bytes[2]"], ["nothing", "vector[vector[int8]]"]]'
    "$PYTHON" -S - <<'PYTHON' | sercat convert - all.bin --types types.json
import json, random
random.seed(3)
some = lambda make: [make() for _ in range(random.randrange(4))]
point = lambda: {"x": random.randrange(64) / 4, "seen": random.random() < 0.3, "z": {"real": 1, "imag": random.randrange(9)}}
print(json.dumps({"all": [{"key": i, "value": {
    "name": f"item {i}", "at": point(), "path": some(point), "none": [], "tags": some(lambda: "tag"),
    "rare": {"nullopt": False, "data": {"first": "late", "second": -i}} if i > 90 else {"nullopt": True},
    "never": {"nullopt": True}, "grid": some(lambda: some(lambda: random.randrange(256))), "raw": "AAE=",
    "nothing": []}} for i in range(100)]}))
PYTHON
    same_when_deferred info all.bin --types types.json --threads 3
    assert_contains "$output" '.all[].value.rare.data.first' '"late", ...'
    same_when_deferred info all.bin --types types.json --histogram --threads 1
    local rounded='walk(if type == "number" then . * 1e6 | round else . end)'
    assert_equal "$(SERCAT_TINY_THRESHOLDS=1 sercat info --json all.bin --types types.json | jq "$rounded")" \
        "$(sercat info --json all.bin --types types.json | jq "$rounded")"
}
