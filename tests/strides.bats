#!/usr/bin/env bats
# Arrays whose items are not stored in row order: in column order, permuted, or with gaps.

load helpers

@test "an array in column order is written by rows, whatever its shape and the size of its items" {
    needs_plugin hdf5
    with_arrays <<'PYTHON'
random = np.random.default_rng(1)
for dtype, shape in ("u1", (65, 130)), ("f2", (129, 7)), ("f4", (700, 801)), ("f8", (9, 1, 70)), ("c16", (20, 30)):
    m = (random.random(shape) * 250).astype(dtype)
    sercat("convert", save("in.pkl", np.asfortranarray(m)), "out.h5")
    assert_holds("out.h5", {"m": m}, (dtype, shape))
PYTHON
}

@test "a large array in column order gives the same bytes in a file, a pipe and a ZIP archive" {
    with_arrays <<'PYTHON'
import zipfile
def shell(command):
    subprocess.run(command, shell=True, check=True)
# With 12,217 columns the last tile is one column, which is used where it lies.
for shape in (6000, 2000), (400_000, 30), (4_000_000, 3), (30, 400_000), (200, 300, 200), (1030, 12_217), \
             (1030, 12_289):
    numbers = np.arange(np.prod(shape), dtype="u4")
    np.save("in.npy", np.asfortranarray(numbers.reshape(shape)))
    sercat("convert", "in.npy", "out.safetensors", "--threads", "3")
    assert open("out.safetensors", "rb").read().endswith(numbers.tobytes()), shape
    shell("sercat convert in.npy - --to safetensors | cmp - out.safetensors")
    for threads in "1", "3":
        sercat("convert", "in.npy", "out.pt", "--threads", threads)
        assert zipfile.ZipFile("out.pt").read("archive/data/0") == numbers.tobytes(), shape
shell("sercat convert in.npy - --to torch | cmp - out.pt")
shell("{ echo a; cat out.pt; echo b; } >expected")
shell("{ echo a; sercat convert in.npy - --to torch; echo b; } >shared && cmp shared expected")
shell("{ echo a; sercat convert in.npy - --to torch; echo b; } >>appended && cmp appended expected")
PYTHON
}

@test "a view of a tensor at any strides holds what NumPy says" {
    with_arrays <<'PYTHON'
import random, zipfile
random.seed(1)
def numbers(values):
    return b"(" + b"".join(b"J" + struct.pack("<i", value) for value in values) + b"t"
def random_view(nitems):
    shape = [random.choice([1, 2, 3, 7, 16, 17, 70, 300, 2100, 70_000]) for _ in range(random.randint(1, 4))]
    strides, step = [0] * len(shape), random.choice([1, 1, 1, 2, 5000])
    for axis in random.sample(range(len(shape)), len(shape)):
        strides[axis] = random.choice([step] * 8 + [0, 1])
        step *= shape[axis] + random.choice([0, 0, 0, 1, 40, 9000])
    room = nitems - 1 - sum((extent - 1) * stride for extent, stride in zip(shape, strides))
    fits = room >= 0 and np.prod(shape, dtype=float) < 1_500_000 and max(strides) < nitems
    return (random.randint(0, room), shape, strides) if fits else random_view(nitems)
# Only a large file is read in lines. A small one is used where it is mapped.
for storage, dtype, nbytes in (b"Byte", "u1", 9 << 20), (b"Short", "i2", 9 << 20), (b"Int", "i4", 9 << 20), \
                              (b"Long", "i8", 9 << 20), (b"ComplexDouble", "c16", 9 << 20), (b"Int", "i4", 2 << 20):
    base = np.frombuffer(random.randbytes(nbytes), dtype)
    views = [random_view(len(base)) for _ in range(60)]
    with zipfile.ZipFile("in.pt", "w") as archive:
        archive.writestr("m/data.pkl", b"\x80\2}" + b"".join(
            b"Vv%d\nctorch._utils\n_rebuild_tensor_v2\n((Vstorage\nctorch\n%sStorage\nV0\nVcpu\nI%d\ntQI%d\n%s%stRs"
            % (i, storage, len(base), offset, numbers(shape), numbers(strides))
            for i, (offset, shape, strides) in enumerate(views)) + b".")
        archive.writestr("m/data/0", base.tobytes())
    sercat("convert", "in.pt", "out.pt", "--threads", "3")
    for i, (offset, shape, strides) in enumerate(views):
        view = np.lib.stride_tricks.as_strided(base[offset:], shape, [each * base.itemsize for each in strides])
        assert zipfile.ZipFile("out.pt").read(f"archive/data/{i}") == view.tobytes(), (dtype, views[i])
PYTHON
}

@test "a tall array in column order is cast and edited in little memory" {
    needs_plain_build
    with_arrays <<'PYTHON'
numbers = np.arange(30_000_000, dtype="f4").reshape(-1, 3)
np.save("in.npy", np.asfortranarray(numbers))
assert peak_megabytes("convert", "in.npy", "out.safetensors", "--dtype", "float64") < 48
assert open("out.safetensors", "rb").read().endswith(numbers.astype("f8").tobytes())
assert peak_megabytes("set", "in.npy", "out.npy", *(f".[{i * 999_999}][1]=7" for i in range(11))) < 48
numbers[::999_999, 1] = 7
assert np.array_equal(np.load("out.npy"), numbers)
PYTHON
}

@test "diff across the two orders finds the same places in tiles as in rows" {
    with_arrays <<'PYTHON'
random = np.random.default_rng(1)
for dtype, shape, env in ("f8", (100, 50_000), None), ("c8", (40, 30, 4000), None), ("i2", (9, 50), TINY):
    old = random.integers(1, 100, shape).astype(dtype)
    new = old + (random.random(shape) < 200 / old.size).astype(dtype)
    np.save("new.npy", new)
    reports = []
    for order in "CF":
        np.save("old.npy", np.asarray(old, order=order))
        reports.append(json.loads(sercat("diff", "old.npy", "new.npy", "--json", "--all", status=1, env=env)))
        assert abs(reports[-1].pop("relative_norm") - np.linalg.norm(new - old) / np.linalg.norm(old)) < 1e-6
    assert reports[0] == reports[1], shape
    assert [each["at"][:len(shape)] for each in reports[1]["differences"]] == np.argwhere(old != new).tolist()
PYTHON
}
