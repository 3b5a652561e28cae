#include "infer/model.h"

#include <stdlib.h>

void model_free(struct model *model)
{
    pointer_table_free(&model->objects);
    pointer_table_free(&model->registered);
    pointer_table_free(&model->classes);
    hash_table_free(&model->known);
    free(model->subclasses);
    free(model->events);
    arena_free(&model->arena);
}

struct shape *model_new_shape(struct model *model)
{
    struct shape *shape = arena_allocate(&model->arena, sizeof *shape);

    shape->storages = STORAGE_ANY;
    shape->length = LENGTH_UNKNOWN;
    if (model->last)
        model->last->next = shape;
    model->last = shape;
    model->nshapes++;
    return shape;
}

void model_extend(struct model *model, struct shape *shape, enum shape_kind kind, size_t nparts)
{
    shape->kind = kind;
    if (nparts <= shape->nparts)
        return;
    struct shape_part *parts = arena_allocate(&model->arena, nparts * sizeof *parts);
    for (size_t i = 0; i < nparts; i++)
        parts[i] = i < shape->nparts ? shape->parts[i]
                                     : (struct shape_part){model_new_shape(model), .count = 1};
    shape->parts = parts;
    shape->nparts = nparts;
}

bool model_may_assume(struct model *model, unsigned assumption)
{
    model->assumptions_made |= model->assumptions & assumption;
    return model->assumptions & assumption;
}

bool model_is_new_pair(struct model *model, const void *left, const void *right)
{
    return !hash_table_put(&model->known, hash_mix(hash_mix(0, (uintptr_t)left), (uintptr_t)right),
                           1);
}

void model_link(struct model *model, struct shape *left, struct shape *right)
{
    if (left == right || !model_is_new_pair(model, left, right))
        return;
    struct shape_link *link = arena_allocate(&model->arena, sizeof *link);
    *link = (struct shape_link){left, right, model->links};
    model->links = link;
}

void model_expect(struct model *model, struct shape *shape, const sercat_node *value,
                  const struct path *path)
{
    if (!model->wants_events)
        return;
    if (model->nevents == model->watched_event)
        model->watched_path = path_string(model->context, path);
    model->events = memory_reserve(model->events, &model->event_capacity, model->nevents + 1,
                                   sizeof *model->events);
    model->events[model->nevents++] =
        (struct event){.value = node_lasting(model->context, value), .shape = shape};
}

bool model_expect_fixed(struct model *model, uint32_t storage, const sercat_node *value,
                        const struct path *path)
{
    struct shape **fixed = &model->fixed[storage_type(storage)];

    /* Typed XML calls some polymorphic ids int. */
    if (!model->is_typed && !storage_narrow(storage, value))
        return model_report_misfit(model, value, path);
    if (!*fixed) {
        *fixed = model_new_shape(model);
        (*fixed)->storages = storage;
    }
    model_expect(model, *fixed, value, path);
    return true;
}

bool model_report_misfit(struct model *model, const sercat_node *value, const struct path *path)
{
    if (node_kind(value) == SERCAT_NULL)
        return path_report(model->context, SERCAT_UNSUPPORTED, node_source(value), path,
                           "no declaration fits: there is no type for null");
    return path_report(model->context, SERCAT_UNSUPPORTED, node_source(value), path,
                       "no declaration fits: %s is unlike what this place held before, and a "
                       "member or the items of a list can have only one type",
                       node_kind_phrase(value));
}

struct shape *shape_resolve(struct shape *shape)
{
    /* Shortens the chain on the way, or many merges into one shape would take quadratic time. */
    for (; shape->merged; shape = shape->merged) {
        if (shape->merged->merged)
            shape->merged = shape->merged->merged;
    }
    return shape;
}

void shape_meet_length(struct shape *shape, uint64_t length)
{
    if (shape->length == LENGTH_UNKNOWN)
        shape->length = length;
    else if (length != LENGTH_UNKNOWN && length != shape->length)
        shape->length = LENGTH_VARIES;
    if (shape->length == LENGTH_VARIES)
        shape->storages &= ~(STORAGE_BYTES | STORAGE_BITSET | STORAGE_ABSENT);
}

bool shape_has_names(const struct shape *record, const char *names)
{
    for (size_t i = 0; i < record->nparts; i++) {
        struct text name = {names, strcspn(names, " ")};
        if (name.nbytes == 0 || !part_is_single(&record->parts[i]) ||
            !text_same(name, NAME_TEXT(record->parts[i].name)))
            return false;
        names += name.nbytes + (names[name.nbytes] == ' ');
    }
    return *names == '\0';
}

bool shape_is_tuple(const struct shape *record)
{
    for (size_t i = 0; i < record->nparts; i++) {
        if (!part_is_single(&record->parts[i]) || record->parts[i].name != cereal_tuple_name(i))
            return false;
    }
    return record->nparts > 0;
}

bool shape_is_standard(const struct shape *record)
{
    if (record->kind != SHAPE_RECORD || record->class_name || record->is_versioned ||
        record->is_polymorphic)
        return false;
    return shape_has_names(record, "first second") || shape_has_names(record, "key value") ||
           shape_has_names(record, "real imag") || shape_is_tuple(record);
}

uint64_t shape_signature(const struct shape *record)
{
    uint64_t signature = 0;

    for (size_t i = 0; i < record->nparts; i++)
        signature = hash_mix(signature, record->parts[i].name);
    return signature;
}
