/* Finding the values of one declared member among the members that a record was given. */
#include "declaration/walker.h"

#include <inttypes.h>

static void index_names(struct record_walk *walk)
{
    const struct type *record = walk->record;
    bool is_in_view = walker_is_in_view(walk->walker);

    for (size_t i = 0; i < record->nmembers; i++) {
        const struct declared_member *member = &record->members[i];
        bool has_label = member->is_labelled && is_in_view;
        hash_table_put(&walk->declared_names, has_label ? member->label : member->name, true);
    }
    for (size_t i = 0; is_in_view && record->shown && i < record->shown->nitems; i++)
        hash_table_put(&walk->declared_names, record->shown->items[i].name, true);
}

static bool is_declared(struct record_walk *walk, name_id name)
{
    if (walk->declared_names.nitems == 0)
        index_names(walk);
    return hash_table_get(&walk->declared_names, name) || cereal_is_bookkeeping(NAME_NONE, name);
}

static bool is_conditional(const struct type *record, name_id name)
{
    for (size_t i = 0; record->program && i < record->nmembers; i++) {
        const struct declared_member *member = &record->members[i];
        if (member->is_conditional && (member->label == name || member->name == name))
            return true;
    }
    return false;
}

static bool goes_by_label(const struct record_walk *walk)
{
    return walk->iterator.label != NAME_NONE && walker_is_in_view(walk->walker);
}

name_id record_given_name(const struct record_walk *walk, uint64_t index)
{
    return goes_by_label(walk) ? walk->iterator.label : iterator_label(&walk->iterator, index);
}

/* A member that a view stands for may have any name in the text. */
static struct picker_part *find_renamed(struct record_walk *walk)
{
    const struct declared_member *member = walk->iterator.member;
    struct picker_part *next = picker_next(walk->given);

    if (!member->is_shown || member->type->kind == TYPE_REPEAT || !next ||
        walker_is_in_view(walk->walker) || is_declared(walk, next->label))
        return NULL;
    walk->nstand_ins -= name_is_numbered(next->label);
    return next;
}

/* As in cereal, a member that is declared without a name may have any name in the text. */
static struct picker_part *find_part(struct record_walk *walk, uint64_t index)
{
    name_id label = record_given_name(walk, index);
    struct picker_part *next = picker_next(walk->given);

    if (walk->iterator.member->name != NAME_NONE || goes_by_label(walk)) {
        struct picker_part *part = picker_find(walk->given, label);
        return part ? part : find_renamed(walk);
    }
    if (!next || name_is_numbered(next->label) || is_declared(walk, next->label))
        return picker_find(walk->given, label - (name_id)walk->nstand_ins);
    walk->nstand_ins++;
    walk->walker->has_stand_ins = true;
    return next;
}

static const char *advise_on_missing(const struct record_walk *walk)
{
    const struct application *application = &walk->walker->application;

    if (application->is_upgrade)
        return "; to upgrade the file, give that member a \"default\" in the declaration";
    if (application->is_view && !application->sample && walk->record->current_version > 0 &&
        walk->iterator.member->is_conditional)
        return "; for a view of an earlier version, give an archive of that version with --like";
    return "";
}

bool record_report_missing(struct record_walk *walk, uint64_t nfound)
{
    struct member_iterator *iterator = &walk->iterator;
    sercat_context *context = walk->walker->context;
    const char *source = node_source(walk->node);

    if (iterator->member->type->kind != TYPE_REPEAT)
        return path_report(context, SERCAT_INVALID, source, iterator_path(iterator, 0),
                           "the member %s is missing from %s%s",
                           NAME_STRING(record_given_name(walk, 0)), walk->record->name,
                           advise_on_missing(walk));
    return path_report(context, SERCAT_INVALID, source, iterator_whole_path(iterator),
                       "expected %" PRIu64 " values for %s, found %" PRIu64 "%s", iterator->count,
                       iterator->member->type->name, nfound,
                       nfound == 0 ? advise_on_missing(walk) : "");
}

/* Whether a list is namesakes that conditions may leave out, and not the value of one of them. */
static bool holds_namesakes(const struct type *type, const sercat_node *list)
{
    struct cursor first = cursor_start(list);
    bool may_be_list =
        type->kind == TYPE_LIST || type->kind == TYPE_ARRAY || type->kind == TYPE_RECORD;

    return node_count(list) > 1 && cursor_next(&first) &&
           (!may_be_list || node_is_container(first.item) || node_kind(first.item) == SERCAT_NULL);
}

/* A view shows the members that share a name as one list, unless there is only one of them. */
static void undo_merging(struct record_walk *walk)
{
    const struct member_iterator *iterator = &walk->iterator;
    const struct declared_member *member = iterator->member;
    bool is_one_list =
        member->type->kind == TYPE_REPEAT &&
        (goes_by_label(walk) || (member->name != NAME_NONE &&
                                 (iterator->count != 1 || iterator->type->kind == TYPE_SCALAR)));

    if (!is_one_list && (!member->has_namesake || goes_by_label(walk)))
        return;
    struct picker_part *part = picker_find(walk->given, record_given_name(walk, 0));
    if (part &&
        (is_one_list || !walk->record->program || holds_namesakes(iterator->type, &part->node)) &&
        picker_spread(walk->given, part))
        walk->walker->has_lowered = true;
}

/* How many of the nitems that are still wanted can be taken from a part as one run. */
static uint64_t run_length(const struct record_walk *walk, const struct picker_part *part,
                           uint64_t nitems)
{
    name_id name = walk->iterator.member->name;
    uint64_t nleft = part->nitems - part->ntaken;

    if (!type_is_number(walk->iterator.type) || name_is_numbered(name) ||
        part->counts_up != (name == NAME_NONE && !goes_by_label(walk)))
        return 1;
    return nleft < nitems ? nleft : nitems;
}

static bool walk_part(struct record_walk *walk, struct picker_part *part, uint64_t index,
                      uint64_t nitems)
{
    struct member_iterator *iterator = &walk->iterator;
    name_id name = goes_by_label(walk) ? iterator_label(iterator, index) : part->label;
    sercat_node value;

    if (nitems > 1) {
        if (!picker_take_run(walk->given, part, nitems, iterator->type->scalar,
                             iterator_whole_path(iterator), &value) ||
            !declaration_check_sign(walk->walker->context, iterator->type, &value,
                                    iterator_whole_path(iterator)))
            return false;
    } else {
        value = picker_take(walk->given, part);
        if (!walker_value(walk->walker, iterator->type, &value, iterator_path(iterator, index)))
            return false;
    }
    walk->walker->has_lowered |= goes_by_label(walk);
    picker_keep(&walk->output, name, value);
    return true;
}

/* The current member's values are those that were kept from first on. */
static void note_member(struct record_walk *walk, size_t first)
{
    size_t nparts = walk->output.nkept - first;

    if (walk->iterator.member->type->kind != TYPE_REPEAT) {
        iterator_note(&walk->iterator, &walk->output.kept[first]);
        return;
    }
    sercat_node *parts = sercat_allocate(walk->walker->context, nparts * sizeof *parts);
    for (size_t i = 0; i < nparts; i++)
        parts[i] = walk->output.kept[first + i];
    sercat_node list = node_container(SERCAT_LIST, parts, nparts);
    iterator_note(&walk->iterator, &list);
}

bool record_walk_values(struct record_walk *walk)
{
    struct member_iterator *iterator = &walk->iterator;
    size_t first = walk->output.nkept;
    bool ok = true;

    if (!iterator_count(iterator)) {
        walk->is_uncounted = true;
        return false;
    }
    if (walker_is_in_view(walk->walker))
        undo_merging(walk);
    for (uint64_t i = 0; i < iterator->count && context_goes_on(walk->walker->context, ok);) {
        struct picker_part *part = find_part(walk, i);
        if (!part)
            return record_report_missing(walk, i);
        uint64_t nitems = run_length(walk, part, iterator->count - i);
        ok = walk_part(walk, part, i, nitems) && ok;
        i += nitems;
    }
    if (ok && iterator->member->is_needed)
        note_member(walk, first);
    return ok;
}

/* ---- What is left over ---- */

static void report_extra(struct record_walk *walk, const struct picker_part *part)
{
    const struct type *record = walk->record;
    sercat_context *context = walk->walker->context;
    const char *complaint = "is not declared in";
    struct path step = path_member(walk->iterator.parent, part->label);

    if (part->label == walk->walker->names->class_version) {
        complaint = record->is_versioned ? "belongs only in the first" : "needs \"versioned\" in";
    } else if (part->ntaken == 0 && is_conditional(record, part->label)) {
        complaint = "is ruled out by the earlier members of";
    } else if (part->ntaken > 0 || is_declared(walk, part->label)) {
        complaint = "has more values than are declared in";
    }
    if (walk->iterator.is_list && name_is_numbered(part->label))
        step = path_index(walk->path, part->label - NAME_VALUE0);
    path_report(context, SERCAT_INVALID, node_source(&part->node),
                cereal_is_bookkeeping(NAME_NONE, part->label) ? walk->path : &step,
                "the member %s %s %s", NAME_STRING(part->label), complaint, record->name);
}

bool record_check_all_taken(struct record_walk *walk)
{
    const struct picker *picker = walk->given;
    name_id reported = NAME_NONE;

    for (size_t i = 0; i < picker->nparts && context_goes_on(picker->context, !reported); i++) {
        const struct picker_part *part = &picker->parts[i];
        bool is_dropped =
            part->ntaken == 0 && walk->iterator.is_upgrading &&
            upgrade_drops(walk->walker, walk->record, part->label, walk->iterator.parent);
        if (part->ntaken < part->nitems && part->label != reported && !is_dropped) {
            report_extra(walk, part);
            reported = part->label;
        }
    }
    return reported == NAME_NONE;
}
