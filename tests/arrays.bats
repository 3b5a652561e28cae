#!/usr/bin/env bats
# An array gives the same result from any source and at any size, in bounded memory.
# SERCAT_TINY_THRESHOLDS makes small arrays and lists go the way of large ones.
# shellcheck disable=SC2154

load helpers

@test "a matrix is the same array from every source, at every size and in every target" {
    declare_types '["m", "vector[vector[float32]]"]'
    echo '{"root": [["m", "vector[array[float32,3]]"]]}' >fixed.json
    needs_plugin hdf5 zarr
    with_arrays <<'PYTHON'
for nrows, env in (2, None), (17, TINY):
    m = np.arange(nrows * 3, dtype="f4").reshape(nrows, 3) / 4
    json.dump({"m": m.tolist()}, open("m.json", "w"))
    open("m.bin", "wb").write(struct.pack("<Q", nrows) + b"".join(struct.pack("<Q3f", 3, *row) for row in m))
    open("fixed.bin", "wb").write(struct.pack("<Q", nrows) + m.tobytes())
    pickle.dump({"m": list(m)}, open("rows.pkl", "wb"))
    sources = [["m.json", "--types", "types.json"], ["m.bin", "--types", "types.json"],
               ["fixed.bin", "--types", "fixed.json"], ["rows.pkl"], [save("m.pkl", m)],
               [save("columns.npz", np.asfortranarray(m))], [save("m.safetensors", m)],
               [save("m.h5", m, (2, 2))], [save("m.zarr", m, (2, 1))]]
    for source, *options in sources:
        for target in "out.safetensors", "out.npz", "out.npy", "out.h5", "out.zarr":
            sercat("convert", source, target, *options, env=env)
            assert_holds(target, {"m": m}, (source, target, nrows))
PYTHON
}

@test "a declared list of records is the same from text and from a binary, at every size" {
    declare_types '["m", "vector[P]"]' '"P": [["x", "float32"], ["n", "int32"]]'
    needs_plugin hdf5 zarr
    with_arrays <<'PYTHON'
for count, env in (1, None), (40, None), (40, TINY):
    m = np.array([(i / 2, -i) for i in range(count)], [("x", "f4"), ("n", "i4")])
    json.dump({"m": [{"x": x, "n": n} for x, n in m.tolist()]}, open("m.json", "w"))
    open("m.bin", "wb").write(struct.pack("<Q", count) + m.tobytes())
    apart = {f"m.{i}.{field}": m[field][i] for i in range(count) for field in "xn"}
    for source in "m.json", "m.bin":
        for target in "out.npz", "out.h5", "out.zarr", "out.safetensors":
            sercat("convert", source, target, "--types", "types.json", env=env)
            assert_holds(target, apart if "safe" in target else {"m": m}, (source, target, count))
PYTHON
}

@test "arrays of different types or shapes in a list stay apart" {
    needs_plugin hdf5 zarr
    with_arrays <<'PYTHON'
for other in np.ones(2, "i4"), np.ones(3, "f4"):
    sercat("convert", save("in.pkl", [np.zeros(2, "f4"), other]), "out.safetensors")
    assert_holds("out.safetensors", {"m.0": np.zeros(2, "f4"), "m.1": other}, other)
PYTHON
}

@test "rows of small and of huge integers are one uint64 array at every length" {
    needs_plugin hdf5 zarr
    with_arrays <<'PYTHON'
for length in 2, 40:
    m = np.array([[1] * length, [2**64 - 1] * length], "u8")
    json.dump({"m": m.tolist()}, open("m.json", "w"))
    sercat("convert", "m.json", "out.npy")
    assert_holds("out.npy", {"m": m}, length)
PYTHON
}

@test "blocks, rows and slices join up, whatever the shape, the chunks and the order" {
    needs_plugin hdf5 zarr
    with_arrays <<'PYTHON'
random = np.random.default_rng(1)
for turn in range(8):
    shape = tuple(int(n) for n in random.integers(1, 8, random.integers(1, 5)))
    m = random.integers(-999, 999, shape).astype("i4")
    chunks = tuple(int(random.integers(1, n + 1)) for n in shape)
    sources = [save("a.h5", m, chunks), save("a.zarr", m, chunks[::-1]), save("a.pkl", np.asfortranarray(m))]
    first = int(random.integers(shape[0]))
    parts = {".m": m, f".m[{first}:]": m[first:], f".m[{first}]" + "[-1]" * (len(shape) > 2): m[first][-1] if len(shape) > 2 else m[first]}
    for source in sources:
        for path, part in parts.items():
            assert json.loads(sercat("cat", source, "--path", path, env=TINY)) == part.tolist(), (source, path, shape)
        target = ("out.npy", "out.h5", "out.zarr", "out.safetensors")[turn % 4]
        sercat("convert", source, target, env=TINY)
        assert_holds(target, {"m": m}, (source, target, shape, chunks))
        sercat("diff", source, sources[turn % 3], env=TINY)
PYTHON
}

@test "memory depends neither on the shape nor on the target" {
    needs_plain_build
    needs_plugin hdf5 zarr
    with_arrays <<'PYTHON'
m = np.ones((1, 2, 4096, 2048), "f4")
sources = save("a.h5", m), save("a.safetensors", m)
save("half.safetensors", m.astype("f2"))
jobs = [("convert", source, "out." + target) for source in sources for target in ("npy", "npz", "safetensors", "h5", "zarr")]
jobs += [("info", "a.h5"), ("diff", *sources), ("load-params", "half.safetensors", "a.h5", "out.safetensors")]
peaks = {job: peak_megabytes(*job, "--threads", "2") for job in jobs}
assert max(peaks.values()) < m.nbytes / 2**20 - 8, peaks
PYTHON
}

@test "--max-size counts what is held, and not what passes through" {
    needs_plugin hdf5 zarr
    with_arrays <<'PYTHON'
m = np.arange(1 << 20, dtype="f4").reshape(1, 64, -1)
sercat("convert", save("a.zarr", m, (1, 1, 4096)), "out.npy", "--max-size", "1M")
assert_holds("out.npy", {"m": m}, "a.zarr")
PYTHON
}

@test "diff holds neither a grown array, nor one with ignored rows, nor one of records" {
    needs_plugin hdf5 zarr
    with_arrays <<'PYTHON'
m = np.zeros((2000, 200), "f4")
records = np.zeros(200000, "f4,i4")
def findings(old, new, *options):
    files = save("a.zarr", old, (100,) + old.shape[1:]), save("b.zarr", new, (300,) + new.shape[1:])
    report = sercat("diff", *files, "--json", "--max-size", "1M", *options, status=1)
    return [json.loads(line) for line in report.splitlines()]
grown = np.concatenate([m, m[:1] + 7])
assert findings(m, grown)[0]["appended"] == [[7] * 200]
assert findings(m, grown[1:] + np.eye(2000, 200, dtype="f4"), "--ignore", ".m[:199]")[0]["count"] == 201
changed = records.copy()
changed[[5, 199000]] = 0, 2
assert [found["path"] for found in findings(records, changed)] == [".m[5].f1", ".m[199000].f1"]
PYTHON
}

@test "load-params converts an array as a whole, and names the first value that is lost" {
    needs_plugin hdf5 zarr
    with_arrays <<'PYTHON'
m = (np.arange(1200).reshape(30, 40) / 8).astype("f4")
half = save("half.safetensors", np.zeros(m.shape, "f2"))
for env in None, TINY:
    sercat("load-params", half, save("a.h5", m, (7, 9)), "out.safetensors", env=env)
    assert_holds("out.safetensors", {"m": m.astype("f2")}, env)
m[20, 3] = m[25, 0] = 0.1
sercat("load-params", half, save("a.npz", m), "out.safetensors", "--lossy")
assert_holds("out.safetensors", {"m": m.astype("f2")}, "lossy")
save("whole.safetensors", np.zeros(m.shape, "i4"))
PYTHON
    refuses "float16 cannot hold 0.10000000149011612 exactly; --lossy allows it (at .m[20][3])" \
        sercat load-params half.safetensors a.npz out.safetensors
    refuses "expected int32, found 0.125 (at .m[0][1])" \
        sercat load-params whole.safetensors a.npz out.safetensors --lossy
    [[ ! -e out.safetensors ]]
}

@test "diff and info agree with NumPy for any numbers, order and number of threads" {
    needs_plugin hdf5 zarr
    with_arrays <<'PYTHON'
random = np.random.default_rng(2)
def cases():
    normal = random.standard_normal((700, 801))
    holes = np.where(random.random(normal.shape) < 0.01, random.choice([np.nan, np.inf], normal.shape), normal)
    yield normal.astype("f2"), (normal * 1.01).astype("f2")
    yield np.asfortranarray(normal.astype("f2")), np.asfortranarray((normal * 1.01).astype("f2"))
    yield normal.astype("f4"), np.asfortranarray(holes)
    yield normal[:9] * 1e-300, normal[:9] * 2e-300
    yield (normal * 50).astype("i2"), (normal * 51).astype("i8")
    yield (normal[:9] * 1e4).astype("i8") + 2**62, (normal[:9] * 2e4).astype("i8") + 2**62
def assert_near(got, expected):
    assert abs(np.longdouble(got) - expected) <= 1e-9 * abs(expected), (got, expected)
for old, new in cases():
    np.save("old.npy", old)
    np.save("new.npy", new)
    reports = {sercat("diff", "old.npy", "new.npy", "--json", "--threads", n, status=1) +
               sercat("info", "new.npy", "--json", "--threads", n) for n in ("1", "3")}
    assert len(reports) == 1
    change, info = map(json.loads, reports.pop().splitlines())
    old, new = old.astype(np.longdouble), new.astype(np.longdouble)
    finite = np.isfinite(new)
    gap = np.abs(old - new).astype("f8")
    relative = np.where(gap > 0, gap / np.abs(new).astype("f8"), 0)
    assert change["count"] == (old != new).sum() and change["new_nonfinite"] == (~finite).sum()
    assert [d["at"] for d in change["differences"]] == np.argwhere(old != new)[:5].tolist()
    assert tuple(change["max_abs_at"]) == np.unravel_index(gap.argmax(), gap.shape)
    if finite.all():
        assert tuple(change["max_rel_at"]) == np.unravel_index(relative.argmax(), gap.shape)
    assert_near(change["norm"], np.sqrt(((old - new)[finite] ** 2).sum()))
    numbers = info["outline"][0]
    assert (numbers["min"], numbers["max"]) == (new[finite].min(), new[finite].max())
    assert_near(numbers["mean"], new[finite].mean())
    assert_near(numbers["std"], (new[finite] - new[finite][0]).std())
    assert_near(numbers["norm"], np.sqrt((new[finite] ** 2).sum()))
PYTHON
}

@test "empty arrays of different shapes differ, unless text has lost the shape" {
    python os <<'PYTHON'
for name, shape, dtype in ("a", (0, 3), "f4"), ("b", (0, 5), "f4"), ("c", (0, 3), "i4,f4"), ("d", (0, 5), "i4,f4"), ("e", (0, 5), "i4,f8"):
    np.save(name, np.zeros(shape, dtype))
PYTHON
    exits 1 sercat diff a.npy b.npy
    assert_contains "$output" "shape [0, 3] -> [0, 5]"
    exits 1 sercat diff c.npy d.npy
    assert_contains "$output" "shape [0, 3] -> [0, 5]"
    succeeds sercat diff d.npy e.npy
    exits 1 sercat diff --strict d.npy e.npy
    assert_contains "$output" "type {f0: int32, f1: float32} -> {f0: int32, f1: float64}"
    echo '[]' >empty.json
    succeeds sercat diff a.npy empty.json
}

@test "a complex number differs from a typed pair, but not from a pair in text" {
    python os <<'PYTHON'
np.save("complex", [1 + 2j, 3 + 4j])
np.save("pairs", [[1.0, 2], [3, 4]])
PYTHON
    exits 1 sercat diff complex.npy pairs.npy
    assert_contains "$output" "type complex[float64] -> float64"
    echo '[[1, 2], [3, 4]]' >pairs.json
    succeeds sercat diff complex.npy pairs.json
}

@test "only --strict tells zeros of opposite sign apart" {
    python os <<'PYTHON'
np.savez("plus", v=np.zeros(600, "f4"), x=0.0)
np.savez("minus", v=np.where(np.arange(600) == 550, -0.0, 0).astype("f4"), x=-0.0)
PYTHON
    succeeds sercat diff plus.npz minus.npz
    succeeds sercat diff --strict --atol 1e-9 plus.npz minus.npz
    exits 1 sercat diff --strict plus.npz minus.npz
    assert_contains "$output" "[550]: 0.0 -> -0.0" ".x: 0.0 -> -0.0"
}

@test "an array of rank 0 is a dataset, from a pickle as from NPZ" {
    needs_plugin hdf5
    python h5py <<'PYTHON'
import pickle
values = {"step": np.array(7, "i2"), "w": np.ones(2)}
np.savez("in.npz", **values)
pickle.dump({**values, "rate": np.float64(0.5)}, open("in.pkl", "wb"))
PYTHON
    sercat convert in.npz npz.h5
    sercat convert in.pkl pkl.h5
    python h5py <<'PYTHON'
for name in "npz.h5", "pkl.h5":
    step = h5py.File(name)["step"]
    assert step.shape == () and step.dtype == "i2" and step[()] == 7
assert h5py.File("pkl.h5").attrs["rate"] == 0.5
PYTHON
}

@test "memory does not grow with the number of members of a ZIP archive" {
    needs_plain_build
    needs_plugin hdf5 zarr
    with_arrays <<'PYTHON'
np.savez("in.npz", *[np.ones(1 << 14, "f4")] * 800)
sercat("convert", "in.npz", "in.pt")
assert peak_megabytes("convert", "in.pt", "out.safetensors") < 35
PYTHON
}
