#include "declaration/cereal.h"

#include "tree/path.h"
#include "tree/pieces.h"

#include <math.h>
#include <stdio.h>

const struct cereal_names *cereal_names(void)
{
    static struct cereal_names names;

    if (names.data == NAME_NONE) {
        names = (struct cereal_names){
            .class_version = name_of("cereal_class_version"),
            .polymorphic_id = name_of("polymorphic_id"),
            .polymorphic_name = name_of("polymorphic_name"),
            .locked_ptr = name_of("locked_ptr"),
            .ptr_wrapper = name_of("ptr_wrapper"),
            .id = name_of("id"),
            .valid = name_of("valid"),
            .data = name_of("data"),
        };
    }
    return &names;
}

name_id cereal_tuple_name(size_t position)
{
    char name[NUMBER_MAX_NBYTES];

    snprintf(name, sizeof name, "tuple_element%zu", position);
    return name_of(name);
}

bool cereal_is_bookkeeping(name_id record, name_id member)
{
    const struct cereal_names *names = cereal_names();

    return record == names->ptr_wrapper || member == names->ptr_wrapper ||
           member == names->locked_ptr || member == names->polymorphic_id ||
           member == names->polymorphic_name || member == names->class_version;
}

static bool find_pointer_members(const sercat_node *record, struct cereal_pointer *pointer)
{
    const struct cereal_names *names = cereal_names();

    if (node_kind(record) != SERCAT_RECORD || node_has(record, NODE_PACKED | NODE_HAS_RUNS))
        return false;
    *pointer = (struct cereal_pointer){.record = record};
    for (sercat_node *member = NULL; node_next_part(record, &member);) {
        name_id name = node_name(member);
        if (name == names->ptr_wrapper && !pointer->wrapper)
            pointer->wrapper = member;
        else if (name == names->polymorphic_id && !pointer->polymorphic_id &&
                 node_kind(member) == SERCAT_INTEGER)
            pointer->polymorphic_id = member;
        else if (name == names->polymorphic_name && !pointer->polymorphic_name)
            pointer->polymorphic_name = member;
        else
            return false;
    }
    pointer->id = node_member(pointer->wrapper, "id");
    pointer->valid = pointer->id ? NULL : node_member(pointer->wrapper, "valid");
    pointer->data = node_member(pointer->wrapper, "data");
    return pointer->wrapper ? pointer->id || pointer->valid : pointer->polymorphic_id != NULL;
}

bool cereal_find_pointer(const sercat_node *node, struct cereal_pointer *pointer)
{
    bool is_locked = node_kind(node) == SERCAT_RECORD && node_has_nodes(node) &&
                     node_length(node) == 1 &&
                     node_name(node_part(node, 0)) == cereal_names()->locked_ptr;
    bool is_pointer = find_pointer_members(is_locked ? node_part(node, 0) : node, pointer);

    pointer->is_locked = is_locked;
    return is_pointer;
}

/* ---- Values that cereal's JSON holds exactly, and that cereal itself does not load back ---- */

static bool is_long_double(const sercat_element *element)
{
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

/* A quick test that reads no array or run. If it is true, there may still be no such value. */
static bool may_have_any(const sercat_node *node)
{
    if (array_header(node))
        return sercat_element_any(array_header(node)->element, is_long_double);
    if (!node_is_container(node))
        return has_nul(node) || is_subnormal(node);
    for (sercat_node *part = NULL; !list_is_plain(node) && node_next_part(node, &part);) {
        if (may_have_any(part))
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
        (array_header(node) && !sercat_element_any(array_header(node)->element, is_long_double)))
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
    return strcmp(encoding, "json") != 0 || !may_have_any(stored) ||
           report_losses(context, stored, NULL);
}
