#include "declaration/walk.h"

#include "declaration/cereal.h"

#include <inttypes.h>

struct history history_start(sercat_context *context, const struct declaration *declaration,
                             const struct class_version *versions)
{
    size_t nbytes = history_versions_nbytes(declaration);

    return (struct history){
        context, declaration,
        versions ? context_copy(context, versions, nbytes) : sercat_allocate(context, nbytes),
        declaration_new_table(context), .class_names = declaration_new_table(context)};
}

bool history_check_version(struct history *history, const struct type *record,
                           const sercat_node *version, const struct path *path)
{
    history_note_version(history, record, (uint32_t)node_magnitude(version));
    return !version_is_too_new(record, node_magnitude(version)) ||
           path_report(history->context, SERCAT_INVALID, node_source(version), path,
                       "%s has version %" PRIu64 " here, but the declaration knows it only up to "
                       "version %" PRIu32,
                       record->name, node_magnitude(version), record->current_version);
}

bool history_check_pointer(struct history *history, const struct type *pointer,
                           const sercat_node *id, const struct path *path, bool *has_data)
{
    sercat_context *context = history->context;
    uint32_t stored = (uint32_t)node_magnitude(id);
    uint32_t number = stored & ~CEREAL_NEW_ID;

    if (pointer->kind == TYPE_UNIQUE_POINTER) {
        *has_data = stored == 1;
        return stored <= 1 ||
               path_report(context, SERCAT_INVALID, node_source(id), path,
                           "the valid flag of a pointer is %" PRIu32 ", not 0 or 1", stored);
    }
    *has_data = stored != number;
    bool is_known = number == 0 || hash_table_get(history->pointers, number);
    if (*has_data == is_known)
        return path_report(context, SERCAT_INVALID, node_source(id), path,
                           "pointer id %" PRIu32 " is %s", number,
                           is_known ? "already taken" : "not defined");
    if (*has_data)
        hash_table_put(history->pointers, number, true);
    return true;
}

const struct type *history_class_named(const struct history *history, const struct type *base,
                                       name_id name, const void *position, const struct path *path)
{
    if (name == NAME_NONE && !base->is_abstract)
        return base;
    if (name == NAME_NONE) {
        path_report(history->context, SERCAT_INVALID, position, path,
                    "no derived class is named, and %s is declared without members", base->name);
        return NULL;
    }
    size_t found = hash_table_get(base->derived_by_name, name);
    if (found)
        return base->derived[found - 1].type;
    path_report(history->context, SERCAT_INVALID, position, path,
                "the class \"%.200s\" is not declared as derived from %s", NAME_STRING(name),
                base->name);
    return NULL;
}

const struct type *history_find_class(struct history *history, const struct type *base,
                                      const sercat_node *id, const sercat_node *name,
                                      const struct path *path)
{
    sercat_context *context = history->context;
    uint32_t number = (uint32_t)node_magnitude(id) & ~CEREAL_NEW_ID;
    name_id known = (name_id)hash_table_get(history->class_names, number);

    if (node_magnitude(id) == CEREAL_DECLARED_CLASS_ID)
        return history_class_named(history, base, NAME_NONE, node_source(id), path);
    if (name ? known || number == 0 : !known) {
        path_report(context, SERCAT_INVALID, node_source(id), path,
                    "polymorphic id %" PRIu32 " is %s", number,
                    name ? "already taken" : "not defined");
        return NULL;
    }
    if (name) {
        known = name_intern(node_text(name));
        hash_table_put(history->class_names, number, known);
    }
    return history_class_named(history, base, known, node_source(id), path);
}

const struct type *history_find_alternative(const struct history *history,
                                            const struct type *variant, const sercat_node *index,
                                            const struct path *path)
{
    uint64_t position;

    if (node_get_unsigned(index, &position) && position < variant->nmembers)
        return variant->members[position].type;
    path_report(history->context, SERCAT_INVALID, node_source(index), path,
                "the index %s is out of range for %s", node_description(history->context, index),
                variant->name);
    return NULL;
}
