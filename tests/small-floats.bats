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

# float8 DTYPE EXPRESSION: writes all.safetensors with every bit pattern, and all.npz with the value
# that the expression gives each from its bits b.
float8() {
    python json,struct <<PYTHON
header = json.dumps({"a": {"dtype": "$1", "shape": [256], "data_offsets": [0, 256]}}).encode()
open("all.safetensors", "wb").write(struct.pack("<Q", len(header)) + header + bytes(range(256)))
def fnuz(b, nbits, bias):
    exponent, fraction = divmod(b % 128, 2**nbits)
    return np.nan if b == 128 else (-1)**(b >> 7) * (fraction / 2**nbits + (exponent > 0)) * 2.0**(max(exponent, 1) - bias)
np.savez("all.npz", a=[$2 for b in range(256)])
PYTHON
}

@test "the float8 types fnuz and e8m0 keep every value in every format" {
    for case in 'F8_E4M3FNUZ:fnuz(b, 3, 8)' 'F8_E5M2FNUZ:fnuz(b, 2, 16)' 'F8_E8M0:2.0**(b - 127) if b < 255 else np.nan'; do
        float8 "${case%:*}" "${case#*:}"
        succeeds sercat diff all.safetensors all.npz
        succeeds sercat convert all.safetensors out.pt
        succeeds sercat diff --strict all.safetensors out.pt
        succeeds sercat load-params all.safetensors all.npz back.safetensors
        cmp <(tail -c 256 back.safetensors) <(tail -c 256 all.safetensors)
        exits 0 sercat convert all.safetensors out.npz
        succeeds sercat diff all.npz out.npz
    done
}

@test "e8m0 has neither zero nor a sign, and fnuz has no infinity" {
    for case in F8_E8M0:0 F8_E8M0:-1 F8_E8M0:3 F8_E4M3FNUZ:np.inf F8_E4M3FNUZ:256; do
        float8 "${case%:*}" "float(${case#*:})"
        refuses "cannot hold" sercat load-params all.safetensors all.npz out.safetensors
    done
}

@test "a number out of range is not taken for the float8 that has its digits" {
    for case in F8_E8M0:-0.6 F8_E8M0:6e-60 F8_E4M3:448000000000000000000000; do
        float8 "${case%:*}" 0
        refuses "cannot hold" sercat set all.safetensors out.safetensors ".a[0]=${case#*:}"
    done
}
