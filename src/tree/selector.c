#include "tree/selector.h"

#include "tree/collection.h"
#include "tree/excerpt.h"
#include "tree/names.h"
#include "tree/pieces.h"

#include <inttypes.h>

/* How many of a record's names a message lists. */
#define MAX_LISTED_NAMES 8

/* ---- Messages ---- */

static void report_no_member(sercat_context *context, const sercat_node *record,
                             const struct selector_step *step, const struct path *path)
{
    struct buffer names = {0};

    for (struct cursor cursor = cursor_start(record); cursor_next(&cursor);) {
        if (cursor.index == MAX_LISTED_NAMES) {
            buffer_append_string(&names, ", ...");
            break;
        }
        buffer_printf(&names, "%s%s", cursor.index ? ", " : ", only ", NAME_STRING(cursor.label));
    }
    path_report(context, SERCAT_UNSUPPORTED, NULL, path, "there is no member %s\"%s\"%s",
                step->kind == SELECTOR_PATTERN ? "like " : "", NAME_STRING(step->name),
                buffer_string(&names));
    buffer_free(&names);
}

/* Says why a node has nothing for the start of a selector. */
static void report_miss(sercat_context *context, const sercat_node *node, struct selector selector,
                        const struct path *path)
{
    const struct selector_step *step = selector.steps;
    bool by_name = step->name != NAME_NONE;
    size_t nslices = 0;

    if (step->kind == SELECTOR_DESCENT) {
        path_report(context, SERCAT_UNSUPPORTED, NULL, path,
                    "nothing at any depth has the rest of the path");
        return;
    }
    if (node_kind(node) != (by_name ? SERCAT_RECORD : SERCAT_LIST)) {
        path_report(context, SERCAT_UNSUPPORTED, NULL, path, "%s has no %s%s",
                    node_kind_phrase(node), by_name ? "member " : "items", NAME_STRING(step->name));
        return;
    }
    if (by_name) {
        report_no_member(context, node, step, path);
        return;
    }
    while (step[nslices].kind == SELECTOR_SLICE)
        nslices++;
    struct selection slice =
        selection_make((struct selector){step, nslices}, SERCAT_LIST, node_count(node));
    path_report(context, SERCAT_UNSUPPORTED, NULL, path,
                "there is no item %s%" PRIu64 " in a list of %" PRIu64,
                step[nslices].first.is_from_end ? "-" : "", step[nslices].first.distance,
                slice.end - slice.first);
}

/* ---- The steps that lead to one value ---- */

/* A value on the way, and the steps that are still ahead. */
struct place {
    const sercat_node *node;
    uint64_t address;
    const struct path *path;
    struct selector rest;
};

enum progress {
    PROGRESS_FOUND,
    PROGRESS_MISSING,
    PROGRESS_WILDCARD
};

/* The member that a step names, or else the record of those whose names begin with that word. */
static const sercat_node *take_member(sercat_context *context, const struct place *place,
                                      struct selection *selection)
{
    const struct selector_step *step = place->rest.steps;

    if (step->first.is_from_end)
        return NULL;
    selection->kind = SELECTION_ONE;
    selection->name = names_label(step->name, step->first.distance);
    if (!selector_names_member(place->rest, place->node)) {
        sercat_node below = names_below(context, place->node, NAME_TEXT(selection->name));
        if (node_count(&below) > 0)
            return node_keep(context, &below);
    }
    return selection_take(context, selection, place->node);
}

static bool is_wildcard(const struct place *place, const struct selection *selection)
{
    enum selector_step_kind kind = place->rest.steps->kind;

    if (kind == SELECTOR_DESCENT || (kind == SELECTOR_SLICE && names_separator_in(place->node)))
        return true;
    return selection->kind == SELECTION_EACH && !selector_names_member(place->rest, place->node);
}

/* Goes as far as the steps lead to one value. */
static enum progress advance(struct references *references, struct place *place)
{
    sercat_context *context = references->context;

    for (;;) {
        const struct selector_step *step = place->rest.steps;
        if (place->rest.nsteps == 0 || !name_is(step->name, REFERENCE_NAME))
            references_follow(references, &place->node, &place->address);
        if (place->rest.nsteps == 0)
            return PROGRESS_FOUND;

        const sercat_node *node = place->node;
        struct selection selection = selection_make(place->rest, node_kind(node), node_count(node));
        if (is_wildcard(place, &selection))
            return PROGRESS_WILDCARD;
        node = node_kind(node) == SERCAT_RECORD && step->kind != SELECTOR_SLICE
                   ? take_member(context, place, &selection)
                   : selection_take(context, &selection, node);
        if (!node)
            return PROGRESS_MISSING;

        struct path *path = sercat_allocate(context, sizeof *path);
        *path = selection_step(place->path, &selection);
        uint64_t address = path->is_slice ? place->address : address_after(place->address, path);
        *place = (struct place){node, address, path, selection.rest};
    }
}

static struct place start_of(const struct references *references, const struct selector *selector)
{
    return (struct place){references->root, references_root(references), NULL, *selector};
}

/* After nothing has matched, reports the first value that lacks the rest of the path, if any. */
static bool explain_miss(struct references *references, struct place place)
{
    enum progress progress = advance(references, &place);

    if (progress == PROGRESS_FOUND)
        return true;
    const sercat_node *node = place.node;
    struct selection selection = selection_make(place.rest, node_kind(node), node_count(node));
    bool is_each = progress == PROGRESS_WILDCARD && selection.kind == SELECTION_EACH;
    bool has_child = is_each && selection.name == NAME_NONE;
    for (struct cursor cursor = cursor_start_at(node, is_each ? selection.first : 0);
         is_each && cursor.index + 1 < selection.end && cursor_next(&cursor);) {
        struct path step = path_item(place.path, &cursor);
        if (selection.name != NAME_NONE &&
            !text_matches(NAME_TEXT(cursor.label), NAME_TEXT(selection.name)))
            continue;
        has_child = true;
        if (!explain_miss(references, (struct place){cursor.item, 0, &step, selection.rest}))
            return false;
    }
    if (!has_child)
        report_miss(references->context, node, place.rest, place.path);
    return has_child;
}

bool selector_check(sercat_context *context, const struct selector *selector,
                    const sercat_node *view)
{
    struct references references = {context, .root = view};
    struct place place = start_of(&references, selector);
    bool ok = advance(&references, &place) != PROGRESS_MISSING || explain_miss(&references, place);

    references_free(&references);
    return ok;
}

/* ---- Wildcards ---- */

struct selector_walk {
    struct references references;
    struct matcher matcher;
    struct excerpt excerpt;
    selector_visitor *visit; /* or NULL, to keep the matches */
    void *state;
    bool has_descent;
    struct hash_table visited; /* by "..": shared objects, with what was sought in them */
    size_t depth;
    bool has_matched;
    bool is_over;
};

static const char gap_source[1];

bool selector_is_gap(const sercat_node *node)
{
    return node_source(node) == gap_source;
}

static void pick(struct collection *picked, const struct path *step, sercat_node node)
{
    sercat_node gap = node_null();

    node_set_source(&gap, gap_source);
    while (step->name == NAME_NONE && picked->nnodes < step->index)
        collection_add(picked, NAME_NONE, gap);
    collection_add(picked, step->name, node);
}

static void take_match(struct selector_walk *walk, struct place place, sercat_node *kept)
{
    /* A slice is kept in the place of its list. */
    const struct path *path = place.path && place.path->is_slice ? place.path->parent : place.path;

    walk->has_matched = true;
    if (walk->visit)
        references_follow(&walk->references, &place.node, &place.address);
    *kept = *place.node;
    if (walk->visit)
        walk->is_over = !excerpt_of(walk->excerpt, kept, place.address, place.path) ||
                        !walk->visit(kept, place.path, walk->state);
    else
        excerpt_keep(&walk->excerpt, kept, place.address, place.path, path);
}

static bool walk_value(struct selector_walk *walk, struct place place, struct match match,
                       sercat_node *kept);

static void walk_children(struct selector_walk *walk, struct place parent, struct match match,
                          const struct selection *range, struct collection *picked)
{
    const sercat_node *node = parent.node;
    uint64_t nitems = node_count(node);
    /* A visitor keeps nothing, so one piece of a deferred list is enough at a time. */
    bool goes_by_pieces = walk->visit && list_source_of(node);
    /* A cursor would read a whole deferred list, so a single item is taken directly. */
    bool goes_by_cursor = !goes_by_pieces && range->kind != SELECTION_ONE;
    struct cursor cursor =
        goes_by_cursor ? cursor_start_spelled(node, range->first) : cursor_start(&node_empty_list);
    struct piece piece = {0};
    sercat_node kept;

    matcher_open(&walk->matcher, &match, node);
    for (uint64_t index = range->first; !walk->is_over && index < range->end; index++) {
        const sercat_node *child = goes_by_pieces ? piece_item(&piece, node, index, &cursor)
                                   : cursor_next(&cursor)
                                       ? cursor.item
                                       : selection_take(picked->context, range, node);
        struct path step = {parent.path, cursor.label, .index = index};
        struct match inner = matcher_step(&walk->matcher, &match, step.name, index, nitems);
        struct place place = {child, address_after(parent.address, &step), .path = &step};

        if (walk_value(walk, place, inner, &kept) && !walk->visit)
            pick(picked, &step, kept);
    }
    piece_free(&piece);
}

/* Goes on to the object, if the value is a reference. False if there is no need to look inside. */
static bool enter(struct selector_walk *walk, struct place *place, struct match *match)
{
    if (reference_path(place->node) && !matcher_seeks(&walk->matcher, match, REFERENCE_NAME))
        references_follow(&walk->references, &place->node, &place->address);
    if (matcher_finds_no_names(place->node))
        matcher_drop_names(&walk->matcher, match);
    if (walk->depth > MAX_DEPTH)
        walk->is_over = !context_report_too_deep(walk->references.context, NULL);
    return !walk->is_over &&
           !(walk->has_descent && references_lead_to(&walk->references, place->address) &&
             hash_table_put(&walk->visited,
                            hash_mix(place->address, matcher_hash(&walk->matcher, match)), 1));
}

/* Returns whether anything matches. Without a visitor, *kept becomes the value with only that. */
static bool walk_value(struct selector_walk *walk, struct place place, struct match match,
                       sercat_node *kept)
{
    struct collection picked = {.context = walk->references.context};

    if (match.is_complete)
        take_match(walk, place, kept);
    if ((match.is_complete && !walk->visit) || match.nrests == 0 ||
        !node_is_container(place.node) || !enter(walk, &place, &match))
        return match.is_complete;

    struct selection range = matcher_range(&walk->matcher, &match, place.node);
    if (range.kind == SELECTION_SLICE) {
        struct path step = selection_step(place.path, &range);
        const sercat_node *slice = selection_take(picked.context, &range, place.node);
        take_match(walk, (struct place){slice, place.address, .path = &step}, kept);
        return true;
    }
    walk->depth++;
    if (range.kind != SELECTION_NOTHING)
        walk_children(walk, place, match, &range, &picked);
    walk->depth--;
    *kept = node_container(node_kind(place.node), picked.nodes, picked.nnodes);
    node_mark(kept, node_flags(place.node) & NODE_GROUP);
    return picked.nnodes > 0;
}

static bool walk_view(struct selector_walk *walk, const struct selector *selector,
                      sercat_node *kept)
{
    struct place root = start_of(&walk->references, selector);

    for (size_t i = 0; i < selector->nsteps; i++)
        walk->has_descent |= selector->steps[i].kind == SELECTOR_DESCENT;
    if (walk->has_descent || !walk->visit)
        references_scan(&walk->references);
    walk_value(walk, root, matcher_start(&walk->matcher, selector, 1), kept);
    matcher_free(&walk->matcher);
    hash_table_free(&walk->visited);

    sercat_node unused = node_null();
    return excerpt_finish(&walk->excerpt, walk->visit ? &unused : kept) && !walk->is_over &&
           (walk->has_matched || explain_miss(&walk->references, root));
}

/* ---- Any selector ---- */

static bool select_all(struct selector_walk *walk, const struct selector *selector,
                       sercat_node *kept, const struct path **path)
{
    struct place place = start_of(&walk->references, selector);
    enum progress progress = advance(&walk->references, &place);
    bool ok;

    walk->excerpt.references = &walk->references;
    *path = progress == PROGRESS_FOUND ? place.path : NULL;
    *kept = *place.node;
    if (progress == PROGRESS_FOUND)
        ok = excerpt_of(walk->excerpt, kept, place.address, place.path) &&
             (!walk->visit || walk->visit(kept, place.path, walk->state));
    else if (progress == PROGRESS_MISSING)
        ok = explain_miss(&walk->references, place);
    else
        ok = walk_view(walk, selector, kept);
    references_free(&walk->references);
    return ok;
}

bool selector_each(sercat_context *context, const struct selector *selector,
                   const sercat_node *view, selector_visitor *visit, void *state)
{
    struct selector_walk walk = {{context, .root = view}, .visit = visit, .state = state};
    const struct path *path;
    sercat_node match;

    return select_all(&walk, selector, &match, &path);
}

static bool stop(const sercat_node *match, const struct path *path, void *state)
{
    (void)match;
    (void)path;
    *(bool *)state = true;
    return false;
}

bool selector_matches(sercat_context *context, const struct selector *selector,
                      const sercat_node *view)
{
    bool has_match = false;

    return selector_each(context, selector, view, stop, &has_match) || has_match;
}

const sercat_node *selector_apply(sercat_context *context, const struct selector *selector,
                                  const sercat_node *view, bool spares_containers,
                                  const struct path **path)
{
    struct selector_walk walk = {{context, .root = view},
                                 .excerpt.spares_containers = spares_containers};
    sercat_node kept;

    return select_all(&walk, selector, &kept, path) ? node_keep(context, &kept) : NULL;
}
