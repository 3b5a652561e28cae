/* Values that cereal's JSON holds exactly, and that cereal itself does not load back. */
#include "declaration/cereal.h"
#include "tree/path.h"
#include "tree/pieces.h"

#include <math.h>

struct unloadable {
    sercat_context *context;
    bool has_nul;
    bool has_subnormal;
};

static bool has_long_double(const sercat_element *element)
{
    for (size_t i = 0; i < element->nfields; i++) {
        if (has_long_double(element->fields[i].element))
            return true;
    }
    return element->type == SERCAT_TYPE_LONGDOUBLE;
}

static bool is_subnormal(const sercat_node *scalar)
{
    return node_type(scalar) == SERCAT_TYPE_LONGDOUBLE &&
           fpclassify(node_as_long_double(scalar)) == FP_SUBNORMAL;
}

static bool has_nul(const sercat_node *scalar)
{
    return node_kind(scalar) == SERCAT_STRING && node_length(scalar) > 0 &&
           memchr(node_text(scalar).bytes, '\0', node_length(scalar));
}

/* Quick, since it looks into no array. True means no more than "perhaps". */
static bool may_have_any(const sercat_node *nodes, size_t nnodes)
{
    for (size_t i = 0; i < nnodes; i++) {
        const sercat_node *node = &nodes[i];
        if (!node_is_container(node) && (has_nul(node) || is_subnormal(node)))
            return true;
        if (array_header(node) && has_long_double(array_header(node)->element))
            return true;
        if (node_has_nodes(node) && !list_is_plain(node) &&
            may_have_any(node_parts(node), node_length(node)))
            return true;
    }
    return false;
}

static void warn_of_first(struct unloadable *search, const sercat_node *node,
                          const struct path *path)
{
    if (node_is_container(node)) {
        if (list_is_plain(node) ||
            (array_header(node) && !has_long_double(array_header(node)->element)))
            return;
        for (struct cursor cursor = cursor_start(node); cursor_next(&cursor);) {
            struct path step = path_stored(path, node, cursor.index);
            warn_of_first(search, cursor.item, &step);
        }
    } else if (!search->has_nul && has_nul(node)) {
        search->has_nul = path_report(search->context, SERCAT_WARNING, node_source(node), path,
                                      "cereal's JSON loader will cut this string at its NUL");
    } else if (!search->has_subnormal && is_subnormal(node)) {
        search->has_subnormal =
            path_report(search->context, SERCAT_WARNING, node_source(node), path,
                        "cereal's JSON loader will refuse this subnormal long double");
    }
}

bool cereal_check_output(sercat_context *context, const sercat_node *stored, const char *encoding)
{
    if (strcmp(encoding, "json") == 0 && may_have_any(stored, 1))
        warn_of_first(&(struct unloadable){.context = context}, stored, NULL);
    return true;
}
