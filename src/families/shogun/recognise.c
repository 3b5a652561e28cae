/* Recognising a Shogun tree and its numbering, in whatever order its members are. */
#include "families/shogun/parameter.h"
#include "tree/convert.h"

/* The member of a parameter that belongs at a position, or NULL. */
static const sercat_node *member_for(const sercat_node *record, uint32_t position)
{
    const sercat_node *members = parameter_members(record, PARAMETER_DATA + 1, PARAMETER_DATA + 2);

    for (struct cursor cursor = cursor_start(record); members && cursor_next(&cursor);) {
        if (cursor.label == NAME_VALUE0 + position)
            return &members[cursor.index];
    }
    return NULL;
}

static bool has_reference_data(const sercat_node *record)
{
    const sercat_node *members = parameter_members(record, PARAMETER_DATA + 1, PARAMETER_DATA + 1);
    const sercat_node *data = member_for(record, PARAMETER_DATA);

    if (!members)
        return false;
    data = data ? data : &members[PARAMETER_DATA];
    for (sercat_node *part = NULL;
         node_kind(data) == SERCAT_RECORD && node_next_part(data, &part);) {
        if (node_member(part, "ref_counting"))
            return true;
    }
    return false;
}

/* The container, and the type that the numbering gives the primitive; none if there are no tags. */
static enum sercat_type read_tags(const sercat_node *record, enum shogun_numbering numbering,
                                  int64_t *container)
{
    int64_t primitive;

    if (!node_get_signed(member_for(record, PARAMETER_CONTAINER), container) ||
        !node_get_signed(member_for(record, PARAMETER_PRIMITIVE), &primitive))
        return SERCAT_TYPE_NONE;
    return shogun_primitive_type(numbering, primitive);
}

static bool is_scalar_parameter(const sercat_node *record, enum shogun_numbering numbering)
{
    char bytes[LONG_DOUBLE_NBYTES];
    int64_t container;
    enum sercat_type type = read_tags(record, numbering, &container);

    if (type == SERCAT_TYPE_NONE || container != SHOGUN_SCALAR ||
        node_length(record) != PARAMETER_DATA + shogun_nparts(type))
        return false;
    for (uint32_t i = PARAMETER_DATA; i < node_length(record); i++) {
        const sercat_node *part = member_for(record, i);
        if (!part || coerce_store(part, shogun_part_type(type), bytes) > VERDICT_ROUNDED)
            return false;
    }
    return true;
}

static int bid_on_form(const sercat_node *stored, enum shogun_numbering numbering)
{
    const sercat_node *object = parameter_members(stored, 1, 1);
    bool only_scalars = true;

    if (!object || !parameter_members(object, 0, NODE_MAX_LENGTH))
        return SERCAT_BID_NO;
    for (sercat_node *part = NULL; node_next_part(object, &part);) {
        if (has_reference_data(part))
            return SERCAT_BID_CERTAIN;
        only_scalars = only_scalars && is_scalar_parameter(part, numbering);
    }
    return only_scalars ? SERCAT_BID_LIKELY : SERCAT_BID_NO;
}

/* ---- Which numbering ---- */

/* Whether cereal could have written a value of that type so. JSON spells no char as 1.0. */
static bool could_be(const sercat_node *value, enum sercat_type type)
{
    char bytes[LONG_DOUBLE_NBYTES];

    if (node_type(value) != SERCAT_TYPE_NONE)
        return node_type(value) == type;
    if (type == SERCAT_TYPE_CHAR && node_kind(value) == SERCAT_FLOAT &&
        !node_has(value, NODE_GUESSED))
        return false;
    return (type == SERCAT_TYPE_BOOL) == (node_kind(value) == SERCAT_BOOLEAN) &&
           coerce_store(value, type, bytes) <= VERDICT_ROUNDED;
}

static void weigh_value(const sercat_node *value, enum sercat_type documented,
                        enum sercat_type early, struct numbering_fit *fit)
{
    fit->early = fit->early && could_be(value, early);
    fit->documented = fit->documented && could_be(value, documented);
    /* In XML a char is the character itself, so 1 is either 49 or 1.0. */
    fit->values_differ |= node_has(value, NODE_GUESSED);
}

struct numbering_fit shogun_weigh_numberings(const sercat_node *stored)
{
    struct numbering_fit fit = {.documented = true, .early = true};

    for (sercat_node *record = NULL;
         fit.early && node_next_part(parameter_object(stored), &record);) {
        const sercat_node *data = member_for(record, PARAMETER_DATA);
        int64_t container;
        enum sercat_type documented = read_tags(record, SHOGUN_DOCUMENTED, &container);
        enum sercat_type early = read_tags(record, SHOGUN_EARLY, &container);
        if (!data || early == SERCAT_TYPE_NONE || container > SHOGUN_VECTOR)
            return (struct numbering_fit){.documented = true};
        if (!node_is_container(data))
            weigh_value(data, documented, early, &fit);
        for (struct cursor cursor = cursor_start(data); fit.early && cursor_next(&cursor);) {
            if (name_is_numbered(cursor.label) && !node_member(cursor.item, "ref_counting"))
                weigh_value(cursor.item, documented, early, &fit);
        }
    }
    return fit;
}

int shogun_bid(const sercat_node *stored)
{
    int bid = bid_on_form(stored, SHOGUN_DOCUMENTED);

    return bid != SERCAT_BID_NO && shogun_early_bid(stored) >= bid ? SERCAT_BID_POSSIBLE : bid;
}

int shogun_early_bid(const sercat_node *stored)
{
    int bid = bid_on_form(stored, SHOGUN_EARLY);
    struct numbering_fit fit =
        bid != SERCAT_BID_NO ? shogun_weigh_numberings(stored) : (struct numbering_fit){0};

    if (!fit.early)
        return SERCAT_BID_NO;
    return fit.documented ? SERCAT_BID_POSSIBLE : bid;
}
