/* cat --entries. */
#include "tensor/entries.h"
#include "cli/report/report.h"
#include "encodings/json/json.h"
#include "tensor/tensor.h"

#define SLICE_NENTRIES 32768

struct entry_listing {
    const struct entries *entries;
    struct settings settings;
};

static void write_coordinate(sercat_output *output, uint64_t coordinate, bool quote_big)
{
    bool is_quoted = quote_big && coordinate > NUMBER_MAX_SAFE_INTEGER;
    char *next = output_reserve(output, NUMBER_MAX_NBYTES + strlen("\"\","));

    if (is_quoted)
        *next++ = '"';
    next = number_format_unsigned(next, coordinate);
    if (is_quoted)
        *next++ = '"';
    *next++ = ',';
    output->next = next;
}

static void write_slice(sercat_output *output, uint64_t first, uint64_t end, const void *state)
{
    const struct entry_listing *listing = state;
    size_t rank = listing->entries->tensor->descriptor.rank;
    struct entry entry = entry_start(listing->entries, first);

    for (uint64_t i = first; i < end && output->error_number == 0 && entry_next(&entry); i++) {
        output_byte(output, '[');
        for (size_t axis = 0; axis < rank; axis++)
            write_coordinate(output, entry.coordinates[axis], listing->settings.quote_big);
        json_write_plain(entry_value(&entry), &listing->settings, output);
        output_string(output, "]\n");
    }
}

/* An array is walked as a dense tensor, even if Binsparse has no type for its items. */
static const struct tensor *tensor_over(sercat_context *context, const struct found *found)
{
    if (find_is_tensor(found->node))
        return find_tensor(context, found->node, found->path);
    const sercat_array *array = find_array(context, found->node);
    return array ? tensor_over_array(context, array, found->path) : NULL;
}

bool entries_write(sercat_context *context, const sercat_node *view, const struct path *path,
                   sercat_output *output)
{
    struct entry_listing listing = {.settings = context->settings};
    struct found found;

    if (!find_only(context, view, path, &found))
        return false;
    const struct tensor *tensor = tensor_over(context, &found);
    listing.entries = tensor ? entries_of(context, tensor) : NULL;
    if (!listing.entries)
        return false;
    listing.settings.compact = true;
    output_in_parallel(output, listing.entries->nentries, SLICE_NENTRIES, write_slice, &listing);
    return true;
}
