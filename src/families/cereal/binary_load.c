/*
 * Making the nodes of bytes that binary_skim.c has checked, without checking them again. Each
 * function fills in a node, and returns the end of its bytes.
 */
#include "families/cereal/binary.h"

#include "tree/builder.h"

bool skim_can_load(const struct type *type)
{
    for (size_t i = 0; i < type->nmembers; i++) {
        if (name_is_numbered(type->members[i].name))
            return false;
    }
    return !type->program && type->kind != TYPE_REPEAT && !type_is_pointer(type);
}

static const char *load(struct history *history, const struct type *type, const char *next,
                        sercat_node *node);

static inline const char *load_scalar(enum sercat_type type, const char *next, sercat_node *node)
{
    element_load_into(type, next, node);
    node_set_source(node, next);
    return next + element_traits[type].element.nbytes;
}

/* Returns the parts, which are to be filled in. */
static inline sercat_node *make_container(sercat_context *context, enum sercat_kind kind,
                                          uint64_t nparts, const char *source, sercat_node *node)
{
    sercat_node *parts = sercat_allocate(context, (size_t)nparts * sizeof *parts);

    *node = node_empty(kind, source);
    node_set_parts(node, parts, (size_t)nparts);
    return parts;
}

static const char *load_items(struct history *history, const struct type *item, uint64_t nitems,
                              const char *next, sercat_node *node)
{
    sercat_node *items = make_container(history->context, SERCAT_LIST, nitems, next, node);

    for (uint64_t i = 0; i < nitems; i++)
        next = load(history, item, next, &items[i]);
    return next;
}

static const char *load_list(struct history *history, const struct type *item, const char *start,
                             sercat_node *node)
{
    const char *next = start + sizeof(uint64_t);
    uint64_t nitems;

    memcpy(&nitems, start, sizeof nitems);
    if (item->packed) {
        *node = array_vector(history->context, item->packed, next, nitems);
        next += nitems * item->min_nbytes;
    } else {
        next = load_items(history, item, nitems, next, node);
    }
    node_set_source(node, start);
    return next;
}

static const char *load_array(struct history *history, const struct type *array, const char *next,
                              sercat_node *node)
{
    if (array->count < RUN_MIN_LENGTH || array->item->kind != TYPE_SCALAR) {
        next = load_items(history, array->item, array->count, next, node);
        node_set_kind(node, SERCAT_RECORD);
        return next;
    }
    sercat_node *run = make_container(history->context, SERCAT_RECORD, 1, next, node);
    *run = array_vector(history->context, array->item->packed, next, array->count);
    node_set_source(run, next);
    node_mark(run, NODE_RUN);
    node_mark(node, NODE_HAS_RUNS);
    return next + array->min_nbytes;
}

static const char *load_record(struct history *history, const struct type *record, const char *next,
                               sercat_node *node)
{
    bool has_version = history_expects_version(history, record);
    sercat_node *member =
        make_container(history->context, SERCAT_RECORD, record->nmembers + has_version, next, node);

    if (has_version) {
        next = load_scalar(SERCAT_TYPE_UINT32, next, member);
        history_note_version(history, record, (uint32_t)node_magnitude(member));
        node_set_name(member++, cereal_names()->class_version);
    }
    for (size_t i = 0; i < record->nmembers; i++, member++) {
        const struct type *type = record->members[i].type;
        next = type->kind == TYPE_SCALAR ? load_scalar(type->scalar, next, member)
                                         : load(history, type, next, member);
        node_set_name(member, record->members[i].name);
    }
    return next;
}

static const char *load_optional(struct history *history, const struct type *item, const char *next,
                                 sercat_node *node)
{
    bool is_empty = *next;
    sercat_node *members =
        make_container(history->context, SERCAT_RECORD, is_empty ? 1 : 2, next, node);

    next = load_scalar(SERCAT_TYPE_BOOL, next, &members[0]);
    node_set_name(&members[0], name_of("nullopt"));
    if (is_empty)
        return next;
    next = load(history, item, next, &members[1]);
    node_set_name(&members[1], cereal_names()->data);
    return next;
}

static const char *load_text(const struct type *type, const char *start, sercat_node *node)
{
    struct text text = {start, type->min_nbytes};

    if (type->kind == TYPE_STRING) {
        uint64_t nbytes;
        memcpy(&nbytes, start, sizeof nbytes);
        text = (struct text){start + sizeof nbytes, nbytes};
    }
    *node = type->kind == TYPE_STRING ? node_string(text) : node_bytes(text);
    node_set_source(node, start);
    return text.bytes + text.nbytes;
}

static const char *load(struct history *history, const struct type *type, const char *next,
                        sercat_node *node)
{
    switch (type->kind) {
    case TYPE_SCALAR:
        return load_scalar(type->scalar, next, node);
    case TYPE_RECORD:
        return load_record(history, type, next, node);
    case TYPE_LIST:
        return load_list(history, type->item, next, node);
    case TYPE_ARRAY:
        return load_array(history, type, next, node);
    case TYPE_OPTIONAL:
        return load_optional(history, type->item, next, node);
    default:
        return load_text(type, next, node);
    }
}

sercat_node *skim_load_items(struct history *history, const struct type *item, uint64_t nitems,
                             const char *bytes)
{
    sercat_node *list = sercat_allocate(history->context, sizeof *list);

    load_items(history, item, nitems, bytes, list);
    return list;
}
