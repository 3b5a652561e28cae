/* Turning a unified model into a declaration document. */
#include "infer/observe.h"
#include "infer/spell.h"

#include <stdlib.h>

static sercat_node *new_nodes(const struct emitter *emitter, size_t nnodes)
{
    return sercat_allocate(emitter->model->context, nnodes * sizeof(sercat_node));
}

static sercat_node named(const char *name, sercat_node node)
{
    node_set_name(&node, name_of(name));
    return node;
}

static sercat_node copy_string(const struct emitter *emitter, struct text text)
{
    text.bytes = arena_copy(&emitter->model->context->arena, text.bytes, text.nbytes);
    return node_string(text);
}

static sercat_node emit_member(struct emitter *emitter, const struct shape *record, size_t position)
{
    const struct shape_part *part = &record->parts[position];
    struct name_buffer scratch;

    emitter->site = (struct first_use){record->name, part->name, position, part->is_repeat};
    emitter->nmembers++;
    buffer_clear(&emitter->text);
    if (part->is_repeat)
        buffer_append_string(&emitter->text, "repeat[");
    spell(emitter, part->shape);
    if (part->is_repeat) {
        buffer_append_string(&emitter->text, ",");
        repeats_spell_count(record, position, &emitter->text);
        buffer_append_string(&emitter->text, "]");
    }
    sercat_node type = copy_string(emitter, text_of(emitter->text.bytes));
    if (part->name == NAME_NONE)
        return type;
    sercat_node *pair = new_nodes(emitter, 2);
    pair[0] = copy_string(emitter, name_text(part->name, &scratch));
    pair[1] = type;
    return node_container(SERCAT_LIST, pair, 2);
}

static sercat_node emit_members(struct emitter *emitter, const struct shape *record)
{
    sercat_node *members = new_nodes(emitter, record->nparts);

    for (size_t i = 0; i < record->nparts; i++)
        members[i] = emit_member(emitter, record, i);
    return node_container(SERCAT_LIST, members, record->nparts);
}

/* Names are numbered as they are first met, so this is the order of the sample. */
static int compare_subclasses(const void *left, const void *right)
{
    name_id left_name = ((const struct subclass *)left)->name;
    name_id right_name = ((const struct subclass *)right)->name;

    return (left_name > right_name) - (left_name < right_name);
}

static sercat_node emit_subclasses(struct emitter *emitter, const struct shape *base)
{
    struct subclass *sorted = NULL;
    size_t capacity = 0;
    size_t nsubclasses = 0;

    for (const struct subclass *subclass = base->subclasses; subclass; subclass = subclass->next) {
        sorted = memory_reserve(sorted, &capacity, nsubclasses + 1, sizeof *sorted);
        sorted[nsubclasses++] = *subclass;
    }
    if (sorted)
        qsort(sorted, nsubclasses, sizeof *sorted, compare_subclasses);
    sercat_node *nodes = new_nodes(emitter, nsubclasses);
    for (size_t i = 0; i < nsubclasses; i++) {
        nodes[i] = node_string(text_of(spell_class(emitter, shape_resolve(sorted[i].shape))));
        node_set_name(&nodes[i], sorted[i].name);
    }
    free(sorted);
    return node_container(SERCAT_RECORD, nodes, nsubclasses);
}

static sercat_node emit_class(struct emitter *emitter, const struct shape *shape)
{
    if (!shape->is_polymorphic && !shape->is_versioned)
        return emit_members(emitter, shape);
    sercat_node *nodes = new_nodes(emitter, 3);
    size_t nnodes = 0;
    if (shape->is_polymorphic)
        nodes[nnodes++] = named("derived", emit_subclasses(emitter, shape));
    if (shape->has_members)
        nodes[nnodes++] = named("members", emit_members(emitter, shape));
    if (shape->is_versioned)
        nodes[nnodes++] = named("versioned", node_boolean(true));
    return node_container(SERCAT_RECORD, nodes, nnodes);
}

/* Each definition may name further classes. */
static sercat_node emit_classes(struct emitter *emitter)
{
    sercat_node *nodes = NULL;
    size_t capacity = 0;

    for (size_t i = 0; i < emitter->nclasses; i++) {
        const struct shape *shape = emitter->classes[i];
        nodes = memory_reserve(nodes, &capacity, i + 1, sizeof *nodes);
        nodes[i] = named(shape->name, emit_class(emitter, shape));
    }
    if (nodes)
        arena_adopt(&emitter->model->context->arena, nodes, capacity * sizeof *nodes);
    return node_container(SERCAT_RECORD, nodes, emitter->nclasses);
}

void emit_declaration(struct model *model, struct inference *inference)
{
    struct emitter emitter = {.model = model, .unknown = model_new_shape(model)};
    sercat_node *nodes = new_nodes(&emitter, 3);

    emitter.empty = model_new_shape(model);
    emitter.empty->kind = SHAPE_RECORD;
    nodes[1] = named("root", emit_members(&emitter, model->root));
    nodes[2] = named("custom_types", emit_classes(&emitter));
    nodes[0] = node_container(SERCAT_RECORD, nodes + 1, 2);
    inference->document = nodes;
    for (size_t i = 0; i < DOUBT_COUNT; i++) {
        struct doubts *doubts = &emitter.doubts[i];
        if (doubts->nplaces > MAX_LISTED_DOUBTS)
            buffer_printf(&doubts->places, " and %zu more", doubts->nplaces - MAX_LISTED_DOUBTS);
        inference->doubts[i] =
            doubts->nplaces ? context_take(model->context, &doubts->places) : NULL;
    }
    hash_table_free(&emitter.taken);
    free(emitter.classes);
    buffer_free(&emitter.text);
}
