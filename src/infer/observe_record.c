/* Records: the first instance gives a shape its members, and later ones may reveal a loop. */
#include "declaration/cereal.h"
#include "infer/observe.h"

#include <stdlib.h>

/* More alike members in a row than these come from a loop: probably, and surely. */
#define MAX_LIKELY_MEMBERS 16
#define MAX_SEPARATE_MEMBERS 4096
/* Fewer members with one name may equal an earlier integer by chance. */
#define MIN_COUNTED_MEMBERS 3

#define ANY_PRODUCT UINT64_MAX

/* A walk along the members of one instance. */
struct instance_walk {
    struct member_span rest;
    uint64_t index;
    struct factors factors;
};

static void advance(struct instance_walk *walk, const struct shape_part *part, size_t nnodes)
{
    if (part->is_factor && nnodes > 0)
        repeats_add_factor(&walk->factors, part->name, walk->rest.nodes);
    walk->index += repeats_count((struct member_span){walk->rest.nodes, nnodes});
    walk->rest.nodes += nnodes;
    walk->rest.nnodes -= nnodes;
}

static bool is_array_of_numbers(struct member_span group, const struct instance_walk *walk,
                                size_t nparts)
{
    const sercat_node *first = group.nodes;

    /* Only XML spells a whole float as an integer. */
    for (size_t i = 1; i < group.nnodes; i++)
        if (node_kind(&group.nodes[i]) != node_kind(first) && !node_has(first, NODE_GUESSED))
            return false;
    return nparts == 0 && group.nnodes == walk->rest.nnodes && group.nnodes > 1 &&
           node_name(first) == NAME_NONE && node_is_number(first);
}

static bool is_likely_loop(const struct shape_part *part, const struct instance_walk *walk)
{
    if (part->count > MAX_LIKELY_MEMBERS)
        return true;
    /* One member alone needs more of a sign: Armadillo's name, or a size just before it. */
    if (repeats_are_announced(part->products, &walk->factors))
        return part->count > 1 || name_is(part->name, "elem") ||
               (part->name == NAME_NONE &&
                node_name(&walk->rest.nodes[-1]) == walk->factors.names[0]);
    return part->name != NAME_NONE && part->products && part->count >= MIN_COUNTED_MEMBERS;
}

/* Decides whether the next group of members, which have one name, is a repeat. */
static struct shape_part plan_group(struct model *model, const struct instance_walk *walk,
                                    struct member_span group, size_t nparts)
{
    struct shape_part part = {.name = node_name(&group.nodes[0]), .count = repeats_count(group)};
    unsigned assumption = 0;

    part.products = repeats_narrow(ANY_PRODUCT, &walk->factors, part.count);
    if (!repeats_are_alike(group) ||
        (model->is_typed && !model->has_type_names && node_kind(&group.nodes[0]) == SERCAT_RECORD))
        return part;
    if (is_likely_loop(&part, walk))
        assumption = ASSUME_REPEATS;
    else if (is_array_of_numbers(group, walk, nparts))
        assumption = ASSUME_ARRAYS;
    part.is_repeat = part.count > MAX_SEPARATE_MEMBERS || model_may_assume(model, assumption);
    return part;
}

/* Whether a record's first members, all unnamed, are a count and then that many items. */
static bool starts_with_count(struct model *model, struct member_span group)
{
    struct member_span items = {group.nodes + 1, group.nnodes - 1};
    uint64_t count;

    if (node_name(group.nodes) != NAME_NONE || items.nnodes == 0 ||
        !node_get_unsigned(group.nodes, &count) || count != repeats_count(items) ||
        !repeats_are_alike(items))
        return false;
    /* A short array of integers may begin that way by chance. */
    if (count < 2 || (node_kind(items.nodes) == SERCAT_INTEGER && count <= MAX_LIKELY_MEMBERS))
        return false;
    return model_may_assume(model, ASSUME_REPEATS);
}

/* The old parts stay as they are, for an instance further up that is walking along them. */
static void insert_part(struct model *model, struct shape *shape, size_t position,
                        struct shape_part part)
{
    struct shape_part *parts = arena_allocate(&model->arena, (shape->nparts + 1) * sizeof *parts);

    for (size_t i = 0; i < shape->nparts; i++)
        parts[i + (i >= position)] = shape->parts[i];
    parts[position] = part;
    parts[position].shape = model_new_shape(model);
    shape->parts = parts;
    shape->nparts++;
}

static void add_members(struct model *model, struct shape *shape, struct instance_walk walk)
{
    struct shape_part *parts = memory_allocate(walk.rest.nnodes + 1, sizeof *parts);
    size_t nparts = 0;

    while (walk.rest.nnodes > 0) {
        struct member_span group = repeats_group(walk.rest, node_name(&walk.rest.nodes[0]));
        if (nparts == 0 && starts_with_count(model, group)) {
            parts[nparts++] =
                (struct shape_part){.is_factor = true, .shape = model_new_shape(model)};
            advance(&walk, parts, 1);
            continue;
        }
        struct shape_part part = plan_group(model, &walk, group, nparts);
        for (size_t i = 0; i < (part.is_repeat ? 1 : group.nnodes); i++) {
            part.shape = model_new_shape(model);
            part.is_factor = !part.is_repeat && repeats_may_count(&group.nodes[i]);
            parts[nparts++] = part;
            advance(&walk, &part, part.is_repeat ? group.nnodes : 1);
        }
    }
    shape->parts = (struct shape_part *)arena_copy(&model->arena, parts, nparts * sizeof *parts);
    shape->nparts = nparts;
    free(parts);
    /* An empty matrix of Armadillo's shows no element. */
    uint64_t products = repeats_narrow(ANY_PRODUCT, &walk.factors, 0);
    if (products && shape_has_names(shape, "n_rows n_cols vec_state"))
        insert_part(
            model, shape, nparts,
            (struct shape_part){.name = name_of("elem"), .is_repeat = true, .products = products});
}

/* Lets a part stand for count members. False if nothing explains why their number differs. */
static bool fit_count(struct shape_part *part, const struct factors *factors, uint64_t count)
{
    if (!part->is_repeat) {
        part->is_repeat = true;
        part->is_factor = false;
        part->count = 1;
    }
    part->products = repeats_narrow(part->products, factors, count);
    if (part->count != count)
        part->count = LENGTH_VARIES;
    return part->products || part->count != LENGTH_VARIES;
}

static bool has_name_from(const struct shape *shape, size_t position, name_id name)
{
    for (size_t i = position; i < shape->nparts; i++)
        if (shape->parts[i].name == name)
            return true;
    return false;
}

/* Takes the next members for a repeat that was empty in all earlier instances. */
static void insert_repeat(struct model *model, struct shape *shape, size_t position, name_id name)
{
    insert_part(model, shape, position,
                (struct shape_part){.name = name, .is_repeat = true, .products = ANY_PRODUCT});
}

static bool starts_with_member(struct member_span members, name_id name)
{
    return members.nnodes > 0 && node_name(&members.nodes[0]) == name &&
           !node_has(members.nodes, NODE_RUN);
}

/* How many nodes the part at a position takes, or SIZE_MAX if it cannot be made to fit. */
static size_t fit_part(struct shape *shape, size_t position, const struct instance_walk *walk)
{
    struct shape_part *part = &shape->parts[position];
    bool has_namesake = (position > 0 && part[-1].name == part->name) ||
                        (position + 1 < shape->nparts && part[1].name == part->name);

    if (has_namesake && !part->is_repeat)
        return starts_with_member(walk->rest, part->name) ? 1 : SIZE_MAX;
    struct member_span group = repeats_group(walk->rest, part->name);
    uint64_t count = repeats_count(group);
    if (!part->is_repeat && count == 1)
        return 1;
    return fit_count(part, &walk->factors, count) ? group.nnodes : SIZE_MAX;
}

static bool fit_members(struct model *model, struct shape *shape, struct instance_walk walk)
{
    for (size_t i = 0; i < shape->nparts || walk.rest.nnodes > 0; i++) {
        if (walk.rest.nnodes > 0 && !has_name_from(shape, i, node_name(walk.rest.nodes)))
            insert_repeat(model, shape, i, node_name(&walk.rest.nodes[0]));
        size_t nnodes = fit_part(shape, i, &walk);
        if (nnodes == SIZE_MAX)
            return false;
        advance(&walk, &shape->parts[i], nnodes);
    }
    return true;
}

static bool observe_members(struct model *model, const struct shape *shape, const sercat_node *node,
                            struct instance_walk *walk, const struct path *path)
{
    const struct shape_part *parts = shape->parts;
    const struct shape_part *end = parts + shape->nparts;

    for (const struct shape_part *part = parts; part < end; part++) {
        size_t nnodes = part->is_repeat ? repeats_group(walk->rest, part->name).nnodes : 1;
        for (size_t i = 0; i < nnodes; i++) {
            struct path member_path = path_stored(path, node, walk->index);
            if (!observe(model, part->shape, walk->rest.nodes, &member_path))
                return false;
            advance(walk, part, 1);
        }
    }
    return true;
}

/* cereal writes the version of a class with its first instance alone. */
static bool observe_instance(struct model *model, struct shape *shape, const sercat_node *node,
                             struct member_span members, const struct path *path)
{
    struct instance_walk walk = {.rest = members};
    bool has_version = shape != model->root && members.nnodes > 0 &&
                       node_name(&members.nodes[0]) == cereal_names()->class_version;

    if (has_version) {
        if (!model_expect_fixed(model, STORAGE_OF(SERCAT_TYPE_UINT32), members.nodes, path))
            return false;
        advance(&walk, &(struct shape_part){0}, 1);
    }
    if (!shape->has_members) {
        shape->has_members = true;
        shape->is_versioned = has_version;
        shape->first_seen = ++model->nrecords_seen;
        add_members(model, shape, walk);
    } else if (has_version || !fit_members(model, shape, walk)) {
        return path_report(model->context, SERCAT_UNSUPPORTED, node_source(node), path,
                           "no declaration fits: this record has other members than those before "
                           "it in its place");
    }
    return observe_members(model, shape, node, &walk, path);
}

/* Whether a child is a long run that holds all the members of its name, and is no count. */
static bool is_whole_loop(const sercat_node *record, uint32_t position)
{
    const sercat_node *run = &node_parts(record)[position];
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
        sercat_node child = is_packed ? *record : node_parts(record)[i];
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
