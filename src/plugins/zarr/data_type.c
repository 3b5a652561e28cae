/* From Zarr's data types to NumPy's. The npy encoding judges whether it can read them. */
#include "zarr_plugin.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_ITEM_NBYTES INT32_MAX
#define MAX_TYPE_DEPTH 32

/* A record's dtype, on its way to becoming a Python literal. */
struct translation {
    const struct place *place;
    FILE *descr;
    unsigned depth;
    uint64_t nbytes;       /* of the fields so far */
    uint64_t field_nbytes; /* of the current one */
};

/* Such as "<f8". */
static bool parse_simple(const struct place *place, const char *name, struct data_type *type)
{
    bool is_known = strlen(name) > 2 && strchr("<>|", name[0]) && strchr("biufcSUV", name[1]) &&
                    strspn(name + 2, "0123456789") == strlen(name + 2);
    unsigned long size = is_known ? strtoul(name + 2, NULL, 10) : 0;

    if (size == 0 || size > MAX_ITEM_NBYTES)
        return place_report(place, SERCAT_UNSUPPORTED, "cannot read the data type '%s'", name);
    *type = (struct data_type){text_printf(place->context, "'%s'", name), name[0], name[1],
                               name[1] == 'U' ? size * sizeof(uint32_t) : size};
    return true;
}

static bool report_malformed(const struct translation *translation)
{
    return place_report(translation->place, SERCAT_INVALID, "dtype is malformed");
}

static bool translate_name(struct translation *translation, const sercat_node *node)
{
    size_t nbytes;
    const char *name = sercat_get_string(node, &nbytes);

    if (!name)
        return report_malformed(translation);
    fputs("('", translation->descr);
    for (size_t i = 0; i < nbytes; i++) {
        if (name[i] == '\'' || name[i] == '\\')
            fputc('\\', translation->descr);
        fputc(name[i], translation->descr);
    }
    fputs("', ", translation->descr);
    return true;
}

static bool translate_extent(const sercat_child *child, void *state)
{
    struct translation *translation = state;
    uint64_t extent;

    if (!sercat_get_unsigned(child->node, &extent) || extent > MAX_ITEM_NBYTES ||
        translation->field_nbytes * extent > MAX_ITEM_NBYTES)
        return report_malformed(translation);
    translation->field_nbytes *= extent;
    fprintf(translation->descr, "%" PRIu64 ",", extent);
    return true;
}

static bool translate_field(const sercat_child *field, void *state);

/* Sets outer->field_nbytes. */
static bool translate_type(struct translation *outer, const sercat_node *dtype)
{
    struct translation inner = {outer->place, outer->descr, .depth = outer->depth + 1};
    struct data_type type = {0};

    if (sercat_kind_of(dtype) == SERCAT_STRING) {
        if (!parse_simple(outer->place, text_of_node(outer->place->context, dtype), &type))
            return false;
        fputs(type.descr, outer->descr);
        outer->field_nbytes = type.nbytes;
        return true;
    }
    if (sercat_kind_of(dtype) != SERCAT_LIST || inner.depth > MAX_TYPE_DEPTH)
        return report_malformed(outer);
    fputc('[', outer->descr);
    if (!sercat_each(dtype, translate_field, &inner))
        return false;
    fputc(']', outer->descr);
    outer->field_nbytes = inner.nbytes;
    return (inner.nbytes > 0 && inner.nbytes <= MAX_ITEM_NBYTES) || report_malformed(outer);
}

/* A field is [name, type] or [name, type, shape]. */
static bool translate_part(const sercat_child *part, void *state)
{
    struct translation *translation = state;

    if (part->index == 0)
        return translate_name(translation, part->node);
    if (part->index == 1)
        return translate_type(translation, part->node);
    if (part->index > 2 || sercat_kind_of(part->node) != SERCAT_LIST)
        return report_malformed(translation);
    fputs(", (", translation->descr);
    bool ok = sercat_each(part->node, translate_extent, translation);
    fputc(')', translation->descr);
    return ok;
}

static bool translate_field(const sercat_child *field, void *state)
{
    struct translation *translation = state;

    if (sercat_count(field->node) < 2)
        return report_malformed(translation);
    if (!sercat_each(field->node, translate_part, translation))
        return false;
    fputs("), ", translation->descr);
    translation->nbytes += translation->field_nbytes;
    return true;
}

bool data_type_from_version2(const struct place *place, const sercat_node *dtype,
                             struct data_type *type)
{
    char *descr = NULL;
    size_t nbytes;

    if (!dtype || sercat_kind_of(dtype) == SERCAT_STRING)
        return parse_simple(place, text_of_node(place->context, dtype), type);

    struct translation translation = {.place = place, .descr = open_memstream(&descr, &nbytes)};
    if (!translation.descr)
        return place_report(place, SERCAT_SYSTEM, "out of memory");

    bool ok = translate_type(&translation, dtype);
    if (fclose(translation.descr) != 0 || !descr)
        ok = place_report(place, SERCAT_SYSTEM, "out of memory");
    if (ok) {
        *type = (struct data_type){text_printf(place->context, "%s", descr), '|', 'V',
                                   translation.field_nbytes};
    }
    free(descr);
    return ok;
}

bool data_type_from_version3(const struct place *place, const char *name, char byte_order,
                             struct data_type *type)
{
    static const struct {
        const char *prefix; /* the number of bits follows */
        char kind;
    } families[] = {{"int", 'i'}, {"uint", 'u'}, {"float", 'f'}, {"complex", 'c'}, {"r", 'V'}};

    if (strcmp(name, "bool") == 0)
        return parse_simple(place, "|b1", type);
    for (size_t i = 0; i < sizeof families / sizeof *families; i++) {
        size_t prefix_nbytes = strlen(families[i].prefix);
        char *end;

        if (strncmp(name, families[i].prefix, prefix_nbytes) != 0)
            continue;

        unsigned long nbits = strtoul(name + prefix_nbytes, &end, 10);
        if (*end == '\0' && nbits > 0 && nbits % 8 == 0) {
            return parse_simple(
                place,
                text_printf(place->context, "%c%c%lu", byte_order, families[i].kind, nbits / 8),
                type);
        }
    }
    return place_report(place, SERCAT_UNSUPPORTED, "cannot read the data type '%s'", name);
}
