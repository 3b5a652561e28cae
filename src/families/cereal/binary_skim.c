/*
 * The quick paths for the items of a long list: checking them without making nodes, and making the
 * nodes of checked bytes without checking again. binary_reader.c does both, for any type.
 */
#include "families/cereal/binary.h"

#include "declaration/cereal.h"
#include "tree/builder.h"

bool skim_knows(const struct type *type)
{
    for (size_t i = 0; i < type->nmembers; i++) {
        if (name_is_numbered(type->members[i].name))
            return false;
    }
    return type->min_nbytes > 0 && !type->program && type->kind != TYPE_REPEAT &&
           type->kind != TYPE_BITSET && type->kind != TYPE_VARIANT;
}

/* ---- Checking ---- */

/* These return the end of what they passed, or NULL. */
static const char *skim(struct skimmer *skimmer, const struct type *type, const char *next);

bool skim_is_plain_text(struct text text)
{
    bool is_ascii = true;

    for (size_t i = 0; i < text.nbytes; i++)
        is_ascii &= (int8_t)text.bytes[i] > 0;
    return is_ascii || (text_is_utf8(text) && !memchr(text.bytes, '\0', text.nbytes));
}

static inline bool is_any_bytes(const struct type *type)
{
    return type->kind == TYPE_SCALAR ? type->scalar != SERCAT_TYPE_BOOL && !type->has_guessed_sign
                                     : type->kind == TYPE_BYTES;
}

static inline const char *skim_bytes(const struct skimmer *skimmer, uint64_t nbytes,
                                     const char *next)
{
    return nbytes <= (size_t)(skimmer->end - next) ? next + nbytes : NULL;
}

static inline const char *skim_count(const struct skimmer *skimmer, uint64_t *count,
                                     const char *next)
{
    if (!skim_bytes(skimmer, sizeof *count, next))
        return NULL;
    memcpy(count, next, sizeof *count);
    if (skimmer->is_big_endian)
        *count = __builtin_bswap64(*count);
    return next + sizeof *count;
}

static inline const char *skim_items(struct skimmer *skimmer, const struct type *item,
                                     uint64_t nitems, const char *next)
{
    uint64_t nbytes;

    if (is_any_bytes(item))
        return __builtin_mul_overflow(nitems, item->min_nbytes, &nbytes)
                   ? NULL
                   : skim_bytes(skimmer, nbytes, next);
    for (uint64_t i = 0; next && i < nitems; i++)
        next = skim(skimmer, item, next);
    return next;
}

static const char *skim_string(struct skimmer *skimmer, const char *next)
{
    uint64_t nbytes;

    next = skim_count(skimmer, &nbytes, next);
    if (!next || nbytes > NODE_MAX_LENGTH || !skim_bytes(skimmer, nbytes, next))
        return NULL;
    skimmer->is_plain = skimmer->is_plain && skim_is_plain_text((struct text){next, nbytes});
    return next + nbytes;
}

static const char *skim_record(struct skimmer *skimmer, const struct type *record, const char *next)
{
    uint32_t version;

    if (history_expects_version(skimmer->history, record)) {
        if (!skim_bytes(skimmer, sizeof version, next))
            return NULL;
        memcpy(&version, next, sizeof version);
        version = skimmer->is_big_endian ? __builtin_bswap32(version) : version;
        if (version_is_too_new(record, version))
            return NULL;
        history_note_version(skimmer->history, record, version);
        next += sizeof version;
    }
    for (size_t i = 0; next && i < record->nmembers; i++)
        next = skim_items(skimmer, record->members[i].type, 1, next);
    return next;
}

static const char *skim_guessed_sign(const struct skimmer *skimmer, const struct type *type,
                                     const char *next)
{
    const char *end = skim_bytes(skimmer, type->min_nbytes, next);

    return end && (int8_t)(skimmer->is_big_endian ? next[0] : end[-1]) >= 0 ? end : NULL;
}

static const char *skim(struct skimmer *skimmer, const struct type *type, const char *next)
{
    uint64_t count;

    if (type->has_guessed_sign)
        return skim_guessed_sign(skimmer, type, next);
    switch (type->kind) {
    case TYPE_RECORD:
        return skim_record(skimmer, type, next);
    case TYPE_STRING:
        return skim_string(skimmer, next);
    case TYPE_LIST:
        next = skim_count(skimmer, &count, next);
        return next && count <= NODE_MAX_LENGTH ? skim_items(skimmer, type->item, count, next)
                                                : NULL;
    case TYPE_ARRAY:
        return skim_items(skimmer, type->item, type->count, next);
    default: /* a bool, or the one that an optional begins with */
        if (next == skimmer->end || (uint8_t)*next > 1)
            return NULL;
        return type->kind == TYPE_OPTIONAL && !*next ? skim_items(skimmer, type->item, 1, next + 1)
                                                     : next + 1;
    }
}

const char *skim_value(struct skimmer *skimmer, const struct type *type, const char *next)
{
    return skim_items(skimmer, type, 1, next);
}

/* ---- Making nodes. Each function fills in a node, and returns the end of its bytes. ---- */

static const char *load(struct history *history, const struct type *type, const char *next,
                        sercat_node *node);

static inline const char *load_scalar(enum sercat_type type, const char *next, sercat_node *node)
{
    *node = element_load(type, next);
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
