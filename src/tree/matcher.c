#include "tree/matcher.h"

#include "tree/names.h"

#include <stdlib.h>

/* A longer name is matched only as a whole. */
#define MAX_JOINED_NBYTES 1024

/* The steps of a selector that have yet to match. */
struct match_rest {
    struct selector selector;
    bool is_exact; /* see selector_names_member() */
};

/* Adds what is left of a selector to a match, which must be the last that was made. */
static void push(struct matcher *matcher, struct match *match, struct selector selector)
{
    size_t end = match->first + match->nrests;

    match->is_complete |= selector.nsteps == 0;
    if (selector.nsteps == 0)
        return;
    for (size_t i = match->first; i < end; i++) {
        if (matcher->rests[i].selector.steps == selector.steps)
            return;
    }
    matcher->rests =
        memory_reserve(matcher->rests, &matcher->capacity, end + 1, sizeof *matcher->rests);
    matcher->rests[end] = (struct match_rest){.selector = selector};
    match->nrests++;
    if (selector.steps->kind == SELECTOR_DESCENT)
        push(matcher, match, selector_rest(selector));
}

struct match matcher_start(struct matcher *matcher, const struct selector *selectors,
                           size_t nselectors)
{
    struct match match = {0};

    for (size_t i = 0; i < nselectors; i++)
        push(matcher, &match, selectors[i]);
    return match;
}

void matcher_free(struct matcher *matcher)
{
    free(matcher->rests);
    pointer_table_free(&matcher->shared);
}

void matcher_open(struct matcher *matcher, struct match *match, const sercat_node *value)
{
    match->is_group |= node_has(value, NODE_GROUP);
    for (size_t i = match->first; i < match->first + match->nrests; i++)
        matcher->rests[i].is_exact |= selector_names_member(matcher->rests[i].selector, value);
}

/* ---- One step ---- */

/* Whether a selector's next step takes a name, or some words of one. *rest is what then is left. */
static bool takes_name(struct match_rest from, struct text name, struct selector *rest)
{
    const struct selector_step *step = from.selector.steps;
    uint64_t index;

    *rest = selector_rest(from.selector);
    if (step->kind == SELECTOR_PATTERN && !from.is_exact)
        return text_matches(name, NAME_TEXT(step->name));
    if (step->name != NAME_NONE)
        return text_same(name, NAME_TEXT(step->name));
    if (step->kind == SELECTOR_EVERY)
        return true;
    /* Joined names do not say how long a list is, so no index counts from its end. */
    if (!names_read_index(name, &index) || (step->end.is_from_end && step->end.distance > 0))
        return false;
    struct selection selection = selection_make(from.selector, SERCAT_LIST, UINT64_MAX);
    *rest = selection.rest;
    return selection_has(&selection, index);
}

/* Adds what is left of a selector after a name, whose words may take a step each. */
static void step_through(struct matcher *matcher, struct match *match, struct match_rest from,
                         struct text name)
{
    enum selector_step_kind kind = from.selector.steps->kind;
    struct selector rest;

    if (kind == SELECTOR_DESCENT)
        push(matcher, match, from.selector);
    else if (takes_name(from, name, &rest))
        push(matcher, match, rest);
    for (size_t i = 0; i + 1 < name.nbytes && name.nbytes <= MAX_JOINED_NBYTES; i++) {
        bool is_attribute = name.bytes[i] == '@' && match->is_group && matcher->takes_attributes;

        if (!is_attribute && (!names_is_separator(name.bytes[i]) || from.is_exact))
            continue;
        if (kind == SELECTOR_DESCENT)
            rest = selector_rest(from.selector);
        else if (!takes_name(from, (struct text){name.bytes, i}, &rest))
            continue;
        match->is_complete |= rest.nsteps == 0;
        if (is_attribute || rest.nsteps == 0)
            continue;
        step_through(matcher, match, (struct match_rest){.selector = rest}, text_skip(name, i + 1));
        if (rest.steps->kind == SELECTOR_DESCENT && rest.nsteps > 1)
            step_through(matcher, match, (struct match_rest){.selector = selector_rest(rest)},
                         text_skip(name, i + 1));
        if (kind == SELECTOR_EVERY)
            break;
    }
}

struct match matcher_step(struct matcher *matcher, const struct match *parent, name_id label,
                          uint64_t index, uint64_t nitems)
{
    struct match match = {.first = parent->first + parent->nrests, .is_group = parent->is_group};

    for (size_t i = parent->first; i < match.first; i++) {
        struct match_rest from = matcher->rests[i];

        if (label != NAME_NONE) {
            step_through(matcher, &match, from, NAME_TEXT(label));
        } else if (from.selector.steps->kind == SELECTOR_DESCENT) {
            push(matcher, &match, from.selector);
        } else {
            struct selection selection = selection_make(from.selector, SERCAT_LIST, nitems);
            if (selection_has(&selection, index))
                push(matcher, &match, selection.rest);
        }
    }
    match.is_group = false;
    return match;
}

/* ---- Shortcuts for walkers ---- */

struct selection matcher_range(const struct matcher *matcher, const struct match *match,
                               const sercat_node *value)
{
    struct selection all = {SELECTION_EACH, .end = node_count(value)};

    if (match->nrests == 0 || !node_is_container(value))
        return (struct selection){.kind = SELECTION_NOTHING};
    for (size_t i = match->first; i < match->first + match->nrests; i++) {
        struct selector selector = matcher->rests[i].selector;
        if (node_kind(value) != SERCAT_LIST || selector.steps->kind == SELECTOR_DESCENT)
            continue;
        struct selection selection = selection_make(selector, SERCAT_LIST, all.end);
        if (match->nrests == 1 || selection.kind == SELECTION_SLICE)
            return selection;
    }
    return all;
}

bool matcher_seeks(const struct matcher *matcher, const struct match *match, const char *name)
{
    for (size_t i = match->first; i < match->first + match->nrests; i++) {
        if (name_is(matcher->rests[i].selector.steps->name, name))
            return true;
    }
    return false;
}

uint64_t matcher_hash(const struct matcher *matcher, const struct match *match)
{
    uint64_t hash = 0;

    for (size_t i = match->first; i < match->first + match->nrests; i++)
        hash += hash_mix(0, (uintptr_t)matcher->rests[i].selector.steps);
    return hash;
}

bool matcher_finds_no_names(const sercat_node *value)
{
    const sercat_array *array = array_header(value);

    return array && array->element->nfields == 0;
}

static bool needs_name(struct selector selector)
{
    uint64_t index;

    for (size_t i = 0; i < selector.nsteps; i++) {
        name_id name = selector.steps[i].name;
        if (name != NAME_NONE && !names_read_index(NAME_TEXT(name), &index))
            return true;
    }
    return false;
}

void matcher_drop_names(struct matcher *matcher, struct match *match)
{
    struct match kept = {match->is_complete, .first = match->first + match->nrests};

    for (size_t i = match->first; i < kept.first; i++) {
        if (!needs_name(matcher->rests[i].selector))
            push(matcher, &kept, matcher->rests[i].selector);
    }
    *match = kept;
}

/* ---- Shared objects ---- */

/* A selector that leads into a shared object. */
struct shared_rest {
    struct selector selector;
    const sercat_node *object;
    uint64_t address;
    struct shared_rest *next;         /* of the same object */
    struct shared_rest *next_pending; /* that has yet to be followed inside its object */
};

struct sharing {
    struct matcher *matcher;
    struct references *references;
    struct shared_rest *pending;
};

static void note_shared(struct sharing *sharing, struct selector selector,
                        const sercat_node *object, uint64_t address)
{
    sercat_context *context = sharing->references->context;
    void **first = pointer_table_slot(&sharing->matcher->shared, address);

    for (const struct shared_rest *known = *first; known; known = known->next) {
        if (known->selector.steps == selector.steps)
            return;
    }
    struct shared_rest *rest = sercat_allocate(context, sizeof *rest);
    *rest = (struct shared_rest){selector, node_keep(context, object), address, *first,
                                 sharing->pending};
    *first = sharing->pending = rest;
}

static void spread_inside(struct sharing *sharing, struct match match, const sercat_node *value,
                          uint64_t address)
{
    struct matcher *matcher = sharing->matcher;
    uint64_t nitems = node_count(value);

    if (match.nrests == 0 || !references_lie_below(sharing->references, address))
        return;
    matcher_open(matcher, &match, value);
    for (struct cursor cursor = cursor_start(value); cursor_next(&cursor);) {
        struct match inner = matcher_step(matcher, &match, cursor.label, cursor.index, nitems);
        struct path step = path_item(NULL, &cursor);
        uint64_t place = address_after(address, &step);
        const sercat_node *child = cursor.item;

        references_follow(sharing->references, &child, &place);
        if (!references_lead_to(sharing->references, place)) {
            spread_inside(sharing, inner, child, place);
            continue;
        }
        for (size_t i = inner.first; i < inner.first + inner.nrests; i++)
            note_shared(sharing, matcher->rests[i].selector, child, place);
    }
}

void matcher_share(struct matcher *matcher, const struct match *root, struct references *references)
{
    struct sharing sharing = {.matcher = matcher, .references = references};

    for (size_t i = root->first; i < root->first + root->nrests; i++)
        note_shared(&sharing, matcher->rests[i].selector, references->root,
                    references_root(references));
    while (sharing.pending) {
        const struct shared_rest *rest = sharing.pending;
        struct match match = {.first = root->first + root->nrests};

        sharing.pending = rest->next_pending;
        push(matcher, &match, rest->selector);
        spread_inside(&sharing, match, rest->object, rest->address);
    }
}

void matcher_arrive(struct matcher *matcher, struct match *match, uint64_t address)
{
    for (const struct shared_rest *rest = pointer_table_get(&matcher->shared, address); rest;
         rest = rest->next)
        push(matcher, match, rest->selector);
}
