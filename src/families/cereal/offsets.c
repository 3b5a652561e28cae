/* Which bytes of a binary hold which value. */
#include "base/hash_table.h"
#include "families/cereal/binary.h"
#include "families/cereal/cereal.h"
#include "families/shogun/shogun.h"
#include "io/input.h"

#include <inttypes.h>
#include <sys/param.h>

struct listing {
    sercat_context *context;
    struct text content;
    bool is_portable;
    const sercat_element *size; /* of the length of a string or a list */
    void (*visit)(const sercat_range *range, void *state);
    void *state;
    explain_hook *explain;

    /* A binary has no gaps, so a range is held until the start of the next one tells its end. */
    uint64_t start;
    struct buffer path;
    struct buffer type;
    const char *role;
    sercat_node value; /* null if there is none to show */
};

static void end_range(const struct listing *listing, uint64_t end)
{
    const sercat_node *value = node_kind(&listing->value) != SERCAT_NULL ? &listing->value : NULL;
    const sercat_range range = {listing->start,      end,           listing->path.bytes,
                                listing->type.bytes, listing->role, value};

    if (listing->type.nbytes > 0 && end > listing->start)
        listing->visit(&range, listing->state);
}

static void begin_range(struct listing *listing, const char *source, const struct path *path,
                        const char *role, const char *type, sercat_node value)
{
    uint64_t start = (uint64_t)(source - listing->content.bytes);

    end_range(listing, start);
    listing->start = start;
    listing->role = role;
    listing->value = value;
    buffer_clear(&listing->path);
    buffer_clear(&listing->type);
    path_format(path, &listing->path);
    buffer_append_string(&listing->type, type);
}

/* Checking a schema may add nodes of its own, such as the items of an empty vector. */
static bool takes_bytes(const sercat_node *node)
{
    return node_source(node) != NULL && node_width(node) > 0;
}

/* One range, whatever is inside. */
static void list_whole(struct listing *listing, const sercat_node *node, const struct path *path,
                       const char *role)
{
    const sercat_array *array = array_of(node);

    if (!takes_bytes(node))
        return;
    if (array) {
        begin_range(listing, node_source(node), path, role, element_type_name(array->element->type),
                    array->rank == 0 ? node_lasting(listing->context, node) : node_null());
        for (size_t axis = 0; axis < array->rank; axis++)
            buffer_printf(&listing->type, "[%" PRIu64 "]", array->shape[axis]);
    } else if (node_kind(node) == SERCAT_STRING) {
        begin_range(listing, node_source(node), path, role, "string", *node);
    } else if (node_kind(node) == SERCAT_BYTES || node_is_container(node)) {
        begin_range(listing, node_source(node), path, role, "bytes",
                    node_kind(node) == SERCAT_BYTES ? *node : node_null());
    } else {
        begin_range(listing, node_source(node), path, role, element_type_name(node_type(node)),
                    *node);
    }
}

/* From the bytes, because a damaged list has fewer items than it claims. */
static sercat_node stored_length(const struct listing *listing, const sercat_node *list)
{
    struct text content = listing->content;
    const sercat_element *size = listing->size;
    uint64_t length;

    if ((size_t)(content.bytes + content.nbytes - node_source(list)) < size->nbytes)
        return node_null();
    memcpy(&length, node_source(list), size->nbytes);
    if (listing->is_portable && content.bytes[0] == PORTABLE_BIG_ENDIAN)
        element_swap_bytes(size, &length, 1);
    return element_load(size->type, &length);
}

/* Adds a part of a record to the count of values with its label, and returns the count before. */
static uint64_t count_label(struct hash_table *counts, const sercat_node *part, name_id label)
{
    size_t count = hash_table_get(counts, label);

    if (node_width(part) > 0)
        hash_table_put(counts, label, count + (name_is_numbered(label) ? 1 : node_width(part)));
    return count;
}

/* *unnamed is the label of the next value without a name. */
static name_id take_label(const sercat_node *part, name_id *unnamed)
{
    name_id label = node_name(part) ? node_name(part) : *unnamed;

    *unnamed += node_name(part) ? 0 : (name_id)node_width(part);
    return label;
}

static void list_value(struct listing *listing, const sercat_trail *value, sercat_meaning meaning,
                       const struct path *path);

static void list_parts(struct listing *listing, const sercat_trail *container, bool is_list,
                       const struct path *path)
{
    const sercat_node *node = container->node;
    struct hash_table totals = {0};
    struct hash_table seen = {0};
    uint64_t index = 0;
    name_id unnamed = NAME_VALUE0;

    for (uint32_t i = 0; !is_list && i < node_length(node); i++)
        count_label(&totals, node_part(node, i), take_label(node_part(node, i), &unnamed));
    unnamed = NAME_VALUE0;
    for (sercat_node *part = NULL; node_next_part(node, &part);) {
        name_id label = take_label(part, &unnamed);
        bool has_namesakes = hash_table_get(&totals, label) > 1;
        sercat_trail trail = path_trail(container, part, index);
        sercat_meaning meaning = listing->explain(&trail);
        struct member_position member = {label, is_list, has_namesakes,
                                         has_namesakes ? count_label(&seen, part, label) : 0};
        struct path steps[2];
        list_value(listing, &trail, meaning,
                   meaning.flags & SERCAT_NO_STEP ? path : path_to_member(path, member, steps));
        index += node_width(part);
    }
    hash_table_free(&totals);
    hash_table_free(&seen);
}

static void list_value(struct listing *listing, const sercat_trail *value, sercat_meaning meaning,
                       const struct path *path)
{
    const sercat_node *node = value->node;
    bool is_list = node_kind(node) == SERCAT_LIST;

    if (!node_has_nodes(node) || node_has(node, NODE_BINARY_FORM)) {
        list_whole(listing, node, path, meaning.role);
        return;
    }
    if (is_list && takes_bytes(node))
        begin_range(listing, node_source(node), path, "length",
                    element_type_name(listing->size->type), stored_length(listing, node));
    list_parts(listing, value, is_list || meaning.flags & SERCAT_AS_LIST, path);
}

/* A fault may lie some way into a value that was not kept, as a bad item does in an array. */
static uint64_t end_of_last_range(const struct listing *listing, const struct problem *fault)
{
    const sercat_node *value = &listing->value;

    if (!fault || !fault->has_offset)
        return listing->content.nbytes;
    if (node_kind(value) == SERCAT_STRING)
        return MIN(fault->offset, listing->start + listing->size->nbytes + node_length(value));
    if (element_is_scalar(node_type(value)))
        return MIN(fault->offset, listing->start + sercat_element_of(node_type(value))->nbytes);
    return fault->offset;
}

void binary_offsets(sercat_context *context, const sercat_input *input,
                    const sercat_reading *reading, const sercat_node *stored,
                    void (*visit)(const sercat_range *range, void *state), void *state)
{
    const char *start = input->content.bytes;
    const struct declaration *declaration = decoding_of(reading)->declaration;
    sercat_trail root = path_trail(NULL, stored, 0);
    struct listing listing = {
        .context = context,
        .content = input->content,
        .is_portable = node_source(stored) != start, /* only its mark comes before the root */
        .size = sercat_element_of(declaration ? declaration->size_type : SERCAT_TYPE_UINT64),
        .visit = visit,
        .state = state,
        .explain = declaration ? cereal_explain : shogun_explain,
    };

    if (listing.is_portable)
        begin_range(&listing, start, NULL, "little-endian", "bool", node_boolean(*start != 0));
    list_value(&listing, &root, (sercat_meaning){0}, NULL);
    end_range(&listing,
              end_of_last_range(&listing, reading->partial ? context_first_error(context) : NULL));
    buffer_free(&listing.path);
    buffer_free(&listing.type);
}
