/* NumPy's .npz: a ZIP archive of .npy files, each of which is a dataset. */
#include "base/thresholds.h"
#include "encodings/encodings.h"
#include "encodings/npy/npy.h"
#include "io/folder.h"
#include "io/zip.h"
#include "tree/blocks.h"
#include "tree/builder.h"

#include <fnmatch.h>

/* A smaller member is read at once. */
#define MIN_DEFERRED_NBYTES (16 << 10)
/* ZIP does not record it. This is what NumPy uses. */
#define USUAL_LEVEL 6

struct npz_member {
    const struct zip *zip;
    const struct zip_member *entry;
    struct npy_header header;
    struct zip_stream *stream; /* if it is compressed */
    sercat_array *stored; /* its items as they are stored, unless the stream gives them in order */
    const sercat_array *array; /* the same, behind check_stored() */
    bool has_begun;            /* whether the stream has been read from */
};

/* ---- Reading on demand ---- */

/* Inflates the items of a region from an axis on. first counts the steps of the earlier axes. */
static bool inflate_axis(sercat_context *context, const struct npz_member *member,
                         const sercat_region *region, size_t axis, uint64_t first, char **next)
{
    const sercat_storage *storage = &member->header.storage;
    size_t ninner = region->rank - axis - 1;
    size_t row_nbytes =
        sercat_shape_product(ninner, storage->shape + axis + 1, storage->element->nbytes);
    bool has_whole_rows =
        memcmp(region->shape + axis + 1, storage->shape + axis + 1, ninner * sizeof(uint64_t)) == 0;

    first = first * storage->shape[axis] + region->start[axis];
    if (has_whole_rows) {
        size_t nbytes = region->shape[axis] * row_nbytes;
        *next += nbytes;
        return zip_stream_read(context, member->stream, member->header.nbytes + first * row_nbytes,
                               nbytes, *next - nbytes);
    }
    for (uint64_t i = 0; i < region->shape[axis]; i++) {
        if (!inflate_axis(context, member, region, axis + 1, first + i, next))
            return false;
    }
    return true;
}

/*
 * The CRC of a compressed member comes last. A pass over all of it gets there, but whoever begins
 * with a slice may not, so then the member is checked first.
 */
static bool check_before_slice(sercat_context *context, struct npz_member *member,
                               const sercat_region *region)
{
    uint64_t nbytes = region_nitems(region) * member->header.storage.element->nbytes;
    bool is_slice = nbytes < member->entry->nbytes - member->header.nbytes &&
                    nbytes < thresholds.block_nbytes / 4;

    for (size_t axis = 0; axis < region->rank; axis++)
        is_slice |= region->start[axis] > 0;
    member->has_begun = member->has_begun || !is_slice ||
                        zip_stream_read(context, member->stream, member->entry->nbytes, 0, NULL);
    return member->has_begun;
}

/* A row in Fortran's order is spread over a compressed member, so all of that is inflated once. */
static bool check_stored(sercat_context *context, void *state)
{
    const struct npz_member *member = state;

    if (!member->stream)
        return zip_verify(context, member->zip, member->entry);
    const char *bytes = zip_stream_spool(context, member->stream);
    if (bytes)
        member->stored->data = bytes + member->header.nbytes;
    return bytes != NULL;
}

static bool read_region(sercat_context *context, void *state, const sercat_region *region,
                        void *items)
{
    struct npz_member *member = state;
    bool ok = member->array ? sercat_read_region(context, member->array, region, items)
                            : check_before_slice(context, member, region) &&
                                  inflate_axis(context, member, region, 0, 0, &(char *){items});

    return ok &&
           npy_finish_items(context, member->header.storage.element, items, region_nitems(region));
}

static bool add_deferred(sercat_builder *builder, struct npz_member *member)
{
    sercat_context *context = builder_context(builder);
    const sercat_storage *storage = &member->header.storage;
    const sercat_element *element = storage->element;
    const char *items = "";

    if (member->entry->method == ZIP_STORED) {
        items = zip_peek(context, member->zip, member->entry, SIZE_MAX).bytes;
        if (!items)
            return false;
        items += member->header.nbytes;
    } else {
        member->stream = zip_stream_new(context, member->zip, member->entry);
    }
    if (!member->stream || member->header.order == SERCAT_COLUMN_MAJOR) {
        member->stored =
            array_new(context, element, items, storage->rank, storage->shape, member->header.order);
        if (!member->stored)
            return false;
        member->array = array_guard(context, member->stored, check_stored, member);
    }
    if (member->array && element_is_scalar(element->type) &&
        element->type != SERCAT_TYPE_LONGDOUBLE && sercat_can_pack(element) &&
        !element->is_big_endian)
        sercat_add_deferred(builder, member->array);
    else
        sercat_add_deferred_items(builder, element, storage->rank, storage->shape,
                                  &(sercat_region_source){read_region, member, NULL});
    return true;
}

/* ---- Members ---- */

static bool read_header(sercat_context *context, struct npz_member *member)
{
    struct text start = zip_peek(context, member->zip, member->entry, NPY_PREFIX_NBYTES);

    if (start.bytes && text_starts_with(start, NPY_MAGIC))
        start = zip_peek(context, member->zip, member->entry, npy_measure_header(start));
    if (!start.bytes)
        return false;

    size_t first_problem = context->nproblems;
    bool ok = npy_read_header(context, start, member->entry->nbytes, &member->header);
    context_name_part(context, first_problem, member->entry->name);
    if (member->entry->method == ZIP_DEFLATED) {
        member->header.storage.codec = "deflate";
        member->header.storage.level = USUAL_LEVEL;
    }
    return ok;
}

/* NULL on failure. */
static const sercat_node *read_value(sercat_context *context, struct npz_member *member)
{
    const sercat_storage *storage = &member->header.storage;
    sercat_builder *builder = sercat_builder_new(context);

    if (storage->element && storage->rank > 0 &&
        member->entry->nbytes - member->header.nbytes >= MIN_DEFERRED_NBYTES)
        return add_deferred(builder, member) ? sercat_builder_finish(builder) : NULL;

    const sercat_input *input = zip_open(context, member->zip, member->entry);
    size_t first_problem = context->nproblems;
    bool ok = input && npy_add_array(builder, &member->header, input->content);
    context_name_part(context, first_problem, member->entry->name);
    return ok ? sercat_builder_finish(builder) : NULL;
}

static bool is_array(const struct zip_member *entry)
{
    return text_ends_with(text_of(entry->name), NPZ_SUFFIX);
}

static bool add_member(sercat_builder *builder, const struct zip *zip,
                       const struct zip_member *entry)
{
    sercat_context *context = builder_context(builder);
    struct npz_member *member = sercat_allocate(context, sizeof *member);
    sercat_storage unread = {.unread = is_array(entry) ? NULL : "this is not a .npy file"};
    const sercat_node *value = NULL;

    *member = (struct npz_member){zip, .entry = entry};
    if (zip_find(zip, entry->name) != entry)
        return sercat_report(context, SERCAT_INVALID, NULL, NULL, "the ZIP archive holds %s twice",
                             entry->name);
    if (is_array(entry) &&
        !(read_header(context, member) && (value = read_value(context, member))) &&
        !(unread.unread = sercat_withdraw_unsupported(context)))
        return false;

    sercat_set_name(builder, entry->name,
                    strlen(entry->name) - (is_array(entry) ? strlen(NPZ_SUFFIX) : 0));
    if (value && node_kind(value) == SERCAT_STRING &&
        strcmp(entry->name, SERCAT_TENSOR_DESCRIPTOR NPZ_SUFFIX) == 0)
        return builder_add(builder, value);
    sercat_set_role(builder, SERCAT_DATASET);
    if (!value) {
        sercat_add_placeholder(builder, &unread);
        return true;
    }
    sercat_set_storage(builder, &member->header.storage);
    sercat_add_node(builder, value);
    return true;
}

static sercat_node *read_npz(sercat_context *context, const sercat_input *input)
{
    const struct zip *zip = input->zip;
    sercat_builder *builder = sercat_builder_new(context);

    if (!zip)
        sercat_report(context, SERCAT_INVALID, NULL, NULL, "this is not a ZIP archive");
    if (!zip || !zip_check(context, zip))
        return NULL;
    sercat_set_role(builder, SERCAT_GROUP);

    bool ok = sercat_begin_record(builder);
    for (size_t i = 0; ok && i < zip->nmembers; i++) {
        if (!zip_is_file(&zip->members[i]))
            continue;
        ledger_add(input->ledger, context, zip->members[i].name);
        ok = add_member(builder, zip, &zip->members[i]);
    }
    return ok && sercat_end(builder) ? sercat_builder_finish(builder) : NULL;
}

/*
 * Other formats are ZIP archives too, and win if they find their own members. A .zip that has other
 * files beside arrays is a directory.
 */
static int bid(const sercat_input *input)
{
    size_t narrays = 0;
    size_t nfiles = 0;

    if (!input->zip || !input->content.bytes)
        return SERCAT_BID_NO;
    for (size_t i = 0; i < input->zip->nmembers; i++) {
        narrays += zip_is_file(&input->zip->members[i]) && is_array(&input->zip->members[i]);
        nfiles += zip_is_file(&input->zip->members[i]);
    }
    bool is_named_zip = fnmatch("*.zip", input->name, FNM_CASEFOLD) == 0;
    return narrays == nfiles || (narrays > 0 && !is_named_zip) ? SERCAT_BID_CERTAIN - 1
                                                               : SERCAT_BID_NO;
}

const void *npz_encoding(void)
{
    static const sercat_encoding encoding = {
        .description = "NumPy arrays in a ZIP archive",
        .extensions = ".npz",
        .model = SERCAT_MODEL_GROUP,
        .flags = SERCAT_KEEPS_STORAGE,
        .bid = bid,
        .read = read_npz,
        .write = npz_write,
        .kept_details = SERCAT_UNITS | SERCAT_TITLES,
        .separator = '/',
    };

    return &encoding;
}
