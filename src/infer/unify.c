/* Merging the shapes that may be one class. */
#include "infer/observe.h"

#include <stdlib.h>

/* A record is tried against this many classes that look like it. */
#define MAX_LOOK_ALIKES 64

/* Merges that may be tried and undone, in all and for each shape. */
#define BASE_BUDGET 1000000
#define BUDGET_PER_SHAPE 32

struct shape_pair {
    struct shape *left;
    struct shape *right;
};

struct undo_entry {
    struct shape *shape;
    struct shape before;
};

/* To merge two shapes is to merge their parts too. Either all of that works, or none is kept. */
struct unifier {
    struct model *model;
    struct shape_pair *pending;
    size_t npending;
    size_t pending_capacity;
    struct undo_entry *changes;
    size_t nchanges;
    size_t change_capacity;
    uint64_t budget;
};

static void add_pending(struct unifier *unifier, struct shape *left, struct shape *right)
{
    unifier->pending = memory_reserve(unifier->pending, &unifier->pending_capacity,
                                      unifier->npending + 1, sizeof *unifier->pending);
    unifier->pending[unifier->npending++] = (struct shape_pair){left, right};
}

static void remember(struct unifier *unifier, struct shape *shape)
{
    unifier->changes = memory_reserve(unifier->changes, &unifier->change_capacity,
                                      unifier->nchanges + 1, sizeof *unifier->changes);
    unifier->changes[unifier->nchanges++] = (struct undo_entry){shape, *shape};
}

static bool merge_rules(struct model *model, struct shape *kept, size_t position,
                        const struct shape_part *other)
{
    struct shape_part part = kept->parts[position];

    part.rules = rules_intersect(model, part.rules, other->rules);
    if (part.count != other->count)
        part.count = LENGTH_VARIES;
    if (part.rules.nitems == kept->parts[position].rules.nitems &&
        part.count == kept->parts[position].count)
        return true;
    /* A copy, since undoing restores only the shape. */
    kept->parts =
        (struct shape_part *)arena_copy(&model->arena, kept->parts, kept->nparts * sizeof part);
    kept->parts[position] = part;
    return part.rules.nitems > 0 || part.count != LENGTH_VARIES;
}

static bool merge_parts(struct unifier *unifier, struct shape *kept, const struct shape *other)
{
    for (size_t i = 0; i < kept->nparts && i < other->nparts; i++) {
        const struct shape_part *part = &other->parts[i];
        if (kept->parts[i].name != part->name ||
            part_is_single(&kept->parts[i]) != part_is_single(part) ||
            (!part_is_single(part) && !merge_rules(unifier->model, kept, i, part)))
            return false;
        add_pending(unifier, kept->parts[i].shape, part->shape);
    }
    if (other->nparts > kept->nparts) {
        kept->parts = other->parts;
        kept->nparts = other->nparts;
    }
    return true;
}

/* In each sample, the first instance of a class with a version has it, and no later one. */
static bool merge_sightings(struct model *model, struct shape *kept, const struct shape *other)
{
    const struct sighting *shared = kept->sightings;

    for (size_t i = 0; shared && other->sightings && i < model->nsamples; i++) {
        uint64_t order = other->sightings[i].order;
        bool is_other_first = order > 0 && (shared[i].order == 0 || order < shared[i].order);
        const struct shape *first = is_other_first ? other : kept;
        const struct shape *second = is_other_first ? kept : other;
        if (second->sightings[i].has_version ||
            (first->sightings[i].order > 0 && second->is_versioned && !first->is_versioned))
            return false;
        if (!is_other_first)
            continue;
        /* A copy, since undoing restores only the shape. */
        if (kept->sightings == shared)
            kept->sightings = (struct sighting *)arena_copy(&model->arena, shared,
                                                            model->nsamples * sizeof *shared);
        kept->sightings[i] = other->sightings[i];
    }
    kept->is_versioned |= other->is_versioned;
    return true;
}

static bool merge_records(struct unifier *unifier, struct shape *kept, const struct shape *other)
{
    return !other->has_members ||
           (kept->nparts == other->nparts && merge_sightings(unifier->model, kept, other) &&
            merge_parts(unifier, kept, other));
}

static bool merge_contents(struct unifier *unifier, struct shape *kept, const struct shape *other)
{
    if (kept->kind != other->kind)
        return other->kind == SHAPE_UNKNOWN;
    if (kept->kind == SHAPE_RECORD)
        return merge_records(unifier, kept, other);
    if (kept->keyword && other->keyword && strcmp(kept->keyword, other->keyword) != 0)
        return false;
    if (!kept->keyword)
        kept->keyword = other->keyword;
    kept->storages &= other->storages;
    shape_meet_length(kept, other->length);
    kept->has_nonzero |= other->has_nonzero;
    kept->looks_single |= other->looks_single;
    kept->is_pinned |= other->is_pinned;
    kept->may_be_narrower &= other->may_be_narrower;
    return kept->storages && merge_parts(unifier, kept, other);
}

/* Whether the left shape shows more, or was seen first. */
static bool comes_first(const struct shape *left, const struct shape *right)
{
    if (left->kind == SHAPE_UNKNOWN || right->kind == SHAPE_UNKNOWN)
        return right->kind == SHAPE_UNKNOWN;
    if (!left->has_members || !right->has_members)
        return !right->has_members;
    return left->first_seen <= right->first_seen;
}

static bool merge(struct unifier *unifier, struct shape *left, struct shape *right)
{
    struct shape *kept = comes_first(left, right) ? left : right;
    struct shape *other = kept == left ? right : left;

    if (kept->class_name && other->class_name && kept->class_name != other->class_name)
        return false;
    remember(unifier, kept);
    remember(unifier, other);
    other->merged = kept;
    if (!kept->class_name)
        kept->class_name = other->class_name;
    kept->is_polymorphic |= other->is_polymorphic;
    kept->is_plain_target |= other->is_plain_target;
    return !(kept->is_polymorphic && kept->is_plain_target) && merge_contents(unifier, kept, other);
}

/* Merges all the pending pairs, or none. */
static bool try_pending(struct unifier *unifier)
{
    bool ok = true;

    while (ok && unifier->npending > 0) {
        struct shape_pair pair = unifier->pending[--unifier->npending];
        struct shape *left = shape_resolve(pair.left);
        struct shape *right = shape_resolve(pair.right);
        ok = left == right || (unifier->budget > 0 && merge(unifier, left, right));
        unifier->budget -= unifier->budget > 0;
    }
    while (!ok && unifier->nchanges > 0) {
        const struct undo_entry *change = &unifier->changes[--unifier->nchanges];
        *change->shape = change->before;
    }
    unifier->npending = 0;
    unifier->nchanges = 0;
    return ok;
}

static bool try_pair(struct unifier *unifier, struct shape *left, struct shape *right)
{
    add_pending(unifier, left, right);
    return try_pending(unifier);
}

/* Merges a shape with the first of its look-alikes that allows it, or adds it to them. */
static void join_look_alikes(struct unifier *unifier, void **first, struct shape *shape)
{
    struct shape *alike = *first;

    if (!alike) {
        *first = shape;
        return;
    }
    for (size_t i = 0; i < MAX_LOOK_ALIKES && !try_pair(unifier, alike, shape); i++) {
        if (!alike->next_alike) {
            alike->next_alike = shape;
            return;
        }
        alike = alike->next_alike;
    }
}

static void merge_look_alikes(struct unifier *unifier)
{
    struct model *model = unifier->model;
    struct pointer_table groups = {0};

    for (struct shape *shape = model->root->next; shape; shape = shape->next) {
        bool is_class = model->has_type_names ? shape->class_name != NAME_NONE
                                              : shape->has_members && !shape_is_standard(shape);
        if (shape->merged || !is_class)
            continue;
        uint64_t key = model->has_type_names ? shape->class_name : shape_signature(shape);
        join_look_alikes(unifier, pointer_table_slot(&groups, key), shape);
    }
    pointer_table_free(&groups);
}

/* The innermost class that a derived class begins with, without a member name; or NULL. */
static struct shape *find_base_class(struct shape *derived)
{
    struct shape *base = NULL;

    for (derived = shape_resolve(derived); derived->nparts > 0; derived = base) {
        const struct shape_part *first = &derived->parts[0];
        struct shape *inner = shape_resolve(first->shape);
        if (first->name != NAME_NONE || !part_is_single(first) || !inner->has_members ||
            inner->class_name || shape_is_standard(inner))
            break;
        base = inner;
    }
    return base && (base->nparts > 0 || base->is_versioned) ? base : NULL;
}

/* A pointer's declared class is then known to all the pointers whose targets derive from it. */
static void merge_bases(struct unifier *unifier)
{
    for (size_t i = 0; i < unifier->model->nsubclasses; i++) {
        const struct subclass *subclass = &unifier->model->subclasses[i];
        struct shape *base = find_base_class(subclass->shape);
        if (base && !shape_resolve(subclass->base)->has_members)
            try_pair(unifier, base, subclass->base);
    }
}

static bool may_be_array(const struct shape *shape)
{
    if (shape->kind != SHAPE_RECORD || shape->class_name || shape->is_versioned ||
        shape->is_polymorphic)
        return false;
    if (shape->nparts == 1)
        return shape->parts[0].name == NAME_NONE && shape->parts[0].is_repeat &&
               shape->parts[0].count != LENGTH_VARIES;
    for (size_t i = 0; i < shape->nparts; i++)
        if (shape->parts[i].name != NAME_NONE || !part_is_single(&shape->parts[i]))
            return false;
    return shape->nparts > 1;
}

/* The members of an array, and the two halves of a complex number, have one type. */
static void merge_siblings(struct unifier *unifier)
{
    for (struct shape *shape = unifier->model->root->next; shape; shape = shape->next) {
        bool is_array = !unifier->model->is_typed && may_be_array(shape);
        if (shape->merged || !(is_array || shape_has_names(shape, "real imag")))
            continue;
        for (size_t i = 1; i < shape->nparts; i++)
            add_pending(unifier, shape->parts[0].shape, shape->parts[i].shape);
        shape->is_array = try_pending(unifier) && is_array && may_be_array(shape);
    }
}

void unify_model(struct model *model)
{
    struct unifier unifier = {
        .model = model,
        .budget = BASE_BUDGET + BUDGET_PER_SHAPE * (uint64_t)model->nshapes,
    };

    for (const struct shape_link *link = model->links; link; link = link->next)
        try_pair(&unifier, link->left, link->right);
    merge_look_alikes(&unifier);
    if (!model->has_type_names)
        merge_bases(&unifier);
    merge_siblings(&unifier);
    free(unifier.pending);
    free(unifier.changes);
}
