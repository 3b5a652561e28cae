/* Classes, pairs and tuples. */
#include "declaration/walker.h"

#include "tree/convert.h"
#include "tree/equal.h"
#include "tree/pieces.h"

#include <inttypes.h>

static bool walk_version(struct record_walk *walk)
{
    struct walker *walker = walk->walker;
    sercat_node version = node_null();

    if (!history_expects_version(&walker->history, walk->record) && !walker->is_restoring)
        return true;
    if (walker->is_ahead)
        return false;
    struct picker_part *part = picker_find(walk->given, walker->names->class_version);
    if (part)
        version = picker_take(walk->given, part);
    /* A value from the sample may have been the first of its class there but not here. */
    if (walker->application.is_view)
        return lower_version(walker, walk->record, walk->node, walk->path, walk->given,
                             &walk->output);
    bool ok =
        part ? convert_scalar(walker->context, &version, SERCAT_TYPE_UINT32, walk->path)
             : path_report(walker->context, SERCAT_INVALID, node_source(walk->node), walk->path,
                           "the first %s lacks its cereal_class_version", walk->record->name);
    if (ok)
        ok = history_check_version(&walker->history, walk->record, &version, walk->path);
    else
        history_note_version(&walker->history, walk->record, 0);
    picker_keep(&walk->output, walker->names->class_version, version);
    return ok;
}

/* ---- Loops, merged bases and defaults ---- */

static bool walk_members(struct record_walk *walk);
static bool walk_class(struct record_walk *walk, sercat_node *stored, bool is_derived);

/* Takes one step of the walk with the members of another record, all of which must be used. */
static bool walk_within(struct record_walk *walk, sercat_node record,
                        bool (*step)(struct record_walk *walk))
{
    struct picker *outer = walk->given;
    struct picker given;

    if (!picker_begin(&given, walk->walker->context, &record))
        return false;
    walk->given = &given;
    bool ok = step(walk) && record_check_all_taken(walk);
    walk->given = outer;
    picker_end(&given, NULL);
    return ok;
}

static bool walk_turn(struct record_walk *walk, sercat_node record)
{
    if (equal_is_blank(&record))
        record = node_empty(SERCAT_RECORD, node_source(&record));
    if (node_kind(&record) != SERCAT_RECORD)
        return path_report_mismatch(walk->walker->context, &record, "the members of one turn",
                                    walk->iterator.parent);
    return walk_within(walk, record, walk_members);
}

/* The view has a list with a record for each turn. */
static bool walk_shown_loop(struct record_walk *walk)
{
    struct member_iterator *iterator = &walk->iterator;
    sercat_context *context = walk->walker->context;
    struct picker_part *part = picker_find(walk->given, iterator->label);
    struct turn turn = {0};
    uint64_t nshown = 0;

    if (!part)
        return record_report_missing(walk, 0);
    sercat_node list = picker_take(walk->given, part);
    if (node_kind(&list) != SERCAT_LIST && !equal_is_blank(&list))
        return path_report_mismatch(context, &list, "a list", iterator_whole_path(iterator));
    if (list_source_of(&list) && !list_load(&list))
        return false;
    struct cursor cursor = cursor_start(&list);
    uint64_t ngiven = node_count(&list);
    while (nshown <= ngiven && iterator_next_turn(iterator, &turn)) {
        bool is_given = cursor_next(&cursor);
        if (!walk_turn(walk, is_given ? node_lasting(context, cursor.item) : node_empty_record))
            return false;
        nshown += iterator_shows_turn(iterator, &turn);
    }
    walk->walker->has_lowered = true;
    return !iterator->has_failed &&
           (nshown == ngiven ||
            path_report(context, SERCAT_INVALID, node_source(&list), &turn.list,
                        "this list has %" PRIu64 " items, but the loop has %s turns", ngiven,
                        nshown < ngiven ? "fewer" : "more"));
}

/* After a fault in a loop, nothing tells where the later members are. */
static bool walk_loop(struct record_walk *walk)
{
    bool ok = true;

    if (walker_is_in_view(walk->walker)) {
        ok = walk_shown_loop(walk);
    } else {
        for (struct turn turn = {0}; ok && iterator_next_turn(&walk->iterator, &turn);)
            ok = walk_members(walk);
    }
    walk->iterator.has_failed |= !ok;
    return ok;
}

static bool walk_merged_base(struct record_walk *walk)
{
    struct member_iterator *iterator = &walk->iterator;
    struct record_walk base = {walk->walker, iterator->type, walk->node, iterator->parent,
                               .given = walk->given};
    sercat_node stored = node_null();

    walk->walker->has_lowered = true;
    walk->walker->depth++;
    bool ok = walk_class(&base, &stored, false);
    walk->walker->depth--;
    walk->is_uncounted |= base.is_uncounted || base.iterator.has_failed;
    node_set_source(&stored, node_source(walk->node));
    picker_keep(&walk->output, iterator_label(iterator, 0), stored);
    if (ok)
        iterator_note(iterator, &stored);
    return ok;
}

static bool walk_given(struct record_walk *walk)
{
    return walk->iterator.type->kind == TYPE_LOOP ? walk_loop(walk) : record_walk_values(walk);
}

/* What the declaration gives for the current member, as the plain view shows it; or NULL. */
static const sercat_node *find_default(struct record_walk *walk)
{
    const struct declared_member *member = walk->iterator.member;

    if (!walk->walker->takes_defaults && !walk->iterator.is_upgrading)
        return NULL;
    struct picker_part *part = picker_find(walk->given, record_given_name(walk, 0));
    if (!part)
        return member->is_base && !member->default_value ? &node_empty_record
                                                         : member->default_value;
    const sercat_node *value = walk->iterator.is_upgrading ? upgrade_set_value(&part->node) : NULL;
    if (value)
        picker_take(walk->given, part);
    return value;
}

static bool walk_default(struct record_walk *walk, const sercat_node *value)
{
    struct walker *walker = walk->walker;
    bool took_defaults = walker->takes_defaults;
    bool was_upgrading = walker->history.is_upgrading;
    sercat_node *copy = node_copy_tree(walker->context, value);

    node_set_name(copy, record_given_name(walk, 0));
    walker->takes_defaults = true;
    walker->history.is_upgrading = false;
    bool ok = walk_within(walk, node_container(SERCAT_RECORD, copy, 1), walk_given);
    walker->history.is_upgrading = was_upgrading;
    walker->takes_defaults = took_defaults;
    return ok;
}

/* ---- Whole records ---- */

static bool walk_member(struct record_walk *walk)
{
    if (walk->iterator.is_merged && walker_is_in_view(walk->walker))
        return walk_merged_base(walk);
    const sercat_node *value = find_default(walk);
    return value ? walk_default(walk, value) : walk_given(walk);
}

/* Those of the class, or of one turn of a loop. */
static bool walk_members(struct record_walk *walk)
{
    bool ok = true;

    while (context_goes_on(walk->walker->context, ok) && iterator_next(&walk->iterator)) {
        ok = walk_member(walk) && ok;
        walk->iterator.is_damaged |= !ok;
    }
    return ok && !walk->iterator.has_failed;
}

/*
 * Makes the stored record from the members that were given. A merged base takes only its own of
 * them, so for it stored is a new node, and spare members are left to the derived class.
 */
static bool walk_class(struct record_walk *walk, sercat_node *stored, bool is_derived)
{
    struct walker *walker = walk->walker;
    struct member_iterator *iterator = &walk->iterator;

    walk->output.context = walker->context;
    bool ok = walk_version(walk);
    iterator_start(iterator, &walker->history, walk->record, node_source(walk->node), walk->path,
                   is_derived);
    iterator->is_list |= node_kind(walk->node) == SERCAT_LIST && walk->path;
    iterator->has_no_view |= walker_is_in_view(walker);
    ok = context_goes_on(walker->context, ok) && walk_members(walk) && ok;
    if (context_goes_on(walker->context, ok) && stored == walk->node && !walk->is_uncounted &&
        !iterator->has_failed)
        ok = record_check_all_taken(walk) && ok;
    picker_end(&walk->output, ok ? stored : NULL);
    hash_table_free(&walk->declared_names);
    return ok;
}

static bool sort_members(struct walker *walker, const struct type *record, sercat_node *node,
                         const struct path *path, bool is_derived)
{
    struct picker given;
    struct record_walk walk = {walker, record, node, path, .given = &given};

    if (!picker_begin(&given, walker->context, node))
        return false;
    if (is_derived && walker_is_in_view(walker))
        picker_take(&given, picker_find(&given, name_of("$type")));
    bool ok = walk_class(&walk, node, is_derived);
    picker_end(&given, NULL);
    return ok;
}

/* Whether the members are exactly the declared ones. That is usual, and needs no matching. */
static bool is_in_order(const struct walker *walker, const struct type *record,
                        const sercat_node *node)
{
    if (node_kind(node) != SERCAT_RECORD || node_has(node, NODE_PACKED | NODE_HAS_RUNS) ||
        node_length(node) != record->nmembers || record->has_repeats || record->program ||
        (record->has_views && walker_is_in_view(walker)) ||
        (record->has_versions && walker->history.is_upgrading) ||
        history_expects_version(&walker->history, record))
        return false;
    for (size_t i = 0; i < record->nmembers; i++) {
        if (node_name(&node_parts(node)[i]) != record->members[i].name)
            return false;
    }
    return true;
}

bool walker_record(struct walker *walker, const struct type *record, sercat_node *node,
                   const struct path *path, bool is_derived)
{
    /* Conditions may leave out every member that has a name. */
    bool may_be_list = (record->is_positional || record->program) && record->nmembers > 0;
    bool is_upgrading = walker->history.is_upgrading;
    struct member_iterator iterator;
    bool ok = true;

    if (walker_passes_over(walker, record))
        return true;
    if (record->binary_only &&
        (walker->is_raising ? walker->wants_text : !walker->application.is_view))
        return path_report(walker->context, SERCAT_UNSUPPORTED, node_source(node), path,
                           "%s is declared for binaries only, not for cereal's JSON or XML: %s",
                           record->name, record->binary_only);
    if (walker->is_raising && (record->has_views || (record->has_versions && is_upgrading)))
        return view_raise(walker, record, node, path, is_derived);
    if (record->nviews > 0 && walker_is_in_view(walker) && !is_upgrading &&
        lower_has_view(record, node))
        return lower_view(walker, record, node, path, is_derived);
    if (node_kind(node) != SERCAT_RECORD && !(node_kind(node) == SERCAT_LIST && may_be_list))
        return walker_report_no_record(walker, record, node, path);
    if (!is_in_order(walker, record, node))
        return sort_members(walker, record, node, path, is_derived);
    iterator_start(&iterator, &walker->history, record, node_source(node), path, is_derived);
    for (size_t i = 0; context_goes_on(walker->context, ok) && iterator_next(&iterator); i++)
        ok = walker_value(walker, iterator.type, &node_parts(node)[i],
                          iterator_path(&iterator, 0)) &&
             ok;
    return ok;
}

void walker_keep_values(struct picker *output, const struct declared_member *member, name_id name,
                        sercat_node value)
{
    if (member->type->kind != TYPE_REPEAT) {
        picker_keep(output, name, value);
    } else if (array_as_vector(&value) && node_count(&value) > 1 &&
               !name_is_numbered(member->name)) {
        node_mark(&value, NODE_RUN);
        picker_keep(output, name, value);
    } else {
        for (struct cursor cursor = cursor_start(&value); cursor_next(&cursor);)
            picker_keep(output, member->name == NAME_NONE ? name + (name_id)cursor.index : name,
                        node_lasting(output->context, cursor.item));
    }
}
