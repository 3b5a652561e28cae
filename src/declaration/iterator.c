#include "declaration/walk.h"

#include "declaration/cereal.h"

struct member_iterator iterator_start(sercat_context *context, const struct type *record,
                                      const struct path *path, bool is_derived)
{
    struct member_iterator iterator = {
        .context = context,
        .record = record,
        .parent = path,
        .is_list = cereal_shows_as_list(!record->is_positional, !record->is_custom, is_derived),
    };

    if (record->has_factors)
        iterator.factors = sercat_allocate(context, record->nmembers * sizeof *iterator.factors);
    return iterator;
}

bool iterator_next(struct member_iterator *iterator)
{
    const struct type *record = iterator->record;
    const struct declared_member *member = iterator->member;

    if (member && member->name == NAME_NONE)
        iterator->nunnamed += iterator->count;
    size_t position = member ? (size_t)(member - record->members) + 1 : 0;
    if (position == record->nmembers)
        return false;
    member = &record->members[position];
    iterator->member = member;
    iterator->type = member->type->kind == TYPE_REPEAT ? member->type->item : member->type;
    iterator->count = 1;
    return true;
}

bool iterator_count(struct member_iterator *iterator)
{
    const struct type *repeat = iterator->member->type;

    if (repeat->kind != TYPE_REPEAT)
        return true;
    iterator->count = repeat->count;
    for (size_t i = 0; i < repeat->nfactors; i++) {
        const sercat_node *factor = &iterator->factors[repeat->factors[i]];
        if (node_kind(factor) != SERCAT_INTEGER)
            return false;
        bool is_negative = node_has(factor, NODE_NEGATIVE);
        if (is_negative ||
            __builtin_mul_overflow(iterator->count, node_magnitude(factor), &iterator->count))
            return path_report(iterator->context, SERCAT_INVALID, node_source(factor),
                               iterator_whole_path(iterator), "the count of %s is %s", repeat->name,
                               is_negative ? "negative" : "too large for 64 bits");
    }
    return true;
}

name_id iterator_label(const struct member_iterator *iterator, uint64_t index)
{
    name_id name = iterator->member->name;

    return name != NAME_NONE ? name : NAME_VALUE0 | (name_id)(iterator->nunnamed + index);
}

const struct path *iterator_path(struct member_iterator *iterator, uint64_t index)
{
    const struct declared_member *member = iterator->member;
    struct member_position position = {
        .label = iterator_label(iterator, index),
        .is_in_list = iterator->is_list,
        .has_namesakes =
            member->has_namesake || (member->name != NAME_NONE && iterator->count != 1),
        .occurrence = member->occurrence + index,
    };

    return path_to_member(iterator->parent, position, iterator->steps);
}

const struct path *iterator_whole_path(struct member_iterator *iterator)
{
    if (iterator->member->name == NAME_NONE)
        return iterator->parent;
    iterator->steps[0] = path_member(iterator->parent, iterator->member->name);
    return &iterator->steps[0];
}
