/* Classes, pairs and tuples. */
#include "declaration/walker.h"

#include "tree/convert.h"
#include "tree/match.h"

#include <inttypes.h>

/* The work on a record whose members are not simply the declared ones in order. */
struct record_walk {
    struct walker *walker;
    const struct type *record;
    const sercat_node *node;
    const struct path *path;
    struct match match;
    struct member_iterator iterator;
    uint64_t nstand_ins; /* named members that were taken for unnamed ones */
    bool is_uncounted;   /* a repeat's count is unknown, so spare members are not reported */
};

static bool is_declared(const struct type *record, name_id name)
{
    for (size_t i = 0; i < record->nmembers; i++) {
        if (record->members[i].name == name)
            return true;
    }
    return cereal_is_bookkeeping(NAME_NONE, name);
}

/* As in cereal, a member that is declared without a name may have any in the text. */
static struct piece *find_piece(struct record_walk *walk, uint64_t index)
{
    name_id label = iterator_label(&walk->iterator, index);
    struct piece *next = match_next(&walk->match);

    if (walk->iterator.member->name != NAME_NONE)
        return match_find(&walk->match, label);
    if (!next || name_is_numbered(next->label) || is_declared(walk->record, next->label))
        return match_find(&walk->match, label - (name_id)walk->nstand_ins);
    walk->nstand_ins++;
    return next;
}

static bool report_missing(struct record_walk *walk, uint64_t nfound)
{
    struct member_iterator *iterator = &walk->iterator;
    sercat_context *context = walk->walker->context;
    const char *source = node_source(walk->node);

    if (iterator->member->type->kind != TYPE_REPEAT)
        return path_report(context, SERCAT_INVALID, source, iterator_path(iterator, 0),
                           "the member %s is missing from %s",
                           NAME_STRING(iterator_label(iterator, 0)), walk->record->name);
    return path_report(context, SERCAT_INVALID, source, iterator_whole_path(iterator),
                       "expected %" PRIu64 " values for %s, found %" PRIu64, iterator->count,
                       iterator->member->type->name, nfound);
}

/* A view shows the members that share a name as one list, unless there is only one of them. */
static void undo_merging(struct record_walk *walk)
{
    const struct member_iterator *iterator = &walk->iterator;
    const struct declared_member *member = iterator->member;
    bool is_repeat = member->type->kind == TYPE_REPEAT && member->name != NAME_NONE;

    if (!member->has_namesake &&
        !(is_repeat && (iterator->count != 1 || iterator->type->kind == TYPE_SCALAR)))
        return;
    struct piece *piece = match_find(&walk->match, iterator_label(iterator, 0));
    if (piece && match_spread(&walk->match, piece))
        walk->walker->has_lowered = true;
}

/* How many of the nitems that are still wanted can be taken from a piece as one run. */
static uint64_t run_length(const struct member_iterator *iterator, const struct piece *piece,
                           uint64_t nitems)
{
    name_id name = iterator->member->name;
    uint64_t nleft = piece->nitems - piece->ntaken;

    if (iterator->type->kind != TYPE_SCALAR || name_is_numbered(name) ||
        piece->counts_up != (name == NAME_NONE))
        return 1;
    return nleft < nitems ? nleft : nitems;
}

static bool walk_piece(struct record_walk *walk, struct piece *piece, uint64_t index,
                       uint64_t nitems)
{
    struct member_iterator *iterator = &walk->iterator;
    name_id label = piece->label;
    sercat_node value;

    if (nitems > 1) {
        if (!match_take_run(&walk->match, piece, nitems, iterator->type->scalar,
                            iterator_whole_path(iterator), &value))
            return false;
    } else {
        value = match_take(&walk->match, piece);
        if (!walker_value(walk->walker, iterator->type, &value, iterator_path(iterator, index)))
            return false;
        iterator_note(iterator, &value);
    }
    match_keep(&walk->match, label, value);
    return true;
}

static bool walk_member(struct record_walk *walk)
{
    struct member_iterator *iterator = &walk->iterator;
    bool ok = true;

    if (!iterator_count(iterator)) {
        walk->is_uncounted = true;
        return false;
    }
    if (walk->walker->application.is_view)
        undo_merging(walk);
    for (uint64_t i = 0; i < iterator->count && context_goes_on(walk->walker->context, ok);) {
        struct piece *piece = find_piece(walk, i);
        if (!piece)
            return report_missing(walk, i);
        uint64_t nitems = run_length(iterator, piece, iterator->count - i);
        ok = walk_piece(walk, piece, i, nitems) && ok;
        i += nitems;
    }
    return ok;
}

static bool take_version(struct record_walk *walk, sercat_node *version)
{
    struct walker *walker = walk->walker;
    struct piece *piece = match_find(&walk->match, walker->names->class_version);

    if (walker->application.is_view)
        return lower_version(walker, walk->record, walk->node, walk->path, version);
    if (!piece)
        return path_report(walker->context, SERCAT_INVALID, node_source(walk->node), walk->path,
                           "the first %s lacks its cereal_class_version", walk->record->name);
    *version = match_take(&walk->match, piece);
    return convert_scalar(walker->context, version, SERCAT_TYPE_UINT32, walk->path);
}

static bool walk_version(struct record_walk *walk)
{
    struct walker *walker = walk->walker;
    sercat_node version = node_null();

    if (!history_expects_version(&walker->history, walk->record))
        return true;
    if (walker->application.is_view && !walker->application.needs_versions) {
        history_note_version(&walker->history, walk->record, 0);
        return true;
    }
    bool ok = take_version(walk, &version);
    history_note_version(&walker->history, walk->record,
                         ok ? (uint32_t)node_magnitude(&version) : 0);
    match_keep(&walk->match, walker->names->class_version, version);
    return ok;
}

static void report_extra(const struct record_walk *walk, const struct piece *piece)
{
    const struct type *record = walk->record;
    sercat_context *context = walk->walker->context;
    const char *complaint = "is not declared in";
    struct path step = path_member(walk->path, piece->label);

    if (piece->label == walk->walker->names->class_version) {
        complaint = record->is_versioned ? "belongs only in the first" : "needs \"versioned\" in";
    } else if (piece->ntaken > 0 || is_declared(record, piece->label)) {
        complaint = "has more values than are declared in";
    }
    if (walk->iterator.is_list && name_is_numbered(piece->label))
        step = path_index(walk->path, piece->label - NAME_VALUE0);
    path_report(context, SERCAT_INVALID, node_source(&piece->node),
                cereal_is_bookkeeping(NAME_NONE, piece->label) ? walk->path : &step,
                "the member %s %s %s", NAME_STRING(piece->label), complaint, record->name);
}

static bool check_all_taken(const struct record_walk *walk)
{
    const struct match *match = &walk->match;
    name_id reported = NAME_NONE;

    for (size_t i = 0; i < match->npieces && context_goes_on(match->context, !reported); i++) {
        const struct piece *piece = &match->pieces[i];
        if (piece->ntaken < piece->nitems && piece->label != reported) {
            report_extra(walk, piece);
            reported = piece->label;
        }
    }
    return reported == NAME_NONE;
}

static bool sort_members(struct walker *walker, const struct type *record, sercat_node *node,
                         const struct path *path, bool is_derived)
{
    sercat_context *context = walker->context;
    struct record_walk walk = {walker, record, node, path,
                               .iterator = iterator_start(context, record, path, is_derived)};

    if (!match_begin(&walk.match, context, node))
        return false;
    if (is_derived && walker->application.is_view)
        match_take(&walk.match, match_find(&walk.match, name_of("$type")));
    bool ok = walk_version(&walk);
    while (context_goes_on(context, ok) && iterator_next(&walk.iterator))
        ok = walk_member(&walk) && ok;
    if (context_goes_on(context, ok) && !walk.is_uncounted)
        ok = check_all_taken(&walk) && ok;
    match_end(&walk.match, ok ? node : NULL);
    return ok;
}

/* Whether the members are exactly the declared ones. That is usual, and needs no matching. */
static bool is_in_order(const struct walker *walker, const struct type *record,
                        const sercat_node *node)
{
    if (node_kind(node) != SERCAT_RECORD || node_has(node, NODE_PACKED | NODE_HAS_RUNS) ||
        node_length(node) != record->nmembers || record->has_repeats ||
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
    bool may_be_list = record->is_positional && record->nmembers > 0;
    bool ok = true;

    if (node_kind(node) != SERCAT_RECORD && !(node_kind(node) == SERCAT_LIST && may_be_list))
        return walker_mismatch(
            walker, context_printf(walker->context, "the members of %s", record->name), node, path);
    if (!is_in_order(walker, record, node))
        return sort_members(walker, record, node, path, is_derived);
    struct member_iterator iterator = iterator_start(walker->context, record, path, is_derived);
    for (size_t i = 0; context_goes_on(walker->context, ok) && iterator_next(&iterator); i++)
        ok = walker_value(walker, iterator.type, &node_parts(node)[i],
                          iterator_path(&iterator, 0)) &&
             ok;
    return ok;
}
