/* Records: their versions, their members, and whether they are nodes of a recursive class. */
#include "infer/observe.h"

#include <stdlib.h>

/* A record is compared with this many around it, by this many of their first members. */
#define MAX_ANCESTORS 16
#define MAX_COMPARED_PARTS 16
#define NCOMPARED_NAMES 3

/* Whether both have the same first name, and another of the record's first few names. */
static bool begins_like(const struct shape *shape, struct member_span members)
{
    size_t nparts = shape->nparts < MAX_COMPARED_PARTS ? shape->nparts : MAX_COMPARED_PARTS;
    size_t nnames = 0;
    size_t next = 0;

    while (next < nparts && shape->parts[next].name == NAME_NONE)
        next++;
    for (size_t i = 0; i < members.nnodes && next < nparts && nnames < NCOMPARED_NAMES; i++) {
        name_id name = node_name(&members.nodes[i]);
        if (name == NAME_NONE)
            continue;
        if (nnames++ == 0 && name != shape->parts[next++].name)
            return false;
        for (size_t j = next; nnames > 1 && j < nparts; j++)
            if (shape->parts[j].name == name)
                return true;
    }
    return false;
}

/*
 * The nodes of a tree differ in their members, so they must share a shape while they are observed.
 * Returns the shape that stands for a new one.
 */
static struct shape *find_recursion(struct model *model, struct shape *shape,
                                    struct member_span members)
{
    const struct open_record *open = model->innermost;

    for (size_t i = 0; open && i < MAX_ANCESTORS; i++, open = open->outer) {
        struct shape *outer = open->shape;
        if (open->nindirections < model->nindirections && outer != model->root &&
            !outer->is_polymorphic && begins_like(outer, members) && !shape_is_standard(outer) &&
            model_may_assume(model, ASSUME_RECURSION)) {
            outer->is_plain_target |= shape->is_plain_target;
            shape->merged = outer;
            return outer;
        }
    }
    return shape;
}

/* cereal writes the version of a class with its first instance alone. False if this is not that. */
static bool note_version(struct model *model, struct shape *shape, bool has_version)
{
    if (!shape->sightings) {
        shape->sightings = arena_allocate(&model->arena, model->nsamples * sizeof(struct sighting));
        shape->first_seen = model->nrecords_seen + 1;
    }
    struct sighting *sighting = &shape->sightings[model->sample];
    if (sighting->order > 0)
        return !has_version;
    *sighting = (struct sighting){++model->nrecords_seen, has_version};
    shape->is_versioned |= has_version;
    return true;
}

static bool observe_slots(struct model *model, struct shape *shape,
                          const struct sample_record *instance, struct path path)
{
    const struct open_record open = {shape, model->nindirections, model->innermost};
    bool ok = true;

    model->innermost = &open;
    for (size_t i = 0; ok && i < instance->nslots; i++) {
        const struct slot *slot = &instance->slots[i];
        for (size_t j = 0; ok && j < slot->members.nnodes; j++) {
            ok = observe(model, slot->part.shape, &slot->members.nodes[j], &path);
            path.index += node_width(&slot->members.nodes[j]);
        }
    }
    model->innermost = open.outer;
    return ok;
}

static bool observe_instance(struct model *model, struct shape *shape, const sercat_node *node,
                             struct member_span members, const struct path *path)
{
    bool has_version = shape != model->root && members.nnodes > 0 &&
                       node_name(members.nodes) == cereal_names()->class_version;
    struct sample_record instance = {.rest = members};

    if (has_version) {
        if (!model_expect_fixed(model, STORAGE_OF(SERCAT_TYPE_UINT32), members.nodes, path))
            return false;
        instance.rest = (struct member_span){members.nodes + 1, members.nnodes - 1};
    }
    shape = shape_resolve(shape);
    if (!shape->has_members && !has_version && !shape->class_name && !shape->is_polymorphic)
        shape = find_recursion(model, shape, members);
    bool ok = note_version(model, shape, has_version) && members_share(model, shape, &instance);
    if (ok)
        ok = observe_slots(model, shape, &instance, path_stored(path, node, has_version));
    else
        path_report(model->context, SERCAT_UNSUPPORTED, node_source(node), path,
                    "no declaration fits: this record has other members than those before it in "
                    "its place, and no earlier member tells why");
    free(instance.slots);
    return ok;
}

/* Whether a child is a long run that holds all the members of its name, and is no count. */
static bool is_whole_loop(const sercat_node *record, uint32_t position)
{
    const sercat_node *run = node_part(record, position);
    uint64_t count;

    if (node_width(run) <= MAX_SEPARATE_MEMBERS ||
        (position > 0 && node_name(&run[-1]) == node_name(run)) ||
        (position + 1 < node_length(record) && node_name(&run[1]) == node_name(run)))
        return false;
    sercat_node first = array_vector_item(run, 0);
    return position > 0 || !node_get_unsigned(&first, &count) || count != node_width(run) - 1;
}

/* Other runs may be members of different types, so they are taken apart. The caller frees. */
static sercat_node *expand(const struct model *model, const sercat_node *record, size_t *nnodes)
{
    bool is_packed = node_has(record, NODE_PACKED);
    sercat_node *nodes = memory_allocate(1, sizeof *nodes);
    size_t capacity = 1;

    for (uint32_t i = 0; i < (is_packed ? 1 : node_length(record)); i++) {
        sercat_node child = is_packed ? *record : *node_part(record, i);
        sercat_node whole = is_packed ? child : node_container(SERCAT_RECORD, &child, 1);
        if (!is_packed && is_whole_loop(record, i)) {
            nodes = memory_reserve(nodes, &capacity, *nnodes + 1, sizeof *nodes);
            nodes[(*nnodes)++] = child;
            continue;
        }
        for (struct cursor cursor = cursor_start(&whole); cursor_next(&cursor);) {
            nodes = memory_reserve(nodes, &capacity, *nnodes + 1, sizeof *nodes);
            nodes[(*nnodes)++] = node_lasting(model->context, cursor.item);
        }
    }
    return nodes;
}

bool observe_record(struct model *model, struct shape *shape, const sercat_node *node,
                    const struct path *path)
{
    /* Shogun loads by position, and one of its forms numbers elements from 1. */
    bool ignores_numbers = model->is_typed && !model->has_type_names;
    size_t nnodes = 0;

    if (node_kind(node) != SERCAT_RECORD)
        return model_report_misfit(model, node, path);
    if (!node_has(node, NODE_PACKED | NODE_HAS_RUNS) && !ignores_numbers)
        return observe_instance(model, shape, node,
                                (struct member_span){node_parts(node), node_length(node)}, path);
    sercat_node *nodes = expand(model, node, &nnodes);
    for (size_t i = 0; ignores_numbers && i < nnodes; i++)
        if (name_is_numbered(node_name(&nodes[i])))
            node_set_name(&nodes[i], NAME_NONE);
    bool ok = observe_instance(model, shape, node, (struct member_span){nodes, nnodes}, path);
    free(nodes);
    return ok;
}
