/* Turning a unified model into a declaration, which names classes and notes doubts on the way. */
#include "infer/observe.h"
#include "tree/builder.h"

#include <inttypes.h>
#include <stdlib.h>

#define DEFAULT_BITSET_NBITS 64

/* Pointers can lead back to a type that is no class, which has no spelling of finite length. */
#define MAX_EXPRESSION_NBYTES 16384

#define MAX_LISTED_DOUBTS 8

struct doubts {
    struct buffer places;
    size_t nplaces;
    uint64_t last_member;
};

struct emitter {
    struct model *model;
    sercat_builder *builder;
    struct shape **classes; /* those that have a name, in the order of their first use */
    size_t nclasses;
    size_t class_capacity;
    struct hash_table taken;
    struct shape *unknown; /* the one empty class that stands for all that no sample shows */
    struct shape *empty;   /* for an element of XML that turned out to be no list */

    /* The member that is being spelled. */
    struct first_use site;
    uint64_t nmembers;
    struct buffer text;
    struct doubts doubts[DOUBT_COUNT];
};

static void spell(struct emitter *emitter, struct shape *shape);

/* ---- Type expressions ---- */

static void note_doubt(struct emitter *emitter, enum doubt doubt)
{
    struct doubts *doubts = &emitter->doubts[doubt];
    const struct first_use *site = &emitter->site;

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

/* A class's name. One that had none joins the emitter's classes. */
static const char *spell_class(struct emitter *emitter, struct shape *shape)
{
    if (shape->name)
        return shape->name;
    emitter->classes = memory_reserve(emitter->classes, &emitter->class_capacity,
                                      emitter->nclasses + 1, sizeof(struct shape *));
    emitter->classes[emitter->nclasses++] = shape;
    shape->name = naming_choose(emitter->model, &emitter->taken, shape, &emitter->site);
    return shape->name;
}

/* Appends "keyword[A,B]" with a shape's first parts as the arguments. */
static void spell_template(struct emitter *emitter, const char *keyword, const struct shape *shape,
                           size_t nparts)
{
    buffer_append_string(&emitter->text, keyword);
    for (size_t i = 0; i < nparts; i++) {
        buffer_append_string(&emitter->text, i == 0 ? "[" : ",");
        spell(emitter, shape->parts[i].shape);
    }
    buffer_append_string(&emitter->text, "]");
}

static void spell_array(struct emitter *emitter, const struct shape *shape, uint64_t length)
{
    emitter->site.is_item = true;
    buffer_append_string(&emitter->text, "array[");
    spell(emitter, shape->parts[0].shape);
    buffer_printf(&emitter->text, ",%" PRIu64 "]", length);
}

/* Whether the samples would also allow the integer of that width that has the other sign. */
static bool is_sign_open(uint32_t storages, uint32_t chosen)
{
    static const uint32_t pairs[] = {STORAGE_8, STORAGE_16, STORAGE_32, STORAGE_64,
                                     STORAGE_LONGLONG};

    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        if (chosen & pairs[i])
            return (storages & pairs[i]) == pairs[i];
    }
    return false;
}

/* Whether twins leave more than the sign open. XML spells the float zero as an integer. */
static bool is_width_open(const struct model *model, const struct shape *shape)
{
    return shape->may_be_narrower ||
           (model->wants_events && model->has_xml_text && shape->storages & STORAGE_FLOATS);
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
    if (is_sign_open(shape->storages, storage))
        buffer_append_string(&emitter->text, is_width_open(emitter->model, shape) ? "??" : "?");
    if (!emitter->model->wants_events)
        return;
    if (!shape->is_pinned)
        note_doubt(emitter, DOUBT_WIDTH);
    /* JSON has a char as its number. XML has the character. */
    if (storage & STORAGE_8 && !emitter->model->has_xml_text)
        note_doubt(emitter, DOUBT_CHAR);
    if (!storage_is_settled(shape->storages & (STORAGE_INTEGERS | STORAGE_LONGLONG)))
        note_doubt(emitter, DOUBT_SIGN);
}

static void spell_bitset(struct emitter *emitter, const struct shape *shape)
{
    buffer_printf(&emitter->text, "bitset[%" PRIu64 "]",
                  shape->length == LENGTH_UNKNOWN ? DEFAULT_BITSET_NBITS : shape->length);
    if (emitter->model->wants_events && !shape->is_pinned)
        note_doubt(emitter, DOUBT_WIDTH);
}

static void spell_list(struct emitter *emitter, const struct shape *shape)
{
    const struct shape *item = shape_resolve(shape->parts[0].shape);

    emitter->site.is_item = true;
    if (shape->storages == STORAGE_ABSENT && shape->length == 0)
        spell(emitter, emitter->empty);
    else if (shape->storages == STORAGE_ABSENT)
        spell_array(emitter, shape, shape->length);
    else if (shape_is_standard(item) && shape_has_names(item, "key value"))
        spell_template(emitter, "map", item, 2);
    else
        spell_template(emitter, shape->keyword ? shape->keyword : "vector", shape, 1);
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
    bool is_standard = shape_is_standard(record);

    if (record->is_array && !record->is_polymorphic && !record->class_name)
        spell_array(emitter, record, record->nparts > 1 ? record->nparts : record->parts[0].count);
    else if (is_standard && is_complex(record))
        spell_template(emitter, "complex", record, 1);
    else if (is_standard && shape_is_tuple(record))
        spell_template(emitter, "tuple", record, record->nparts);
    else if (is_standard && shape_has_names(record, "first second"))
        spell_template(emitter, "pair", record, 2);
    else
        return false;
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
    buffer_append_string(&emitter->text, spell_class(emitter, record));
}

static void spell(struct emitter *emitter, struct shape *shape)
{
    shape = emitter->text.nbytes > MAX_EXPRESSION_NBYTES ? emitter->unknown : shape_resolve(shape);
    switch (shape->kind) {
    case SHAPE_UNKNOWN:
        note_doubt(emitter, DOUBT_UNSEEN);
        buffer_append_string(&emitter->text,
                             spell_class(emitter, shape->class_name ? shape : emitter->unknown));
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
        spell_template(emitter, "optional", shape, 1);
        break;
    case SHAPE_VARIANT:
        if (!emitter->model->has_type_names)
            note_doubt(emitter, DOUBT_CHOICES);
        spell_template(emitter, "variant", shape, shape->nparts);
        break;
    case SHAPE_POINTER:
        if (!shape->keyword)
            note_doubt(emitter, DOUBT_UNSEEN);
        if (shape_resolve(shape->parts[0].shape)->is_polymorphic)
            note_doubt(emitter, DOUBT_CHOICES);
        spell_template(emitter, shape->keyword ? shape->keyword : "shared_ptr", shape, 1);
        break;
    }
}

/* ---- Definitions ---- */

static void begin(const struct emitter *emitter, const char *name, enum sercat_kind kind)
{
    builder_set_name(emitter->builder, name_of(name));
    builder_begin(emitter->builder, kind == SERCAT_LIST ? &node_empty_list : &node_empty_record);
}

static void spell_repeat(struct emitter *emitter, const struct shape_part *part)
{
    emitter->site.is_item = true;
    buffer_append_string(&emitter->text, "repeat[");
    spell(emitter, part->shape);
    buffer_append_string(&emitter->text, ",");
    if (part->rule) {
        rule_spell(part->rule, false, &emitter->text);
    } else {
        buffer_printf(&emitter->text, "%" PRIu64, part->count);
        note_doubt(emitter, DOUBT_FROZEN);
    }
    buffer_append_string(&emitter->text, "]");
}

static bool is_conditional(const struct shape_part *part)
{
    return part->rule && rule_is_test(part->rule);
}

static void emit_member(struct emitter *emitter, const struct shape *record, size_t position)
{
    const struct shape_part *part = &record->parts[position];

    emitter->site = (struct first_use){record->name, part->name, position, false};
    emitter->nmembers++;
    buffer_clear(&emitter->text);
    if (is_conditional(part))
        note_doubt(emitter, DOUBT_CONDITION);
    if (part->is_flag && part->least == part->greatest &&
        text_starts_with(NAME_TEXT(part->name), "has"))
        note_doubt(emitter, DOUBT_FLAG);
    if (part_is_single(part) || is_conditional(part))
        spell(emitter, part->shape);
    else
        spell_repeat(emitter, part);
    if (part->name != NAME_NONE) {
        sercat_begin_list(emitter->builder);
        builder_add_string(emitter->builder, NAME_TEXT(part->name), NULL);
    }
    builder_add_string(emitter->builder, text_of(emitter->text.bytes), NULL);
    if (part->name != NAME_NONE)
        sercat_end(emitter->builder);
}

/*
 * Of the conditions that a part stands under, its own and those of its factors, the outermost one
 * that comes inside outer. Returns the part that has it, or NULL.
 */
static const struct shape_part *find_condition(const struct shape *record,
                                               const struct shape_part *part,
                                               const struct rule *outer, bool *is_inside)
{
    const struct shape_part *found = NULL;

    while (part && part->rule && !(outer && rule_same(part->rule, outer))) {
        if (is_conditional(part))
            found = part;
        part = rule_factor(record, part, part->rule->factors[part->rule->nfactors - 1]);
    }
    *is_inside = !outer || (part && part->rule);
    return found;
}

/* Emits the parts from position on that stand under a condition, if any, and returns their end. */
static size_t emit_block(struct emitter *emitter, const struct shape *record, size_t position,
                         const struct rule *condition)
{
    while (position < record->nparts) {
        bool is_inside;
        const struct shape_part *tested =
            find_condition(record, &record->parts[position], condition, &is_inside);
        if (!is_inside)
            break;
        if (!tested) {
            emit_member(emitter, record, position++);
            continue;
        }
        buffer_clear(&emitter->text);
        rule_spell(tested->rule, rule_factor(record, tested, tested->rule->factors[0])->is_flag,
                   &emitter->text);
        sercat_begin_record(emitter->builder);
        builder_set_name(emitter->builder, name_of("if"));
        builder_add_string(emitter->builder, text_of(emitter->text.bytes), NULL);
        begin(emitter, "then", SERCAT_LIST);
        position = emit_block(emitter, record, position, tested->rule);
        sercat_end(emitter->builder);
        sercat_end(emitter->builder);
    }
    return position;
}

static void emit_members(struct emitter *emitter, const char *name, const struct shape *record)
{
    begin(emitter, name, SERCAT_LIST);
    emit_block(emitter, record, 0, NULL);
    sercat_end(emitter->builder);
}

static void emit_class(struct emitter *emitter, const struct shape *shape)
{
    if (!shape->is_polymorphic && !shape->is_versioned) {
        emit_members(emitter, shape->name, shape);
        return;
    }
    begin(emitter, shape->name, SERCAT_RECORD);
    if (shape->is_polymorphic) {
        begin(emitter, "derived", SERCAT_RECORD);
        for (const struct subclass *next = shape->subclasses; next; next = next->next) {
            const char *name = spell_class(emitter, shape_resolve(next->shape));
            builder_set_name(emitter->builder, next->name);
            builder_add_string(emitter->builder, text_of(name), NULL);
        }
        sercat_end(emitter->builder);
    }
    if (shape->has_members)
        emit_members(emitter, "members", shape);
    if (shape->is_versioned) {
        builder_set_name(emitter->builder, name_of("versioned"));
        sercat_add_boolean(emitter->builder, true);
    }
    sercat_end(emitter->builder);
}

/* Gives each base its derived classes, once each and in the order of the samples. */
static void link_subclasses(struct model *model)
{
    hash_table_free(&model->known);
    for (size_t i = 0; i < model->nsubclasses; i++) {
        struct subclass *subclass = &model->subclasses[i];
        struct shape *base = shape_resolve(subclass->base);
        subclass->base = model_is_new_pair(model, base, subclass->shape) ? base : NULL;
    }
    for (size_t i = model->nsubclasses; i-- > 0;) {
        struct subclass *subclass = &model->subclasses[i];
        if (subclass->base) {
            subclass->next = subclass->base->subclasses;
            subclass->base->subclasses = subclass;
        }
    }
}

void emit_declaration(struct model *model, struct inference *inference)
{
    struct emitter emitter = {model, sercat_builder_new(model->context),
                              .unknown = model_new_shape(model), .empty = model_new_shape(model)};

    emitter.empty->kind = SHAPE_RECORD;
    link_subclasses(model);
    sercat_begin_record(emitter.builder);
    emit_members(&emitter, "root", model->root);
    begin(&emitter, "custom_types", SERCAT_RECORD);
    /* Each definition may name further classes. */
    for (size_t i = 0; i < emitter.nclasses; i++)
        emit_class(&emitter, emitter.classes[i]);
    sercat_end(emitter.builder);
    sercat_end(emitter.builder);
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
    inference->document = sercat_builder_finish(emitter.builder);
}
