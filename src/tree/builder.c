/*
 * The children of all open containers wait on one stack, and move to the arena when their container
 * closes. When the last RUN_MIN_LENGTH of them are alike, they leave the stack for the packer,
 * which takes their successors too; the first stays behind, to become the run.
 */
#include "tree/builder.h"

#include "base/memory.h"
#include "tree/private.h"

#include <stdlib.h>

/* --max-size is looked at whenever this many values have been added. */
#define LIMIT_CHECK_INTERVAL 4096
#define MAX_COPIED_NCHILDREN 4096

#define ROLE_FLAGS (NODE_GROUP | NODE_DATASET)

struct open_container {
    size_t position; /* of its own node on the stack; its children follow */
    uint64_t nunnamed;
    bool has_runs;
};

struct sercat_builder {
    sercat_context *context;
    bool failed;
    uint64_t nadded;

    sercat_node *stack;
    size_t stack_length;
    size_t stack_capacity;
    struct open_container *open;
    size_t depth;
    size_t open_capacity;

    name_id next_name;
    uint16_t next_role;
    const struct origin *next_origin;

    uint64_t streak; /* how many of the last values are alike, packed or not */
    struct packer packer;
    const struct spelling_reader *spelling;
};

static void release(void *resource)
{
    sercat_builder *builder = resource;

    free(builder->stack);
    free(builder->open);
    packer_free(&builder->packer);
    *builder = (sercat_builder){.context = builder->context, .failed = true};
}

sercat_builder *sercat_builder_new(sercat_context *context)
{
    sercat_builder *builder = sercat_allocate(context, sizeof *builder);

    builder->context = context;
    arena_defer(&context->arena, release, builder);
    return builder;
}

sercat_context *builder_context(const sercat_builder *builder)
{
    return builder->context;
}

bool builder_fail(sercat_builder *builder)
{
    builder->failed = true;
    return false;
}

bool builder_has_failed(const sercat_builder *builder)
{
    return builder->failed;
}

void builder_set_name(sercat_builder *builder, name_id name)
{
    builder->next_name = name;
}

void sercat_set_role(sercat_builder *builder, enum sercat_role role)
{
    static const uint16_t flags[] = {[SERCAT_GROUP] = NODE_GROUP, [SERCAT_DATASET] = NODE_DATASET};

    builder->next_role = flags[role];
}

void builder_set_origin(sercat_builder *builder, const struct origin *origin)
{
    builder->next_origin = origin;
}

void builder_set_spelling_reader(sercat_builder *builder, const struct spelling_reader *reader)
{
    builder->spelling = reader;
}

static sercat_node *top(const sercat_builder *builder)
{
    return &builder->stack[builder->stack_length - 1];
}

const sercat_node *builder_last(const sercat_builder *builder)
{
    return top(builder);
}

/* Uses up the name that was set, for a value that stands for nmembers. */
static name_id take_name(sercat_builder *builder, uint64_t nmembers)
{
    name_id name = builder->next_name;

    builder->next_name = NAME_NONE;
    if (builder->depth == 0)
        return NAME_NONE;
    struct open_container *parent = &builder->open[builder->depth - 1];
    if (builder->stack[parent->position].kind == SERCAT_LIST)
        return NAME_NONE;
    if (name != NAME_NONE && name != NAME_VALUE0 + parent->nunnamed)
        return name;
    parent->nunnamed += nmembers;
    return NAME_NONE;
}

static inline void push(sercat_builder *builder, const sercat_node *node, name_id name)
{
    if (builder->stack_length == builder->stack_capacity)
        builder->stack = memory_reserve(builder->stack, &builder->stack_capacity,
                                        builder->stack_length + 1, sizeof *node);
    sercat_node *copy = &builder->stack[builder->stack_length++];
    *copy = node_has(node, NODE_TRANSIENT) ? node_lasting(builder->context, node) : *node;
    copy->name = name;
    copy->flags = (node->flags & (uint16_t) ~(ROLE_FLAGS | NODE_TRANSIENT)) | builder->next_role;
    builder->next_role = 0;
    if (builder->next_origin)
        node_set_origin(builder->context, copy, builder->next_origin);
    builder->next_origin = NULL;
}

void builder_break_run(sercat_builder *builder)
{
    builder->streak = 0;
    if (builder->packer.nitems == 0)
        return;
    sercat_node *first = top(builder);
    struct packed *packed = packer_take(&builder->packer, builder->context);
    if (builder->spelling && node_has(first, NODE_SPELLED)) {
        packed->spelling = builder->spelling;
        packed->first_spelling = node_spelling(first);
    }
    packed->item_type_name = first->type_name;
    sercat_node run = array_node(packed);
    run.type = first->type;
    run.flags |= NODE_RUN | (first->flags & NODE_GUESSED);
    node_replace(first, run);
    builder->open[builder->depth - 1].has_runs = true;
}

/* Whether a value could be in one run with those before it. */
static bool is_alike(const sercat_builder *builder, const sercat_node *value, name_id name)
{
    const sercat_node *last = top(builder);
    uint64_t distance = builder->packer.nitems > 0 ? builder->packer.nitems : 1;

    return name == (name_is_numbered(last->name) ? last->name + distance : last->name) &&
           value->type == last->type && value->type_name == last->type_name &&
           (value->kind == SERCAT_BOOLEAN) == (last->kind == SERCAT_BOOLEAN) &&
           ((value->flags ^ last->flags) & (NODE_GUESSED | NODE_SPELLED)) == 0;
}

static void start_run(sercat_builder *builder)
{
    size_t first = builder->stack_length - RUN_MIN_LENGTH;

    for (size_t i = first; i < builder->stack_length; i++) {
        if (!packer_push(&builder->packer, &builder->stack[i])) {
            packer_clear(&builder->packer);
            builder->streak = 0;
            return;
        }
    }
    builder->stack_length = first + 1;
}

static void add_packable(sercat_builder *builder, const sercat_node *value, name_id name)
{
    if (builder->streak > 0 && !is_alike(builder, value, name))
        builder_break_run(builder);
    if (builder->packer.nitems > 0) {
        if (packer_push(&builder->packer, value))
            return;
        builder_break_run(builder);
    }
    push(builder, value, name);
    if (++builder->streak == RUN_MIN_LENGTH)
        start_run(builder);
}

static bool check_limits(sercat_builder *builder)
{
    const struct packer *packer = &builder->packer;
    uint64_t nbytes = builder->stack_length * sizeof *builder->stack;

    if (builder->stack_length > NODE_MAX_LENGTH - LIMIT_CHECK_INTERVAL)
        nbytes = UINT64_MAX;
    else if (packer->nitems > 0)
        nbytes += packer->nitems * packer->element->nbytes;
    return context_has_room(builder->context, nbytes) || builder_fail(builder);
}

bool builder_add(sercat_builder *builder, const sercat_node *node)
{
    if (builder->failed)
        return false;
    name_id name = take_name(builder, node_width(node));
    if (builder->depth > 0 && !builder->next_role && !builder->next_origin && !node_link(node) &&
        packer_accepts(node)) {
        add_packable(builder, node, name);
    } else {
        builder_break_run(builder);
        push(builder, node, name);
        if (builder->depth > 0 && node_has(node, NODE_RUN))
            builder->open[builder->depth - 1].has_runs = true;
    }
    return ++builder->nadded % LIMIT_CHECK_INTERVAL != 0 || check_limits(builder);
}

bool builder_begin(sercat_builder *builder, const sercat_node *model)
{
    if (!builder->failed && builder->depth == MAX_DEPTH) {
        context_report_too_deep(builder->context, node_source(model));
        return builder_fail(builder);
    }
    if (!builder_add(builder, model))
        return false;
    if (builder->depth == builder->open_capacity)
        builder->open = memory_reserve(builder->open, &builder->open_capacity, builder->depth + 1,
                                       sizeof *builder->open);
    builder->open[builder->depth++] =
        (struct open_container){.position = builder->stack_length - 1};
    return true;
}

/* A list that is one run is a packed list. */
static void adopt_run(sercat_node *list, const sercat_node *run)
{
    list->type = run->type;
    list->flags |= run->flags & (NODE_PACKED | NODE_GUESSED);
    list->value.packed = run->value.packed;
}

/* Moves the nodes above the stack's length to the arena. A great many take the stack with them. */
static sercat_node *take_children(sercat_builder *builder, size_t nchildren)
{
    size_t nkept = builder->stack_length;
    sercat_node *old = builder->stack;

    if (nchildren < MAX_COPIED_NCHILDREN + nkept)
        return context_copy(builder->context, old + nkept, nchildren * sizeof *old);
    builder->stack = memcpy(memory_allocate(nkept, sizeof *old), old, nkept * sizeof *old);
    builder->stack_capacity = nkept;
    old = memory_resize(old, nkept + nchildren, sizeof *old);
    arena_adopt(&builder->context->arena, old, (nkept + nchildren) * sizeof *old);
    return old + nkept;
}

static void close_container(sercat_builder *builder)
{
    builder_break_run(builder);
    size_t position = builder->open[--builder->depth].position;
    bool has_runs = builder->open[builder->depth].has_runs;
    sercat_node *container = &builder->stack[position];
    size_t nchildren = builder->stack_length - position - 1;

    builder->stack_length = position + 1;
    if (node_has(container, NODE_DEFERRED))
        return;
    if (container->kind == SERCAT_LIST && nchildren == 1 && has_runs) {
        adopt_run(container, container + 1);
        return;
    }
    sercat_node *children = take_children(builder, nchildren);
    container = top(builder);
    container->flags |= has_runs ? NODE_HAS_RUNS : 0;
    container->length = (uint32_t)nchildren;
    container->value.children = children;
}

bool sercat_end(sercat_builder *builder)
{
    if (builder->failed)
        return false;
    if (builder->depth == 0) {
        sercat_report(builder->context, SERCAT_SYSTEM, NULL, NULL,
                      "the reader closed a list or record that it had not opened");
        return builder_fail(builder);
    }
    close_container(builder);
    return true;
}

sercat_node *builder_salvage(sercat_builder *builder)
{
    while (builder->depth > 0)
        close_container(builder);
    sercat_node *root =
        builder->stack_length > 0 ? node_keep(builder->context, builder->stack) : NULL;
    release(builder);
    return root;
}

sercat_node *sercat_builder_finish(sercat_builder *builder)
{
    if (builder->failed || !check_limits(builder))
        return NULL;
    if (builder->depth == 0 && builder->stack_length == 1)
        return builder_salvage(builder);
    sercat_report(builder->context, SERCAT_SYSTEM, NULL, NULL,
                  "the reader did not build exactly one whole value");
    return NULL;
}

/* The step from open container level to the child that is being read, which has that name. */
static struct path step_into(const sercat_builder *builder, size_t level, name_id name)
{
    const struct open_container *open = &builder->open[level];
    bool is_innermost = level + 1 == builder->depth;

    if (builder->stack[open->position].kind == SERCAT_RECORD) {
        name_id unnamed = NAME_VALUE0 | (name_id)(open->nunnamed - 1);
        return path_member(NULL, name != NAME_NONE ? name : unnamed);
    }
    size_t end = is_innermost ? builder->stack_length : builder->open[level + 1].position;
    uint64_t index = is_innermost && builder->packer.nitems > 0 ? builder->packer.nitems - 1 : 0;
    for (size_t i = open->position + 1; i < end; i++)
        index += node_width(&builder->stack[i]);
    return path_index(NULL, index);
}

/* The child of an open container is not whole yet, so the hook sees no more than the two names. */
static bool has_no_step(const sercat_builder *builder, size_t level, name_id name)
{
    sercat_node container = {.name = builder->stack[builder->open[level].position].name};
    sercat_node child = {.name = name};
    sercat_trail above = path_trail(NULL, &container, 0);
    sercat_trail trail = path_trail(&above, &child, 0);

    return path_explain(builder->context->explain, &trail).flags & SERCAT_NO_STEP;
}

const char *builder_path(sercat_builder *builder)
{
    struct path *steps = memory_allocate(builder->depth, sizeof *steps);
    const struct path *path = NULL;

    for (size_t level = 0; level < builder->depth; level++) {
        const sercat_node *container = &builder->stack[builder->open[level].position];
        bool is_innermost = level + 1 == builder->depth;
        name_id name = is_innermost ? builder->next_name
                                    : builder->stack[builder->open[level + 1].position].name;
        if (is_innermost && container->kind == SERCAT_RECORD && name == NAME_NONE)
            break;
        if (has_no_step(builder, level, name))
            continue;
        steps[level] = step_into(builder, level, name);
        steps[level].parent = path;
        path = &steps[level];
    }
    const char *text = path ? path_string(builder->context, path) : NULL;
    free(steps);
    return text;
}
