/* The data types of version 3, most of which are NumPy's under another name. */
#include "zarr_plugin.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MAX_NESTING 16
#define MAX_ITEM_NBYTES INT32_MAX

struct type_reading {
    const struct zarr_node *node;
    char byte_order;
    unsigned depth;
    sercat_element *record; /* whose fields are being read */
    sercat_field *fields;
};

static const sercat_element *read_type(struct type_reading reading, const sercat_node *choice);

/* A field is {"name": ..., "data_type": ...}, or in the older "structured" a list of the two. */
static bool read_field(const sercat_child *field, void *state)
{
    const struct type_reading *reading = state;
    sercat_context *context = reading->node->context;
    bool is_list = sercat_kind_of(field->node) == SERCAT_LIST;
    const sercat_element *element =
        read_type(*reading, is_list ? sercat_child_at(context, field->node, 1)
                                    : sercat_member(context, field->node, "data_type"));

    if (!element)
        return false;
    reading->fields[field->index] = (sercat_field){
        choice_name(context, is_list ? sercat_child_at(context, field->node, 0) : field->node),
        reading->record->nbytes, element};
    reading->record->nbytes += element->nbytes;
    return (element->form != SERCAT_FORM_STRING && reading->record->nbytes <= MAX_ITEM_NBYTES) ||
           node_report(reading->node, SERCAT_INVALID, "a struct needs fields of a fixed size");
}

static const sercat_element *read_struct(struct type_reading reading, const sercat_node *fields)
{
    sercat_context *context = reading.node->context;

    reading.depth++;
    reading.fields = sercat_allocate(context, sercat_count(fields) * sizeof *reading.fields);
    reading.record = sercat_allocate(context, sizeof *reading.record);
    *reading.record = (sercat_element){SERCAT_TYPE_RECORD, .form = SERCAT_FORM_RECORD,
                                       .nfields = sercat_count(fields), .fields = reading.fields};
    return sercat_each(fields, read_field, &reading) ? reading.record : NULL;
}

/* NumPy's name for the type of a date or a duration, without the byte order. */
static const char *spell_time(sercat_context *context, char kind, const sercat_node *choice)
{
    const char *unit = choice_text(context, choice, "unit");
    uint64_t factor = 1;

    sercat_get_unsigned(choice_setting(context, choice, "scale_factor"), &factor);
    if (text_is(unit, "generic"))
        return text_format(context, "%c8", kind);
    return text_format(context, "%c8[%.0" PRIu64 "%s]", kind, factor == 1 ? 0 : factor,
                       text_is(unit, "μs") ? "us" : unit);
}

const char *version3_spell_type(sercat_context *context, const char *name,
                                const sercat_node *choice)
{
    static const struct {
        const char *name;
        char kind;
        unsigned unit_nbytes; /* of length_bytes; 0 if a number of bits ends the name instead */
    } kinds[] = {
        {"int", 'i', 0},
        {"uint", 'u', 0},
        {"float", 'f', 0},
        {"complex", 'c', 0},
        {"raw_bytes", 'V', 1},
        {"r", 'V', 0},
        {"null_terminated_bytes", 'S', 1},
        {"fixed_length_utf32", 'U', 4},
    };

    if (text_is(name, "bool"))
        return "b1";
    if (text_among(name, "numpy.datetime64 numpy.timedelta64"))
        return spell_time(context, strstr(name, "delta") ? 'm' : 'M', choice);
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (!text_begins(name, kinds[i].name))
            continue;

        char *end;
        uint64_t size = strtoul(name + strlen(kinds[i].name), &end, 10);
        unsigned unit = kinds[i].unit_nbytes ? kinds[i].unit_nbytes : 8;
        if (kinds[i].unit_nbytes)
            sercat_get_unsigned(choice_setting(context, choice, "length_bytes"), &size);
        if (*end == '\0' && size > 0 && size % unit == 0)
            return text_format(context, "%c%" PRIu64, kinds[i].kind, size / unit);
    }
    return NULL;
}

static const sercat_element *read_type(struct type_reading reading, const sercat_node *choice)
{
    sercat_context *context = reading.node->context;
    const char *name = choice_name(context, choice);
    const char *spelling = version3_spell_type(context, name, choice);

    if (spelling)
        return metadata_parse_type(context,
                                   text_format(context, "%c%s", reading.byte_order, spelling));
    if (text_is(name, "bfloat16"))
        return metadata_parse_type(context, reading.byte_order == '>' ? ">bfloat16" : name);
    if (sercat_element_named(name, strlen(name)))
        return metadata_parse_type(context, name);
    if (text_is(name, "string"))
        return string_element(SERCAT_UTF8);
    if (text_among(name, "bytes variable_length_bytes"))
        return string_element(SERCAT_ASCII);
    if ((text_among(name, "struct structured")) && reading.depth < MAX_NESTING)
        return read_struct(reading, choice_setting(context, choice, "fields"));
    node_report(reading.node, SERCAT_UNSUPPORTED, "cannot read the data type '%s'", name);
    return NULL;
}

const sercat_element *version3_read_type(const struct zarr_node *node, const sercat_node *choice,
                                         bool is_big_endian)
{
    return read_type((struct type_reading){node, .byte_order = is_big_endian ? '>' : '<'}, choice);
}
