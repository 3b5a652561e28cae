/* How a dataset is written as an array of version 2, and the .zarray that says so. */
#include "zarr_plugin.h"

#include <string.h>

#define CHUNK_NBYTES (4 << 20)
#define BLOSC_AUTOMATIC_SHUFFLE (-1)

static bool is_long_double(const sercat_element *element)
{
    return element->type == SERCAT_TYPE_LONGDOUBLE;
}

/* What zarr-python 2 reads, but version 3 cannot open. NULL for any other element. */
static const char *find_obsolete(const sercat_element *element)
{
    if (sercat_element_any(element, is_long_double))
        return "long doubles";
    if (element->form == SERCAT_FORM_SEQUENCE)
        return "lists of varying length";
    return sercat_has_forms(element, SERCAT_FORMS(ARRAY)) ? "records with a field that is an array"
                                                          : NULL;
}

/* Strings and sequences of numbers are Python objects, each stored after its length. */
static bool has_lengths(const sercat_storage *storage)
{
    const sercat_element *element = storage->element;

    if (!element || storage->is_shapeless || storage->is_datatype)
        return false;
    return element->form == SERCAT_FORM_STRING ||
           (element->form == SERCAT_FORM_SEQUENCE && element->item->form == SERCAT_FORM_NUMBER);
}

/* New chunks divide the first axes, and are about equally full, since the last one is padded. */
static void plan_chunks(sercat_context *context, sercat_storage *storage)
{
    uint64_t *chunks = sercat_allocate(context, storage->rank * sizeof *chunks);
    uint64_t nchunks =
        sercat_shape_product(storage->rank, storage->shape, storage->element->nbytes) /
            CHUNK_NBYTES +
        1;

    for (size_t axis = 0; axis < storage->rank; axis++) {
        uint64_t extent = storage->shape[axis] > 0 ? storage->shape[axis] : 1;

        chunks[axis] = storage->chunks ? storage->chunks[axis] : (extent - 1) / nchunks + 1;
        chunks[axis] += chunks[axis] == 0;
        nchunks = (nchunks - 1) / extent + 1;
    }
    storage->chunks = chunks;
}

/* A codec that Zarr lacks gives way to zlib. */
static void plan_compressor(sercat_context *context, struct zarr_plan *plan)
{
    const sercat_storage *storage = &plan->storage;
    const struct zarr_details *details = details_of(storage);
    const struct step_kind *kind = step_kind_named(storage->codec);

    plan->compressor = kind ? kind : step_kind_named("zlib");
    plan->settings = (struct codec_settings){.compressor = "lz4", .shuffle = 1};
    if (details && details->compressor && sercat_option(context, SERCAT_OPTION_COMPRESS) < 0) {
        plan->compressor = details->compressor;
        plan->settings = details->settings;
    }
    plan->settings.level = kind && (details || storage->level > 0) ? storage->level : 1;
    plan->settings.item_nbytes = plan->has_lengths ? 1 : storage->element->nbytes;
    if (plan->settings.shuffle == BLOSC_AUTOMATIC_SHUFFLE)
        plan->settings.shuffle = plan->settings.item_nbytes == 1 ? 2 : 1;
    if (!codec_is_built(plan->compressor->codec)) {
        sercat_report(context, SERCAT_WARNING, NULL, storage->path,
                      "sercat was built without the codec '%s', so this is not compressed",
                      plan->compressor->name);
        plan->compressor = NULL;
    }
}

bool plan_array(sercat_context *context, const sercat_node *dataset, struct zarr_plan *plan)
{
    sercat_storage *storage = &plan->storage;

    *plan = (struct zarr_plan){.storage = *sercat_storage_of(dataset)};
    plan->has_lengths = has_lengths(storage);
    /* zarr-python would take the padding in a record for a field. */
    if (!plan->has_lengths && !sercat_fit_dtype(context, dataset, true, storage))
        return false;
    if (!storage->element)
        return true;
    if (storage->rank > MAX_RANK)
        return sercat_report(context, SERCAT_UNSUPPORTED, NULL, storage->path,
                             "an array in Zarr has at most %d axes", MAX_RANK);
    const char *obsolete = find_obsolete(storage->element);
    if (obsolete &&
        !sercat_report(context, SERCAT_LOSS, NULL, storage->path,
                       "zarr-python 3 cannot open an array of %s, though version 2 can", obsolete))
        return false;
    plan_chunks(context, storage);
    if (storage->codec)
        plan_compressor(context, plan);
    storage->is_shuffled &= !plan->has_lengths;
    return true;
}

/* ---- .zarray ---- */

static void add_shape(sercat_builder *builder, const char *name, size_t rank, const uint64_t *shape)
{
    set_name(builder, name);
    sercat_begin_list(builder);
    for (size_t axis = 0; axis < rank; axis++)
        sercat_add_unsigned(builder, shape[axis]);
    sercat_end(builder);
}

static void add_setting(sercat_builder *builder, const char *name, int64_t value)
{
    set_name(builder, name);
    sercat_add_integer(builder, value);
}

static void begin_codec(sercat_builder *builder, const char *id)
{
    sercat_begin_record(builder);
    set_name(builder, "id");
    add_text(builder, id);
}

static void add_compressor(sercat_builder *builder, const struct zarr_plan *plan)
{
    const struct codec_settings *settings = &plan->settings;

    begin_codec(builder, plan->compressor->name);
    if (plan->compressor->codec == CODEC_BLOSC) {
        set_name(builder, "cname");
        add_text(builder, settings->compressor);
        add_setting(builder, "clevel", settings->level);
        add_setting(builder, "shuffle", settings->shuffle);
        add_setting(builder, "blocksize", 0);
    } else if (plan->compressor->codec == CODEC_LZ4) {
        add_setting(builder, "acceleration", 1);
    } else {
        add_setting(builder, plan->compressor->codec == CODEC_XZ ? "preset" : "level",
                    settings->level);
    }
    sercat_end(builder);
}

static void add_filter(sercat_builder *builder, const struct zarr_plan *plan)
{
    const sercat_element *element = plan->storage.element;

    sercat_begin_list(builder);
    if (!plan->has_lengths) {
        begin_codec(builder, "shuffle");
        add_setting(builder, "elementsize", (int64_t)element->nbytes);
    } else if (element->item) {
        sercat_element item = *element->item;

        item.is_big_endian = false;
        begin_codec(builder, "vlen-array");
        set_name(builder, "dtype");
        sercat_add_dtype(builder, &item);
    } else {
        begin_codec(builder, element->charset == SERCAT_UTF8 ? "vlen-utf8" : "vlen-bytes");
    }
    sercat_end(builder);
    sercat_end(builder);
}

/* Zeros in base64. Without a fill, zarr-python 3 cannot open records that have raw bytes. */
static void add_zero_record(sercat_builder *builder, sercat_context *context, size_t nbytes)
{
    size_t ndigits = (nbytes + 2) / 3 * 4;
    char *digits = memset(sercat_allocate(context, ndigits), '=', ndigits);

    sercat_add_string(builder, memset(digits, 'A', (4 * nbytes + 2) / 3), ndigits);
}

static void add_fill(sercat_context *context, sercat_builder *builder, sercat_storage *storage)
{
    const struct zarr_details *details = details_of(storage);

    if (details && details->fill_value && (storage->fill || has_lengths(storage)))
        sercat_add_node(builder, details->fill_value);
    else if (storage->element->nfields > 0 &&
             sercat_has_forms(storage->element, SERCAT_FORMS(OPAQUE))) {
        add_zero_record(builder, context, storage->element->nbytes);
        storage->fill = NULL;
    } else if (!fill_add(builder, storage->element, storage->fill))
        storage->fill = NULL;
}

const char *plan_describe(sercat_context *context, struct zarr_plan *plan)
{
    sercat_builder *builder = sercat_builder_new(context);
    sercat_storage *storage = &plan->storage;

    sercat_begin_record(builder);
    add_setting(builder, "zarr_format", 2);
    add_shape(builder, "shape", storage->rank, storage->shape);
    add_shape(builder, "chunks", storage->rank, storage->chunks);
    set_name(builder, "dtype");
    if (plan->has_lengths)
        add_text(builder, "|O");
    else
        sercat_add_dtype(builder, storage->element);
    set_name(builder, "compressor");
    if (plan->compressor)
        add_compressor(builder, plan);
    else
        sercat_add_null(builder);
    set_name(builder, "fill_value");
    add_fill(context, builder, storage);
    set_name(builder, "order");
    add_text(builder, "C");
    set_name(builder, "filters");
    if (plan->has_lengths || storage->is_shuffled)
        add_filter(builder, plan);
    else
        sercat_add_null(builder);

    const sercat_node *metadata = sercat_end(builder) ? sercat_builder_finish(builder) : NULL;
    return metadata ? sercat_get_json(context, metadata, "Zarr") : NULL;
}
