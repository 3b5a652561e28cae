#include "encodings/header.h"

#include <inttypes.h>
#include <stdlib.h>

bool header_get_sizes(const sercat_node *list, uint64_t sizes[SERCAT_MAX_RANK], size_t *count)
{
    if (!list || node_kind(list) != SERCAT_LIST || node_count(list) > SERCAT_MAX_RANK)
        return false;
    *count = 0;
    for (struct cursor cursor = cursor_start(list); cursor_next(&cursor);) {
        if (!node_get_unsigned(cursor.item, &sizes[(*count)++]))
            return false;
    }
    return true;
}

static int compare_extents(const void *left_extent, const void *right_extent)
{
    const struct extent *left = left_extent;
    const struct extent *right = right_extent;

    if (left->offset != right->offset)
        return left->offset < right->offset ? -1 : 1;
    return (left->nbytes > right->nbytes) - (left->nbytes < right->nbytes);
}

bool header_check_extents(sercat_context *context, struct text file, uint64_t start,
                          uint64_t alignment, struct extent *extents, size_t count)
{
    uint64_t end = start;

    qsort(extents, count, sizeof *extents, compare_extents);
    for (size_t i = 0; i < count; i++) {
        const struct extent *extent = &extents[i];
        struct path path = path_member(NULL, extent->name);

        if (extent->offset < end || extent->offset - end >= alignment)
            return path_report(context, SERCAT_INVALID, file.bytes + extent->offset, &path, "%s",
                               extent->offset < end ? "this array overlaps another"
                                                    : "there is a gap before this array");
        if (extent->nbytes != UNKNOWN_NBYTES)
            end = extent->offset + extent->nbytes;
        else
            end = i + 1 < count ? extent[1].offset : file.nbytes;
    }

    uint64_t padded_end = (end + alignment - 1) & -alignment;
    if (file.nbytes > padded_end)
        return sercat_report(context, SERCAT_INVALID, file.bytes + end, NULL,
                             "%" PRIu64 " bytes follow the last array", file.nbytes - padded_end);
    return file.nbytes == end || file.nbytes == padded_end ||
           sercat_report(context, SERCAT_INVALID, file.bytes + end, NULL,
                         "the file ends inside its last padding");
}
