#!/usr/bin/env bats
# Which schema a tree gets, and --schema.

load helpers

@test "--schema plain shows what cereal's rules would hide" {
    echo '{"a": {"value0": 1, "value1": 2}, "cereal_class_version": 3, "b": 4, "b": 5}' >a.json
    succeeds sercat cat -c a.json
    assert_output '{"a":[1,2],"b":[4,5]}'
    succeeds sercat cat -c --schema plain a.json
    assert_output '{"a":{"value0":1,"value1":2},"cereal_class_version":3,"b":[4,5]}'
    sed s/3/4/ a.json >b.json
    succeeds sercat diff a.json b.json
    exits 1 sercat diff --schema plain a.json b.json
}

@test "--schema overrides a schema that recognises the archive" {
    succeeds sercat info --json --schema cereal "$FIXTURES/shogun/readme.json"
    assert_contains "$output" '"schema":"cereal"' ref_counting
}

@test "--schema refuses an unknown name, and a tree of another form" {
    echo '{"a": 1}' >a.json
    refuses "--schema nonesuch: there is no such schema" sercat cat --schema nonesuch a.json
    refuses "does not have the form" sercat cat --schema shogun a.json
}

@test "an array is no archive, so it gets the schema plain and keeps its field names" {
    "$PYTHON" -c 'import numpy; numpy.save("a.npy", numpy.zeros(1, [("value0", "i4"), ("value1", "i4")]))'
    succeeds sercat info --json a.npy
    assert_contains "$output" '"schema":"plain"'
    succeeds sercat cat -c a.npy
    assert_output '[{"value0":0,"value1":0}]'
}

@test "a container keeps members that are called like cereal's bookkeeping" {
    "$PYTHON" -c 'import numpy
for n in 1, 2: numpy.savez(f"{n}.npz", cereal_class_version=n, value0=[1])'
    succeeds sercat cat -c 1.npz
    assert_output '{"cereal_class_version":1,"value0":[1]}'
    exits 1 sercat diff 1.npz 2.npz
}

@test "a container gets the schema binsparse only if it holds a tensor" {
    "$PYTHON" -c 'import numpy; numpy.savez("a.npz", w=[1.5, 2])'
    succeeds sercat info --json a.npz
    assert_contains "$output" '"schema":"plain"'
    succeeds sercat info --json "$FIXTURES/release-0.1.0/tensor.npz"
    assert_contains "$output" '"schema":"binsparse"'
}
