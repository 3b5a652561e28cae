/* What a --like sample has that a view lacks: class versions, and the members that views hide. */
#include "declaration/walker.h"
#include "tree/equal.h"
#include "tree/references.h"

#include <stdlib.h>

/*
 * A value in a view is looked for under three keys: its path, the member that holds it, and its
 * type alone. What the sample's values under one key do not agree on is unknown.
 */
enum key {
    KEY_PATH,
    KEY_MEMBER,
    KEY_TYPE,
    NKEYS
};

struct sample {
    sercat_context *context; /* owns all this, and the copy of the tree that it came from */
    const struct class_version *versions;
    struct pointer_table hidden; /* by key: struct hidden */
};

static void make_keys(const struct type *record, const struct path *path, uint64_t keys[NKEYS])
{
    name_id skipped = name_of(DERIVED_VALUE_NAME);
    name_id member = NAME_NONE;

    keys[KEY_TYPE] = hash_mix(KEY_TYPE, (uintptr_t)record);
    keys[KEY_PATH] = hash_mix(keys[KEY_TYPE], KEY_PATH);
    for (; path; path = path->parent) {
        /* A path has this step while a view is lowered, but not while the sample is raised. */
        if (path->name == skipped)
            continue;
        keys[KEY_PATH] = address_after(keys[KEY_PATH], path);
        member = member == NAME_NONE ? path->name : member;
    }
    keys[KEY_MEMBER] = hash_mix(hash_mix(keys[KEY_TYPE], KEY_MEMBER), member);
}

static void add_under(struct sample *sample, uint64_t key, size_t nslots, struct hidden value)
{
    void **place = pointer_table_slot(&sample->hidden, key);
    struct hidden *earlier = *place;

    if (!earlier) {
        value.slots = context_copy(sample->context, value.slots, nslots * sizeof *value.slots);
        *place = context_copy(sample->context, &value, sizeof value);
        return;
    }
    if (earlier->view != value.view)
        earlier->view = NULL;
    for (size_t i = 0; i < nslots; i++) {
        if (!equal_values(&earlier->slots[i], &value.slots[i]))
            earlier->slots[i] = node_null();
    }
}

void sample_add(struct sample *sample, const struct type *record, const struct view *view,
                const sercat_node *slots, const struct path *path)
{
    size_t nbytes = record->nslots * sizeof *slots;
    uint64_t keys[NKEYS];

    if (record->nmembers == 1 && record->nviews == 1)
        return;
    struct hidden value = {view, memcpy(memory_allocate(nbytes, 1), slots, nbytes)};
    for (size_t i = 0; i < VIEW_NPARTS && view->parts[i]; i++)
        value.slots[view->parts[i]->slot] = node_null();
    make_keys(record, path, keys);
    for (size_t i = 0; i < NKEYS; i++)
        add_under(sample, keys[i], record->nslots, value);
    free(value.slots);
}

static void free_sample(void *resource)
{
    struct sample *sample = resource;

    pointer_table_free(&sample->hidden);
    context_free(sample->context);
}

/* Raises a copy of the sample, when it is first needed. NULL if there is none. */
static const struct sample *get_sample(struct walker *walker)
{
    const struct declaration *declaration = walker->application.declaration;

    if (walker->sample || !walker->application.sample)
        return walker->sample;
    sercat_context *context = context_new(&walker->context->settings, NULL);
    struct walker reader = walker_start_raising(context, declaration, NULL);
    reader.application.is_xml = reader.is_sampling = true;
    reader.sample = sercat_allocate(context, sizeof *reader.sample);
    *reader.sample = (struct sample){context, .versions = reader.history.versions};
    arena_defer(&walker->context->arena, free_sample, reader.sample);
    walker_value(&reader, declaration->root, node_copy_tree(context, walker->application.sample),
                 NULL);
    walker->sample = reader.sample;
    return walker->sample;
}

bool sample_find_version(struct walker *walker, const struct type *record, uint32_t *version)
{
    const struct sample *sample = get_sample(walker);

    *version = sample ? sample->versions[record->index].number : 0;
    return sample && sample->versions[record->index].is_seen;
}

const struct hidden *sample_find_hidden(struct walker *walker, const struct type *record,
                                        const struct path *path)
{
    const struct hidden *hidden = NULL;
    uint64_t keys[NKEYS];

    if ((record->nmembers == 1 && record->nviews == 1) || !get_sample(walker))
        return NULL;
    make_keys(record, path, keys);
    for (size_t i = 0; i < NKEYS && !hidden; i++)
        hidden = pointer_table_get(&walker->sample->hidden, keys[i]);
    return hidden;
}
