/* Giving a plain view the pointer wrappers and class versions that it lacks. */
#include "declaration/walker.h"

#include "base/memory.h"

#include <stdlib.h>
#include <sys/param.h>

/* How many versions below the last that a class tells apart are tried, when one is guessed. */
#define MAX_GUESSED_VERSIONS 64

/* What a pointer holds. A shared one's id is its position in the list of targets, plus one. */
struct pointee {
    const struct type *type;
    name_id class_name; /* NAME_NONE unless it is a derived class */
    size_t outer;       /* the id of a pointer to this pointer, which has the same path; or 0 */
};

struct lowering {
    sercat_context *context;
    struct pointee *targets;
    size_t ntargets;
    size_t target_capacity;
    struct hash_table ids_by_path; /* the path is interned as a name */
    struct hash_table ids_by_class;
};

/* The stored members of one pointer. */
struct link {
    struct pointee target; /* without a type if the pointer is null */
    uint32_t id;           /* or the valid flag */
    bool has_data;
};

struct lowering *lower_start(sercat_context *context)
{
    struct lowering *lowering = memory_allocate(1, sizeof *lowering);

    lowering->context = context;
    return lowering;
}

void lower_end(struct lowering *lowering)
{
    hash_table_free(&lowering->ids_by_path);
    hash_table_free(&lowering->ids_by_class);
    free(lowering->targets);
    free(lowering);
}

/* ---- Class versions ---- */

/* How many of a version's members are among those given, less how many are not. */
static int64_t rate_version(struct walker *walker, const struct type *record, uint32_t version,
                            struct picker *members)
{
    struct history aside = history_aside(&walker->history);
    struct member_iterator iterator;
    int64_t rating = 0;

    history_note_version(&walker->history, record, version);
    iterator_start(&iterator, &aside, record, NULL, NULL, false);
    iterator.is_guessing = true;
    while (iterator_next(&iterator)) {
        const struct declared_member *member = iterator.member;
        name_id name = member->is_labelled ? member->label : iterator_label(&iterator, 0);
        if (member->is_merged && member->type->shown->nitems == 0)
            continue;
        if (member->is_merged)
            name = member->type->shown->items[0].name;
        rating += picker_find(members, name) ? 1 : -1;
    }
    return iterator.has_failed ? INT64_MIN : rating;
}

static uint32_t guess_version(struct walker *walker, const struct type *record,
                              struct picker *members)
{
    uint32_t last = record->has_current_version ? MIN(record->last_version, record->current_version)
                                                : record->last_version;
    uint32_t best = record->current_version;
    int64_t best_rating = rate_version(walker, record, best, members);

    for (uint32_t left = MIN(last, MAX_GUESSED_VERSIONS) + 1; left-- > 0;) {
        int64_t rating = rate_version(walker, record, last - left, members);
        if (rating > best_rating) {
            best = last - left;
            best_rating = rating;
        }
    }
    return best;
}

bool lower_version(struct walker *walker, const struct type *record, const sercat_node *node,
                   const struct path *path, struct picker *given, struct picker *output)
{
    const struct application *application = &walker->application;
    uint32_t version;

    if (!history_expects_version(&walker->history, record))
        return true;
    bool is_known = sample_find_version(walker, record, &version);
    if (!is_known && record->has_current_version && application->needs_versions) {
        version = record->current_version;
        is_known = true;
    }
    if (!is_known)
        version = guess_version(walker, record, given);
    history_note_version(&walker->history, record, version);
    picker_keep(output, walker->names->class_version, element_load(SERCAT_TYPE_UINT32, &version));
    walker->has_lowered = true;
    if (is_known || !application->needs_versions)
        return true;
    if (application->sample || application->is_upgrade)
        return path_report(walker->context, SERCAT_INVALID, node_source(node), path,
                           "the class version of %s is unknown: %s", record->name,
                           application->sample ? "the --like sample holds none"
                                               : "the declaration does not give it");
    return path_report(walker->context, SERCAT_INVALID, node_source(node), path,
                       "%s lacks its cereal_class_version; if this is a plain view, give an "
                       "archive that has the versions with --like",
                       record->name);
}

/* ---- What a pointer holds ---- */

/* Whether a pointer to base can hold a target, whose class name becomes the one for that base. */
static bool fit_target(const struct type *base, struct pointee *target)
{
    if (base->is_polymorphic && hash_table_get(base->derived_by_name, target->class_name))
        return true;
    target->class_name = NAME_NONE;
    if (declaration_same_type(base, target->type))
        return true;
    for (size_t i = 0; i < base->nderived; i++) {
        if (base->derived[i].type == target->type) {
            target->class_name = base->derived[i].name;
            return true;
        }
    }
    return false;
}

static bool find_target(const struct lowering *lowering, const struct type *base, struct text path,
                        struct link *link)
{
    size_t id = hash_table_get(&lowering->ids_by_path, name_intern(path));

    for (; id > 0; id = lowering->targets[id - 1].outer) {
        *link = (struct link){lowering->targets[id - 1], (uint32_t)id, false};
        if (fit_target(base, &link->target))
            return true;
    }
    return false;
}

static bool number_target(struct lowering *lowering, const struct path *path, struct link *link)
{
    struct buffer text = {0};
    size_t id = ++lowering->ntargets;

    path_format(path, &text);
    bool ok = context_charge(lowering->context, text.nbytes, 1);
    name_id key = ok ? name_intern((struct text){text.bytes, text.nbytes}) : NAME_NONE;
    buffer_free(&text);
    link->target.outer = hash_table_put(&lowering->ids_by_path, key, id);
    link->id = CEREAL_NEW_ID | (uint32_t)id;
    lowering->targets = memory_reserve(lowering->targets, &lowering->target_capacity, id,
                                       sizeof *lowering->targets);
    lowering->targets[id - 1] = link->target;
    return ok;
}

/* The target is numbered before it is walked, since it may refer to itself. */
static bool define_target(struct walker *walker, const struct type *pointer, sercat_node *node,
                          const struct path *path, struct link *link)
{
    struct pointee *target = &link->target;
    struct text name;

    *link = (struct link){{.type = pointer->item}, 1, true};
    if (pointer->item->is_polymorphic) {
        if (node_get_string(node_member(node, "$type"), &name))
            target->class_name = name_intern(name);
        target->type = history_class_named(&walker->history, pointer->item, target->class_name,
                                           node_source(node), path);
    }
    return target->type &&
           (pointer->kind == TYPE_UNIQUE_POINTER || number_target(walker->lowering, path, link));
}

static bool make_link(struct walker *walker, const struct type *pointer, sercat_node *node,
                      const struct path *path, struct link *link)
{
    struct text reference;

    if (node_kind(node) == SERCAT_NULL)
        return true;
    if (node_get_string(node_member(node, "$ref"), &reference) && node_count(node) == 1) {
        if (pointer->kind != TYPE_UNIQUE_POINTER &&
            find_target(walker->lowering, pointer->item, reference, link))
            return true;
        if (!type_is_pointer(pointer->item))
            return path_report(
                walker->context, SERCAT_INVALID, node_source(node), path,
                "$ref %s is not the path of an earlier shared target that %s can hold",
                node_description(walker->context, node_member(node, "$ref")), pointer->name);
    }
    return define_target(walker, pointer, node, path, link);
}

/* ---- The stored form ---- */

static void append(sercat_node *record, name_id name, sercat_node value)
{
    node_set_name(&value, name);
    node_parts(record)[node_length(record)] = value;
    node_set_parts(record, node_parts(record), node_length(record) + 1);
}

static sercat_node new_record(sercat_context *context, size_t capacity)
{
    return node_container(SERCAT_RECORD, sercat_allocate(context, capacity * sizeof(sercat_node)),
                          0);
}

/* Classes are numbered as they are first seen, which is before the pointers inside them. */
static void append_class(struct walker *walker, const struct pointee *target, sercat_node *record)
{
    struct hash_table *ids = &walker->lowering->ids_by_class;
    uint32_t id = target->type ? CEREAL_DECLARED_CLASS_ID : 0;

    if (target->class_name != NAME_NONE)
        id = (uint32_t)hash_table_get(ids, target->class_name);
    if (target->class_name != NAME_NONE && id == 0) {
        hash_table_put(ids, target->class_name, ids->nitems + 1);
        id = CEREAL_NEW_ID | (uint32_t)ids->nitems;
    }
    append(record, walker->names->polymorphic_id, element_load(SERCAT_TYPE_UINT32, &id));
    if (id & CEREAL_NEW_ID) {
        const char *name = context_printf(walker->context, "%s", NAME_STRING(target->class_name));
        append(record, walker->names->polymorphic_name, node_string(text_of(name)));
    }
}

static bool append_wrapper(struct walker *walker, const struct type *pointer,
                           const struct link *link, sercat_node data, const struct path *path,
                           sercat_node *record)
{
    bool is_unique = pointer->kind == TYPE_UNIQUE_POINTER;
    sercat_node wrapper = new_record(walker->context, 2);
    sercat_node id = node_unsigned(link->id);
    bool ok = true;

    node_set_type(&id, is_unique ? SERCAT_TYPE_UINT8 : SERCAT_TYPE_UINT32);
    append(&wrapper, is_unique ? walker->names->valid : walker->names->id, id);
    if (link->has_data) {
        bool is_derived = link->target.class_name != NAME_NONE;
        size_t nlevels = is_derived ? 2 : 1;
        walker->depth += nlevels;
        ok = is_derived ? walker_record(walker, link->target.type, &data, path, true)
                        : walker_value(walker, link->target.type, &data, path);
        walker->depth -= nlevels;
        append(&wrapper, walker->names->data, data);
    }
    append(record, walker->names->ptr_wrapper, wrapper);
    return ok;
}

bool lower_pointer(struct walker *walker, const struct type *pointer, sercat_node *node,
                   const struct path *path)
{
    bool is_polymorphic = pointer->item->is_polymorphic;
    sercat_node record = new_record(walker->context, is_polymorphic ? 3 : 1);
    struct link link = {0};

    walker->has_lowered = true;
    if (!make_link(walker, pointer, node, path, &link))
        return false;
    if (is_polymorphic)
        append_class(walker, &link.target, &record);
    if ((!is_polymorphic || link.target.type) &&
        !append_wrapper(walker, pointer, &link, *node, path, &record))
        return false;
    if (is_polymorphic && pointer->kind == TYPE_WEAK_POINTER) {
        sercat_node locked = record;
        record = new_record(walker->context, 1);
        append(&record, walker->names->locked_ptr, locked);
    }
    node_replace(node, record);
    return true;
}
