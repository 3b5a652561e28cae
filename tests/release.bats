#!/usr/bin/env bats
# Files that release 0.1.0 wrote, and plugins that were written for its header.
# shellcheck disable=SC2154

load helpers

OLD=$FIXTURES/release-0.1.0

# build INCLUDE-DIRECTORY SOURCE OUTPUT
build() {
    cc -std=c11 -Wall -Werror -shared -fPIC -I"$1" -o "$3" "$2"
}

# shows FILE VIEW: the file is valid, and has the view that the release printed.
shows() {
    succeeds sercat cat "$OLD/$1"
    assert_output "$(<"$OLD/$2")"
    exits 0 sercat validate "$OLD/$1"
}

@test "HDF5 files of the release keep their view" {
    needs_plugin hdf5
    shows nested.h5 nested.plain.json
    shows checkpoint.h5 checkpoint.plain.json
    succeeds sercat diff "$OLD/checkpoint.h5" "$FIXTURES/cereal/checkpoint.json"
}

@test "a Zarr store of the release keeps its view" {
    needs_plugin zarr
    shows nested.zarr nested.plain.json
}

@test "an NPZ file of the release keeps its view" {
    shows tensor.npz tensor.plain.json
}

@test "a JSON checkpoint of the release equals its source" {
    succeeds sercat diff "$OLD/network.json" "$FIXTURES/spn/model1.spn"
}

@test "a declaration that the release inferred reads and writes its binary" {
    succeeds sercat diff --types "$OLD/checkpoint.types.json" "$FIXTURES"/cereal/checkpoint.{bin,json}
    succeeds sercat convert --types "$OLD/checkpoint.types.json" "$FIXTURES/cereal/checkpoint.json" out.bin
    cmp out.bin "$FIXTURES/cereal/checkpoint.bin"
}

@test "the released example works as it was built then, and built again" {
    printf '#series kelvin\n273.25\n4\n' >in.series
    echo '{"unit": "kelvin", "samples": [-1]}' >cold.json
    for include in "$OLD" "$SOURCE/src"; do
        build "$include" "$OLD/series.c" series.so
        succeeds sercat cat -c --plugin series.so in.series
        assert_output '{"unit":"kelvin","samples":[273.25,4.0]}'
        succeeds sercat convert --plugin series.so in.series out.json
        succeeds sercat convert --plugin series.so out.json out.series
        cmp in.series out.series
        exits 1 sercat validate --plugin series.so cold.json
    done
}

@test "a plugin of ABI 1 keeps a name that is now built in" {
    printf '#series kelvin\n4\n' >in.series
    sed 's/"series", SERCAT_ENCODING/"npz", SERCAT_ENCODING/' "$OLD/series.c" >npz.c
    build "$OLD" npz.c npz.so
    succeeds sercat cat -c --plugin npz.so --from npz in.series
    assert_output '{"unit":"kelvin","samples":[4.0]}'
}

@test "a plugin of ABI 1 gets float32 for float16, in a record too" {
    cat >raw.c <<'C'
#include <sercat/plugin.h>
static bool write_raw(sercat_context *context, const sercat_node *tree, sercat_output *output)
{
    const sercat_array *array = sercat_get_array(context, tree);
    const sercat_element *element = array->element;
    size_t nbytes;
    const void *data = sercat_array_data(context, array, &nbytes);

    sercat_write(output, data, nbytes);
    return (element->nfields ? element->fields[1].element : element)->type == SERCAT_TYPE_FLOAT32;
}
static const void *raw(void)
{
    static const sercat_encoding encoding = {.model = SERCAT_MODEL_ARRAY, .write = write_raw};
    return &encoding;
}
SERCAT_BEGIN_MANIFEST("Raw items")
SERCAT_EXPORT("raw", SERCAT_ENCODING, raw)
SERCAT_END_MANIFEST
C
    build "$OLD" raw.c raw.so
    "$PYTHON" - <<'PYTHON'
import numpy as np
matrix = np.asfortranarray([[1.5, -2], [65504, np.inf]], "f2")
records = np.array([(1, 0.5), (2, -3)], [("a", "u1"), ("b", "f2")])
np.save("matrix.npy", matrix), matrix.astype("f4").tofile("matrix.raw")
np.save("records.npy", records), records.astype([("a", "u1"), ("b", "f4")]).tofile("records.raw")
PYTHON
    for name in matrix records; do
        succeeds sercat convert --plugin raw.so $name.npy out --to raw
        cmp out $name.raw
    done
}
