#!/usr/bin/env bats
# diff --summary, --sort and --top.

load helpers

two_models() {
    echo '{"l10": [3, 4], "l2": [300, 400], "l3": [1, 1], "l4": [0, 0], "same": [1], "step": 1, "gone": [1]}' >a.json
    echo '{"l10": [6, 8], "l2": [300, 450], "l3": [1, NaN], "l4": [0, 1], "same": [1], "step": 1000}' >b.json
}

# order OPTION...: $output is the paths of the summary.
order() {
    exits 1 sercat diff --json a.json b.json "$@" || return
    output=$(jq -r .path <<<"$output" | xargs)
}

@test "a summary is a table in natural order, with a total" {
    two_models
    exits 1 sercat diff --summary a.json b.json
    assert_output <<'END'
  path   differ  of  max change  norm  relative  non-finite
- .gone  [1]
~ .l2         1   2          50    50       0.1           0  █▋
~ .l3         1   2           0     0         0           1  !!!!
~ .l4         1   2           1     1       inf           0
~ .l10        2   2           4     5         1           0  ████████████████
~ .step  1 -> 1000
  total       5   8          50  50.3     0.101           1
6 differences: 5 changed, 1 removed
END
    succeeds sercat diff --summary a.json a.json
    assert_output ""
}

@test "--sort puts first what became non-finite, then arrays, and --top cuts the list" {
    two_models
    order --sort abs
    assert_output ".l3 .l2 .l10 .l4 .step .gone"
    order --sort relative --top 3
    assert_output ".l3 .l4 .l10"
    exits 1 sercat diff --top 1 a.json b.json
    assert_contains "$output" "and 5 more" "6 differences"
    refuses "--sort takes abs or relative" sercat diff --sort size a.json b.json
    refuses "--top takes a number" sercat diff --top -1 a.json b.json
}

@test "a long report names --summary, and a short one does not" {
    jq -n '[range(30) | {"l\(.)": [1, 2]}] | add' >a.json
    jq '.[][1] = 3' a.json >b.json
    exits 1 sercat diff a.json b.json
    assert_contains "${lines[-1]}" --summary
    exits 1 sercat diff a.json b.json --path .l0
    assert_equal "${lines[-1]}" "1 difference: 1 changed"
}

@test "norms agree with NumPy in any type, order and range, and with any number of threads" {
    "$PYTHON" - <<'PYTHON'
import json, subprocess, numpy
random = numpy.random.default_rng(1)
def pair(size, scale=1, dtype="f8", order="C"):
    old = random.normal(size=size) * scale
    return [a.astype(dtype, order=order) for a in (old, old * numpy.where(random.random(size) < 0.5, 1, 1.5))]
pairs = dict(long=pair(600001, 1, "f4"), half=pair(2000, 1e-4, "f2"), huge=pair(999, 1e200), tiny=pair(999, 1e-200),
             integers=pair(999, 1e17, "i8"), columns=pair((40, 50), order="F"), holes=pair(3000), edge=([1.7e308], [-1.7e308]))
pairs["holes"][0][[1, 2]] = numpy.inf
pairs["holes"][1][[2, 700, 701]] = numpy.nan
for side in 0, 1:
    numpy.savez(f"{side}.npz", **{name: arrays[side] for name, arrays in pairs.items()})
one, three = (subprocess.run(f"sercat diff --json --threads {n} 0.npz 1.npz".split(), capture_output=True).stdout for n in (1, 3))
assert one == three
for line, (old, new) in zip(one.splitlines(), pairs.values(), strict=True):
    found, old, new = json.loads(line, parse_float=numpy.longdouble), numpy.array(old, "g"), numpy.array(new, "g")
    assert found["count"] == (old != new).sum() and found["new_nonfinite"] == (numpy.isfinite(old) > numpy.isfinite(new)).sum()
    finite = numpy.isfinite(old) & numpy.isfinite(new)
    gaps = abs(new[finite] - old[finite])
    wanted = [(gaps**2).sum() ** 0.5, ((gaps**2).sum() / (old[finite] ** 2).sum()) ** 0.5, gaps.max()]
    assert numpy.allclose([found[k] for k in ("norm", "relative_norm", "max_finite_abs")], wanted, 1e-12, 0), found
PYTHON
}

@test "a sparse matrix and an appended NaN are measured too" {
    printf '%s\n' '%%MatrixMarket matrix coordinate real general' '9 9 2' '1 1 3' '5 5 4' >a.mtx
    printf '%s\n' '%%MatrixMarket matrix coordinate real general' '9 9 2' '1 1 3' '6 6 3' >b.mtx
    exits 1 sercat diff --json a.mtx b.mtx
    assert_equal "$(jq -c '[.norm, .relative_norm, .max_finite_abs]' <<<"$output")" '[5,1,4]'
    exits 1 sercat diff --json <(echo '[1]') <(echo '[1, NaN]')
    assert_equal "$(jq .new_nonfinite <<<"$output")" 1
}
