/* Classes, pairs and tuples, of walker.h. */
#include "declaration/walker.h"

#include "declaration/roster.h"
#include "tree/convert.h"
#include "tree/match.h"

#include <inttypes.h>

/* The work on a record whose members are not simply the declared ones in order. */
struct sorting {
    struct walker *walker;
    const struct type *record;
    const sercat_node *node;
    const struct path *path;
    struct match match;
    struct roster roster;
    uint64_t nstand_ins; /* named members that were taken for unnamed ones */
    bool is_uncounted;   /* a repeat's count is unknown, so what is left over proves nothing */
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
static struct piece *find_piece(struct sorting *sorting, uint64_t index)
{
    name_id label = roster_label(&sorting->roster, index);
    struct piece *next = match_next(&sorting->match);

    if (sorting->roster.member->name != NAME_NONE)
        return match_find(&sorting->match, label);
    if (!next || name_is_numbered(next->label) || is_declared(sorting->record, next->label))
        return match_find(&sorting->match, label - (name_id)sorting->nstand_ins);
    sorting->nstand_ins++;
    return next;
}

static bool report_missing(struct sorting *sorting, uint64_t nfound)
{
    struct roster *roster = &sorting->roster;
    sercat_context *context = sorting->walker->context;
    const char *source = node_source(sorting->node);

    if (roster->member->type->kind != TYPE_REPEAT)
        return path_report(context, SERCAT_INVALID, source, roster_path(roster, 0),
                           "the member %s is missing from %s", NAME_STRING(roster_label(roster, 0)),
                           sorting->record->name);
    return path_report(context, SERCAT_INVALID, source, roster_whole_path(roster),
                       "expected %" PRIu64 " values for %s, found %" PRIu64, roster->count,
                       roster->member->type->name, nfound);
}

/* A view has one list for the members that share a name, but a lone member is no list there. */
static void undo_merging(struct sorting *sorting)
{
    const struct roster *roster = &sorting->roster;
    const struct declared_member *member = roster->member;
    bool is_repeat = member->type->kind == TYPE_REPEAT && member->name != NAME_NONE;

    if (!member->has_namesake &&
        !(is_repeat && (roster->count != 1 || roster->type->kind == TYPE_SCALAR)))
        return;
    struct piece *piece = match_find(&sorting->match, roster_label(roster, 0));
    if (piece && match_spread(&sorting->match, piece))
        sorting->walker->has_lowered = true;
}

/* How many of the nitems that are still wanted can be taken from a piece as one run. */
static uint64_t run_length(const struct roster *roster, const struct piece *piece, uint64_t nitems)
{
    name_id name = roster->member->name;
    uint64_t nleft = piece->nitems - piece->ntaken;

    if (roster->type->kind != TYPE_SCALAR || name_is_numbered(name) ||
        piece->counts_up != (name == NAME_NONE))
        return 1;
    return nleft < nitems ? nleft : nitems;
}

static bool walk_piece(struct sorting *sorting, struct piece *piece, uint64_t index,
                       uint64_t nitems)
{
    struct roster *roster = &sorting->roster;
    name_id label = piece->label;
    sercat_node value;

    if (nitems > 1) {
        if (!match_take_run(&sorting->match, piece, nitems, roster->type->scalar,
                            roster_whole_path(roster), &value))
            return false;
    } else {
        value = match_take(&sorting->match, piece);
        if (!walker_value(sorting->walker, roster->type, &value, roster_path(roster, index)))
            return false;
        roster_note(roster, &value);
    }
    match_keep(&sorting->match, label, value);
    return true;
}

static bool walk_member(struct sorting *sorting)
{
    struct roster *roster = &sorting->roster;
    bool ok = true;

    if (!roster_count(roster)) {
        sorting->is_uncounted = true;
        return false;
    }
    if (sorting->walker->application.is_view)
        undo_merging(sorting);
    for (uint64_t i = 0; i < roster->count && context_goes_on(sorting->walker->context, ok);) {
        struct piece *piece = find_piece(sorting, i);
        if (!piece)
            return report_missing(sorting, i);
        uint64_t nitems = run_length(roster, piece, roster->count - i);
        ok = walk_piece(sorting, piece, i, nitems) && ok;
        i += nitems;
    }
    return ok;
}

static bool take_version(struct sorting *sorting, sercat_node *version)
{
    struct walker *walker = sorting->walker;
    struct piece *piece = match_find(&sorting->match, walker->names->class_version);

    if (walker->application.is_view)
        return lower_version(walker, sorting->record, sorting->node, sorting->path, version);
    if (!piece)
        return path_report(walker->context, SERCAT_INVALID, node_source(sorting->node),
                           sorting->path, "the first %s lacks its cereal_class_version",
                           sorting->record->name);
    *version = match_take(&sorting->match, piece);
    return convert_scalar(walker->context, version, SERCAT_TYPE_UINT32, sorting->path);
}

static bool walk_version(struct sorting *sorting)
{
    struct walker *walker = sorting->walker;
    sercat_node version = node_null();

    if (!ledger_expects_version(&walker->ledger, sorting->record))
        return true;
    if (walker->application.is_view && !walker->application.needs_versions) {
        ledger_note_version(&walker->ledger, sorting->record, 0);
        return true;
    }
    bool ok = take_version(sorting, &version);
    ledger_note_version(&walker->ledger, sorting->record,
                        ok ? (uint32_t)node_magnitude(&version) : 0);
    match_keep(&sorting->match, walker->names->class_version, version);
    return ok;
}

static void report_extra(const struct sorting *sorting, const struct piece *piece)
{
    const struct type *record = sorting->record;
    sercat_context *context = sorting->walker->context;
    const char *complaint = "is not declared in";
    struct path step = path_member(sorting->path, piece->label);

    if (piece->label == sorting->walker->names->class_version) {
        complaint = record->is_versioned ? "belongs only in the first" : "needs \"versioned\" in";
    } else if (piece->ntaken > 0 || is_declared(record, piece->label)) {
        complaint = "has more values than are declared in";
    }
    if (sorting->roster.is_list && name_is_numbered(piece->label))
        step = path_index(sorting->path, piece->label - NAME_VALUE0);
    path_report(context, SERCAT_INVALID, node_source(&piece->node),
                cereal_is_bookkeeping(NAME_NONE, piece->label) ? sorting->path : &step,
                "the member %s %s %s", NAME_STRING(piece->label), complaint, record->name);
}

static bool check_all_taken(const struct sorting *sorting)
{
    const struct match *match = &sorting->match;
    name_id reported = NAME_NONE;

    for (size_t i = 0; i < match->npieces && context_goes_on(match->context, !reported); i++) {
        const struct piece *piece = &match->pieces[i];
        if (piece->ntaken < piece->nitems && piece->label != reported) {
            report_extra(sorting, piece);
            reported = piece->label;
        }
    }
    return reported == NAME_NONE;
}

static bool sort_members(struct walker *walker, const struct type *record, sercat_node *node,
                         const struct path *path, bool is_derived)
{
    sercat_context *context = walker->context;
    struct sorting sorting = {walker, record, node, path,
                              .roster = roster_start(context, record, path, is_derived)};

    if (!match_begin(&sorting.match, context, node))
        return false;
    if (is_derived && walker->application.is_view)
        match_take(&sorting.match, match_find(&sorting.match, name_of("$type")));
    bool ok = walk_version(&sorting);
    while (context_goes_on(context, ok) && roster_next(&sorting.roster))
        ok = walk_member(&sorting) && ok;
    if (context_goes_on(context, ok) && !sorting.is_uncounted)
        ok = check_all_taken(&sorting) && ok;
    match_end(&sorting.match, ok ? node : NULL);
    return ok;
}

/* The usual case, which needs no memory. */
static bool is_in_order(const struct walker *walker, const struct type *record,
                        const sercat_node *node)
{
    if (node_kind(node) != SERCAT_RECORD || node_has(node, NODE_PACKED | NODE_HAS_RUNS) ||
        node_length(node) != record->nmembers || record->has_repeats ||
        ledger_expects_version(&walker->ledger, record))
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
    struct roster roster = roster_start(walker->context, record, path, is_derived);
    for (size_t i = 0; context_goes_on(walker->context, ok) && roster_next(&roster); i++)
        ok = walker_value(walker, roster.type, &node_parts(node)[i], roster_path(&roster, 0)) && ok;
    return ok;
}
