/* Giving a plain view the pointer wrappers and class versions that it lacks. */
#include "declaration/walker.h"

#include "tree/collection.h"

#include <sys/param.h>

/* How many versions below the last that a class tells apart are tried, when one is guessed. */
#define MAX_GUESSED_VERSIONS 64

/* What a pointer holds. It is zeroed if the pointer is null. */
struct pointee {
    const struct type *type;
    name_id class_name;          /* NAME_NONE unless it is a derived class */
    uint32_t id;                 /* of a shared pointer */
    const struct pointee *outer; /* of a pointer to this pointer, which has the same path */
    bool is_reference;           /* an earlier pointer has the data */
};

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

static bool find_target(const struct walker *walker, const struct type *base, struct text path,
                        struct pointee *target)
{
    const struct pointee *earlier = pointer_table_get(&walker->ids.targets, name_intern(path));

    for (; earlier; earlier = earlier->outer) {
        *target = *earlier;
        target->is_reference = true;
        if (fit_target(base, target))
            return true;
    }
    return false;
}

static bool number_target(struct walker *walker, const struct path *path, struct pointee *target)
{
    struct buffer text = {0};

    path_format(path, &text);
    bool ok = context_charge(walker->context, text.nbytes, 1);
    name_id key = ok ? name_intern((struct text){text.bytes, text.nbytes}) : NAME_NONE;
    buffer_free(&text);
    void **latest = pointer_table_slot(&walker->ids.targets, key);
    target->id = ++walker->ids.ntargets;
    target->outer = *latest;
    *latest = context_copy(walker->context, target, sizeof *target);
    return ok;
}

/* The target is numbered before it is walked, since it may refer to itself. */
static bool define_target(struct walker *walker, const struct type *pointer, sercat_node *node,
                          const struct path *path, struct pointee *target)
{
    struct text name;

    *target = (struct pointee){pointer->item, .class_name = NAME_NONE};
    if (pointer->item->is_polymorphic) {
        if (node_get_string(node_member(node, "$type"), &name))
            target->class_name = name_intern(name);
        target->type = history_class_named(&walker->history, pointer->item, target->class_name,
                                           node_source(node), path);
    }
    return target->type &&
           (pointer->kind == TYPE_UNIQUE_POINTER || number_target(walker, path, target));
}

static bool identify_target(struct walker *walker, const struct type *pointer, sercat_node *node,
                            const struct path *path, struct pointee *target)
{
    struct text reference;

    if (node_kind(node) == SERCAT_NULL)
        return true;
    if (node_get_string(node_member(node, "$ref"), &reference) && node_count(node) == 1) {
        if (pointer->kind != TYPE_UNIQUE_POINTER &&
            find_target(walker, pointer->item, reference, target))
            return true;
        if (!type_is_pointer(pointer->item))
            return path_report(
                walker->context, SERCAT_INVALID, node_source(node), path,
                "$ref %s is not the path of an earlier shared target that %s can hold",
                node_description(walker->context, node_member(node, "$ref")), pointer->name);
    }
    return define_target(walker, pointer, node, path, target);
}

/* ---- The stored form ---- */

/* Classes are numbered as they are first seen, which is before the pointers inside them. */
static void add_class(struct walker *walker, const struct pointee *target,
                      struct collection *members)
{
    struct hash_table *ids = &walker->ids.classes;
    size_t id = target->type ? CEREAL_DECLARED_CLASS_ID : 0;

    if (target->class_name != NAME_NONE)
        id = hash_table_get(ids, target->class_name);
    if (target->class_name != NAME_NONE && id == 0) {
        hash_table_put(ids, target->class_name, ids->nitems + 1);
        id = CEREAL_NEW_ID | ids->nitems;
    }
    collection_add(members, walker->names->polymorphic_id, node_unsigned(id));
    if (id & CEREAL_NEW_ID)
        collection_add_string(
            members, "polymorphic_name",
            context_printf(walker->context, "%s", NAME_STRING(target->class_name)));
}

static sercat_node make_wrapper(const struct walker *walker, const struct type *pointer,
                                const struct pointee *target, const sercat_node *data)
{
    struct collection members = {.context = walker->context};
    bool has_data = target->type && !target->is_reference;

    if (pointer->kind == TYPE_UNIQUE_POINTER)
        collection_add(&members, walker->names->valid, node_unsigned(has_data));
    else
        collection_add(&members, walker->names->id,
                       node_unsigned(target->id | (has_data ? CEREAL_NEW_ID : 0)));
    if (has_data)
        collection_add(&members, walker->names->data, *data);
    return collection_record(&members);
}

bool lower_pointer(struct walker *walker, const struct type *pointer, sercat_node *node,
                   const struct path *path)
{
    bool is_polymorphic = pointer->item->is_polymorphic;
    struct collection members = {.context = walker->context};
    struct pointee target = {0};

    walker->has_lowered = true;
    if (!identify_target(walker, pointer, node, path, &target))
        return false;
    if (is_polymorphic)
        add_class(walker, &target, &members);
    if (!is_polymorphic || target.type)
        collection_add(&members, walker->names->ptr_wrapper,
                       make_wrapper(walker, pointer, &target, node));
    sercat_node record = collection_record(&members);
    if (is_polymorphic && pointer->kind == TYPE_WEAK_POINTER) {
        node_set_name(&record, walker->names->locked_ptr);
        record = node_container(SERCAT_RECORD, node_keep(walker->context, &record), 1);
    }
    node_replace(node, record);

    /* The levels that walker_pointer() does not count: the wrapper, and a derived class. */
    size_t nlevels = target.class_name != NAME_NONE ? 2 : 1;
    walker->depth += nlevels;
    bool ok = walker_pointer(walker, pointer, node, path);
    walker->depth -= nlevels;
    return ok;
}
