/* NumPy's .npz: a ZIP archive of .npy files, each of which is a dataset. */
#include "encodings/npy/npy.h"
#include "io/ledger.h"
#include "io/zip.h"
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
    const char *checked; /* a stored member's bytes, once its CRC has been found right */
};

/* ---- Reading on demand. A compressed member is read whole, since its CRC comes last. ---- */

static bool copy_stored(sercat_context *context, struct npz_member *member, size_t offset,
                        size_t nbytes, void *rows)
{
    if (!member->checked) {
        const sercat_input *input = zip_open(context, member->zip, member->entry);

        if (!input)
            return false;
        member->checked = input->content.bytes;
    }
    memcpy(rows, member->checked + offset, nbytes);
    input_release(member->zip->file, member->checked + offset, member->checked + offset + nbytes);
    return true;
}

static bool read_rows(sercat_context *context, void *state, uint64_t first, uint64_t nrows,
                      void *rows)
{
    struct npz_member *member = state;
    const struct npy_header *header = &member->header;
    size_t row_nbytes = (member->entry->nbytes - header->nbytes) / header->storage.shape[0];
    bool ok = member->entry->method == ZIP_STORED
                  ? copy_stored(context, member, header->nbytes + first * row_nbytes,
                                nrows * row_nbytes, rows)
                  : zip_inflate_rest(context, member->zip, member->entry, header->nbytes, rows);

    if (ok)
        sercat_swap_items(header->storage.element, rows,
                          nrows * row_nbytes / header->storage.element->nbytes);
    return ok;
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
    const sercat_element *element = storage->element;
    sercat_builder *builder = sercat_builder_new(context);

    if (element && sercat_can_pack(element) && storage->rank > 0 &&
        member->header.order == SERCAT_ROW_MAJOR &&
        member->entry->nbytes - member->header.nbytes >= MIN_DEFERRED_NBYTES) {
        const sercat_source source = {read_rows, member,
                                      member->entry->method == ZIP_STORED ? 1 : 0};

        sercat_add_deferred_array(builder, element, storage->rank, storage->shape, &source);
        return sercat_builder_finish(builder);
    }

    const sercat_input *input = zip_open(context, member->zip, member->entry);
    size_t first_problem = context->nproblems;
    bool ok = input && npy_add_array(builder, &member->header, input->content);
    context_name_part(context, first_problem, member->entry->name);
    return ok ? sercat_builder_finish(builder) : NULL;
}

static bool is_array(const struct zip_member *entry)
{
    size_t nbytes = strlen(entry->name);

    return nbytes >= strlen(NPZ_SUFFIX) &&
           strcmp(entry->name + nbytes - strlen(NPZ_SUFFIX), NPZ_SUFFIX) == 0;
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
        strcmp(entry->name, NPZ_DESCRIPTOR NPZ_SUFFIX) == 0)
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

static bool check_archive(sercat_context *context, const struct zip *zip)
{
    return zip ? zip_check(context, zip)
               : sercat_report(context, SERCAT_INVALID, NULL, NULL, "this is not a ZIP archive");
}

static sercat_node *read_npz(sercat_context *context, const sercat_input *input)
{
    const struct zip *zip = input->zip;
    sercat_builder *builder = sercat_builder_new(context);

    if (!check_archive(context, zip))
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
        .separator = '/',
    };

    return &encoding;
}
