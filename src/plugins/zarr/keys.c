/* The names of an array's chunks, and which of them exist. */
#include "zarr_plugin.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum key_match {
    KEY_NONE,
    KEY_PARTIAL, /* a directory of chunks */
    KEY_WHOLE
};

static uint64_t grid_extent(const struct zarr_array *array, size_t axis)
{
    return array->shape[axis] > 0 ? (array->shape[axis] - 1) / array->chain.shape[axis] + 1 : 0;
}

/* Finds a chunk's place in the grid, in row-major order. Zarr ignores chunks beyond the shape. */
static enum key_match match_key(const struct zarr_array *array, const char *key, uint64_t *place)
{
    *place = 0;
    if (array->keys.begins_with_c && *key++ != 'c')
        return KEY_NONE;
    if (array->storage.rank == 0)
        return text_is(key, array->keys.begins_with_c ? "" : "0") ? KEY_WHOLE : KEY_NONE;
    for (size_t axis = 0; axis < array->storage.rank; axis++) {
        char *end;

        if (*key == '\0')
            return array->keys.separator == '/' ? KEY_PARTIAL : KEY_NONE;
        if ((axis > 0 || array->keys.begins_with_c) && *key++ != array->keys.separator)
            return KEY_NONE;
        if (!isdigit((unsigned char)*key) || (*key == '0' && isdigit((unsigned char)key[1])))
            return KEY_NONE;

        uint64_t index = strtoull(key, &end, 10);
        if (index >= grid_extent(array, axis))
            return KEY_NONE;
        *place = *place * grid_extent(array, axis) + index;
        key = end;
    }
    return *key == '\0' ? KEY_WHOLE : KEY_NONE;
}

void keys_locate(const struct zarr_array *array, uint64_t place, uint64_t *origin)
{
    /* An array that has a chunk is not empty, so no extent is 0. */
    for (size_t axis = array->storage.rank; axis-- > 0;) {
        uint64_t extent = (array->shape[axis] - 1) / array->chain.shape[axis] + 1;

        origin[axis] = place % extent * array->chain.shape[axis];
        place /= extent;
    }
}

const char *keys_spell(sercat_context *context, struct key_style style, size_t rank,
                       const uint64_t *chunks, const uint64_t *origin)
{
    char key[MAX_RANK * sizeof ".18446744073709551615"] = "c";
    char *end = key + 1;

    if (rank == 0)
        return style.begins_with_c ? "c" : "0";
    for (size_t axis = 0; axis < rank; axis++)
        end += sprintf(end, "%c%" PRIu64, style.separator, origin[axis] / chunks[axis]);
    return text_format(context, "%s", style.begins_with_c ? key : key + 2);
}

static bool note_chunk(sercat_context *context, struct zarr_array *array, uint64_t place)
{
    if (array->nchunks == array->capacity) {
        struct stored_chunk *chunks =
            reallocarray(array->chunks, 2 * array->capacity + 1, sizeof *chunks);

        if (!chunks)
            return sercat_report(context, SERCAT_SYSTEM, NULL, NULL, "out of memory");
        array->chunks = chunks;
        array->capacity = 2 * array->capacity + 1;
    }
    array->chunks[array->nchunks++] = (struct stored_chunk){.place = place};
    return true;
}

/* prefix is empty, or the key of a directory of chunks. */
static bool list_directory(sercat_context *context, struct zarr_array *array, const char *prefix)
{
    const sercat_input *directory = array->node.directory;
    uint64_t place;

    if (*prefix)
        directory = sercat_input_open(context, directory, prefix);

    const char *const *names = directory ? sercat_input_list(context, directory) : NULL;
    for (; names && *names; names++) {
        const char *key = *prefix ? text_format(context, "%s/%s", prefix, *names) : *names;

        if (array->may_be_nested && array->nchunks == 0 && key[strspn(key, "0123456789")] == '\0')
            array->keys.separator = '/';

        enum key_match match = match_key(array, key, &place);

        if (match == KEY_NONE)
            warn_of_stray(context, &array->node, key);
        if ((match == KEY_PARTIAL && !list_directory(context, array, key)) ||
            (match == KEY_WHOLE && !note_chunk(context, array, place)))
            return false;
    }
    return names != NULL;
}

static int compare_places(const void *left, const void *right)
{
    uint64_t left_place = ((const struct stored_chunk *)left)->place;
    uint64_t right_place = ((const struct stored_chunk *)right)->place;

    return (left_place > right_place) - (left_place < right_place);
}

bool keys_list(sercat_context *context, struct zarr_array *array)
{
    if (array->is_listed)
        return true;
    array->nchunks = 0;
    array->is_listed = list_directory(context, array, "");
    if (array->nchunks > 0)
        qsort(array->chunks, array->nchunks, sizeof *array->chunks, compare_places);
    return array->is_listed;
}

size_t keys_find(const struct zarr_array *array, const uint64_t *index)
{
    uint64_t place = 0;
    size_t low = 0;

    for (size_t axis = 0; axis < array->storage.rank; axis++)
        place = place * grid_extent(array, axis) + index[axis] / array->chain.shape[axis];
    for (size_t high = array->nchunks; low < high;) {
        size_t middle = low + (high - low) / 2;

        if (array->chunks[middle].place < place)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool keys_count(sercat_context *context, const sercat_storage *storage, uint64_t *nstored,
                uint64_t *nchunks)
{
    struct zarr_array *array = ((const struct zarr_details *)storage->details)->array;
    uint64_t grid[MAX_RANK];

    for (size_t axis = 0; axis < array->storage.rank; axis++)
        grid[axis] = grid_extent(array, axis);
    if (!keys_list(context, array))
        return false;
    *nstored = array->nchunks;
    *nchunks = sercat_shape_product(array->storage.rank, grid, 1);
    return true;
}
