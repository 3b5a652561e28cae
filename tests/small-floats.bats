#!/usr/bin/env bats
# Floats narrower than float32 keep their type, their range and every bit.
# shellcheck disable=SC2154

load helpers

# save FILE EXPRESSION
save() {
    "$PYTHON" -c "import numpy as np; np.save('$1', $2)"
}

@test "every float16 is read exactly, and stored again from text" {
    save all.npy 'np.arange(65536, dtype="u2").view("f2")'
    save wide.npy 'np.load("all.npy").astype("f8")'
    save numbers.npy '(lambda a: a[~np.isnan(a)])(np.load("all.npy"))'
    succeeds sercat diff all.npy wide.npy
    succeeds sercat convert all.npy copy.npy
    cmp all.npy copy.npy
    sercat cat numbers.npy >numbers.json
    succeeds sercat load-params numbers.npy numbers.json back.npy
    cmp numbers.npy back.npy
}

@test "info and diff --strict know float16" {
    save half.npy 'np.array([1, 3, np.inf], ">f2")'
    save single.npy 'np.array([1, 3, np.inf], "f4")'
    succeeds sercat info --json half.npy
    assert_equal "$(jq -c '.outline[0] | [.type, .max, .non_finite]' <<<"$output")" '["float16",3,1]'
    exits 1 sercat diff --strict half.npy single.npy
    assert_contains "$output" float16 float32
}

@test "a value that float16 lacks is a loss, and --lossy rounds as NumPy does" {
    save source.npy 'np.array([2049, 2051, 65519.9, 65520, 2.0**-25, 1.5 * 2.0**-24, -1 / 3])'
    save expected.npy 'np.load("source.npy").astype("f2")' 2>/dev/null
    refuses "float16 cannot hold 2049.0 exactly" sercat load-params expected.npy source.npy out.npy
    exits 0 sercat load-params --lossy expected.npy source.npy out.npy
    cmp out.npy expected.npy
}

@test "0.1 is a good float16, but 50000 does not mean 49984" {
    save one.npy 'np.zeros(1, "f2")'
    succeeds sercat load-params one.npy - out.npy <<<'[0.1]'
    refuses "float16 cannot hold 50000 exactly" sercat load-params one.npy - out.npy <<<'[50000]'
}

@test "a Binsparse tensor gets float32, since the format has no float16" {
    save half.npy 'np.array([[1.5, 0], [0, -2]], "f2")'
    succeeds sercat convert half.npy --layout CSR -
    assert_equal "$(jq -c '[.binsparse.data_types.values, .arrays.values]' <<<"$output")" '["float32",[1.5,-2]]'
}
