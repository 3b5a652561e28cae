/*
 * When pairing by position is probably not what the user means. Sorted members, as jq -S and HDF5
 * give them, would otherwise swap values of one shape without a word.
 */
#include "params/params.h"

#include "base/hash_table.h"

bool params_next_value(explain_hook *explain, const sercat_trail *parent, struct cursor *cursor)
{
    while (cursor_next(cursor)) {
        sercat_trail trail = path_trail(parent, cursor->item, cursor->index);
        if (!(path_explain(explain, &trail).flags & SERCAT_KEPT))
            return true;
    }
    return false;
}

/* Whether names are in alphabetical order where their numbers are not: "a10" before "a2". */
static bool has_numbers_out_of_order(const sercat_node *record)
{
    name_id previous = NAME_NONE;
    bool is_unnatural = false;

    for (struct cursor cursor = cursor_start(record); cursor_next(&cursor);
         previous = cursor.label) {
        if (node_name(cursor.item) == NAME_NONE ||
            strcmp(NAME_STRING(previous), NAME_STRING(cursor.label)) > 0)
            return false;
        is_unnatural |= strverscmp(NAME_STRING(previous), NAME_STRING(cursor.label)) > 0;
    }
    return is_unnatural;
}

static void index_names(const sercat_node *record, struct hash_table *names)
{
    for (struct cursor cursor = cursor_start(record); cursor_next(&cursor);) {
        if (node_name(cursor.item) != NAME_NONE)
            hash_table_put(names, cursor.label, 1);
    }
}

bool params_check_order(const struct transfer *transfer, const sercat_trail *target,
                        const sercat_trail *source, const struct path *path)
{
    struct cursor here = cursor_start(target->node);
    struct cursor there = cursor_start(source->node);
    struct hash_table names = {0};
    bool names_differ = false;
    bool misses_namesake = false;

    if (transfer->order_check == ORDER_IGNORED || node_kind(target->node) != SERCAT_RECORD ||
        node_kind(source->node) != SERCAT_RECORD)
        return true;
    while (!misses_namesake && params_next_value(transfer->explain_target, target, &here) &&
           params_next_value(transfer->explain_source, source, &there)) {
        if (here.label == there.label)
            continue;
        if (!names_differ)
            index_names(source->node, &names);
        names_differ = true;
        misses_namesake = hash_table_get(&names, here.label) != 0;
    }
    hash_table_free(&names);
    if (misses_namesake)
        return path_report(transfer->context,
                           transfer->order_check == ORDER_REFUSED ? SERCAT_INVALID : SERCAT_WARNING,
                           node_source(target->node), path,
                           "members go by position, so \"%s\" takes the value of \"%s\", "
                           "though %s has \"%s\" too; choose with --by name or --by position",
                           NAME_STRING(here.label), NAME_STRING(there.label), transfer->source_file,
                           NAME_STRING(here.label));
    if (names_differ &&
        (has_numbers_out_of_order(target->node) || has_numbers_out_of_order(source->node)))
        path_report(transfer->context, SERCAT_WARNING, node_source(target->node), path,
                    "members go by position, but their names are sorted so that 10 comes before 2");
    return true;
}
