#include "types/infer/emit.h"

#include "base/memory.h"
#include "types/infer/naming.h"
#include "types/infer/repeats.h"

#include <inttypes.h>
#include <stdlib.h>

#define MAX_LISTED_DOUBTS 8
#define DRAFT_BITSET_NBITS 64

struct doubts {
    struct buffer places;
    size_t nplaces;
    uint64_t last_member;
};

struct emitter {
    struct model *model;
    struct shape **classes; /* those that have a name, in the order of their first use */
    size_t nclasses;
    size_t class_capacity;
    struct table taken;
    struct shape *unknown; /* the one empty class that stands for all that no sample shows */

    /* The member that is being spelled. */
    struct site site;
    uint64_t nmembers;
    struct buffer text;
    struct doubts doubts[DOUBT_COUNT];
};

static void note_doubt(struct emitter *emitter, enum doubt doubt)
{
    struct doubts *doubts = &emitter->doubts[doubt];
    const struct site *site = &emitter->site;

    if (doubts->last_member == emitter->nmembers)
        return;
    doubts->last_member = emitter->nmembers;
    if (++doubts->nplaces > MAX_LISTED_DOUBTS)
        return;
    buffer_printf(&doubts->places, "%s%s", doubts->nplaces > 1 ? ", " : "",
                  site->owner ? site->owner : "root");
    if (site->member == NAME_NONE)
        buffer_printf(&doubts->places, "[%zu]", site->position);
    else
        buffer_printf(&doubts->places, ".%s", NAME_STRING(site->member));
}

static const char *name_class(struct emitter *emitter, struct shape *shape)
{
    if (shape->name)
        return shape->name;
    emitter->classes = memory_reserve(emitter->classes, &emitter->class_capacity,
                                      emitter->nclasses + 1, sizeof(struct shape *));
    emitter->classes[emitter->nclasses++] = shape;
    shape->name = naming_choose(emitter->model, &emitter->taken, shape, &emitter->site);
    return shape->name;
}

static void spell(struct emitter *emitter, struct shape *shape);

/* Appends "keyword[A,B", for the caller to close. */
static void spell_parts(struct emitter *emitter, const char *keyword, const struct shape *shape,
                        size_t nparts)
{
    buffer_append_string(&emitter->text, keyword);
    for (size_t i = 0; i < nparts; i++) {
        buffer_append_string(&emitter->text, i == 0 ? "[" : ",");
        spell(emitter, shape->parts[i].shape);
    }
}

static void spell_template(struct emitter *emitter, const char *keyword, const struct shape *shape)
{
    spell_parts(emitter, keyword, shape, shape->nparts);
    buffer_append_string(&emitter->text, "]");
}

static void spell_array(struct emitter *emitter, const struct shape *shape, uint64_t length)
{
    emitter->site.is_item = true;
    spell_parts(emitter, "array", shape, 1);
    buffer_printf(&emitter->text, ",%" PRIu64 "]", length);
}

static void spell_scalar(struct emitter *emitter, const struct shape *shape)
{
    uint32_t storage = storage_choose(shape->storages, shape->looks_single);

    if (storage == STORAGE_STRING)
        buffer_append_string(&emitter->text, "string");
    else if (storage == STORAGE_BYTES)
        buffer_printf(&emitter->text, "bytes[%" PRIu64 "]", shape->length);
    else
        buffer_append_string(&emitter->text, element_type_name(storage_type(storage)));
    if (!emitter->model->wants_events)
        return;
    if (!shape->is_pinned)
        note_doubt(emitter, DOUBT_WIDTH);
    if (!storage_is_settled(shape->storages & (STORAGE_INTEGERS | STORAGE_LONGLONG)))
        note_doubt(emitter, DOUBT_SIGN);
}

static void spell_bitset(struct emitter *emitter, const struct shape *shape)
{
    buffer_printf(&emitter->text, "bitset[%" PRIu64 "]",
                  shape->length == LENGTH_UNKNOWN ? DRAFT_BITSET_NBITS : shape->length);
    if (emitter->model->wants_events && !shape->is_pinned)
        note_doubt(emitter, DOUBT_WIDTH);
}

static void spell_list(struct emitter *emitter, const struct shape *shape)
{
    const struct shape *item = shape_resolve(shape->parts[0].shape);

    emitter->site.is_item = true;
    if (!(shape->storages & STORAGE_COUNT))
        spell_array(emitter, shape, shape->length);
    else if (shape_is_standard(item) && shape_has_names(item, "key value"))
        spell_template(emitter, "map", item);
    else
        spell_template(emitter, shape->keyword ? shape->keyword : "vector", shape);
}

static bool is_complex(const struct shape *record)
{
    if (!shape_has_names(record, "real imag"))
        return false;
    const struct shape *real = shape_resolve(record->parts[0].shape);
    return real == shape_resolve(record->parts[1].shape) && real->kind == SHAPE_SCALAR &&
           storage_choose(real->storages, false) & STORAGE_FLOATS;
}

/* False if a record is none of the language's own. */
static bool spell_standard(struct emitter *emitter, const struct shape *record)
{
    if (record->is_array && !record->is_polymorphic && !record->class_name) {
        spell_array(emitter, record, record->nparts > 1 ? record->nparts : record->parts[0].count);
    } else if (!shape_is_standard(record)) {
        return false;
    } else if (is_complex(record)) {
        spell_parts(emitter, "complex", record, 1);
        buffer_append_string(&emitter->text, "]");
    } else if (shape_is_tuple(record)) {
        spell_template(emitter, "tuple", record);
    } else if (shape_has_names(record, "first second")) {
        spell_template(emitter, "pair", record);
    } else {
        return false;
    }
    return true;
}

/* A record that turns out to hold itself needs a name after all. */
static void spell_record(struct emitter *emitter, struct shape *record)
{
    size_t start = emitter->text.nbytes;
    bool is_spelled = false;

    if (!record->name && !record->is_being_spelled) {
        record->is_being_spelled = true;
        is_spelled = spell_standard(emitter, record);
        record->is_being_spelled = false;
    }
    if (is_spelled && !record->name)
        return;
    emitter->text.nbytes = start;
    buffer_append_string(&emitter->text, name_class(emitter, record));
}

static void spell(struct emitter *emitter, struct shape *shape)
{
    shape = shape_resolve(shape);
    switch (shape->kind) {
    case SHAPE_UNKNOWN:
        note_doubt(emitter, DOUBT_UNSEEN);
        buffer_append_string(&emitter->text,
                             name_class(emitter, shape->class_name ? shape : emitter->unknown));
        break;
    case SHAPE_SCALAR:
        spell_scalar(emitter, shape);
        break;
    case SHAPE_BITSET:
        spell_bitset(emitter, shape);
        break;
    case SHAPE_LIST:
        spell_list(emitter, shape);
        break;
    case SHAPE_RECORD:
        spell_record(emitter, shape);
        break;
    case SHAPE_OPTIONAL:
        spell_template(emitter, "optional", shape);
        break;
    case SHAPE_VARIANT:
        if (!emitter->model->has_type_names)
            note_doubt(emitter, DOUBT_CHOICES);
        spell_template(emitter, "variant", shape);
        break;
    case SHAPE_POINTER:
        if (!shape->keyword)
            note_doubt(emitter, DOUBT_UNSEEN);
        if (shape_resolve(shape->parts[0].shape)->is_polymorphic)
            note_doubt(emitter, DOUBT_CHOICES);
        spell_template(emitter, shape->keyword ? shape->keyword : "shared_ptr", shape);
        break;
    }
}

static sercat_node *new_nodes(const struct emitter *emitter, size_t nnodes)
{
    return sercat_allocate(emitter->model->context, nnodes * sizeof(sercat_node));
}

static sercat_node named(const char *name, sercat_node node)
{
    node.name = name_of(name);
    return node;
}

static sercat_node copy_string(const struct emitter *emitter, struct text text)
{
    text.bytes = arena_copy(&emitter->model->context->arena, text.bytes, text.nbytes);
    return node_string(text);
}

static sercat_node emit_member(struct emitter *emitter, const struct shape *record, size_t position)
{
    const struct part *part = &record->parts[position];
    struct name_buffer scratch;

    emitter->site = (struct site){record->name, part->name, position, part->is_repeat};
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

static sercat_node emit_subclasses(struct emitter *emitter, const struct shape *base)
{
    size_t nsubclasses = 0;

    for (const struct subclass *subclass = base->subclasses; subclass; subclass = subclass->next)
        nsubclasses++;
    sercat_node *nodes = new_nodes(emitter, nsubclasses);
    struct subclass *in_order = memory_allocate(nsubclasses + 1, sizeof *in_order);
    size_t position = nsubclasses;
    /* The list has the latest first. */
    for (const struct subclass *subclass = base->subclasses; subclass; subclass = subclass->next)
        in_order[--position] = *subclass;
    for (size_t i = 0; i < nsubclasses; i++) {
        nodes[i] = node_string(text_of(name_class(emitter, shape_resolve(in_order[i].shape))));
        nodes[i].name = in_order[i].name;
    }
    free(in_order);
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

    nodes[1] = named("root", emit_members(&emitter, model->root));
    nodes[2] = named("custom_types", emit_classes(&emitter));
    nodes[0] = node_container(SERCAT_RECORD, nodes + 1, 2);
    inference->document = nodes;
    for (size_t i = 0; i < DOUBT_COUNT; i++) {
        struct doubts *doubts = &emitter.doubts[i];
        if (doubts->nplaces > MAX_LISTED_DOUBTS)
            buffer_printf(&doubts->places, " and %zu more", doubts->nplaces - MAX_LISTED_DOUBTS);
        inference->doubts[i] = doubts->nplaces ? context_take(model->context, &doubts->places) : NULL;
    }
    table_free(&emitter.taken);
    free(emitter.classes);
    buffer_free(&emitter.text);
}
