#include "diff/comparison.h"
#include "tree/pieces.h"

struct nonfinite_search {
    const struct archive *archive;
    struct nonfinite *found;
};

/* What the label of the innermost record that has one says. */
struct surroundings {
    struct text node_name;
    bool is_logarithmic;
};

static bool are_finite(const char *bytes, uint64_t nitems, enum sercat_type type)
{
    size_t nbytes = sercat_element_of(type)->nbytes;
    double values[256];

    for (uint64_t first = 0; element_is_float(type) && first < nitems; first += COUNT_OF(values)) {
        size_t count = nitems - first < COUNT_OF(values) ? nitems - first : COUNT_OF(values);
        element_load_doubles(type, bytes + first * nbytes, count, nbytes, values);
        for (size_t i = 0; i < count; i++) {
            if (!isfinite(values[i]))
                return false;
        }
    }
    return true;
}

/* Most arrays are healthy, and one pass in the order of memory shows it. */
static bool is_finite_piece(const sercat_node *node)
{
    const sercat_array *array = shape_packed_numbers(node);

    if (!array || array->element->type == SERCAT_TYPE_LONGDOUBLE)
        return false;
    array = array_of(node);
    enum sercat_type type = array->element->type;
    if (!array_is_contiguous(array, SERCAT_ROW_MAJOR) &&
        !array_is_contiguous(array, SERCAT_COLUMN_MAJOR))
        return false;
    if (element_is_complex(type))
        return are_finite(array->data, 2 * array_nitems(array), element_complex_part(type));
    return are_finite(array->data, array_nitems(array), type);
}

static bool is_surely_finite(const sercat_node *node)
{
    struct piece piece = {0};
    bool is_finite = true;

    while (is_finite && piece_next(&piece, node))
        is_finite = is_finite_piece(&piece.items);
    piece_free(&piece);
    return is_finite;
}

static bool is_wrong(const sercat_node *number, struct surroundings around)
{
    if (node_kind(number) != SERCAT_FLOAT || node_has(number, NODE_WIDE))
        return false;
    long double value = node_as_long_double(number);
    return !isfinite(value) && !(around.is_logarithmic && value < 0);
}

static void enter(const struct archive *archive, const sercat_node *node,
                  struct surroundings *around)
{
    sercat_label label;

    if (archive_label(archive, node, &label) && node_get_string(label.name, &around->node_name))
        around->is_logarithmic = label.is_logarithmic;
}

static bool search_in(const struct nonfinite_search *search, const sercat_node *node,
                      const struct path *path, struct surroundings around)
{
    if (is_wrong(node, around)) {
        *search->found = (struct nonfinite){
            .value = node_as_double(node),
            .path = path_string(search->archive->context, path),
            .node_name = around.node_name,
        };
        return true;
    }
    if (!node_is_container(node) || is_surely_finite(node))
        return false;
    enter(search->archive, node, &around);
    for (struct cursor cursor = cursor_start(node); cursor_next(&cursor);) {
        struct path step = path_item(path, &cursor);
        if (search_in(search, cursor.item, &step, around))
            return true;
    }
    return false;
}

/* Enters every record on the way from the root to a path, and returns the value there or NULL. */
static const sercat_node *enter_path(const struct archive *archive, const struct path *path,
                                     struct surroundings *around)
{
    if (!path)
        return archive->view;
    const sercat_node *parent = enter_path(archive, path->parent, around);
    if (!parent)
        return NULL;
    enter(archive, parent, around);
    if (path->name != NAME_NONE)
        return node_member(parent, NAME_STRING(path->name));
    struct cursor cursor = cursor_start_at(parent, path->index);
    return cursor_next(&cursor) ? node_keep(archive->context, cursor.item) : NULL;
}

bool nonfinite_find(const struct archive *archive, const sercat_node *part, const struct path *path,
                    struct nonfinite *found)
{
    struct surroundings around = {0};

    enter_path(archive, path, &around);
    return search_in(&(struct nonfinite_search){archive, found}, part, path, around);
}
