/* Metadata in version 3: zarr.json. */
#include "zarr_plugin.h"

#include <string.h>

#define MAX_NESTING 16
/* zarr-python puts this before the name of a codec that it takes from version 2. */
#define NUMCODECS "numcodecs."

const char *choice_name(sercat_context *context, const sercat_node *choice)
{
    const sercat_node *name = sercat_member(context, choice, "name");

    return text_of_node(context, name ? name : choice);
}

const sercat_node *choice_setting(sercat_context *context, const sercat_node *choice,
                                  const char *name)
{
    return sercat_member(context, sercat_member(context, choice, "configuration"), name);
}

const char *choice_text(sercat_context *context, const sercat_node *choice, const char *name)
{
    return text_of_node(context, choice_setting(context, choice, name));
}

static bool is_optional(sercat_context *context, const sercat_node *extension)
{
    bool must_understand;

    return sercat_get_boolean(sercat_member(context, extension, "must_understand"),
                              &must_understand) &&
           !must_understand;
}

/* ---- Codecs: transposes and filters, then one that makes bytes, then steps on those bytes ---- */

struct codec_reading {
    struct zarr_array *array;
    struct chain *chain;
    unsigned depth;
    bool has_bytes; /* the codec that makes bytes has been read */
};

static bool read_codecs(struct zarr_array *array, struct chain *chain, const sercat_node *codecs,
                        unsigned depth);

static bool read_transpose(const struct codec_reading *reading, const sercat_node *codec)
{
    const struct zarr_node *node = &reading->array->node;
    size_t rank = reading->array->storage.rank;
    uint64_t *axes = reading->chain->axes;
    const sercat_node *given = choice_setting(node->context, codec, "order");
    /* A draft of version 3 had NumPy's letters here. */
    const char *letter = text_of_node(node->context, given);
    uint64_t order[MAX_RANK];
    uint64_t axes_seen = 0;

    for (size_t i = 0; i < rank; i++)
        order[i] = *letter == 'F' ? rank - 1 - i : i;

    bool ok = text_among(letter, "C F") || metadata_get_numbers(given, rank, order);
    for (size_t i = 0; ok && i < rank; i++) {
        ok = order[i] < rank && !(axes_seen >> order[i] & 1);
        if (ok) {
            axes_seen |= UINT64_C(1) << order[i];
            order[i] = axes[order[i]];
        }
    }
    if (!ok)
        return node_report(node, SERCAT_INVALID, "transpose needs each axis once");
    memcpy(axes, order, rank * sizeof *order);
    return true;
}

static bool read_inner_shape(const struct zarr_array *array, const sercat_node *codec,
                             struct chain *shard)
{
    uint64_t shape[MAX_RANK];
    bool ok = metadata_get_numbers(choice_setting(array->node.context, codec, "chunk_shape"),
                                   array->storage.rank, shape);

    /* It is given in the order of the axes that earlier transposes have left. */
    for (size_t i = 0; ok && i < array->storage.rank; i++) {
        ok = shape[i] > 0 && shard->shape[shard->axes[i]] % shape[i] == 0;
        shard->inner->shape[shard->axes[i]] = shape[i];
        shard->inner->axes[i] = shard->axes[i];
    }
    return ok || node_report(&array->node, SERCAT_INVALID, "the chunks must divide a shard evenly");
}

static bool read_index_codecs(struct zarr_array *array, const sercat_node *codecs,
                              struct chain *index)
{
    sercat_context *context = array->node.context;
    const char *first = choice_name(context, sercat_child_at(context, codecs, 0));
    bool is_plain = text_among(first, "bytes endian");

    if (is_plain && !read_codecs(array, index, codecs, MAX_NESTING))
        return false;
    for (size_t i = 0; i < index->nsteps; i++)
        is_plain &= index->steps[i].kind->class == STEP_CHECKSUM;
    return is_plain ||
           node_report(&array->node, SERCAT_UNSUPPORTED,
                       "cannot read a shard's index in other codecs than bytes and checksums");
}

static bool read_shard(const struct codec_reading *reading, const sercat_node *codec)
{
    struct zarr_array *array = reading->array;
    sercat_context *context = array->node.context;
    struct chain *shard = reading->chain;

    shard->inner = sercat_allocate(context, sizeof *shard->inner);
    shard->index = sercat_allocate(context, sizeof *shard->index);
    shard->index_is_first = text_is(choice_text(context, codec, "index_location"), "start");
    return read_inner_shape(array, codec, shard) &&
           read_codecs(array, shard->inner, choice_setting(context, codec, "codecs"),
                       reading->depth + 1) &&
           read_index_codecs(array, choice_setting(context, codec, "index_codecs"), shard->index);
}

static bool read_byte_order(const struct codec_reading *reading, const sercat_node *codec)
{
    const struct zarr_node *node = &reading->array->node;
    const char *endian = choice_text(node->context, codec, "endian");

    reading->chain->is_big_endian = text_is(endian, "big");
    return !*endian || reading->chain->is_big_endian || text_is(endian, "little") ||
           node_report(node, SERCAT_INVALID, "endian must be \"little\" or \"big\"");
}

static bool read_step(const struct codec_reading *reading, const char *name,
                      const sercat_node *codec)
{
    const struct zarr_node *node = &reading->array->node;
    const char *own_name = name + (text_begins(name, NUMCODECS) ? strlen(NUMCODECS) : 0);
    const struct step_kind *kind = step_kind_named(own_name);

    if (!kind && is_optional(node->context, codec))
        return true;
    if (kind && (kind->class == STEP_FILTER) == reading->has_bytes)
        return node_report(node, SERCAT_UNSUPPORTED, "cannot read the codec '%s' in that place",
                           name);
    return step_add(reading->array, reading->chain, kind ? own_name : name,
                    sercat_member(node->context, codec, "configuration"));
}

static bool read_codec(const sercat_child *child, void *state)
{
    struct codec_reading *reading = state;
    const sercat_node *codec = child->node;
    const char *name = choice_name(reading->array->node.context, codec);
    bool is_bytes = text_among(name, "bytes endian");
    bool is_shard = text_is(name, "sharding_indexed") && reading->depth < MAX_NESTING;
    bool has_lengths = text_among(name, "vlen-utf8 vlen-bytes");
    struct chain *chain = reading->chain;

    if (!reading->has_bytes && text_is(name, "transpose"))
        return read_transpose(reading, codec);
    if (reading->has_bytes || !(is_bytes || is_shard || has_lengths))
        return read_step(reading, name, codec);
    reading->has_bytes = true;
    chain->has_lengths = has_lengths;
    if (!(is_shard ? read_shard(reading, codec) : read_byte_order(reading, codec)))
        return false;
    /* Filters are undone on the stored bytes, so nothing may come between them and those. */
    return chain->nsteps == 0 ||
           (is_bytes && !chain->is_big_endian && child->index == chain->nsteps) ||
           node_report(
               &reading->array->node, SERCAT_UNSUPPORTED,
               "cannot read a filter together with a transpose, a shard or big-endian bytes");
}

static bool read_codecs(struct zarr_array *array, struct chain *chain, const sercat_node *codecs,
                        unsigned depth)
{
    struct codec_reading reading = {array, chain, depth, false};

    return sercat_each(codecs, read_codec, &reading) &&
           (reading.has_bytes ||
            node_report(&array->node, SERCAT_INVALID, "the codec 'bytes' is missing"));
}

/* ---- Arrays ---- */

static bool read_array_type(struct zarr_array *array, const sercat_node *choice)
{
    const struct chain *chain = &array->chain;

    while (chain->inner)
        chain = chain->inner;

    const sercat_element *element = version3_read_type(&array->node, choice, chain->is_big_endian);
    if (!element)
        return false;
    metadata_set_type(array, element);
    return (element->form == SERCAT_FORM_STRING) == chain->has_lengths ||
           node_report(&array->node, SERCAT_INVALID, "the codecs do not suit the data type");
}

static bool read_key_encoding(struct zarr_array *array, const sercat_node *choice)
{
    const char *name = choice_name(array->node.context, choice);

    array->keys.begins_with_c = text_is(name, "default");
    if (!array->keys.begins_with_c && !text_is(name, "v2"))
        return node_report(&array->node, SERCAT_UNSUPPORTED,
                           "cannot read the chunk key encoding '%s'", name);
    return metadata_read_separator(array, choice_text(array->node.context, choice, "separator"),
                                   array->keys.begins_with_c ? '/' : '.');
}

/*
 * In version 2, xarray takes the fill value to mark missing data. In version 3 it has an attribute
 * for that, in which a float is the base64 of a float64. So the fill that goes to a writer is this.
 */
static void use_missing_value(struct zarr_array *array, const sercat_node *value)
{
    static const sercat_element bytes = {SERCAT_TYPE_BYTES, .form = SERCAT_FORM_OPAQUE,
                                         .nbytes = sizeof(double)};
    sercat_context *context = array->node.context;
    const sercat_element *element = array->storage.element;
    uint8_t *fill = sercat_allocate(context, array->item_nbytes);
    uint8_t wide[sizeof(double)] = {0};
    bool has_fill = array->storage.fill && !is_absent(value);

    if (has_fill && element_has_class(element, SERCAT_CLASS_FLOAT) &&
        sercat_kind_of(value) == SERCAT_STRING)
        has_fill =
            fill_parse(context, value, &bytes, wide) &&
            sercat_store_number(element->type, sercat_load_number(SERCAT_TYPE_FLOAT64, wide), fill);
    else if (has_fill)
        has_fill = fill_parse(context, value, element, fill);
    array->storage.fill = has_fill ? fill : NULL;
    array->details.fill_value = NULL;
}

static bool read_fill(struct zarr_array *array, const sercat_node *metadata)
{
    sercat_context *context = array->node.context;
    const sercat_node *value = sercat_member(context, metadata, "fill_value");
    const sercat_node *attributes = sercat_member(context, metadata, "attributes");
    enum sercat_form form = array->storage.element->form;

    if (is_absent(value))
        node_report(&array->node, SERCAT_DEPARTURE, "version 3 needs a fill_value; zero is used");
    if (!metadata_finish(array, value))
        return false;
    if ((form == SERCAT_FORM_STRING || form == SERCAT_FORM_TEXT) && *text_of_node(context, value))
        array->details.fill_value = value;
    if (array->has_dimension_names)
        use_missing_value(array, sercat_member(context, attributes, "_FillValue"));
    return true;
}

static bool check_member(const sercat_child *member, void *state)
{
    static const char known[] =
        "attributes chunk_grid chunk_key_encoding codecs consolidated_metadata data_type "
        "dimension_names fill_value node_type shape storage_transformers zarr_format";
    const struct zarr_node *node = state;

    return text_among(member->name, known) || is_optional(node->context, member->node) ||
           node_report(node, SERCAT_UNSUPPORTED,
                       "zarr.json has the unknown member '%s', which must be understood",
                       member->name);
}

bool version3_check_members(const struct zarr_node *node, const sercat_node *metadata)
{
    return sercat_each(metadata, check_member, (void *)node);
}

static bool check_transformer(const sercat_child *transformer, void *state)
{
    const struct zarr_node *node = state;

    return is_optional(node->context, transformer->node) ||
           node_report(node, SERCAT_UNSUPPORTED, "cannot read the storage transformer '%s'",
                       choice_name(node->context, transformer->node));
}

bool version3_read_array(struct zarr_array *array, const sercat_node *metadata)
{
    sercat_context *context = array->node.context;
    const sercat_node *grid = sercat_member(context, metadata, "chunk_grid");

    if (!text_is(choice_name(context, grid), "regular"))
        return node_report(&array->node, SERCAT_UNSUPPORTED, "cannot read the chunk grid '%s'",
                           choice_name(context, grid));
    return sercat_each(sercat_member(context, metadata, "storage_transformers"), check_transformer,
                       &array->node) &&
           metadata_read_shapes(array, sercat_member(context, metadata, "shape"),
                                choice_setting(context, grid, "chunk_shape")) &&
           read_key_encoding(array, sercat_member(context, metadata, "chunk_key_encoding")) &&
           read_codecs(array, &array->chain, sercat_member(context, metadata, "codecs"), 0) &&
           read_array_type(array, sercat_member(context, metadata, "data_type")) &&
           read_fill(array, metadata);
}
