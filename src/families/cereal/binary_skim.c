/*
 * Checking the items of a long list without making nodes. binary_reader.c does the same for any
 * type, and says what is wrong.
 */
#include "families/cereal/binary.h"

#include <sys/param.h>

/* Classes inside each other. The reader decides whether more are too many. */
#define MAX_SKIMMED_DEPTH 1000
/* An array without items may still be too large to show. */
#define MAX_EMPTY_EXTENT 65536

static bool needs_iterator(const struct type *record)
{
    return record->program || record->has_repeats || record->nviews > 0;
}

bool skim_can_check(const struct type *type, bool is_big_endian)
{
    for (size_t i = 0; i < type->nmembers; i++) {
        const struct declared_member *member = &type->members[i];
        if (member->type->kind == TYPE_LOOP ||
            (member->is_needed && member->type->kind != TYPE_SCALAR))
            return false;
    }
    /* Values that may take no bytes could be too many to count. */
    if ((type->item && type->kind != TYPE_UNIQUE_POINTER && type->item->min_nbytes == 0) ||
        (type->nmembers > 0 && type->min_nbytes == 0))
        return false;
    return type->kind != TYPE_BITSET && type->kind != TYPE_VARIANT &&
           !(is_big_endian && needs_iterator(type));
}

/* These return the end of what they passed, or NULL. */
static const char *skim(struct skimmer *skimmer, const struct type *type, const char *next);
static const char *skim_plain_records(struct skimmer *skimmer, const struct type *record,
                                      uint64_t nrecords, const char *next);

bool skim_is_plain_text(struct text text)
{
    bool is_ascii = true;

    for (size_t i = 0; i < text.nbytes; i++)
        is_ascii &= (int8_t)text.bytes[i] > 0;
    return is_ascii || (text_is_utf8(text) && !memchr(text.bytes, '\0', text.nbytes));
}

static inline bool is_any_bytes(const struct type *type)
{
    return type->kind == TYPE_SCALAR && type->scalar != SERCAT_TYPE_BOOL && !type->has_guessed_sign;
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
    if (item->kind == TYPE_RECORD && nitems > 0 && !needs_iterator(item) &&
        !history_expects_version(skimmer->history, item))
        return skim_plain_records(skimmer, item, nitems, next);
    for (uint64_t i = 0; next && i < nitems; i++)
        next = skim(skimmer, item, next);
    return next;
}

static inline const char *skim_list(struct skimmer *skimmer, const struct type *list,
                                    const char *next)
{
    uint64_t count;

    next = skim_count(skimmer, &count, next);
    return next && count <= NODE_MAX_LENGTH ? skim_items(skimmer, list->item, count, next) : NULL;
}

/* Records that only list their members. Most time goes here, so the usual members take no call. */
static const char *skim_plain_records(struct skimmer *skimmer, const struct type *record,
                                      uint64_t nrecords, const char *next)
{
    if (++skimmer->depth > MAX_SKIMMED_DEPTH)
        return NULL;
    for (; next && nrecords > 0; nrecords--) {
        /* As iterator_start() would: if this class is a base, its members are not. */
        skimmer->history->derived_bases = 0;
        for (size_t i = 0; next && i < record->nmembers; i++) {
            const struct type *type = record->members[i].type;
            next = type->kind == TYPE_LIST ? skim_list(skimmer, type, next)
                                           : skim_items(skimmer, type, 1, next);
        }
    }
    skimmer->depth--;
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

/* Leaves in a member's slot its value if it is a scalar, and otherwise how many items it has. */
static const char *skim_member(struct skimmer *skimmer, struct member_iterator *iterator,
                               const char *start)
{
    const struct type *type = iterator->member->type;
    uint64_t number = type->count;

    if (type->kind == TYPE_REPEAT && !iterator_count(iterator))
        return NULL;
    const char *next = iterator->count <= NODE_MAX_LENGTH
                           ? skim_items(skimmer, iterator->type, iterator->count, start)
                           : NULL;
    if (!next || iterator->member->slot == 0)
        return next;
    sercat_node *slot = &iterator->slots[iterator->member->slot];
    /* A list begins with its count, and most integers that steer are such counts. */
    if (type->kind == TYPE_LIST || type->scalar == SERCAT_TYPE_UINT64 ||
        type->scalar == SERCAT_TYPE_ULONGLONG) {
        memcpy(&number, start, sizeof number);
    } else if (type->kind == TYPE_SCALAR) {
        *slot = element_load(type->scalar, start);
        return next;
    }
    node_set_unsigned(slot, type->kind == TYPE_REPEAT ? iterator->count : number);
    return next;
}

static bool view_fits(struct member_iterator *iterator)
{
    const struct view *view;
    uint64_t nitems = 1;
    uint64_t extent;

    if (!iterator_choose_view(iterator, &view))
        return false;
    if (!view || view->kind == VIEW_MEMBER)
        return true;
    uint64_t nsaved = node_magnitude(&iterator->slots[view->parts[PART_VALUES]->slot]);
    for (size_t axis = 0; axis < view->rank; axis++) {
        if (!iterator_size(iterator, view->shape[axis], NULL, &extent) ||
            __builtin_mul_overflow(nitems, extent, &nitems) ||
            (nsaved == 0 && MAX(nitems, extent) > MAX_EMPTY_EXTENT))
            return false;
    }
    return nitems == nsaved;
}

static const char *skim_by_iterator(struct skimmer *skimmer, const struct type *record,
                                    const char *next)
{
    struct member_iterator iterator;

    iterator_start(&iterator, skimmer->history, record, NULL, NULL, false);
    while (next && iterator_next(&iterator))
        next = skim_member(skimmer, &iterator, next);
    return next && !iterator.has_failed && view_fits(&iterator) ? next : NULL;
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
    if (!needs_iterator(record))
        return skim_plain_records(skimmer, record, 1, next);
    if (++skimmer->depth > MAX_SKIMMED_DEPTH)
        return NULL;
    next = skim_by_iterator(skimmer, record, next);
    skimmer->depth--;
    return next;
}

static const char *skim_guessed_sign(const struct skimmer *skimmer, const struct type *type,
                                     const char *next)
{
    const char *end = skim_bytes(skimmer, type->min_nbytes, next);

    for (size_t i = 0; end && i < type->min_nbytes; i++) {
        if ((uint8_t)next[i] & declaration_doubted_bits(type, i, skimmer->is_big_endian))
            return NULL;
    }
    return end;
}

static const char *skim(struct skimmer *skimmer, const struct type *type, const char *next)
{
    if (type->has_guessed_sign)
        return skim_guessed_sign(skimmer, type, next);
    switch (type->kind) {
    case TYPE_RECORD:
        return skim_record(skimmer, type, next);
    case TYPE_STRING:
        return skim_string(skimmer, next);
    case TYPE_LIST:
        return skim_list(skimmer, type, next);
    case TYPE_ARRAY:
        return skim_items(skimmer, type->item, type->count, next);
    case TYPE_BYTES:
        return skim_bytes(skimmer, type->count, next);
    default: /* a bool, or the one that an optional or a unique pointer begins with */
        if (next == skimmer->end || (uint8_t)*next > 1)
            return NULL;
        return type->item && *next == (type->kind == TYPE_UNIQUE_POINTER)
                   ? skim_items(skimmer, type->item, 1, next + 1)
                   : next + 1;
    }
}

const char *skim_value(struct skimmer *skimmer, const struct type *type, const char *next)
{
    return skim_items(skimmer, type, 1, next);
}
