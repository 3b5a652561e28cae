#include "declaration/roster.h"

#include "declaration/cereal.h"

struct roster roster_start(sercat_context *context, const struct type *record,
                           const struct path *path, bool is_derived)
{
    struct roster roster = {
        .context = context,
        .record = record,
        .parent = path,
        .is_list = cereal_shows_as_list(!record->is_positional, !record->is_custom, is_derived),
    };

    if (record->has_factors)
        roster.factors = sercat_allocate(context, record->nmembers * sizeof *roster.factors);
    return roster;
}

bool roster_next(struct roster *roster)
{
    const struct type *record = roster->record;
    const struct declared_member *member = roster->member;

    if (member && member->name == NAME_NONE)
        roster->nunnamed += roster->count;
    size_t position = member ? (size_t)(member - record->members) + 1 : 0;
    if (position == record->nmembers)
        return false;
    member = &record->members[position];
    roster->member = member;
    roster->type = member->type->kind == TYPE_REPEAT ? member->type->item : member->type;
    roster->count = 1;
    return true;
}

bool roster_count(struct roster *roster)
{
    const struct type *repeat = roster->member->type;

    if (repeat->kind != TYPE_REPEAT)
        return true;
    roster->count = repeat->count;
    for (size_t i = 0; i < repeat->nfactors; i++) {
        const sercat_node *factor = &roster->factors[repeat->factors[i]];
        if (node_kind(factor) != SERCAT_INTEGER)
            return false;
        bool is_negative = node_has(factor, NODE_NEGATIVE);
        if (is_negative ||
            __builtin_mul_overflow(roster->count, node_magnitude(factor), &roster->count))
            return path_report(roster->context, SERCAT_INVALID, node_source(factor),
                               roster_whole_path(roster), "the count of %s is %s", repeat->name,
                               is_negative ? "negative" : "too large for 64 bits");
    }
    return true;
}

name_id roster_label(const struct roster *roster, uint64_t index)
{
    name_id name = roster->member->name;

    return name != NAME_NONE ? name : NAME_VALUE0 | (name_id)(roster->nunnamed + index);
}

const struct path *roster_path(struct roster *roster, uint64_t index)
{
    const struct declared_member *member = roster->member;
    struct member_position position = {
        .label = roster_label(roster, index),
        .is_in_list = roster->is_list,
        .has_namesakes = member->has_namesake || (member->name != NAME_NONE && roster->count != 1),
        .occurrence = member->occurrence + index,
    };

    return path_to_member(roster->parent, position, roster->steps);
}

const struct path *roster_whole_path(struct roster *roster)
{
    if (roster->member->name == NAME_NONE)
        return roster->parent;
    roster->steps[0] = path_member(roster->parent, roster->member->name);
    return &roster->steps[0];
}
