#!/usr/bin/env bats
# HDF5, with h5py as the judge.
# shellcheck disable=SC2154,SC2016

load helpers

# h5py: runs the standard input as Python, with h5py and with NumPy as np.
h5py() {
    "$PYTHON" -W ignore -c "import h5py, numpy as np"$'\n'"$(cat)"
}

# shows FILE: the view is the standard input, without its line ends.
shows() {
    exits 0 sercat cat -c "$1"
    assert_output "$(tr -d '\n')"
}

# keeps FILE: h5py finds the same members, types, layout and values after a conversion.
keeps() {
    exits 0 sercat convert "$1" out.h5
    h5py <<PYTHON
def value(item, file):
    if isinstance(item, h5py.RegionReference):
        return file[item].name, file[item][item].tolist()
    if isinstance(item, h5py.Reference):
        return file[item].name if item else None
    if isinstance(item, (np.ndarray, np.generic)):
        return value(item.tolist(), file)
    return [value(part, file) for part in item] if isinstance(item, (list, tuple)) else repr(item)

def structure(item, outer=()):
    found = {"@" + name: (item.attrs.get_id(name).dtype, item.attrs.get_id(name).shape,
                          value(item.attrs[name], item.file)) for name in item.attrs}
    if isinstance(item, h5py.Dataset):
        kind = item.dtype.newbyteorder("=") if h5py.check_enum_dtype(item.dtype) else item.dtype
        found[""] = (repr(kind), item.dtype.metadata, item.shape, item.maxshape, item.chunks,
                     item.compression, item.compression_opts, item.shuffle, item.fletcher32,
                     value(item[()], item.file), h5py.h5o.get_info(item.id).rc,
                     item.dtype.kind in "iuf" and repr(item.fillvalue))
    elif isinstance(item, h5py.Datatype):
        found[""] = item.dtype
    elif item not in outer:
        for name in item:
            link = item.get(name, getlink=True)
            found[name] = structure(item[name], (*outer, item)) if isinstance(link, h5py.HardLink) else repr(link)
    return found

new, old = (structure(h5py.File(name)["/"]) for name in ("out.h5", "$1"))
for name in {*new, *old}:
    assert new.get(name) == old.get(name), (name, new.get(name), old.get(name))
PYTHON
}

@test "datasets and attributes of every kind are read, in the order of their creation" {
    needs_plugin hdf5
    h5py <<'PYTHON'
with h5py.File("in.h5", "w", track_order=True, userblock_size=512) as file:
    file.attrs["text"] = "é"
    file.attrs["fixed"] = np.bytes_("full")
    file.attrs["empty"] = h5py.Empty("f4")
    file["swapped"] = np.arange(4, dtype=">i2").reshape(2, 2)
    file["swapped"].attrs["unit"] = "m"
    file["half"] = np.float16(1.5)
    file["flags"] = [True, False]
    file["complex"] = np.array([1 - 2j], ">c8")
    file["names"] = [["a", "bc"]]
    file["records"] = np.array([(1, 0.5, [2, 3])], [("a", ">u4"), ("h", "f2"), ("v", "i1", 2)])
    file.create_dataset("colours", data=[7], dtype=h5py.enum_dtype({"red": 7}, ">i2"))
    file.create_dataset("packed", data=[5, 6, 7], chunks=(2,), compression="gzip", shuffle=True)
    file.create_dataset("unwritten", (2,), "i1", fillvalue=9)
    file["link"] = h5py.SoftLink("/half")
    file["type"] = np.dtype("i4")
PYTHON
    succeeds sercat cat -c in.h5
    assert_output "$(tr -d '\n' <<'JSON'
{"text":"é","fixed":"full","empty":null,"swapped":[[0,1],[2,3]],"swapped@unit":"m","half":1.5,
"flags":[true,false],"complex":[[1.0,-2.0]],"names":[["a","bc"]],
"records":[{"a":1,"h":0.5,"v":[2,3]}],"colours":[7],"packed":[5,6,7],"unwritten":[9,9],"link":1.5}
JSON
    )"
    local view=$output
    keeps in.h5
    succeeds sercat cat -c out.h5
    assert_output "$view"
}

@test "text, dates, sequences and bit fields are read and kept, also in records" {
    needs_plugin hdf5
    h5py <<'PYTHON'
with h5py.File("in.h5", "w", track_order=True) as file:
    file.attrs["codes"] = np.array([b"a", b"bc"])
    file["log"] = np.array([("é", b"ok", [[1, 2], [3, 4]])],
                           [("name", h5py.string_dtype()), ("state", "S4"), ("m", ">i2", (2, 2))])
    file.create_dataset("ragged", (2,), h5py.vlen_dtype("i4"))[0] = [1, 2]
    file["title"] = "scalar"
    days = np.array(["2024-02-29", "-0001-12-31", "NaT"], "M8[D]")
    file["days"] = days.astype(h5py.opaque_dtype(days.dtype))
    file["none"] = np.empty((2, 0), "S3")
    file.create_dataset("phase", data=[1, 9], dtype=h5py.enum_dtype({"solid": 1, "gas": 2}, "u1"))
    file.create_dataset("table", (1,), [("x", "i2"), ("y", "f4")], maxshape=(None,))
    for name, flags in ("flags", [0, 1]), ("mask", [0, 128]):
        kind = h5py.h5t.create(h5py.h5t.COMPOUND, 1)
        kind.insert(b"f", 0, h5py.h5t.STD_B8LE)
        dataset = h5py.h5d.create(file.id, name.encode(), kind, h5py.h5s.create_simple((2,)))
        dataset.write(h5py.h5s.ALL, h5py.h5s.ALL, np.array(flags, "u1"), kind)
PYTHON
    shows in.h5 <<'JSON'
{"codes":["a","bc"],"log":[{"name":"é","state":"ok","m":[[1,2],[3,4]]}],"ragged":[[1,2],[]],
"title":"scalar","days":["2024-02-29","-001-12-31","NaT"],"none":[[],[]],"phase":[1,9],
"table":[{"x":0,"y":0.0}],"flags":[{"f":false},{"f":true}],"mask":[{"f":0},{"f":128}]}
JSON
    keeps in.h5
    h5py <<<'assert h5py.File("out.h5")["mask"].id.get_type().get_member_class(0) == h5py.h5t.BITFIELD'
}

@test "links, references and dimension scales are shown and kept" {
    needs_plugin hdf5
    h5py <<'PYTHON'
with h5py.File("in.h5", "w", track_order=True) as file:
    file["refs"] = np.array([h5py.Reference()] * 2, h5py.ref_dtype)
    file["g/x"], file["g/y"] = [10, 20, 30], [1, 2, 3]
    file["g/x"].make_scale()
    file["g/y"].dims[0].attach_scale(file["g/x"])
    file["refs"][0] = file["g/y"].ref
    file["g"].attrs["part"] = file["g/y"].regionref[1:]
    file["g/up"], file["again"] = file, file["g/y"]
    file["soft"], file["gone"] = h5py.SoftLink("g/y"), h5py.SoftLink("/nowhere")
    file["far"] = h5py.ExternalLink("other.h5", "/x")
PYTHON
    shows in.h5 <<'JSON'
{"refs":[{"$ref":".g.y"},null],"g":{"part":{"dataset":{"$ref":".g.y"},"points":[],
"blocks":[[[1],[2]]]},"x":[10,20,30],"x@CLASS":"DIMENSION_SCALE","x@NAME":"","y":[1,2,3],
"up":{"$ref":"."}},"again":[1,2,3],"soft":[1,2,3],"gone":{"$link":"/nowhere"},"far":{"$link":"other.h5:/x"}}
JSON
    keeps in.h5
    refuses "outside --path; --lossy allows it (at .g.up)" sercat convert in.h5 part.h5 --path .g
    exits 0 sercat convert in.h5 part.h5 --path .g --lossy
    h5py <<'PYTHON'
file = h5py.File("part.h5")
assert list(file) == ["x", "y"] and file["y"].dims[0][0] == file["x"]
assert file[file.attrs["part"]] == file["y"]
PYTHON
}

@test "load-params cannot give a link other values than its target" {
    needs_plugin hdf5
    h5py <<'PYTHON'
with h5py.File("tied.h5", "w") as file:
    file["a"] = [1, 2]
    file["b"] = file["a"]
PYTHON
    succeeds sercat load-params tied.h5 - out.h5 <<<'{"a": [3, 4], "b": [3, 4]}'
    h5py <<<'file = h5py.File("out.h5"); assert file["a"] == file["b"] and list(file["b"]) == [3, 4]'
    refuses "a link to /a" sercat load-params tied.h5 - out.h5 <<<'{"a": [3, 4], "b": [5, 6]}'
}

@test "a dataset that --path selects stays a dataset, with its attributes" {
    needs_plugin hdf5
    h5py <<'PYTHON'
with h5py.File("in.h5", "w") as file:
    file["bare"], file["w"] = [1, 2], [3, 4]
    file["w"].attrs["unit"] = "m"
    file.attrs["w"] = "an attribute of the same name"
PYTHON
    succeeds sercat convert in.h5 bare.h5 --path .bare
    shows bare.h5 <<<'[1,2]'
    succeeds sercat convert in.h5 w.h5 --path '."w#2"'
    h5py <<<'assert h5py.File("w.h5")["w"].attrs["unit"] == "m" and h5py.File("bare.h5")["$value"].shape == (2,)'
    keeps in.h5
}

@test "large datasets keep their chunks, filters and fill value, on any number of threads" {
    needs_plugin hdf5
    h5py <<'PYTHON'
values = np.arange(1500 * 901, dtype="f4").reshape(1500, 901) % 977
np.save("values.npy", values)
with h5py.File("in.h5", "w") as file:
    file.create_dataset("gzip", data=values, chunks=(64, 100), compression=1, shuffle=True, fletcher32=True)
    file.create_dataset("swapped", data=values[:30].astype(">f8"), compression="gzip")
    file.create_dataset("holes", (9000,), "i4", chunks=(50,), compression="gzip", fillvalue=-1)[70] = 5
with h5py.File("virtual.h5", "w") as file:
    file["source"] = values
    layout = h5py.VirtualLayout(values.shape, "f4")
    layout[:] = h5py.VirtualSource(".", "source", values.shape)
    file.create_virtual_dataset("gzip", layout)
PYTHON
    for threads in 1 3; do
        succeeds sercat convert in.h5 $threads.h5 --threads $threads
    done
    cmp 1.h5 3.h5
    for file in in.h5 virtual.h5; do
        succeeds sercat convert $file out.npy --path .gzip
        cmp out.npy values.npy
    done
    succeeds sercat convert in.h5 plain.h5 --compress 0
    h5py <<'PYTHON'
old, new, plain = (h5py.File(name) for name in ("in.h5", "1.h5", "plain.h5"))
for name in old:
    for key in "dtype chunks compression compression_opts shuffle fletcher32 fillvalue".split():
        assert getattr(new[name], key) == getattr(old[name], key), (name, key)
    assert np.array_equal(new[name], old[name]) and np.array_equal(plain[name], old[name])
    assert plain[name].compression is None
PYTHON
}

@test "LZF is read and written" {
    needs_plugin hdf5
    needs_library liblzf
    h5py <<'PYTHON'
with h5py.File("in.h5", "w") as file:
    file.create_dataset("small", data=[7] * 99, compression="lzf")
    file.create_dataset("large", data=np.arange(9000) // 100, compression="lzf", shuffle=True)
PYTHON
    succeeds sercat cat in.h5 --path '.large[-1]'
    assert_output 89
    keeps in.h5
}

@test "LZO is read, and becomes deflate" {
    needs_plugin hdf5
    needs_library lzo2
    h5py <<'PYTHON'
with h5py.File("in.h5", "w") as file:
    x = file.create_dataset("x", (5,), "u1", chunks=(5,), compression=305, allow_unknown_filter=True)
    # A run of five literal bytes, and the mark of the end.
    x.id.write_direct_chunk((0,), bytes([17 + 5, 3, 1, 4, 1, 5, 17, 0, 0]))
PYTHON
    succeeds sercat cat -c in.h5
    assert_output '{"x":[3,1,4,1,5]}'
    succeeds sercat convert in.h5 out.h5
    h5py <<'PYTHON'
x = h5py.File("out.h5")["x"]
assert x.compression == "gzip" and list(x) == [3, 1, 4, 1, 5]
PYTHON
}

@test "a damaged chunk is found when it is read, and only then" {
    needs_plugin hdf5
    h5py <<'PYTHON'
with h5py.File("in.h5", "w") as file:
    file["small"] = 1
    dataset = file.create_dataset("large", data=np.arange(9000), chunks=(900,), compression="gzip")
    dataset.id.write_direct_chunk((900,), b"not deflate")
PYTHON
    succeeds sercat cat in.h5 --path .small
    refuses "damaged" sercat convert in.h5 out.h5
    assert_contains "$stderr" "(at .large)"
    [[ ! -e out.h5 ]]
    exits 1 sercat validate in.h5
}

@test "nothing leads to another file, and one unread member hides no other" {
    needs_plugin hdf5
    h5py <<'PYTHON'
with h5py.File("other.h5", "w") as file:
    file["x"] = [1]
with h5py.File("in.h5", "w", track_order=True) as file:
    file["w"] = [1, 2]
    file["a"], file["b"] = h5py.SoftLink("/b"), h5py.ExternalLink("other.h5", "x")
    file.create_dataset("storage", (4,), "u1", external=[("other.h5", 0, 4)])
    for name, source in ("far", ("other.h5", "x")), ("near", (".", "b")):
        layout = h5py.VirtualLayout((1,), "i8")
        layout[:] = h5py.VirtualSource(*source, (1,))
        file.create_virtual_dataset(name, layout)
    file.create_dataset("filter", (4,), "u1", compression=31999, allow_unknown_filter=True)
PYTHON
    shows in.h5 <<'JSON'
{"w":[1,2],"a":{"$link":"/b"},"b":{"$link":"other.h5:x"},
"storage":{"$unread":"its data is in an external file"},
"far":{"$unread":"a virtual dataset whose data is in another file"},
"near":{"$unread":"a virtual dataset whose source is not in the file"},
"filter":{"$unread":"there is no decoder for filter 31999"}}
JSON
    assert_contains "$stderr" "warning: not read: there is no decoder for filter 31999 (at .filter)"
    exits 2 sercat validate --json in.h5
    assert_contains "$output" '"valid":null'
    exits 2 sercat convert in.h5 out.h5
    exits 0 sercat convert in.h5 out.npy --path .w
    exits 0 sercat convert in.h5 out.h5 --lossy
    h5py <<<'assert list(h5py.File("out.h5")["w"]) == [1, 2]'
}

@test "a tensor whose array is in another file is an error" {
    needs_plugin hdf5
    echo '[1, 2]' >in.json
    succeeds sercat convert in.json in.h5
    h5py <<'PYTHON'
with h5py.File("in.h5", "a") as file:
    del file["values"]
    file["values"] = h5py.ExternalLink("other.h5", "values")
PYTHON
    refuses "values is a dangling or external link" sercat cat in.h5
}

@test "a file that is open for SWMR is read as far as it is flushed" {
    needs_plugin hdf5
    h5py <<'PYTHON'
import shutil
with h5py.File("open.h5", "w", libver="latest") as file:
    loss = file.create_dataset("loss", (0,), "i4", maxshape=(None,), chunks=(1,))
    file.swmr_mode = True
    loss.resize((3,))
    loss[:] = [3, 2, 1]
    loss.flush()
    shutil.copy("open.h5", "in.h5")
PYTHON
    shows in.h5 <<<'{"loss":[3,2,1]}'
    assert_contains "$stderr" "has not closed it"
}

@test "a dataset from a newer libhdf5 is called that" {
    needs_plugin hdf5
    h5py <<'PYTHON'
with h5py.File("whole.h5", "w") as file:
    file["new"] = [5]
    offset = file["new"].id.get_offset()
whole = open("whole.h5", "rb").read()
layout = b"\1" + offset.to_bytes(8, "little")
open("in.h5", "wb").write(whole.replace(b"\3" + layout, b"\x09" + layout))
PYTHON
    exits 0 sercat cat in.h5
    assert_contains "$output" '"$unread"' "newer than this libhdf5"
}

@test "the conventions of Keras, NetCDF and MATLAB are followed or named" {
    needs_plugin hdf5
    h5py <<'PYTHON'
with h5py.File("keras.h5", "w") as file:
    file["w"] = np.array([0x3FC0, 0xC000], "<u2").view("V2")
    file["w"].attrs["dtype"] = "bfloat16"
with h5py.File("packed.nc", "w") as file:
    file["t"] = [625]
    file["t"].attrs["scale_factor"] = 0.01
h5py.File("in.mat", "w", userblock_size=512).close()
open("in.mat", "r+b").write(b"MATLAB 7.3 MAT-file")
PYTHON
    shows keras.h5 <<<'{"w":[1.5,-2.0],"w@dtype":"bfloat16"}'
    keeps keras.h5
    shows packed.nc <<<'{"t":[625],"t@scale_factor":0.01}'
    assert_contains "$stderr" "multiply them by scale_factor"
    exits 0 sercat convert in.mat out.mat
    assert_contains "$stderr" "MATLAB reverses the axes"
    cmp -n 512 in.mat out.mat
}

@test "text that JSON in an attribute cannot hold is refused by its path" {
    needs_plugin hdf5
    printf '{"v":[{"s":"\xff"}]}' >in.json
    refuses "HDF5 cannot hold text that is not UTF-8" sercat convert in.json out.h5
    assert_contains "$stderr" "(at .v[0].s)"
}

@test "compressed HDF5 holds arrays whose chunks end within any axis" {
    needs_plugin hdf5
    for shape in 1 131072 131073 3,140000 700,500 2,3,140000 2,300,500 5,200,300; do
        h5py <<<"np.save('in.npy', np.arange(float(np.prod(($shape)))).reshape($shape))"
        succeeds sercat convert in.npy out.h5 --compress 1
        succeeds sercat diff in.npy out.h5
        h5py <<<'assert np.array_equal(h5py.File("out.h5")["values"][:].ravel(), np.load("in.npy").ravel())'
    done
}

@test "link bombs and claimed sizes are refused" {
    needs_plugin hdf5
    h5py <<'PYTHON'
with h5py.File("bomb.h5", "w", libver="latest") as file:
    for _ in range(40):
        file["b"] = file.create_group("a")
        file = file["a"]
with h5py.File("claim.h5", "w") as file:
    file.create_dataset("x", (2**50,), "f8")
PYTHON
    refuses "too many times" sercat cat bomb.h5
    refuses "--max-size" sercat cat claim.h5
}

@test "damage that crashes or stalls libhdf5 is an ordinary fault" {
    needs_plugin hdf5
    h5py <<'PYTHON'
with h5py.File("whole.h5", "w") as file:
    file.attrs["text"] = "precious"
whole = open("whole.h5", "rb").read()
open("cut.h5", "wb").write(whole[:-100])
heap = whole.index(b"GCOL")
reference = whole.index(heap.to_bytes(8, "little") + b"\1\0\0\0")
def damage(name, offset, patch):
    open(name, "wb").write(whole[:offset] + patch + whole[offset + len(patch):])
damage("index.h5", reference + 8, b"\xff\xff\xff\x7f")  # an object far outside the heap
damage("loop.h5", heap + 16, bytes(16))                 # free space of no size
PYTHON
    for file in cut index loop; do
        refuses "the HDF5 file is damaged" sercat cat $file.h5
    done
    exits 1 sercat validate index.h5
}

@test "the temporary file goes to TMPDIR and leaves nothing there" {
    needs_plugin hdf5
    echo '[1]' >in.json
    TMPDIR=scratch refuses "scratch (TMPDIR): No such file" sercat convert in.json out.h5
    mkdir scratch
    TMPDIR=scratch succeeds sercat convert in.json out.h5
    rmdir scratch
}
