#!/usr/bin/env bats
# sercat log: a line for each snapshot.

load helpers

export TZ=UTC

# snapshots TEXT...: writes s1.json, s2.json, ..., all of one time.
snapshots() {
    local number=0 text
    for text; do
        number=$((number + 1))
        printf '%s' "$text" >"s$number.json"
    done
    touch -d '2020-02-03 04:05:06' s*.json
}

@test "a line has the number, time, size, changes and first non-finite value" {
    snapshots '{"a": 1, "w": [1, 2]}' '{"a": 1, "w": [1, 2]}' '{"a": 2, "w": [Infinity, NaN]}' \
        '{"a": 3, "b": 0, "c": 0}'
    succeeds sercat log 's{}.json'
    assert_output <<'END'
1  2020-02-03 04:05:06          21 B  first
2  2020-02-03 04:05:06          21 B  no change
3  2020-02-03 04:05:06          30 B  2 changes: .a, .w  NaN at .w[1]
4  2020-02-03 04:05:06          24 B  4 changes: .a, .w, .b, ...
END
}

@test "--json has a line for each snapshot" {
    snapshots '{"a": 1}' '{"a": NaN}'
    succeeds sercat log --json --path .a 's{}.json'
    assert_output <<'END'
{"number":1,"file":"s1.json","time":"2020-02-03T04:05:06Z","size":8,"changes":null,"changed":[],"value":1}
{"number":2,"file":"s2.json","time":"2020-02-03T04:05:06Z","size":10,"changes":1,"changed":[".a"],"nonfinite":"NaN","nonfinite_at":".a","became_nonfinite_at":".a","value":"NaN"}
END
}

@test "tolerances and --ignore decide what counts as a change" {
    snapshots '{"step": 1, "w": 1.0}' '{"step": 2, "w": 1.001}' '{"step": 3, "w": 2}'
    succeeds sercat log --json --ignore .step --rtol 0.01 's{}.json'
    assert_equal "$(jq -sc 'map(.changes)' <<<"$output")" '[null,0,1]'
}

@test "an SPN that diverged is found, and the logarithm of zero is no alarm" {
    succeeds sercat log "$FIXTURES/spn/model{}"
    assert_contains "${lines[2]}" " 9  " 'NaN at .nodes[9].value[0][1] (node "Sum_Weights")'
    assert_equal "$(grep -c ' at ' <<<"$output")" 1
    succeeds sercat log "$FIXTURES/spn/model{}" --json --path '.nodes[11].value'
    assert_equal "$(jq -sc 'map(.nonfinite)' <<<"$output")" '[null,null,null,null]'
}

@test "the first non-finite value of a matrix is the first by rows" {
    "$PYTHON" -c 'import numpy; numpy.save("m1", numpy.array([[0, numpy.inf], [-numpy.inf, 0]], "f4", order="F"))'
    succeeds sercat log 'm{}.npy'
    assert_contains "$output" "Infinity at .[0][1]"
}

@test "--path shows one value over time, and a sparkline" {
    snapshots '{"l": [7]}' '{"l": [7, 4]}' '{"l": [7, 4, 0]}' '{"l": [7, 4, 0, NaN]}'
    succeeds sercat log 's{}.json' --path '.l[-1]'
    assert_equal "$(awk 'NR < 5 { print $NF }' <<<"$output" | xargs)" "7 4 0 NaN"
    assert_equal "${lines[4]}" "█▅▁!  min 0, max 7"
}

@test "a long run's sparkline still fits a line" {
    for number in {1..130}; do
        echo "[$number]" >"s$number.json"
    done
    succeeds sercat log 's{}.json' --path '.[0]'
    # Sixty bars of three bytes.
    assert_equal "$(printf '%s' "${lines[130]%%  *}" | wc -c)" 180
}

@test "a damaged snapshot is reported, and the list goes on" {
    snapshots '{"a": 1}' '{"a": ' '{"a": 1}'
    refuses "s2.json:1:" sercat log 's{}.json'
    assert_contains "${lines[1]}" error
    assert_contains "${lines[2]}" "no change"
    exits 2 sercat log --json 's{}.json'
    assert_equal "$(jq -sc 'map(has("error"))' <<<"$output")" '[false,true,false]'
}

@test "a snapshot without the value leaves a gap" {
    snapshots '{"a": 1}' '{}' '{"a": 2}'
    refuses 'no member "a"' sercat log 's{}.json' --path .a
    assert_equal "${lines[3]}" "▁ █  min 1, max 2"
}

@test "a pattern needs a field and a snapshot" {
    refuses "needs {}" sercat log model.json
    refuses "no snapshot" sercat log 'model{}'
}

@test "a number that was always infinite hides none that became so" {
    snapshots '{"best": Infinity, "w": [-Infinity, 1], "l": [1]}' '{"best": Infinity, "w": [-Infinity, 2], "l": [1]}' \
        '{"best": Infinity, "w": [-Infinity, NaN], "l": [1]}' '{"best": Infinity, "w": [NaN, NaN], "l": [1, NaN]}'
    succeeds sercat log --json 's{}.json'
    assert_equal "$(jq -sc 'map(.became_nonfinite_at)' <<<"$output")" '[null,null,".w[1]",".l[1]"]'
    succeeds sercat log 's{}.json'
    assert_contains "${lines[1]}" "still Infinity at .best"
    assert_contains "${lines[2]}" "  NaN at .w[1]"
    succeeds sercat log --json 's{}.json' --ignore .best --ignore '.w[0]' --ignore '.l[-1]'
    assert_equal "$(jq -sc 'map([.nonfinite_at, .became_nonfinite_at])' <<<"$output")" \
        '[[null,null],[null,null],[".w[1]",".w[1]"],[".w[1]",null]]'
}

@test "--path on arrays shows their norm over time" {
    snapshots '{"a1": [3], "a2": [4], "b": 9}' '{"a1": [-6], "a2": [8], "b": 9}'
    succeeds sercat log 's{}.json' --path '.a*' --json
    assert_equal "$(jq -sc 'map([.norm, .min, .max])' <<<"$output")" '[[5,3,4],[10,-6,8]]'
    succeeds sercat log 's{}.json' --path .a2
    assert_contains "${lines[0]}" "norm 4 "
    assert_equal "${lines[2]}" "▁█  min 4, max 8"
}

@test "* matches what else a name holds, and files go in the order given" {
    local name
    for name in e=10-s=500 e=2-s=100 e=2-s=90 .e=3-s=1; do
        echo 1 >"$name.json"
    done
    succeeds sercat log --json '*={}-s=*.json'
    assert_equal "$(jq -r '"\(.number):\(.file)"' <<<"$output" | xargs)" "2:e=2-s=90.json 2:e=2-s=100.json 10:e=10-s=500.json"
    succeeds sercat path '*{}.json'
    assert_output e=10-s=500.json
    succeeds sercat log e=2-s=90.json e=10-s=500.json
    assert_contains "${lines[1]}" "2  " "e=10-s=500.json  no change"
    exits 0 sercat log e=10-s=500.json e=2-s=100.json
    assert_contains "$stderr" "10 before 2"
}

@test "* also matches in the directories before the field, and in the names after it" {
    mkdir -p 'run[a]/step-2' 'run[a]/step-10' 'run[a]/step-11' other/step-3
    touch 'run[a]/step-2/x.json' 'run[a]/step-10/y.json' 'run[a]/step-10/.y.json' other/step-3/z.json
    succeeds sercat path --all 'run[a]/step-{}/*.json'
    assert_output $'run[a]/step-2/x.json\nrun[a]/step-10/y.json'
    succeeds sercat path '*/step-{-1}/*.json'
    assert_output other/step-3/z.json
    refuses "no snapshot" sercat path 'none*/step-{}/*.json'
}

@test "--follow waits for a snapshot, and for the rest of one, and ends with its reader" {
    local line follower
    mkfifo lines
    sercat log --follow --json --path .a 's{}.json' >lines 2>errors 3>&- &
    follower=$!
    {
        snapshots '{"a": 1}' '{"a": '
        read -r -t 20 line
        assert_equal "$(jq .value <<<"$line")" 1
        echo '2}' >>s2.json
        read -r -t 20 line
        assert_equal "$(jq -c '[.number, .value]' <<<"$line")" '[2,2]'
    } <lines
    wait "$follower"
    assert_equal "$(cat errors)" ""
    refuses "needs one pattern" sercat log --follow s1.json s2.json
}
