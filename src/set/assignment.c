/*
 * The places that an assignment gives a value. A path as typed may go through references and
 * joined names, so it is first turned into the steps that the tree really has.
 */
#include "set/set.h"

#include "tree/collection.h"
#include "tree/equal.h"
#include "tree/names.h"
#include "tree/references.h"

#include <inttypes.h>
#include <stdlib.h>

struct assigning {
    const struct sink *sink;
    sercat_context *context;
    const sercat_node *view;
    const sercat_node *value;
    name_id new_member; /* which each match gets; NAME_NONE if the match itself gets the value */
    bool ok;
};

/* ---- The real steps ---- */

/* An item of a slice gets its index in the whole list. */
static void add_typed_steps(struct route *route, const struct path *path)
{
    if (!path)
        return;
    bool is_in_slice = path->parent && path->parent->is_slice;
    add_typed_steps(route, is_in_slice ? path->parent->parent : path->parent);
    route_add(route, (struct path){.name = path->name,
                                   .index = path->index + (is_in_slice ? path->parent->index : 0)});
}

/* Starts the route anew, with the path that a reference has. False if that is no path. */
static bool add_reference_steps(struct route *route, struct text path)
{
    route->nitems = 0;
    while (path.nbytes > 0 && !text_equals(path, ".")) {
        struct selector_step step = {0};
        if (!selector_parse_step(&path, &step))
            return false;
        route_add(route, (struct path){.name = step.name, .index = step.first.distance});
    }
    return true;
}

/* The member whose name has the same words as a joined one, or NAME_NONE. */
static name_id find_joined(const sercat_node *record, struct text joined)
{
    name_id key = names_key(joined);
    struct name_buffer scratch;

    for (struct cursor cursor = cursor_start(record); cursor_next(&cursor);) {
        if (names_key(name_text(cursor.label, &scratch)) == key)
            return cursor.label;
    }
    return NAME_NONE;
}

/*
 * Makes one step of the first few, if they are the words of a member's name. Where only the first
 * word begins such names, all of them name a new member. Returns how many it took.
 */
static size_t join_steps(sercat_context *context, const sercat_node *record, struct steps typed,
                         struct path *step)
{
    char separator = names_separator_in(record);
    struct buffer joined = {0};
    struct name_buffer scratch;
    name_id name = NAME_NONE;
    size_t nwords = 0;

    if (!separator || typed.nitems == 1)
        return 1;
    sercat_node below = names_below(context, record, names_word(step->name, step->index, &scratch));
    while (node_count(&below) > 0 && nwords < typed.nitems && (name == NAME_NONE || nwords == 1)) {
        struct text word =
            names_word(typed.items[nwords].name, typed.items[nwords].index, &scratch);
        buffer_append(&joined, &separator, nwords++ > 0);
        buffer_append(&joined, word.bytes, word.nbytes);
        name = find_joined(record, (struct text){joined.bytes, joined.nbytes});
    }
    if (name == NAME_NONE && nwords > 0 && !route_child(record, step))
        name = name_intern((struct text){joined.bytes, joined.nbytes});
    buffer_free(&joined);
    step->name = name == NAME_NONE ? step->name : name;
    return name == NAME_NONE ? 1 : nwords;
}

/* A reference is itself the place only for a value that is null or another reference. */
static bool goes_through(const sercat_node *node, struct steps rest, const sercat_node *value)
{
    if (!node || !reference_path(node))
        return false;
    return rest.nitems > 0 ? !name_is(rest.items->name, REFERENCE_NAME)
                           : node_kind(value) != SERCAT_NULL && !reference_path(value);
}

static void find_route(const struct assigning *assigning, struct steps typed,
                       const sercat_node *value, struct route *route)
{
    const sercat_node *node = assigning->view;

    for (;;) {
        if (goes_through(node, typed, value) &&
            add_reference_steps(route, node_text(reference_path(node)))) {
            node = assigning->view;
            for (size_t i = 0; node && i < route->nitems; i++)
                node = route_child(node, &route->items[i]);
        }
        if (typed.nitems == 0)
            return;
        struct path step = typed.items[0];
        const sercat_node *child = node ? route_child(node, &step) : NULL;
        bool may_be_joined = node && node_kind(node) == SERCAT_RECORD &&
                             (!child || (typed.nitems > 1 && typed.items[1].name != NAME_NONE &&
                                         !route_child(child, &typed.items[1])));
        size_t nsteps = may_be_joined ? join_steps(assigning->context, node, typed, &step) : 1;
        node = nsteps > 1 ? route_child(node, &step) : child;
        route_add(route, step);
        typed = steps_after(typed, nsteps);
    }
}

static bool put(const struct assigning *assigning, const sercat_node *old, const struct path *path,
                const sercat_node *value)
{
    struct route typed = {0};
    struct route real = {0};

    add_typed_steps(&typed, path);
    route_add(&typed, (struct path){0});
    find_route(assigning, (struct steps){typed.items, typed.nitems - 1}, value, &real);
    links_follow(assigning->context, assigning->view, &real);
    route_add(&real, (struct path){0});
    for (size_t i = 1; i < real.nitems; i++)
        real.items[i].parent = &real.items[i - 1];
    bool ok = assigning->sink->put(assigning->sink->state, old,
                                   (struct steps){real.items, real.nitems - 1}, value);
    free(typed.items);
    free(real.items);
    return ok;
}

/* ---- Values with parts ---- */

/* Whether a value has the same members as another, or as many items. */
static bool has_same_children(const sercat_node *value, const sercat_node *old)
{
    struct cursor there = cursor_start(old);

    if (!node_is_container(old) || node_kind(value) != node_kind(old) ||
        node_count(value) != node_count(old))
        return false;
    for (struct cursor here = cursor_start(value); cursor_next(&here) && cursor_next(&there);) {
        if (here.label != there.label)
            return false;
    }
    return true;
}

/* Whether a child is something that only the view has, which a value may merely repeat. */
static bool is_marker(const struct cursor *child)
{
    return name_is(child->label, "$type") || node_kind(child->item) == SERCAT_NULL ||
           reference_path(child->item);
}

/* Going child by child keeps what lies between the children, such as bookkeeping. */
static bool assign(const struct assigning *assigning, const sercat_node *old,
                   const struct path *path, const sercat_node *value)
{
    bool is_slice = path && path->is_slice;
    bool is_divided = is_slice || (!node_has(old, NODE_TENSOR) && (assigning->sink->divides_lists ||
                                                                   node_kind(old) != SERCAT_LIST));
    struct cursor there = cursor_start(old);

    if (!is_divided || !has_same_children(value, old))
        return is_slice
                   ? path_report(assigning->context, SERCAT_INVALID, NULL, path,
                                 "this slice needs a list of %" PRIu64 " items", node_count(old))
                   : put(assigning, old, path, value);
    for (struct cursor here = cursor_start(value); cursor_next(&here) && cursor_next(&there);) {
        struct path step = path_item(path, &there);
        bool is_repeated = is_marker(&there) && equal_values(here.item, there.item);
        if (!is_repeated && !assign(assigning, there.item, &step, here.item))
            return false;
    }
    return true;
}

static bool visit_match(const sercat_node *match, const struct path *path, void *state)
{
    struct assigning *assigning = state;
    struct path member = path_member(path, assigning->new_member);

    if (assigning->new_member == NAME_NONE)
        assigning->ok = assign(assigning, match, path, assigning->value);
    else if (node_kind(match) == SERCAT_RECORD)
        assigning->ok = put(assigning, NULL, &member, assigning->value);
    else
        assigning->ok =
            path_report(assigning->context, SERCAT_INVALID, NULL, &member,
                        "only a record can get a member, and this is %s", node_kind_phrase(match));
    return assigning->ok;
}

bool assignment_apply(sercat_context *context, struct assignment assignment,
                      const sercat_node *view, const struct sink *sink)
{
    struct assigning assigning = {sink, context, view, assignment.value, .ok = true};
    struct selector selector = *assignment.selector;
    size_t nproblems = context->nproblems;

    /* If a path matches nothing, the names at its end are those of new members. */
    while (!selector_each(context, &selector, view, visit_match, &assigning)) {
        if (!assigning.ok || selector.nsteps == 0 ||
            selector.steps[selector.nsteps - 1].kind != SELECTOR_MEMBER ||
            (selector.nsteps > 1 && selector.steps[selector.nsteps - 2].kind == SELECTOR_DESCENT))
            return false;
        context_forget(context, nproblems);
        if (assigning.new_member != NAME_NONE) {
            struct collection record = {.context = context};
            collection_add(&record, assigning.new_member, *assigning.value);
            sercat_node value = collection_record(&record);
            assigning.value = node_keep(context, &value);
        }
        assigning.new_member = selector.steps[--selector.nsteps].name;
    }
    return assigning.ok;
}
