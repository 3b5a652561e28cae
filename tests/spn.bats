#!/usr/bin/env bats
# The rules of LibSPN checkpoints.

load helpers

# faults FILTER PART...: validate finds the edited sample at fault, and says every PART.
faults() {
    sed 's/-Infinity/-1e9/' "$FIXTURES/spn/model10.spn" | jq "$1" >edited.spn
    exits 1 sercat validate edited.spn && assert_contains "$output$stderr" "${@:2}"
}

@test "sound checkpoints are valid, also without values" {
    exits 0 sercat validate --strict "$FIXTURES"/spn/{model10,no-values,renamed}.spn
}

@test "a NaN weight is a fault, but only to validate" {
    exits 1 sercat validate "$FIXTURES/spn/model9.spn"
    assert_contains "$output$stderr" '"Sum_Weights" is NaN' '.nodes[9].value[0][1]'
    succeeds sercat cat "$FIXTURES/spn/model9.spn"
}

@test "every broken link is named, and the file can still be printed" {
    faults '.root = "Top" | .nodes[3].values[1][0] = "Lost" | .nodes[0].weights = 7
        | .nodes[4].values = {} | .class_input = ["Gone", null] | .sample_ivs = "Away"' \
        '"Top"' '"Lost" (at .nodes[3].values[1])' 'expected a link' 'expected a list of links' \
        '"Gone"' '"Away"'
    succeeds sercat cat edited.spn
}

@test "indices must be outputs of their node" {
    faults '.nodes[6].values[0][1] = [0, 4] | .nodes[8].values[0][1] = []' \
        'index 4 is no output of "IndicatorLeaf"' 'not empty'
}

@test "names are unique, and nodes have one" {
    faults '.nodes += [.nodes[10], 5]' '"IndicatorLeaf" is repeated' '(at .nodes[14])'
}

@test "a cycle is found" {
    faults '.nodes[6].values[0] = ["Sum_2", null]' 'a cycle: "Sum" links to "Sum_2"'
}

@test "values and masks have the declared shape" {
    faults '.nodes[1].value[0] += [0] | .nodes[9].value += [[1, 0]] | .nodes[11].mask = [true]
        | .nodes[12].value[0][0] = "x"' \
        'num_weights is 3' 'num_sums is 1' 'num_sums * num_weights is 4' 'not a number'
}

@test "old names and unknown types are accepted" {
    cat >old.spn <<'END'
{"root": "s", "nodes": [
  {"name": "s", "values": [["x", null]], "weights": ["w", null], "ivs": ["i", null], "node_type": "Sum"},
  {"name": "w", "num_weights": 2, "value": [0.5, 0.5], "node_type": "Weights"},
  {"name": "i", "num_vars": 1, "num_vals": 2, "node_type": "IVs"},
  {"name": "x", "values": [1, 2], "node_type": "Future"}]}
END
    exits 0 sercat validate old.spn
    sed 's/"ivs"/"latent_indicators"/; s/IVs/IndicatorLeaf/; s/0.5, 0.5/1.0, 0.0/' old.spn >new.spn
    succeeds sercat load-params old.spn new.spn out.spn
    succeeds sercat cat -c out.spn --path '.nodes[1].value'
    assert_output '[1.0,0.0]'
}

@test "a chain may be far longer than the nesting limit" {
    jq -nc '{root: "0", nodes: [range(30000) | {name: "\(.)", node_type: "Product",
        values: (if . < 29999 then [["\(. + 1)", null]] else [] end)}]}' >chain.spn
    exits 0 sercat validate chain.spn
    succeeds sercat load-params chain.spn chain.spn out.spn
}
