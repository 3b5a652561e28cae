/* How a dataset is written as an array of version 2, and the .zarray that says so. */
#include "zarr_plugin.h"

#include <inttypes.h>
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
    const struct zarr_details *details = storage_details(storage, ENCODING_NAME);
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

/* The JSON text of what a builder has been given. NULL on failure. */
static const char *finish_json(sercat_context *context, sercat_builder *builder)
{
    const sercat_node *value = sercat_builder_finish(builder);

    return value ? sercat_get_json(context, value, "Zarr") : NULL;
}

const char *json_quote(sercat_context *context, const char *text, size_t nbytes)
{
    sercat_builder *builder = sercat_builder_new(context);

    sercat_add_string(builder, text, nbytes);
    return finish_json(context, builder);
}

static const char *describe_type(sercat_context *context, const sercat_element *element)
{
    sercat_builder *builder = sercat_builder_new(context);

    sercat_add_dtype(builder, element);
    return finish_json(context, builder);
}

static const char *describe_shape(sercat_context *context, size_t rank, const uint64_t *shape)
{
    const char *text = "";

    for (size_t axis = 0; axis < rank; axis++)
        text = text_format(context, "%s%s%" PRIu64, text, axis > 0 ? ", " : "", shape[axis]);
    return text;
}

static const char *describe_compressor(sercat_context *context, const struct zarr_plan *plan)
{
    const struct step_kind *kind = plan->compressor;
    const struct codec_settings *settings = &plan->settings;

    if (!kind)
        return "null";
    if (kind->codec == CODEC_LZ4)
        return "{\"id\": \"lz4\", \"acceleration\": 1}";
    if (kind->codec != CODEC_BLOSC)
        return text_format(context, "{\"id\": \"%s\", \"%s\": %d}", kind->name,
                           kind->codec == CODEC_XZ ? "preset" : "level", settings->level);

    const char *name = json_quote(context, settings->compressor, strlen(settings->compressor));
    if (!name)
        return NULL;
    return text_format(
        context,
        "{\"id\": \"blosc\", \"cname\": %s, \"clevel\": %d, \"shuffle\": %d, \"blocksize\": 0}",
        name, settings->level, settings->shuffle);
}

static const char *describe_filters(sercat_context *context, const struct zarr_plan *plan)
{
    const sercat_element *element = plan->storage.element;

    if (plan->storage.is_shuffled)
        return text_format(context, "[{\"id\": \"shuffle\", \"elementsize\": %zu}]",
                           element->nbytes);
    if (!plan->has_lengths)
        return "null";
    if (!element->item)
        return element->charset == SERCAT_UTF8 ? "[{\"id\": \"vlen-utf8\"}]"
                                               : "[{\"id\": \"vlen-bytes\"}]";

    sercat_element item = *element->item;
    item.is_big_endian = false;
    const char *type = describe_type(context, &item);
    return type ? text_format(context, "[{\"id\": \"vlen-array\", \"dtype\": %s}]", type) : NULL;
}

/* Zeros in base64. Without a fill, zarr-python 3 cannot open records that have raw bytes. */
static void add_zero_record(sercat_builder *builder, sercat_context *context, size_t nbytes)
{
    size_t ndigits = (nbytes + 2) / 3 * 4;
    char *digits = memset(sercat_allocate(context, ndigits), '=', ndigits);

    sercat_add_string(builder, memset(digits, 'A', (4 * nbytes + 2) / 3), ndigits);
}

/* Takes the fill from the storage if the metadata cannot state it. */
static const char *describe_fill(sercat_context *context, sercat_storage *storage)
{
    sercat_builder *builder = sercat_builder_new(context);
    const struct zarr_details *details = storage_details(storage, ENCODING_NAME);

    if (details && details->fill_value && (storage->fill || has_lengths(storage)))
        sercat_add_node(builder, details->fill_value);
    else if (storage->element->nfields > 0 &&
             sercat_has_forms(storage->element, SERCAT_FORMS(OPAQUE))) {
        add_zero_record(builder, context, storage->element->nbytes);
        storage->fill = NULL;
    } else if (!fill_add(builder, storage->element, storage->fill))
        storage->fill = NULL;
    return finish_json(context, builder);
}

const char *plan_describe(sercat_context *context, struct zarr_plan *plan)
{
    sercat_storage *storage = &plan->storage;
    const char *type = plan->has_lengths ? "\"|O\"" : describe_type(context, storage->element);
    const char *compressor = describe_compressor(context, plan);
    const char *fill = describe_fill(context, storage);
    const char *filters = describe_filters(context, plan);

    if (!type || !compressor || !fill || !filters)
        return NULL;
    return text_format(context,
                       "{\"zarr_format\": 2, \"shape\": [%s], \"chunks\": [%s], \"dtype\": %s, "
                       "\"compressor\": %s, \"fill_value\": %s, \"order\": \"C\", \"filters\": %s}",
                       describe_shape(context, storage->rank, storage->shape),
                       describe_shape(context, storage->rank, storage->chunks), type, compressor,
                       fill, filters);
}
