/* Values that cereal's JSON holds exactly, and that cereal itself does not load back. */
#include "declaration/cereal.h"
#include "tree/path.h"
#include "tree/pieces.h"

#include <math.h>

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

static bool report_losses(sercat_context *context, const sercat_node *node, const struct path *path)
{
    if (!node_is_container(node) && has_nul(node))
        return path_report(context, SERCAT_LOSS, node_source(node), path,
                           "cereal's JSON loader would cut this string at its NUL");
    if (!node_is_container(node) && is_subnormal(node))
        return path_report(context, SERCAT_LOSS, node_source(node), path,
                           "cereal's JSON loader would refuse this subnormal long double");
    if (list_is_plain(node) ||
        (array_header(node) && !has_long_double(array_header(node)->element)))
        return true;
    for (struct cursor cursor = cursor_start(node); cursor_next(&cursor);) {
        struct path step = path_stored(path, node, cursor.index);
        if (!report_losses(context, cursor.item, &step))
            return false;
    }
    return true;
}

bool cereal_check_output(sercat_context *context, const sercat_node *stored, const char *encoding)
{
    return strcmp(encoding, "json") != 0 || !may_have_any(stored, 1) ||
           report_losses(context, stored, NULL);
}
