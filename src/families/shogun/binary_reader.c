/* Builds the tree that Shogun's JSON has without its labels. */
#include "families/shogun/parameter.h"
#include "tree/builder.h"

#include <inttypes.h>

/* Other binaries often begin like one parameter, but seldom like two. */
#define NPARAMETERS_TO_BE_SURE 2

struct shogun_reader {
    sercat_context *context;
    sercat_builder *builder;
    enum shogun_numbering numbering;
    struct text rest;
    const struct path *path;        /* of the parameter */
    enum sercat_problem fault_kind; /* SERCAT_UNSUPPORTED while the file may be of another kind */
};

static bool begin_record(struct shogun_reader *reader)
{
    sercat_node model = node_empty(SERCAT_RECORD, reader->rest.bytes);

    return builder_begin(reader->builder, &model);
}

/* Takes nitems of a scalar type, once it has seen that they are there and sound. */
static const char *take(struct shogun_reader *reader, enum sercat_type type, uint64_t nitems)
{
    size_t item_nbytes = sercat_element_of(type)->nbytes;
    const char *bytes = reader->rest.bytes;

    if (nitems > reader->rest.nbytes / item_nbytes) {
        path_report(reader->context, reader->fault_kind, bytes, reader->path,
                    "the file ends early: %" PRIu64 " of %s do not fit in the %zu bytes left",
                    nitems, element_type_name(type), reader->rest.nbytes);
        return NULL;
    }
    for (uint64_t i = 0; type == SERCAT_TYPE_BOOL && i < nitems; i++) {
        if ((uint8_t)bytes[i] > 1) {
            path_report(reader->context, reader->fault_kind, bytes + i, reader->path,
                        "a bool must be 0 or 1, not %d", (uint8_t)bytes[i]);
            return NULL;
        }
    }
    reader->rest = text_skip(reader->rest, nitems * item_nbytes);
    return bytes;
}

static bool read_scalar(struct shogun_reader *reader, enum sercat_type type, sercat_node *scalar)
{
    const char *bytes = take(reader, type, 1);

    if (!bytes)
        return false;
    *scalar = element_load(type, bytes);
    node_set_source(scalar, bytes);
    return builder_add(reader->builder, scalar);
}

static bool read_int32(struct shogun_reader *reader, const char *what, int64_t least, int64_t most,
                       int64_t *value)
{
    sercat_node scalar;

    if (!read_scalar(reader, SERCAT_TYPE_INT32, &scalar) || !node_get_signed(&scalar, value))
        return false;
    if (*value >= least && *value <= most)
        return true;
    return path_report(reader->context, reader->fault_kind, node_source(&scalar), reader->path,
                       "%" PRId64 " is no Shogun %s; if this is another class, give --types",
                       *value, what);
}

static bool read_reference_data(struct shogun_reader *reader)
{
    sercat_node is_counted;
    sercat_node count;

    if (!begin_record(reader))
        return false;
    builder_set_name(reader->builder, name_of("ref_counting"));
    return read_scalar(reader, SERCAT_TYPE_BOOL, &is_counted) &&
           (!node_is_true(&is_counted) || read_scalar(reader, SERCAT_TYPE_INT32, &count)) &&
           sercat_end(reader->builder);
}

static bool read_elements(struct shogun_reader *reader, enum sercat_type type, uint64_t nitems)
{
    const char *bytes = take(reader, type, nitems);

    if (!bytes)
        return false;
    sercat_node run = array_vector(reader->context, sercat_element_of(type), bytes, nitems);
    node_mark(&run, NODE_RUN);
    node_set_source(&run, bytes);
    return nitems == 0 || builder_add(reader->builder, &run);
}

static bool read_array(struct shogun_reader *reader, size_t rank, enum sercat_type type)
{
    uint64_t nparts = shogun_nparts(type);

    if (!begin_record(reader) || !read_reference_data(reader))
        return false;
    for (size_t axis = 0; axis < rank; axis++) {
        int64_t extent;
        builder_set_name(reader->builder, name_of(shogun_dimension_name(rank, axis)));
        if (!read_int32(reader, "dimension", 0, INT32_MAX, &extent))
            return false;
        nparts *= (uint64_t)extent;
    }
    return read_elements(reader, shogun_part_type(type), nparts) && sercat_end(reader->builder);
}

static bool read_parameter(struct shogun_reader *reader)
{
    bool is_early = reader->numbering == SHOGUN_EARLY;
    int64_t container;
    int64_t primitive;
    sercat_node part;

    if (!begin_record(reader) ||
        !read_int32(reader, "container type", SHOGUN_SCALAR,
                    is_early ? SHOGUN_VECTOR : SHOGUN_MATRIX, &container) ||
        !read_int32(reader, "primitive type", 1, is_early ? 2 : SHOGUN_LAST_PRIMITIVE, &primitive))
        return false;
    enum sercat_type type = shogun_primitive_type(reader->numbering, primitive);
    if (container != SHOGUN_SCALAR)
        return read_array(reader, (size_t)container - 1, type) && sercat_end(reader->builder);
    for (uint64_t i = 0; i < shogun_nparts(type); i++) {
        if (!read_scalar(reader, shogun_part_type(type), &part))
            return false;
    }
    return sercat_end(reader->builder);
}

static sercat_node *read_object(sercat_context *context, struct text content,
                                enum shogun_numbering numbering, sercat_reading *reading)
{
    const struct path object = path_member(NULL, NAME_VALUE0);
    struct path parameter = path_member(&object, NAME_VALUE0);
    struct shogun_reader reader = {context, sercat_builder_new(context), numbering, content,
                                   .path = &parameter};
    bool ok = begin_record(&reader);

    ok = ok && begin_record(&reader);
    for (; ok && reader.rest.nbytes > 0; parameter.name++) {
        bool is_sure = reading->is_named || parameter.name - NAME_VALUE0 >= NPARAMETERS_TO_BE_SURE;
        reader.fault_kind = is_sure ? SERCAT_INVALID : SERCAT_UNSUPPORTED;
        ok = read_parameter(&reader);
    }
    if (!ok) {
        reading->partial = builder_salvage(reader.builder);
        return NULL;
    }
    sercat_end(reader.builder);
    sercat_end(reader.builder);
    return sercat_builder_finish(reader.builder);
}

/* The two numberings give values other widths, so a file with any value in it fits only one. */
sercat_node *shogun_binary_read(sercat_context *context, struct text content,
                                sercat_reading *reading)
{
    size_t nproblems = context->nproblems;
    sercat_node *stored = read_object(context, content, SHOGUN_DOCUMENTED, reading);
    size_t nfaults = context->nproblems;

    if (stored)
        return stored;
    stored = read_object(context, content, SHOGUN_EARLY, &(sercat_reading){0});
    context_forget(context, stored ? nproblems : nfaults);
    if (stored)
        reading->partial = NULL;
    return stored;
}

int shogun_binary_bid(struct text content)
{
    int32_t enums[2];

    if (content.nbytes < sizeof enums)
        return SERCAT_BID_NO;
    memcpy(enums, content.bytes, sizeof enums);
    if (enums[0] >= SHOGUN_SCALAR && enums[0] <= SHOGUN_MATRIX &&
        shogun_primitive_type(SHOGUN_DOCUMENTED, enums[1]) != SERCAT_TYPE_NONE)
        return SERCAT_BID_POSSIBLE;
    return SERCAT_BID_NO;
}
