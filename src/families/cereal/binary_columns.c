/* Sorting the values of a long list into columns, straight from their bytes. */
#include "families/cereal/binary.h"

#include "tree/columns.h"

#include <sys/param.h>

/* Up to this many bytes are copied as exactly this many, which takes no call and no loop. */
#define SHORT_COPY_NBYTES 32

/* How one column is filled. */
struct filler {
    struct column *column;
    const struct type *type;
    size_t item_nbytes; /* 0 unless the values have a fixed size */
    size_t nbytes;
    size_t capacity;
    struct filler *parts;
};

static size_t count_parts(const struct type *type)
{
    return type->kind == TYPE_OPTIONAL ? 2 : type->item ? 1 : type->nmembers;
}

static void start_filler(sercat_context *context, struct filler *filler, struct column *column,
                         const struct type *type)
{
    static const struct type flag = {TYPE_SCALAR, "bool", SERCAT_TYPE_BOOL, .min_nbytes = 1};

    *filler = (struct filler){column, .type = type};
    column->element = type == &flag ? sercat_element_of(flag.scalar) : type->packed;
    column->kind = type->kind == TYPE_STRING ? SERCAT_STRING
                   : type->kind == TYPE_LIST ? SERCAT_LIST
                                             : SERCAT_RECORD;
    column->min_length = UINT64_MAX;
    filler->item_nbytes = column->element ? column->element->nbytes : 0;
    column->nparts = column->element ? 0 : count_parts(type);
    column->parts = sercat_allocate(context, column->nparts * sizeof *column->parts);
    filler->parts = sercat_allocate(context, column->nparts * sizeof *filler->parts);
    for (size_t i = 0; i < column->nparts; i++) {
        const struct type *part = type->item ? type->item : type->members[i].type;
        if (type->kind == TYPE_OPTIONAL) {
            column->parts[i].name = i == 0 ? name_of("nullopt") : cereal_names()->data;
            part = i == 0 ? &flag : part;
        } else if (!type->item) {
            column->parts[i].name = type->members[i].name;
        }
        start_filler(context, &filler->parts[i], &column->parts[i], part);
    }
}

static void end_filler(sercat_context *context, const struct filler *filler)
{
    struct column *column = filler->column;

    if (filler->item_nbytes > 0)
        column->nvalues = filler->nbytes / filler->item_nbytes;
    if (column->data)
        arena_adopt(&context->arena, column->data, filler->capacity);
    for (size_t i = 0; i < column->nparts; i++)
        end_filler(context, &filler->parts[i]);
}

/*
 * These return the end of what they took, or NULL. The bytes were checked when the list was cut,
 * but another program may have written to the file since.
 */
static const char *fill(struct filler *filler, uint64_t nvalues, const char *next, const char *end);

static inline const char *fill_fixed(struct filler *filler, size_t nbytes, const char *next,
                                     const char *end)
{
    size_t nleft = (size_t)(end - next);

    if (nbytes > nleft)
        return NULL;
    if (filler->nbytes + nbytes + SHORT_COPY_NBYTES > filler->capacity)
        filler->column->data = memory_reserve(filler->column->data, &filler->capacity,
                                              filler->nbytes + nbytes + SHORT_COPY_NBYTES, 1);
    char *place = filler->column->data + filler->nbytes;
    if (nbytes <= SHORT_COPY_NBYTES && nleft >= SHORT_COPY_NBYTES)
        memcpy(place, next, SHORT_COPY_NBYTES);
    else
        memcpy(place, next, nbytes);
    filler->nbytes += nbytes;
    return next + nbytes;
}

/* A list or a string. */
static inline const char *fill_counted(struct filler *filler, const char *start, const char *end)
{
    struct column *column = filler->column;
    uint64_t length;

    if ((size_t)(end - start) < sizeof length)
        return NULL;
    memcpy(&length, start, sizeof length);
    const char *next = start + sizeof length;
    if (length > (size_t)(end - next))
        return NULL;
    column->nvalues++;
    if (column->kind == SERCAT_STRING) {
        if (column->nvalues == 1)
            column->first = node_string((struct text){next, length});
        return next + length;
    }
    column->min_length = MIN(column->min_length, length);
    column->max_length = MAX(column->max_length, length);
    return filler->parts->item_nbytes > 0
               ? fill_fixed(filler->parts, length * filler->parts->item_nbytes, next, end)
               : fill(filler->parts, length, next, end);
}

static inline const char *fill_one(struct filler *filler, const char *next, const char *end)
{
    if (filler->item_nbytes > 0)
        return fill_fixed(filler, filler->item_nbytes, next, end);
    return filler->column->kind == SERCAT_RECORD ? fill(filler, 1, next, end)
                                                 : fill_counted(filler, next, end);
}

static const char *fill(struct filler *filler, uint64_t nvalues, const char *next, const char *end)
{
    struct column *column = filler->column;
    bool is_optional = filler->type->kind == TYPE_OPTIONAL;

    if (filler->item_nbytes > 0)
        return fill_fixed(filler, nvalues * filler->item_nbytes, next, end);
    if (column->kind != SERCAT_RECORD) {
        for (uint64_t i = 0; next && i < nvalues; i++)
            next = fill_counted(filler, next, end);
        return next;
    }
    column->nvalues += nvalues;
    for (uint64_t i = 0; next && i < nvalues; i++) {
        size_t nparts = is_optional && next < end && *next ? 1 : column->nparts;
        for (size_t k = 0; next && k < nparts; k++)
            next = fill_one(&filler->parts[k], next, end);
    }
    return next;
}

struct column *binary_split(sercat_context *scratch, struct text bytes, uint64_t nitems,
                            const void *state)
{
    struct column *items = sercat_allocate(scratch, sizeof *items);
    const char *end = bytes.bytes + bytes.nbytes;
    struct filler filler;

    start_filler(scratch, &filler, items, ((const struct piece_state *)state)->item);
    bool ok = fill(&filler, nitems, bytes.bytes, end) == end;
    end_filler(scratch, &filler);
    if (!ok)
        sercat_report(scratch, SERCAT_INVALID, bytes.bytes, NULL, "a list is malformed");
    return ok ? items : NULL;
}
