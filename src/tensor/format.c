/* The named formats, and custom ones. */
#include "tensor/descriptor.h"

#include "base/memory.h"
#include "tree/collection.h"

#include <string.h>

/* A letter for each stored dimension: dense, sparse, or in one sparse level with the one before. */
#define DENSE 'd'
#define SPARSE 's'
#define JOINED '+'

static const struct {
    const char *name;
    const char *dimensions;
    bool is_by_column;
} named_formats[] = {
    {"DVEC", "d", false},  {"CVEC", "s", false},  {"DMATR", "dd", false}, {"DMAT", "dd", false},
    {"DMATC", "dd", true}, {"CSR", "ds", false},  {"CSC", "ds", true},    {"DCSR", "ss", false},
    {"DCSC", "ss", true},  {"COOR", "s+", false}, {"COO", "s+", false},   {"COOC", "s+", true},
};

static void add_level(struct tensor_format *format, bool is_sparse, size_t rank)
{
    format->levels[format->nlevels++] =
        (struct level){is_sparse, (uint8_t)format->rank, (uint8_t)rank};
    format->rank += rank;
}

static void set_axes(struct tensor_format *format, bool is_reversed)
{
    for (size_t k = 0; k < format->rank; k++)
        format->axes[k] = (uint8_t)(is_reversed ? format->rank - 1 - k : k);
}

bool format_named(struct text name, struct tensor_format *format)
{
    for (size_t i = 0; i < COUNT_OF(named_formats); i++) {
        if (!text_equals(name, named_formats[i].name))
            continue;
        *format = (struct tensor_format){.name = named_formats[i].name};
        for (const char *letter = named_formats[i].dimensions; *letter; letter++) {
            if (*letter != JOINED)
                add_level(format, *letter == SPARSE, letter[1] == JOINED ? 2 : 1);
        }
        set_axes(format, named_formats[i].is_by_column);
        return true;
    }
    return false;
}

struct tensor_format format_dense(size_t rank, enum sercat_order order)
{
    struct tensor_format format = {.name = "custom"};
    bool is_by_column = order == SERCAT_COLUMN_MAJOR;

    if (rank == 1)
        format_named(text_of("DVEC"), &format);
    else if (rank == 2)
        format_named(text_of(is_by_column ? "DMATC" : "DMATR"), &format);
    else if (rank > 0)
        add_level(&format, false, rank);
    set_axes(&format, is_by_column);
    return format;
}

struct tensor_format format_coordinates(size_t rank)
{
    struct tensor_format format = {.name = "custom"};

    if (rank <= 2)
        format_named(text_of(rank == 1 ? "CVEC" : "COOR"), &format);
    else
        add_level(&format, true, rank);
    set_axes(&format, false);
    return format;
}

static bool parse_level_kind(sercat_context *context, const sercat_node *level,
                             const struct path *path, struct text *kind)
{
    const sercat_node *node = node_member(level, "level_desc");

    if (!node && (node = node_member(level, "level_kind")))
        path_report(context, SERCAT_DEPARTURE, node_source(node), path,
                    "level_kind is an old name for level_desc");
    if (node_get_string(node, kind) &&
        (text_equals(*kind, "element") || text_equals(*kind, "dense") ||
         text_equals(*kind, "sparse")))
        return true;
    return path_report(context, SERCAT_INVALID, level ? node_source(level) : NULL, path,
                       "expected a level whose level_desc is dense, sparse or element");
}

/* Parses the member "level" of outer, and the levels inside that. */
static bool parse_levels(sercat_context *context, const sercat_node *outer,
                         const struct path *outer_path, struct tensor_format *format)
{
    const sercat_node *level = node_member(outer, "level");
    struct path path = path_member(outer_path, name_of("level"));
    struct text kind;
    uint64_t rank;

    if (!parse_level_kind(context, level, &path, &kind))
        return false;
    if (text_equals(kind, "element"))
        return true;
    if (!node_get_unsigned(node_member(level, "rank"), &rank) || rank == 0)
        return path_report(context, SERCAT_INVALID, node_source(level), &path,
                           "the rank of a level must be an integer of at least 1");
    if (rank > TENSOR_MAX_RANK - format->rank)
        return path_report(context, SERCAT_INVALID, node_source(level), &path,
                           "the ranks of the levels add up to more than the limit of %d",
                           TENSOR_MAX_RANK);
    add_level(format, text_equals(kind, "sparse"), (size_t)rank);
    return parse_levels(context, level, &path, format);
}

static bool parse_transpose(const sercat_node *transpose, struct tensor_format *format)
{
    bool is_taken[TENSOR_MAX_RANK] = {false};
    uint64_t axis;

    if (!descriptor_is_list(transpose) || node_count(transpose) != format->rank)
        return false;
    for (struct cursor cursor = cursor_start(transpose); cursor_next(&cursor);) {
        if (!node_get_unsigned(cursor.item, &axis) || axis >= format->rank || is_taken[axis])
            return false;
        is_taken[axis] = true;
        format->axes[cursor.index] = (uint8_t)axis;
    }
    return true;
}

bool format_parse_custom(sercat_context *context, const sercat_node *custom,
                         const struct path *path, struct tensor_format *format)
{
    const sercat_node *transpose = node_member(custom, "transpose");
    struct path transpose_path = path_member(path, name_of("transpose"));

    *format = (struct tensor_format){.name = "custom", .states_axes = transpose != NULL};
    if (!parse_levels(context, custom, path, format))
        return false;
    /* A misspelt transpose must not be read as none. */
    if (node_count(custom) > (transpose ? 2 : 1))
        return path_report(context, SERCAT_INVALID, node_source(custom), path,
                           "a custom format has only the members level and transpose");
    set_axes(format, false);
    if (transpose && !parse_transpose(transpose, format))
        return path_report(context, SERCAT_INVALID, node_source(transpose), &transpose_path,
                           "transpose must name each of the levels' %zu dimensions once",
                           format->rank);
    return true;
}

static sercat_node level_node(sercat_context *context, const struct tensor_format *format,
                              size_t index)
{
    struct collection members = {.context = context};

    if (index == format->nlevels) {
        collection_add_string(&members, "level_desc", "element");
        return collection_record(&members);
    }
    const struct level *level = &format->levels[index];
    collection_add_string(&members, "level_desc", level->is_sparse ? "sparse" : "dense");
    collection_add(&members, name_of("rank"), node_unsigned(level->rank));
    collection_add(&members, name_of("level"), level_node(context, format, index + 1));
    return collection_record(&members);
}

sercat_node format_custom_node(sercat_context *context, const struct tensor_format *format)
{
    struct collection members = {.context = context};
    struct collection axes = {.context = context};

    collection_add(&members, name_of("level"), level_node(context, format, 0));
    if (format->states_axes || format_is_transposed(format)) {
        for (size_t k = 0; k < format->rank; k++)
            collection_add(&axes, NAME_NONE, node_unsigned(format->axes[k]));
        collection_add(&members, name_of("transpose"), collection_list(&axes));
    }
    return collection_record(&members);
}

static void spell_dimensions(const struct tensor_format *format, char *letters)
{
    for (size_t i = 0; i < format->nlevels; i++) {
        const struct level *level = &format->levels[i];
        memset(letters + level->first, level->is_sparse ? JOINED : DENSE, level->rank);
        if (level->is_sparse)
            letters[level->first] = SPARSE;
    }
}

bool format_equals(const struct tensor_format *left, const struct tensor_format *right)
{
    char left_letters[TENSOR_MAX_RANK];
    char right_letters[TENSOR_MAX_RANK];

    spell_dimensions(left, left_letters);
    spell_dimensions(right, right_letters);
    return left->rank == right->rank && memcmp(left_letters, right_letters, left->rank) == 0 &&
           memcmp(left->axes, right->axes, left->rank) == 0;
}

bool format_is_custom(const struct tensor_format *format)
{
    return strcmp(format->name, "custom") == 0;
}

bool format_is_dense(const struct tensor_format *format)
{
    for (size_t i = 0; i < format->nlevels; i++) {
        if (format->levels[i].is_sparse)
            return false;
    }
    return true;
}

bool format_is_transposed(const struct tensor_format *format)
{
    for (size_t k = 0; k < format->rank; k++) {
        if (format->axes[k] != k)
            return true;
    }
    return false;
}

bool format_ends_dense(const struct tensor_format *format)
{
    return format->nlevels > 0 && !format->levels[format->nlevels - 1].is_sparse;
}
