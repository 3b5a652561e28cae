/* Reading a descriptor in any dialect. */
#include "tensor/descriptor.h"

#include "base/memory.h"
#include "tree/collection.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

/* A record of types, each a list of members, each perhaps a pair. */
#define CUSTOM_TYPES_DEPTH 3

struct descriptor_parser {
    sercat_context *context;
    const sercat_node *node;
    const struct path *path;
    struct descriptor *descriptor;
};

static const char *const current_keys[] = {
    "version",   "format", "shape",        "number_of_stored_values", "data_types", "fill",
    "structure", "custom", "custom_types",
};

static const struct {
    const char *current;
    const char *old;
} old_keys[] = {{"number_of_stored_values", "nnz"}, {"custom", "tensor"}};

/* Reports a problem at a key, or at the descriptor if it lacks the key. */
SERCAT_PRINTF(4, 5)
static bool report(const struct descriptor_parser *parser, enum sercat_problem problem,
                   const char *key, const char *format, ...)
{
    const sercat_node *member = node_member(parser->node, key);
    struct path path = path_member(parser->path, name_of(key));
    va_list arguments;

    va_start(arguments, format);
    const char *message = context_vprintf(parser->context, format, arguments);
    va_end(arguments);
    return path_report(parser->context, problem,
                       member ? node_source(member) : node_source(parser->node),
                       member ? &path : parser->path, "%s", message);
}

static bool report_expected(const struct descriptor_parser *parser, const char *key,
                            const char *expected)
{
    const sercat_node *member = node_member(parser->node, key);

    if (!member)
        return report(parser, SERCAT_INVALID, key, "the descriptor has no %s", key);
    return report(parser, SERCAT_INVALID, key, "%s must be %s, not %s", key, expected,
                  node_description(parser->context, member));
}

/* The key under which a descriptor has something: its old one, if it has only that. */
static const char *key_in_use(const sercat_node *node, const char *key)
{
    for (size_t i = 0; i < COUNT_OF(old_keys); i++) {
        if (strcmp(key, old_keys[i].current) == 0 && !node_member(node, key) &&
            node_member(node, old_keys[i].old))
            return old_keys[i].old;
    }
    return key;
}

bool descriptor_owns(const sercat_node *node, name_id key)
{
    for (size_t i = 0; i < COUNT_OF(current_keys); i++) {
        if (name_is(key, current_keys[i]) || name_is(key, key_in_use(node, current_keys[i])))
            return true;
    }
    return false;
}

static bool check_keys(const struct descriptor_parser *parser)
{
    bool ok = true;

    for (size_t i = 0; i < COUNT_OF(current_keys); i++) {
        const char *key = key_in_use(parser->node, current_keys[i]);
        name_id name = name_of(key);
        size_t count = 0;
        if (key != current_keys[i])
            report(parser, SERCAT_DEPARTURE, key, "%s is an old name for %s", key, current_keys[i]);
        for (struct cursor cursor = cursor_start(parser->node); cursor_next(&cursor);)
            count += cursor.label == name;
        if (count > 1)
            ok = report(parser, SERCAT_INVALID, key, "the descriptor has the key %s twice", key);
    }
    return ok;
}

/* Moves past a dot and a number without leading zeros. */
static bool skip_version_number(const char **next)
{
    size_t ndigits = **next == '.' ? strspn(*next + 1, "0123456789") : 0;

    if (ndigits == 0 || (ndigits > 1 && (*next)[1] == '0'))
        return false;
    *next += 1 + ndigits;
    return true;
}

/* SemVer with major version 0. Many files leave out the patch number, which is written as 0. */
static bool parse_version_text(const struct descriptor_parser *parser, struct text version)
{
    const char *text = arena_copy(&parser->context->arena, version.bytes, version.nbytes);
    const char *next = text + 1;

    if (*text != '0' || strlen(text) != version.nbytes || !skip_version_number(&next))
        return false;
    parser->descriptor->version = text_of(*next || parser->context->settings.only_shows
                                              ? text
                                              : context_printf(parser->context, "%s.0", text));
    if (*next && !skip_version_number(&next))
        return false;
    if (*next == '\0')
        return true;
    /* What follows names a pre-release or a build. */
    bool is_valid = strchr("-+", *next) && isalnum((unsigned char)next[1]);
    for (; *next; next++)
        is_valid &= isalnum((unsigned char)*next) || strchr(".-+", *next);
    return is_valid;
}

static bool parse_version(const struct descriptor_parser *parser)
{
    const sercat_node *node = node_member(parser->node, "version");
    struct text version;
    bool is_known;

    if (!node)
        return report(parser, SERCAT_DEPARTURE, "version", "the descriptor has no version");
    if (node_get_string(node, &version)) {
        is_known = text_equals(version, "0")
                       ? report(parser, SERCAT_DEPARTURE, "version", "version has no minor number")
                       : parse_version_text(parser, version);
    } else if (node_is_number(node)) {
        report(parser, SERCAT_DEPARTURE, "version", "version is a number, not a string");
        is_known = node_as_double(node) >= 0 && node_as_double(node) < 1;
    } else {
        return report_expected(parser, "version", "a string");
    }
    return is_known || report_expected(parser, "version", "0.1.0 or another of major version 0");
}

static bool parse_shape(const struct descriptor_parser *parser)
{
    const sercat_node *node = node_member(parser->node, "shape");

    if (!node || !descriptor_is_list(node))
        return report_expected(parser, "shape", "a list");
    if (node_count(node) > TENSOR_MAX_RANK)
        return report(parser, SERCAT_LIMIT, "shape", "shape has more than the limit of %d extents",
                      TENSOR_MAX_RANK);
    size_t rank = (size_t)node_count(node);
    uint64_t *shape = sercat_allocate(parser->context, rank * sizeof *shape);
    for (struct cursor cursor = cursor_start(node); cursor_next(&cursor);) {
        if (!node_get_unsigned(cursor.item, &shape[cursor.index]))
            return report(parser, SERCAT_INVALID, "shape",
                          "shape[%" PRIu64 "] must be an integer of at least 0, not %s",
                          cursor.index, node_description(parser->context, cursor.item));
    }
    parser->descriptor->rank = rank;
    parser->descriptor->shape = shape;
    return true;
}

static bool parse_custom(const struct descriptor_parser *parser, const char *key,
                         struct tensor_format *format)
{
    const sercat_node *node = node_member(parser->node, key);
    struct path path = path_member(parser->path, name_of(key));

    if (!node || node_kind(node) != SERCAT_RECORD)
        return report_expected(parser, key, "a record");
    return format_parse_custom(parser->context, node, &path, format);
}

static bool parse_format(const struct descriptor_parser *parser)
{
    const char *custom_key = key_in_use(parser->node, "custom");
    const sercat_node *node = node_member(parser->node, "format");
    bool has_custom = node_member(parser->node, custom_key) != NULL;
    struct tensor_format *format = &parser->descriptor->format;
    struct tensor_format custom;
    struct text name = text_of("custom");

    if (!node && has_custom)
        report(parser, SERCAT_DEPARTURE, "format", "the descriptor has levels but no format");
    else if (!node_get_string(node, &name))
        return report_expected(parser, "format", "a string");
    if (text_equals(name, "custom"))
        return parse_custom(parser, custom_key, format);
    if (!format_named(name, format))
        return report(parser, SERCAT_INVALID, "format",
                      "unknown format %s; there are custom, " FORMAT_NAMES,
                      node_description(parser->context, node));
    if (!has_custom)
        return true;
    if (!parse_custom(parser, custom_key, &custom))
        return false;
    if (!format_equals(format, &custom))
        return report(parser, SERCAT_INVALID, custom_key,
                      "the levels or transpose under %s contradict the format %s", custom_key,
                      format->name);
    return report(parser, SERCAT_DEPARTURE, custom_key, "%s is given beside the named format %s",
                  custom_key, format->name);
}

static bool parse_count(const struct descriptor_parser *parser)
{
    const char *key = key_in_use(parser->node, "number_of_stored_values");
    const sercat_node *node = node_member(parser->node, key);

    parser->descriptor->lacks_nstored = !node;
    if (!node)
        return report(parser, SERCAT_DEPARTURE, key, "the descriptor has no %s", key);
    return node_get_unsigned(node, &parser->descriptor->nstored) ||
           report_expected(parser, key, "an integer of at least 0");
}

static bool parse_fill(const struct descriptor_parser *parser)
{
    const sercat_node *node = node_member(parser->node, "fill");

    if (node && node_kind(node) != SERCAT_BOOLEAN)
        return report_expected(parser, "fill", "true or false");
    parser->descriptor->states_fill = node != NULL;
    parser->descriptor->has_fill = node && node_is_true(node);
    return true;
}

static bool parse_structure(const struct descriptor_parser *parser)
{
    const sercat_node *node = node_member(parser->node, "structure");
    struct descriptor *descriptor = parser->descriptor;
    struct text name = {"", 0};

    if (!node)
        return true;
    node_get_string(node, &name);
    for (unsigned i = 2 * SYMMETRY_SYMMETRIC; i < 2 * (SYMMETRY_SKEW + 1); i++) {
        descriptor->symmetry = (enum symmetry)(i / 2);
        descriptor->is_upper = i % 2 == 1;
        if (text_equals(name, descriptor_structure_name(descriptor)))
            return true;
    }
    descriptor->symmetry = SYMMETRY_NONE;
    return report_expected(parser, "structure",
                           "symmetric, hermitian or skew_symmetric with _lower or _upper");
}

static bool parse_value_type(const struct descriptor_parser *parser)
{
    const sercat_node *data_types = node_member(parser->node, "data_types");
    struct descriptor *descriptor = parser->descriptor;
    struct text type;

    if (!data_types || !descriptor_is_record(data_types))
        return report_expected(parser, "data_types", "a record");
    if (!node_get_string(node_member(data_types, "values"), &type) ||
        memchr(type.bytes, '\0', type.nbytes))
        return report(parser, SERCAT_INVALID, "data_types", "data_types has no type for values");
    descriptor->is_iso = text_ends_with(type, "]") && text_take_prefix(&type, "iso[");
    if (descriptor->is_iso)
        text_take_suffix(&type, "]");
    descriptor->value_type = arena_copy(&parser->context->arena, type.bytes, type.nbytes);
    return true;
}

/* Every scalar in custom_types is a name, whatever XML took it for. */
static sercat_node with_names_as_strings(sercat_context *context, const sercat_node *node,
                                         unsigned depth)
{
    struct collection members = {.context = context};
    sercat_node result = *node;
    struct text text;

    if (node_get_string(node, &text)) {
        result = node_string(text);
    } else if (node_is_container(node) && depth < CUSTOM_TYPES_DEPTH) {
        for (struct cursor cursor = cursor_start(node); cursor_next(&cursor);)
            collection_add(&members, cursor.label,
                           with_names_as_strings(context, cursor.item, depth + 1));
        result = node_container(node_kind(node), members.nodes, members.nnodes);
    }
    node_set_source(&result, node_source(node));
    return result;
}

static bool parse_custom_types(const struct descriptor_parser *parser)
{
    const sercat_node *node = node_member(parser->node, "custom_types");

    if (node && !descriptor_is_record(node))
        return report_expected(parser, "custom_types", "a record");
    if (node && node_count(node) > 0) {
        sercat_node types = with_names_as_strings(parser->context, node, 0);
        parser->descriptor->custom_types = node_keep(parser->context, &types);
    }
    return true;
}

static bool check_shape(const struct descriptor_parser *parser)
{
    const struct descriptor *descriptor = parser->descriptor;

    if (descriptor->rank != descriptor->format.rank)
        return report(parser, SERCAT_INVALID, "shape",
                      "shape has rank %zu, but the levels of the format %s add up to rank %zu",
                      descriptor->rank, descriptor->format.name, descriptor->format.rank);
    if (descriptor->symmetry != SYMMETRY_NONE &&
        (descriptor->rank != 2 || descriptor->shape[0] != descriptor->shape[1]))
        return report(parser, SERCAT_INVALID, "structure", "the structure %s needs a square matrix",
                      descriptor_structure_name(descriptor));
    return true;
}

bool descriptor_parse(sercat_context *context, const sercat_node *node, const struct path *path,
                      struct descriptor *descriptor)
{
    static bool (*const steps[])(const struct descriptor_parser *) = {
        check_keys,       parse_version, parse_format,    parse_shape,        parse_count,
        parse_value_type, parse_fill,    parse_structure, parse_custom_types,
    };
    const struct descriptor_parser parser = {context, node, path, descriptor};
    bool ok = true;

    *descriptor = (struct descriptor){0};
    for (size_t i = 0; i < COUNT_OF(steps) && context_goes_on(context, ok); i++)
        ok &= steps[i](&parser);
    return ok && check_shape(&parser);
}
