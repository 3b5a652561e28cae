/*
 * Boost.Serialization's XML archives, which are only read. Boost keeps its bookkeeping in
 * attributes. This file follows them, and builds a tree that has a node for each element.
 */
#include "encodings/encodings.h"
#include "encodings/xml/private.h"
#include "io/input.h"
#include "tree/builder.h"

#define ROOT_TAG "<boost_serialization"
#define DOCTYPE "<!DOCTYPE boost_serialization"
/* From this version of the archive on (Boost 1.58), a float always has an exponent. */
#define FIRST_SCIENTIFIC_VERSION 12
#define NULL_CLASS_ID (-1)
#define ABSENT INT64_MIN

struct attributes {
    int64_t class_id;
    int64_t object_id;
    int64_t reference; /* the id of an object that came earlier */
    int64_t version;
    struct text class_name;
};

struct boost_reader {
    sercat_context *context;
    sercat_builder *builder;
    int64_t version;               /* of the archive, from the root element */
    struct hash_table class_names; /* by class id */
    struct hash_table objects;     /* see boost_make_view() */
    int64_t nobjects;
    bool was_empty; /* the last event was <a/>, whose end has been dealt with */
};

static struct text skip_declaration(struct text text)
{
    text = text_trim_start(text_skip_byte_order_mark(text));
    const char *end = text_starts_with(text, "<?xml") ? memchr(text.bytes, '>', text.nbytes) : NULL;

    return end ? text_trim_start(text_skip(text, (size_t)(end + 1 - text.bytes))) : text;
}

int xml_boost_bid(const sercat_input *input)
{
    if (!input->content.bytes)
        return SERCAT_BID_NO;
    struct text text = skip_declaration(input->content);
    return text_starts_with(text, DOCTYPE) || text_starts_with(text, ROOT_TAG) ? SERCAT_BID_CERTAIN
                                                                               : SERCAT_BID_NO;
}

/* ---- Attributes ---- */

/* An object's id has an underscore before it, as in "_7". */
static bool parse_id(struct text text, int64_t *id)
{
    text_take_prefix(&text, "_");
    sercat_node number = node_guess(text);
    return node_get_signed(&number, id) && *id >= NULL_CLASS_ID;
}

static bool take_attribute(struct attributes *attributes, struct text name, struct text value)
{
    if (text_equals(name, "class_id") || text_equals(name, "class_id_reference"))
        return parse_id(value, &attributes->class_id);
    if (text_equals(name, "object_id"))
        return parse_id(value, &attributes->object_id);
    if (text_equals(name, "object_id_reference"))
        return parse_id(value, &attributes->reference);
    if (text_equals(name, "version"))
        return parse_id(value, &attributes->version);
    if (text_equals(name, "class_name"))
        attributes->class_name = value;
    if (text_equals(name, "signature"))
        return text_equals(value, "serialization::archive");
    return text_equals(name, "class_name") || text_equals(name, "tracking_level");
}

static bool read_attributes(struct boost_reader *reader, const struct xml_event *event,
                            struct attributes *attributes)
{
    *attributes = (struct attributes){ABSENT, ABSENT, ABSENT, ABSENT, {0}};
    for (const char *line = event->type_name; line && *line;) {
        struct text name = {line, strcspn(line, "=\n")};
        const char *value = line + name.nbytes + (line[name.nbytes] == '=');
        const char *end = value + strcspn(value, "\n");

        if (!take_attribute(attributes, name, (struct text){value, (size_t)(end - value)}))
            return sercat_report(
                reader->context, SERCAT_INVALID, event->tag.start, builder_path(reader->builder),
                "the attribute \"%.*s\" is not as Boost writes it", (int)name.nbytes, name.bytes);
        line = end + (*end == '\n');
    }
    return true;
}

static bool is_text(const struct xml_event *event)
{
    return event->kind == XML_EVENT_TEXT || event->kind == XML_EVENT_COPIED_TEXT;
}

/* Boost numbers objects from 0, in the order in which it saves them. */
static bool check_ids(struct boost_reader *reader, const struct xml_event *event,
                      const struct attributes *attributes)
{
    bool is_pointer_only = attributes->reference != ABSENT || attributes->class_id == NULL_CLASS_ID;
    const char *fault = NULL;

    if (attributes->object_id != ABSENT && attributes->object_id != reader->nobjects)
        fault = "this object's id does not follow that of the one before";
    else if (attributes->reference != ABSENT &&
             (uint64_t)attributes->reference >= (uint64_t)reader->nobjects)
        fault = "this pointer leads to an object that has not been saved";
    else if (is_pointer_only && !is_text(event) && !event->tag.is_empty)
        fault = "this pointer is null or was seen before, so it can have no members";
    else if (is_pointer_only && is_text(event) && event->text.nbytes > 0)
        fault = "this pointer is null or was seen before, so it can have no text";
    return !fault || sercat_report(reader->context, SERCAT_INVALID, event->tag.start,
                                   builder_path(reader->builder), "%s", fault);
}

/* A derived class is named once, and has only its id after that. NAME_NONE for any other class. */
static name_id find_class_name(struct boost_reader *reader, const struct attributes *attributes)
{
    if (attributes->class_id < 0)
        return NAME_NONE;
    if (attributes->class_name.bytes)
        hash_table_put(&reader->class_names, attributes->class_id,
                       name_intern(attributes->class_name));
    return (name_id)hash_table_get(&reader->class_names, attributes->class_id);
}

/* ---- Elements ---- */

static bool begin_record(struct boost_reader *reader, const struct xml_event *event,
                         name_id class_name)
{
    sercat_node model = node_empty(SERCAT_RECORD, event->tag.start);

    if (!builder_begin(reader->builder, &model))
        return false;
    if (class_name == NAME_NONE)
        return true;
    builder_set_name(reader->builder, name_of("$type"));
    return builder_add_string(reader->builder, NAME_TEXT(class_name), event->tag.start);
}

static bool add_reference(struct boost_reader *reader, const struct xml_event *event, int64_t id)
{
    if (!begin_record(reader, event, NAME_NONE))
        return false;
    builder_set_name(reader->builder, name_of("$ref"));
    sercat_add_integer(reader->builder, id);
    return sercat_end(reader->builder);
}

/* Text is a number only if Boost spells numbers so. It writes a boolean as 0 or 1. */
static bool is_number(const struct boost_reader *reader, struct text text)
{
    enum number_kind kind = number_parse(text).kind;

    if (kind == NUMBER_NONE || kind == NUMBER_INTEGER)
        return kind == NUMBER_INTEGER;
    bool is_word = memchr(text.bytes, 'n', text.nbytes) != NULL; /* nan or inf */
    return is_word || reader->version < FIRST_SCIENTIFIC_VERSION ||
           (memchr(text.bytes, '.', text.nbytes) && memchr(text.bytes, 'e', text.nbytes));
}

static bool add_text(struct boost_reader *reader, const struct xml_event *event, struct text text)
{
    if (!is_number(reader, text))
        return builder_add_string(reader->builder, text, event->tag.start);
    if (event->kind == XML_EVENT_COPIED_TEXT)
        text.bytes = arena_copy(&reader->context->arena, text.bytes, text.nbytes);
    sercat_node number = node_guess(text);
    return builder_add(reader->builder, &number);
}

static bool add_element(struct boost_reader *reader, const struct xml_event *event,
                        const struct attributes *attributes)
{
    name_id class_name = find_class_name(reader, attributes);

    if (attributes->class_id == NULL_CLASS_ID) {
        sercat_add_null(reader->builder);
        return true;
    }
    if (attributes->reference != ABSENT)
        return add_reference(reader, event, attributes->reference);
    if (attributes->object_id != ABSENT)
        hash_table_put(&reader->objects, (uintptr_t)event->tag.start, (size_t)++reader->nobjects);
    if (!is_text(event) && !event->tag.is_empty)
        return begin_record(reader, event, class_name);
    struct text text = is_text(event) ? event->text : text_of("");
    /* Only an object has attributes, so this is one without members, and no empty string. */
    if (event->type_name && text.nbytes == 0)
        return begin_record(reader, event, class_name) && sercat_end(reader->builder);
    return add_text(reader, event, text);
}

static bool build_event(struct boost_reader *reader, const struct xml_event *event)
{
    struct attributes attributes;
    bool was_empty = reader->was_empty;

    reader->was_empty = event->kind != XML_EVENT_END && event->tag.is_empty;
    if (event->kind == XML_EVENT_END)
        return was_empty || sercat_end(reader->builder);
    builder_set_name(reader->builder, name_intern(xml_tag_name(&event->tag)));
    if (event->kind == XML_EVENT_UNFINISHED)
        return true;
    if (!read_attributes(reader, event, &attributes) || !check_ids(reader, event, &attributes))
        return false;
    if (reader->version == ABSENT)
        reader->version = attributes.version > 0 ? attributes.version : 0;
    return add_element(reader, event, &attributes);
}

static bool build_batch(const void *events, void *state)
{
    const struct xml_batch *batch = events;

    for (size_t i = 0; i < batch->nevents; i++) {
        if (!build_event(state, &batch->events[i]))
            return false;
    }
    return true;
}

/* The text from the root element on. A DOCTYPE that declares anything is not skipped. */
static struct text find_root(struct text text)
{
    text = skip_declaration(text);
    return text_take_prefix(&text, DOCTYPE ">") ? text_trim_start(text) : text;
}

static sercat_node *read_archive(sercat_context *context, const sercat_input *input)
{
    struct xml_parsing parsing = {find_root(input->content), .is_verbatim = true};
    struct boost_reader reader = {context, sercat_builder_new(context), .version = ABSENT};
    sercat_node *root = NULL;

    if (!text_starts_with(parsing.input, ROOT_TAG)) {
        sercat_report(
            context, SERCAT_INVALID, parsing.input.bytes, NULL, "%s",
            text_starts_with(parsing.input, DOCTYPE)
                ? "this DOCTYPE declares more than Boost's does; entities are never loaded"
                : "the root element must be " ROOT_TAG ">");
        return NULL;
    }
    if (xml_parse(context, &parsing, reader.builder, build_batch, &reader))
        root = sercat_builder_finish(reader.builder);
    if (root && !boost_make_view(context, root, &reader.objects))
        root = NULL;
    hash_table_free(&reader.class_names);
    hash_table_free(&reader.objects);
    return root;
}

const void *xml_boost_encoding(void)
{
    static const sercat_encoding encoding = {
        .description = "Boost.Serialization's XML, which is only read",
        .model = SERCAT_MODEL_VIEW,
        .flags = SERCAT_TEXT,
        .bid = xml_boost_bid,
        .read = read_archive,
    };

    return &encoding;
}
