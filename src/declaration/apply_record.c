/* Classes, pairs and tuples. */
#include "declaration/walker.h"

#include "tree/convert.h"

#include <inttypes.h>

/* The work on a record whose members are not simply the declared ones in order. */
struct record_walk {
    struct walker *walker;
    const struct type *record;
    const sercat_node *node;
    const struct path *path;
    struct match match;
    struct hash_table declared_names; /* these two are filled when they are first needed */
    struct hash_table conditional_names;
    struct member_iterator iterator;
    int64_t nstand_ins; /* named members that were taken for unnamed ones, less the reverse */
    bool is_uncounted;  /* a repeat's count is unknown, so spare members are not reported */
};

static void index_names(struct record_walk *walk)
{
    if (walk->declared_names.nitems > 0)
        return;
    for (size_t i = 0; i < walk->record->nmembers; i++) {
        const struct declared_member *member = &walk->record->members[i];
        bool has_label = member->is_labelled && walker_is_in_view(walk->walker);
        hash_table_put(&walk->declared_names, has_label ? member->label : member->name, true);
        if (member->is_conditional) {
            hash_table_put(&walk->conditional_names, member->label, true);
            hash_table_put(&walk->conditional_names, member->name, true);
        }
    }
}

static bool is_declared(struct record_walk *walk, name_id name)
{
    index_names(walk);
    return hash_table_get(&walk->declared_names, name) || cereal_is_bookkeeping(NAME_NONE, name);
}

static bool is_conditional(struct record_walk *walk, name_id name)
{
    index_names(walk);
    return hash_table_get(&walk->conditional_names, name);
}

static bool goes_by_label(const struct record_walk *walk)
{
    return walk->iterator.member->is_labelled && walker_is_in_view(walk->walker);
}

/* The name that the current member's value index is expected under. */
static name_id given_name(const struct record_walk *walk, uint64_t index)
{
    return goes_by_label(walk) ? walk->iterator.member->label
                               : iterator_label(&walk->iterator, index);
}

/* A member that a view stands for may have any name in the text. */
static struct match_piece *find_renamed(struct record_walk *walk)
{
    const struct declared_member *member = walk->iterator.member;
    struct match_piece *next = match_next(&walk->match);

    if (!member->is_shown || member->type->kind == TYPE_REPEAT || !next ||
        walker_is_in_view(walk->walker) || is_declared(walk, next->label))
        return NULL;
    walk->nstand_ins -= name_is_numbered(next->label);
    return next;
}

/* So may one that is declared without a name, as in cereal. */
static struct match_piece *find_piece(struct record_walk *walk, uint64_t index)
{
    name_id label = given_name(walk, index);
    struct match_piece *next = match_next(&walk->match);

    if (walk->iterator.member->name != NAME_NONE || goes_by_label(walk)) {
        struct match_piece *piece = match_find(&walk->match, label);
        return piece ? piece : find_renamed(walk);
    }
    if (!next || name_is_numbered(next->label) || is_declared(walk, next->label))
        return match_find(&walk->match, label - (name_id)walk->nstand_ins);
    walk->nstand_ins++;
    walk->walker->has_stand_ins = true;
    return next;
}

static bool report_missing(struct record_walk *walk, uint64_t nfound)
{
    struct member_iterator *iterator = &walk->iterator;
    sercat_context *context = walk->walker->context;
    const char *source = node_source(walk->node);

    if (iterator->member->type->kind != TYPE_REPEAT)
        return path_report(context, SERCAT_INVALID, source, iterator_path(iterator, 0),
                           "the member %s is missing from %s", NAME_STRING(given_name(walk, 0)),
                           walk->record->name);
    return path_report(context, SERCAT_INVALID, source, iterator_whole_path(iterator),
                       "expected %" PRIu64 " values for %s, found %" PRIu64, iterator->count,
                       iterator->member->type->name, nfound);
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
    bool is_merged =
        member->type->kind == TYPE_REPEAT &&
        (member->is_labelled || (member->name != NAME_NONE &&
                                 (iterator->count != 1 || iterator->type->kind == TYPE_SCALAR)));

    if (!is_merged && !member->has_namesake)
        return;
    struct match_piece *piece = match_find(&walk->match, given_name(walk, 0));
    if (piece &&
        (is_merged || !walk->record->program || holds_namesakes(iterator->type, &piece->node)) &&
        match_spread(&walk->match, piece))
        walk->walker->has_lowered = true;
}

/* How many of the nitems that are still wanted can be taken from a piece as one run. */
static uint64_t run_length(const struct record_walk *walk, const struct match_piece *piece,
                           uint64_t nitems)
{
    name_id name = walk->iterator.member->name;
    uint64_t nleft = piece->nitems - piece->ntaken;

    if (walk->iterator.type->kind != TYPE_SCALAR || name_is_numbered(name) ||
        piece->counts_up != (name == NAME_NONE && !goes_by_label(walk)))
        return 1;
    return nleft < nitems ? nleft : nitems;
}

static bool walk_piece(struct record_walk *walk, struct match_piece *piece, uint64_t index,
                       uint64_t nitems)
{
    struct member_iterator *iterator = &walk->iterator;
    name_id name = goes_by_label(walk) ? iterator_label(iterator, index) : piece->label;
    sercat_node value;

    if (nitems > 1) {
        if (!match_take_run(&walk->match, piece, nitems, iterator->type->scalar,
                            iterator_whole_path(iterator), &value) ||
            !declaration_check_sign(walk->walker->context, iterator->type, &value,
                                    iterator_whole_path(iterator)))
            return false;
    } else {
        value = match_take(&walk->match, piece);
        if (!walker_value(walk->walker, iterator->type, &value, iterator_path(iterator, index)))
            return false;
    }
    walk->walker->has_lowered |= goes_by_label(walk);
    match_keep(&walk->match, name, value);
    return true;
}

/* The current member's values are those that were kept from first on. */
static void note_member(struct record_walk *walk, size_t first)
{
    size_t nparts = walk->match.nkept - first;

    if (walk->iterator.member->type->kind != TYPE_REPEAT) {
        iterator_note(&walk->iterator, &walk->match.kept[first]);
        return;
    }
    sercat_node *parts = sercat_allocate(walk->walker->context, nparts * sizeof *parts);
    for (size_t i = 0; i < nparts; i++)
        parts[i] = walk->match.kept[first + i];
    sercat_node list = node_container(SERCAT_LIST, parts, nparts);
    iterator_note(&walk->iterator, &list);
}

static bool walk_member(struct record_walk *walk)
{
    struct member_iterator *iterator = &walk->iterator;
    size_t first = walk->match.nkept;
    bool ok = true;

    if (!iterator_count(iterator)) {
        walk->is_uncounted = true;
        return false;
    }
    if (walker_is_in_view(walk->walker))
        undo_merging(walk);
    for (uint64_t i = 0; i < iterator->count && context_goes_on(walk->walker->context, ok);) {
        struct match_piece *piece = find_piece(walk, i);
        if (!piece)
            return report_missing(walk, i);
        uint64_t nitems = run_length(walk, piece, iterator->count - i);
        ok = walk_piece(walk, piece, i, nitems) && ok;
        i += nitems;
    }
    if (ok && iterator->member->is_needed)
        note_member(walk, first);
    return ok;
}

static bool walk_version(struct record_walk *walk)
{
    struct walker *walker = walk->walker;
    sercat_node version = node_null();

    if (!history_expects_version(&walker->history, walk->record) && !walker->is_restoring)
        return true;
    if (walker->is_ahead)
        return false;
    struct match_piece *piece = match_find(&walk->match, walker->names->class_version);
    if (piece)
        version = match_take(&walk->match, piece);
    /* A value from the sample may have been the first of its class there but not here. */
    if (walker->application.is_view)
        return lower_version(walker, walk->record, walk->node, walk->path, &walk->match);
    bool ok =
        piece ? convert_scalar(walker->context, &version, SERCAT_TYPE_UINT32, walk->path)
              : path_report(walker->context, SERCAT_INVALID, node_source(walk->node), walk->path,
                            "the first %s lacks its cereal_class_version", walk->record->name);
    history_note_version(&walker->history, walk->record,
                         ok ? (uint32_t)node_magnitude(&version) : 0);
    match_keep(&walk->match, walker->names->class_version, version);
    return ok;
}

static void report_extra(struct record_walk *walk, const struct match_piece *piece)
{
    const struct type *record = walk->record;
    sercat_context *context = walk->walker->context;
    const char *complaint = "is not declared in";
    struct path step = path_member(walk->path, piece->label);

    if (piece->label == walk->walker->names->class_version) {
        complaint = record->is_versioned ? "belongs only in the first" : "needs \"versioned\" in";
    } else if (piece->ntaken == 0 && is_conditional(walk, piece->label)) {
        complaint = "is ruled out by the earlier members of";
    } else if (piece->ntaken > 0 || is_declared(walk, piece->label)) {
        complaint = "has more values than are declared in";
    }
    if (walk->iterator.is_list && name_is_numbered(piece->label))
        step = path_index(walk->path, piece->label - NAME_VALUE0);
    path_report(context, SERCAT_INVALID, node_source(&piece->node),
                cereal_is_bookkeeping(NAME_NONE, piece->label) ? walk->path : &step,
                "the member %s %s %s", NAME_STRING(piece->label), complaint, record->name);
}

static bool check_all_taken(struct record_walk *walk)
{
    const struct match *match = &walk->match;
    name_id reported = NAME_NONE;

    for (size_t i = 0; i < match->npieces && context_goes_on(match->context, !reported); i++) {
        const struct match_piece *piece = &match->pieces[i];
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
    struct record_walk walk = {walker, record, node, .path = path};

    if (!match_begin(&walk.match, context, node))
        return false;
    if (is_derived && walker_is_in_view(walker))
        match_take(&walk.match, match_find(&walk.match, name_of("$type")));
    bool ok = walk_version(&walk);
    iterator_start(&walk.iterator, &walker->history, record, node_source(node), path, is_derived);
    walk.iterator.is_list |= node_kind(node) == SERCAT_LIST && path;
    walk.iterator.has_no_view = walker_is_in_view(walker);
    while (context_goes_on(context, ok) && iterator_next(&walk.iterator)) {
        ok = walk_member(&walk) && ok;
        walk.iterator.is_damaged = !ok;
    }
    ok = ok && !walk.iterator.has_failed;
    if (context_goes_on(context, ok) && !walk.is_uncounted && !walk.iterator.has_failed)
        ok = check_all_taken(&walk) && ok;
    match_end(&walk.match, ok ? node : NULL);
    hash_table_free(&walk.declared_names);
    hash_table_free(&walk.conditional_names);
    return ok;
}

/* Whether the members are exactly the declared ones. That is usual, and needs no matching. */
static bool is_in_order(const struct walker *walker, const struct type *record,
                        const sercat_node *node)
{
    if (node_kind(node) != SERCAT_RECORD || node_has(node, NODE_PACKED | NODE_HAS_RUNS) ||
        node_length(node) != record->nmembers || record->has_repeats || record->program ||
        (record->has_views && walker_is_in_view(walker)) ||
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
    struct member_iterator iterator;
    bool ok = true;

    if (walker->is_raising && record->has_views)
        return view_raise(walker, record, node, path, is_derived);
    if (walker->is_raising && !walker->is_sampling && !record->has_pointers)
        return true;
    if (record->nviews > 0 && walker_is_in_view(walker) && lower_has_view(record, node))
        return lower_view(walker, record, node, path, is_derived);
    if (node_kind(node) != SERCAT_RECORD && !(node_kind(node) == SERCAT_LIST && may_be_list))
        return walker_mismatch(
            walker, context_printf(walker->context, "the members of %s", record->name), node, path);
    if (!is_in_order(walker, record, node))
        return sort_members(walker, record, node, path, is_derived);
    iterator_start(&iterator, &walker->history, record, node_source(node), path, is_derived);
    for (size_t i = 0; context_goes_on(walker->context, ok) && iterator_next(&iterator); i++)
        ok = walker_value(walker, iterator.type, &node_parts(node)[i],
                          iterator_path(&iterator, 0)) &&
             ok;
    return ok;
}

void walker_keep_values(struct match *output, const struct declared_member *member, name_id name,
                        sercat_node value)
{
    if (member->type->kind != TYPE_REPEAT) {
        match_keep(output, name, value);
    } else if (array_as_vector(&value) && node_count(&value) > 1 &&
               !name_is_numbered(member->name)) {
        node_mark(&value, NODE_RUN);
        match_keep(output, name, value);
    } else {
        for (struct cursor cursor = cursor_start(&value); cursor_next(&cursor);)
            match_keep(output, member->name == NAME_NONE ? name + (name_id)cursor.index : name,
                       node_lasting(output->context, cursor.item));
    }
}
