#!/usr/bin/env bats
# Loops that take many numbers at a time give what taking them one by one does.

load helpers

@test "--dtype gives the same bits and the same loss from float32, float64 and long double" {
    with_arrays <<'PYTHON'
# Long doubles are cast one by one. These are the ties of every narrow type, and their neighbours.
tops = np.arange(1 << 16, dtype="u4") << 16
singles = np.concatenate([tops, tops + 1, tops - 1, tops + 0x1000, tops + 0x3000, tops + 0x8000]).view("f4")
singles = singles[~np.isnan(singles)][:-3]
singles = np.concatenate([singles, np.where(np.arange(len(singles)) % 777, singles, np.float32("nan"))])
def cast(numbers, dtype):
    np.save("in.npy", numbers)
    done = subprocess.run(["sercat", "convert", "in.npy", "-", "--to", "safetensors", "--dtype", dtype, "--lossy",
                           "--threads", "3"], capture_output=True, check=True)
    return done.stdout, done.stderr.partition(b"(at ")[2]
for dtype in "float16 bfloat16 float8_e4m3fn float8_e5m2 float8_e4m3fnuz float8_e5m2fnuz".split():
    expected = cast(singles.astype(np.longdouble), dtype)
    assert expected[1], dtype
    assert cast(singles, dtype) == expected and cast(singles.astype("f8"), dtype) == expected, dtype
PYTHON
}

@test "a cast that another thread writes is the same file, and a full disk is an error" {
    with_arrays <<'PYTHON'
numbers = np.random.default_rng(1).standard_normal((2, 1_500_000), "f4")
np.savez("in.npz", a=numbers, small=numbers[0, :9], b=numbers.T)
for name in "out.safetensors", "out.safetensors.gz", "out.h5":
    for threads in "1", "3":
        sercat("convert", "in.npz", threads + name, "--dtype", "float16", "--threads", threads)
    assert open("1" + name, "rb").read() == open("3" + name, "rb").read(), name
assert np.array_equal(h5py.File("3out.h5")["b"], numbers.T.astype("f2"))
PYTHON
    run -2 sercat convert in.npz /dev/full --to safetensors --dtype float16 --threads 3
    assert_contains "$output" 'No space left on device'
}

@test "--dtype keeps the sign and the first bits of a NaN, which stays a NaN" {
    with_arrays <<'PYTHON'
np.save("in.npy", np.tile(np.array([0x7FC00000, 0xFFA00000, 0x7F800001, 0xFFFFFFFF], "u4"), 16).view("f4"))
sercat("convert", "in.npy", "out.npy", "--dtype", "float16")
assert np.load("out.npy").view("u2").tolist() == [0x7E00, 0xFD00, 0x7E00, 0xFFFF] * 16
PYTHON
}

@test "validate --finite counts every such number of a large array" {
    with_arrays <<'PYTHON'
for dtype in "f2", "f4", "f8":
    numbers = np.full(300001, np.inf, dtype)
    numbers[:1500] = numbers[200000::3] = np.finfo(dtype).max
    np.save("in.npy", numbers)
    done = subprocess.run(["sercat", "validate", "--finite", "in.npy"], capture_output=True, text=True)
    report = done.stdout + done.stderr
    assert "[1500]" in report and f" {np.isinf(numbers).sum() - 1} more numbers" in report, report
PYTHON
}

@test "diff finds the same in integers of 64 bits, whether it takes them in bulk or one by one" {
    with_arrays <<'PYTHON'
random = np.random.default_rng(1)
for dtype, other in ("i8", "u8"), ("u8", "i8"):
    old, far = random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, (2, 5000), dtype)
    old[:2048] &= 2**63 - 1
    near = old ^ (far & 7)
    for new in far, near, near.astype(other), (far & 2**62 - 1).astype(other), far.astype("i2"), far.astype("u4"):
        np.save("old.npy", old)
        np.save("new.npy", new)
        for tolerance in [], ["--atol", "3"], ["--rtol", "1e-18"]:
            bulk, single = (json.loads(sercat("diff", "old.npy", "new.npy", "--json", *tolerance, status=1, env=env))
                            for env in (None, TINY))
            for key in "norm", "relative_norm":
                assert abs(bulk.pop(key) / single.pop(key) - 1) < 1e-12
            assert bulk == single
            assert tolerance or bulk["count"] == (old.astype(object) != new.astype(object)).sum()
PYTHON
}

@test "diff and info give for doubles of any size what they give for long doubles, one by one" {
    with_arrays <<'PYTHON'
random = np.random.default_rng(1)
def figures(old, new, dtype):
    np.save("old.npy", old.astype(dtype))
    np.save("new.npy", new.astype(dtype))
    change = json.loads(sercat("diff", "old.npy", "new.npy", "--json", status=1))
    numbers = json.loads(sercat("info", "new.npy", "--json"))["outline"][0]
    return [change[key] for key in ("count", "max_abs", "norm", "relative_norm")] + \
           [numbers[key] for key in ("min", "max", "mean", "std")]
old, new = random.standard_normal((2, 3001))
some = np.arange(3001) % 700 == 0
for old_scale, new_scale in (1, 1), (1e200, 1e200), (1e-200, 1e-200), (1e200, 1), (1e-20, 1e200), \
                            (np.where(some, 1e300, 1),) * 2, (1e305, 1e305):
    for keeps_some in False, True:
        pair = old * old_scale, np.where(some & keeps_some, old * old_scale, new * new_scale)
        assert np.allclose(figures(*pair, "f8"), figures(*pair, np.longdouble), 1e-12, 0), (old_scale, new_scale)
PYTHON
}

@test "diff sees a gap that is too large for a double, also beside such a tolerance" {
    python sys <<<'np.save("a", [-1.7e308, 1.0]); np.save("b", [1.7e308, 1.0])'
    run -1 sercat diff a.npy b.npy --rtol 1.5 --json
    assert_equal "$(jq -c '[.count, .max_abs_at]' <<<"$output")" '[1,[0]]'
}

@test "--like finds the one value of a long list that jq would blur, in any column" {
    with_arrays <<'PYTHON'
json.dump({"root": [["rows", "vector[Row]"]],
           "custom_types": {"Row": [["name", "string"], ["id", "int64"], ["pair", "array[float32,2]"]]}},
          open("types.json", "w"))
for last in (b"a", 2**60 + 1, 0), (b"a", 1, 0x7FC00123), (b"\xff", 1, 0), (b"a", 1, 0):
    sample = struct.pack("<Q", 9000) + b"".join(struct.pack("<Qcq4xI", 1, *row) for row in [(b"a", 1, 0)] * 8999 + [last])
    open("in.bin", "wb").write(sample)
    view = sercat("cat", "in.bin", "--types", "types.json")
    open("view.json", "w").write(view.replace(str(2**60 + 1), str(2**60)))
    sercat("convert", "view.json", "out.bin", "--types", "types.json", "--like", "in.bin")
    assert open("out.bin", "rb").read() == sample, last
PYTHON
}
