/* How many chunks of its arrays a store holds. A chunk that is missing reads as the fill value. */
#include "cli/info/info.h"

#include "sercat/container.h"

#include <inttypes.h>

struct chunk_census {
    sercat_context *context;
    struct chunk_count **end; /* of the list */
};

static bool count_below(struct chunk_census *census, const sercat_node *node,
                        const struct path *path)
{
    const sercat_storage *storage = sercat_storage_of(node);

    if (storage && storage->count_chunks) {
        struct chunk_count *count = *census->end = sercat_allocate(census->context, sizeof *count);
        census->end = &count->next;
        count->path = path_string(census->context, path);
        return storage->count_chunks(census->context, storage, &count->nstored, &count->nchunks);
    }
    if (!node_has(node, NODE_GROUP) || !node_has_nodes(node))
        return true;
    for (struct cursor cursor = cursor_start(node); cursor_next(&cursor);) {
        struct path member_path = path_item(path, &cursor);
        if (!count_below(census, cursor.item, &member_path))
            return false;
    }
    return true;
}

bool chunks_count(const struct archive *archive, struct chunk_count **counts)
{
    *counts = NULL;
    return count_below(&(struct chunk_census){archive->context, counts}, archive->view,
                       archive->path);
}

void chunks_write_lines(const struct chunk_count *counts, sercat_output *output)
{
    uint64_t ncomplete = 0;
    bool lacks_any = false;

    for (const struct chunk_count *count = counts; count; count = count->next) {
        if (count->nstored == count->nchunks) {
            ncomplete += count->nchunks;
            continue;
        }
        lacks_any = true;
        output_printf(output,
                      "%s: %" PRIu64 " of %" PRIu64 " chunks stored; the rest is the fill value\n",
                      count->path, count->nstored, count->nchunks);
    }
    if (counts && !lacks_any)
        output_printf(output, "%" PRIu64 " of %" PRIu64 " chunks stored\n", ncomplete, ncomplete);
}

void chunks_write_json(const struct chunk_count *counts, struct report *report)
{
    if (!counts)
        return;
    report_begin_list(report, "chunks");
    for (const struct chunk_count *count = counts; count; count = count->next) {
        report_begin_record(report, NULL);
        report_string(report, "path", count->path);
        report_count(report, "stored", count->nstored);
        report_count(report, "count", count->nchunks);
        report_end(report);
    }
    report_end(report);
}
