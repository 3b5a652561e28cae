/*
 * Sharing the members of one instance among the parts of its shape. The first instance gives the
 * shape its parts; later ones may show that a part is a loop, or is not always there.
 */
#include "infer/observe.h"

/* More alike members in a row than these probably come from a loop. */
#define MAX_LIKELY_MEMBERS 16
/* Fewer members with one name may equal an earlier integer by chance. */
#define MIN_COUNTED_MEMBERS 3
/* As many unnamed members as these, after a flag, more likely have a flag each than a count. */
#define MAX_FLAGGED_MEMBERS 4
#define MAX_LEAF_DEPTH 8
/* How many parts in a row an instance may lack. */
#define MAX_ABSENT_PARTS 256

/* The name of the first scalar in a member, past bookkeeping; NAME_NONE if it shows none. */
static name_id find_first_leaf(const sercat_node *node)
{
    const struct cereal_names *names = cereal_names();

    for (size_t depth = 0; depth < MAX_LEAF_DEPTH; depth++) {
        if (node_kind(node) != SERCAT_RECORD || !node_has_nodes(node))
            break;
        size_t first =
            node_length(node) > 0 && (node_name(node) == names->ptr_wrapper ||
                                      node_name(node_part(node, 0)) == names->class_version);
        if (first == node_length(node))
            break;
        node = node_part(node, first);
        if (node_kind(node) != SERCAT_RECORD)
            return node_name(node);
    }
    return NAME_NONE;
}

/* Members without a name are told apart by what they begin with, where both show that. */
static bool belongs_to(const struct shape_part *part, const sercat_node *member)
{
    if (node_name(member) != part->name || part->first_leaf == NAME_NONE)
        return node_name(member) == part->name;
    name_id leaf = find_first_leaf(member);
    return leaf == NAME_NONE || leaf == part->first_leaf;
}

static struct shape_part new_part(const sercat_node *member, uint64_t count)
{
    return (struct shape_part){
        .name = node_name(member),
        .first_leaf = node_name(member) == NAME_NONE ? find_first_leaf(member) : NAME_NONE,
        .count = count,
        .is_factor = true,
        .least = UINT64_MAX,
    };
}

/* The leading members that a part could stand for. */
static struct member_span find_group(const struct shape_part *part, struct member_span members)
{
    struct member_span group = {members.nodes, 0};

    while (group.nnodes < members.nnodes && belongs_to(part, &members.nodes[group.nnodes]))
        group.nnodes++;
    return group;
}

static uint64_t count_members(struct member_span members)
{
    uint64_t count = 0;

    for (size_t i = 0; i < members.nnodes; i++)
        count += node_width(&members.nodes[i]);
    return count;
}

/* Untyped XML text may be anything, and JSON may spell a whole float as an integer. */
static enum sercat_kind rough_kind(const sercat_node *node)
{
    if (node_has_nodes(node))
        return node_kind(node);
    if (node_has(node, NODE_RUN | NODE_GUESSED) || node_is_number(node) ||
        node_kind(node) == SERCAT_BOOLEAN)
        return SERCAT_FLOAT;
    return node_kind(node);
}

bool members_are_alike(struct member_span members)
{
    for (size_t i = 1; i < members.nnodes; i++) {
        const sercat_node *left = &members.nodes[i - 1];
        const sercat_node *right = &members.nodes[i];
        if (node_name(left) != node_name(right) || rough_kind(left) != rough_kind(right) ||
            node_type_name(left) != node_type_name(right) ||
            (rough_kind(left) == SERCAT_FLOAT && node_type(left) != node_type(right)))
            return false;
    }
    return true;
}

/* A flag is 0 or 1. cereal's JSON has a long long, such as Armadillo's sizes, as a string. */
static bool get_factor_value(const sercat_node *member, uint64_t *value)
{
    sercat_node number = *member;

    if (node_kind(member) == SERCAT_STRING)
        number = node_guess(node_text(member));
    if (node_kind(member) == SERCAT_BOOLEAN)
        *value = node_is_true(member);
    else if (node_kind(&number) != SERCAT_INTEGER)
        return false;
    else if (!node_get_unsigned(&number, value))
        *value = NEGATIVE_FACTOR;
    return true;
}

static bool is_identifier(name_id name)
{
    static const char word[] = "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
    struct text text = NAME_TEXT(name);

    return text.nbytes > 0 && text.bytes[0] > '9' && strspn(text.bytes, word) == text.nbytes;
}

/* Gives the next nnodes members to a part. */
static void add_slot(struct sample_record *instance, struct shape_part part, uint64_t earlier_count,
                     size_t nnodes)
{
    struct slot slot = {part, {instance->rest.nodes, nnodes}, earlier_count, 0};

    if (nnodes > 0 && part.is_factor) {
        slot.part.is_factor = !part.is_repeat && get_factor_value(slot.members.nodes, &slot.value);
        slot.part.is_flag = node_kind(slot.members.nodes) == SERCAT_BOOLEAN;
    }
    instance->slots =
        memory_reserve(instance->slots, &instance->capacity, instance->nslots + 1, sizeof slot);
    instance->slots[instance->nslots++] = slot;
    instance->rest.nodes += nnodes;
    instance->rest.nnodes -= nnodes;
}

/* ---- The first instance ---- */

static bool is_array_of_numbers(struct member_span group, const struct sample_record *instance)
{
    const sercat_node *first = group.nodes;

    /* Only XML spells a whole float as an integer. */
    for (size_t i = 1; i < group.nnodes; i++)
        if (node_kind(&group.nodes[i]) != node_kind(first) && !node_has(first, NODE_GUESSED))
            return false;
    return instance->nslots == 0 && group.nnodes == instance->rest.nnodes && group.nnodes > 1 &&
           node_name(first) == NAME_NONE && node_is_number(first);
}

static bool is_likely_loop(const struct shape_part *part, const struct sample_record *instance)
{
    if (part->count > MAX_LIKELY_MEMBERS || part->rules.nitems == 0)
        return part->count > MAX_LIKELY_MEMBERS;
    const struct shape_part *previous = &instance->slots[instance->nslots - 1].part;
    if (part->name == NAME_NONE && previous->is_flag && part->count <= MAX_FLAGGED_MEMBERS)
        return false;
    /* A single member is a loop only if it has Armadillo's name for one, or follows a size. */
    if (rules_are_announced(part->rules))
        return part->count > 1 || part->name != NAME_NONE || previous->is_factor;
    return part->name != NAME_NONE && part->count >= MIN_COUNTED_MEMBERS;
}

/* Decides whether a group of members comes from a loop. */
static void plan_loop(struct model *model, const struct sample_record *instance,
                      struct shape_part *part, struct member_span group)
{
    unsigned assumption = 0;

    if ((part->count == 1 && part->name != NAME_NONE && !name_is(part->name, "elem")) ||
        !members_are_alike(group) ||
        (model->is_typed && !model->has_type_names && node_kind(group.nodes) == SERCAT_RECORD))
        return;
    part->rules = rules_find(model, instance, part->count, LENGTH_UNKNOWN);
    if (is_likely_loop(part, instance))
        assumption = ASSUME_REPEATS;
    else if (is_array_of_numbers(group, instance))
        assumption = ASSUME_ARRAYS;
    else if (part->count > 1 && part->rules.nitems > 0)
        assumption = ASSUME_ANY_COUNT;
    part->is_repeat = part->count > MAX_SEPARATE_MEMBERS || model_may_assume(model, assumption);
    if (!part->is_repeat)
        part->rules = (struct rules){0};
}

/* Whether a record's first members, all unnamed, are a count and then that many items. */
static bool starts_with_count(struct model *model, struct member_span members)
{
    struct member_span group = find_group(&(struct shape_part){0}, members);
    uint64_t count;

    if (group.nnodes < 2 || !node_get_unsigned(group.nodes, &count))
        return false;
    struct member_span items = {group.nodes + 1, group.nnodes - 1};
    if (count != count_members(items) || !members_are_alike(items))
        return false;
    /* A short array of integers may begin that way by chance. */
    if (count < 2 || (node_kind(items.nodes) == SERCAT_INTEGER && count <= MAX_LIKELY_MEMBERS))
        return false;
    return model_may_assume(model, ASSUME_REPEATS);
}

static void plan_group(struct model *model, struct sample_record *instance)
{
    struct shape_part part = new_part(instance->rest.nodes, 1);
    struct member_span group = find_group(&part, instance->rest);

    part.count = count_members(group);
    plan_loop(model, instance, &part, group);
    if (part.is_repeat) {
        add_slot(instance, part, part.count, group.nnodes);
        return;
    }
    for (size_t i = 0; i < group.nnodes; i++) {
        part = new_part(&group.nodes[i], 1);
        part.is_factor = is_identifier(part.name);
        add_slot(instance, part, 1, 1);
    }
}

static bool is_empty_matrix(const struct sample_record *instance)
{
    return instance->nslots == 3 && name_is(instance->slots[0].part.name, "n_rows") &&
           name_is(instance->slots[1].part.name, "n_cols") &&
           name_is(instance->slots[2].part.name, "vec_state");
}

static void plan_members(struct model *model, struct sample_record *instance)
{
    if (starts_with_count(model, instance->rest))
        add_slot(instance, new_part(instance->rest.nodes, 1), 1, 1);
    while (instance->rest.nnodes > 0)
        plan_group(model, instance);
    if (!is_empty_matrix(instance))
        return;
    /* An empty matrix of Armadillo's has no elements to show that they come from a loop. */
    struct rules rules = rules_find(model, instance, 0, LENGTH_UNKNOWN);
    if (rules.nitems > 0)
        add_slot(instance,
                 (struct shape_part){.name = name_of("elem"), .is_repeat = true, .rules = rules}, 0,
                 0);
}

/* ---- Later instances ---- */

/*
 * Whether one of the parts from a position on could stand for the next member. For one without a
 * name, that part must come before the part of the next member that has a name.
 */
static bool has_part_for(const struct shape *shape, size_t position, struct member_span rest)
{
    if (position < shape->nparts && belongs_to(&shape->parts[position], rest.nodes))
        return true;
    size_t nunnamed = find_group(&(struct shape_part){0}, rest).nnodes;
    for (size_t i = position; i < shape->nparts && i - position < MAX_ABSENT_PARTS; i++) {
        if (belongs_to(&shape->parts[i], rest.nodes))
            return true;
        if (nunnamed < rest.nnodes && shape->parts[i].name == node_name(&rest.nodes[nunnamed]))
            break;
    }
    return false;
}

/* A part takes all the members that it could, unless the next part could take them too. */
static struct member_span choose_members(const struct sample_record *instance,
                                         const struct shape_part *part,
                                         const struct shape_part *next)
{
    struct member_span members = instance->rest;

    if (!part->is_repeat && next && members.nnodes > 0 && belongs_to(next, members.nodes)) {
        bool is_there = part->rules.nitems == 0 || rules_allow(part->rules, instance, 1);
        members.nnodes = is_there;
    } else if (!part->is_repeat && next && members.nnodes > 1 &&
               belongs_to(next, members.nodes + 1)) {
        members.nnodes = 1;
    }
    return find_group(part, members);
}

/* False if no earlier member explains why the part's count differs. */
static bool fit_part(struct model *model, struct sample_record *instance, struct shape_part part,
                     const struct shape_part *next)
{
    struct member_span members = choose_members(instance, &part, next);
    uint64_t count = count_members(members);
    uint64_t earlier_count = part.count;

    if (part.rules.nitems > 0)
        part.rules = rules_narrow(model, part.rules, instance, count);
    else if (count != earlier_count && !part.is_repeat)
        part.rules = rules_find(model, instance, count, earlier_count);
    if (count != earlier_count)
        part.count = LENGTH_VARIES;
    if (part.name == NAME_NONE && part.first_leaf == NAME_NONE && count > 0)
        part.first_leaf = find_first_leaf(members.nodes);
    part.is_repeat |= count > 1;
    add_slot(instance, part, earlier_count, members.nnodes);
    return part.rules.nitems > 0 || part.count != LENGTH_VARIES;
}

static bool fit_members(struct model *model, const struct shape *shape,
                        struct sample_record *instance)
{
    for (size_t i = 0; i < shape->nparts || instance->rest.nnodes > 0;) {
        struct shape_part part;
        if (instance->rest.nnodes == 0 || has_part_for(shape, i, instance->rest)) {
            part = shape->parts[i++];
        } else {
            part = new_part(instance->rest.nodes, 0);
            part.is_factor = is_identifier(part.name);
        }
        if (!fit_part(model, instance, part, i < shape->nparts ? &shape->parts[i] : NULL))
            return false;
    }
    return true;
}

bool members_share(struct model *model, struct shape *shape, struct sample_record *instance)
{
    if (!shape->has_members)
        plan_members(model, instance);
    else if (!fit_members(model, shape, instance))
        return false;
    if (instance->nslots > shape->nparts)
        shape->parts = arena_allocate(&model->arena, instance->nslots * sizeof *shape->parts);
    shape->nparts = instance->nslots;
    shape->has_members = true;
    for (size_t i = 0; i < instance->nslots; i++) {
        struct slot *slot = &instance->slots[i];
        struct shape_part *part = &slot->part;
        if (!part->shape)
            part->shape = model_new_shape(model);
        if (slot->members.nnodes > 0) {
            part->least = slot->value < part->least ? slot->value : part->least;
            part->greatest = slot->value > part->greatest ? slot->value : part->greatest;
        }
        shape->parts[i] = *part;
    }
    return true;
}
