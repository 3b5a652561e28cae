/*
 * Bringing an archive to the current versions of its classes. It is raised to a view in which every
 * member has its key, and stored again from there.
 */
#include "declaration/walker.h"

#include "tree/collection.h"

#include <inttypes.h>

/* The one member of a record that holds a value as the plain view shows it, and not by keys. */
#define SET_VALUE_NAME "$set"

static sercat_node *find_member(sercat_node *members, size_t nmembers, name_id key)
{
    for (size_t i = 0; i < nmembers; i++) {
        if (node_name(&members[i]) == key)
            return &members[i];
    }
    return NULL;
}

/* The raised value of the member that an expression merely names, or NULL. */
static const sercat_node *find_named(const struct type *record, const struct picker *members,
                                     const struct expression *expression)
{
    const sercat_node *found = NULL;

    for (size_t i = 0; expression->operation == OPERATION_SLOT && i < record->nmembers; i++) {
        const struct declared_member *member = &record->members[i];
        if (!found && member->loop == 0 && expression->type && member->slot == expression->slot)
            found = find_member(members->kept, members->nkept, member->key);
    }
    return found;
}

static bool evaluate_to(struct member_iterator *iterator, const struct instruction *set,
                        const struct picker *members, sercat_node *value)
{
    struct operands operands = iterator_operands(iterator, iterator->slots);
    const struct expression *to = set->expression;
    const struct type *type;
    struct failure failure;

    if (expression_evaluate(to, &operands, value, &failure)) {
        if (iterator->record->members[set->target].type->scalar == SERCAT_TYPE_BOOL &&
            node_kind(value) == SERCAT_INTEGER)
            *value = node_boolean(node_magnitude(value) != 0);
        return true;
    }
    const sercat_node *named = find_named(iterator->record, members, to);
    if (named) {
        *value = *node_copy_tree(iterator->context, named);
        return true;
    }
    return (expression_select(to, &operands, value, &type, &failure) &&
            (!node_is_container(value) ||
             expression_fail(&failure, to, "is neither a whole member nor a single value"))) ||
           iterator_report(iterator, &failure, iterator->parent);
}

static bool evaluate_set(struct member_iterator *iterator, const struct instruction *set,
                         const struct picker *members, sercat_node *value)
{
    const sercat_node *given = node_member(set->node, "value");
    const struct type *record = iterator->record;

    if (set->expression)
        return evaluate_to(iterator, set, members, value);
    if (given) {
        sercat_node *copy = node_copy_tree(iterator->context, given);
        node_set_name(copy, name_of(SET_VALUE_NAME));
        *value = node_container(SERCAT_RECORD, copy, 1);
        return true;
    }
    struct text reason = node_text(node_member(set->node, "unknown"));
    return path_report(iterator->context, SERCAT_UNSUPPORTED, iterator->position, iterator->parent,
                       "cannot upgrade %s from version %" PRIu32 ", since the value of %s is "
                       "unknown: %.*s",
                       record->name, iterator->history->versions[record->index].number,
                       NAME_STRING(record->members[set->target].label), (int)reason.nbytes,
                       reason.bytes);
}

bool upgrade_set_members(struct walker *walker, struct member_iterator *iterator,
                         struct picker *members)
{
    const struct type *record = iterator->record;
    struct collection values = {.context = walker->context};

    if (!record->has_current_version)
        return path_report(
            walker->context, SERCAT_UNSUPPORTED, NULL, iterator->parent,
            "cannot upgrade %s: the declaration does not give its current \"version\"",
            record->name);
    if (walker->history.versions[record->index].number == record->current_version)
        return true;
    /* The last one for a member counts, and each sees the values of the file. */
    for (size_t i = record->ninstructions; i-- > 0;) {
        if (!iterator->is_reached[i])
            continue;
        const struct instruction *set = &record->program[i];
        name_id key = record->members[set->target].key;
        sercat_node value = node_null();
        if (find_member(values.nodes, values.nnodes, key))
            continue;
        if (!evaluate_set(iterator, set, members, &value))
            return false;
        collection_add(&values, key, value);
    }
    for (size_t i = 0; i < values.nnodes; i++) {
        sercat_node *old = find_member(members->kept, members->nkept, node_name(&values.nodes[i]));
        if (old)
            *old = values.nodes[i];
        else
            picker_keep(members, node_name(&values.nodes[i]), values.nodes[i]);
    }
    return true;
}

const sercat_node *upgrade_set_value(const sercat_node *member)
{
    return node_length(member) == 1 ? node_member(member, SET_VALUE_NAME) : NULL;
}

bool upgrade_drops(struct walker *walker, const struct type *record, name_id key,
                   const struct path *path)
{
    const struct declared_member *member = record->members;

    while (member < record->members + record->nmembers && member->key != key)
        member++;
    if (member == record->members + record->nmembers || !member->is_conditional)
        return false;
    if (!walker->dropped)
        walker->dropped = declaration_new_table(walker->context);
    /* A value that an expression uses has gone into other members. */
    if (!member->is_needed && !hash_table_put(walker->dropped, (uintptr_t)member, true))
        path_report(walker->context, SERCAT_WARNING, NULL, path,
                    "%s is left out, since the current version of %s does not save it",
                    NAME_STRING(member->label), record->name);
    return true;
}

bool apply_upgrade_labels(sercat_context *context, const struct declaration *declaration,
                          sercat_node *tree)
{
    struct walker walker = walker_start_raising(context, declaration, NULL);

    walker.history.is_upgrading = true;
    return walker_value(&walker, declaration->root, tree, NULL);
}
