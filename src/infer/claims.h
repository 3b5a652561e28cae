/*
 * What the bytes of a binary alone show of it. A claim says that a range of them is a string or
 * some numbers, and is made only on evidence that other data seldom gives by chance. So a lone
 * integer is never claimed: nothing shows where it ends.
 */
#ifndef SERCAT_INFER_CLAIMS_H
#define SERCAT_INFER_CLAIMS_H

#include "infer/infer.h"
#include "io/input.h"

#define COUNT_NBYTES sizeof(uint64_t)
#define ID_NBYTES sizeof(uint32_t)

enum claim_kind {
    CLAIM_NONE,
    CLAIM_STRING,
    CLAIM_CLASS,    /* a new polymorphic id, and its registered name */
    CLAIM_FLOATS,   /* without a count */
    CLAIM_VECTOR,   /* a count, and as many floats or arrays of floats */
    CLAIM_INTEGERS, /* a count, and as many integers */
    CLAIM_RECORDS,  /* a count, and as many records of one size with a float in them */
    CLAIM_MATRIX,   /* the numbers of rows and columns, and their product of floats */
    CLAIM_ARMADILLO /* the same, with a third integer that tells a vector from a matrix */
};

struct claim {
    enum claim_kind kind;
    size_t start;
    size_t end;
    size_t nitems;
    size_t item_nbytes;
    size_t number_nbytes;
    size_t extent_nbytes; /* of each integer before a matrix */
};

struct scanner {
    const sercat_input *input;
    struct text bytes; /* of the input, without the mark of a portable binary */
    bool is_big_endian;
    uint64_t nsteps; /* taken so far; the search gives up on what would not be linear */
};

/* Tells of a short step, so that the pages behind it can be released now and then. */
static inline void scanner_advance(const struct scanner *scanner, size_t offset, size_t nbytes)
{
    const char *from = scanner->bytes.bytes + offset;

    if (((uintptr_t)from & 0xFFFFF) + nbytes > 0xFFFFF && offset + nbytes <= scanner->bytes.nbytes)
        input_step(scanner->input, from, from + nbytes);
}

/* The first claim whose count lies between start and end, or else no claim, which starts at end. */
struct claim claims_find_counted(struct scanner *scanner, size_t start, size_t end);

/* The first floats without a count between start and end, or else no claim, which starts at end. */
struct claim claims_find_floats(struct scanner *scanner, size_t start, size_t end);

/* The width of the float that each of some records has at an offset, or 0. */
size_t claims_find_field(struct scanner *scanner, const struct claim *records, size_t offset);

/* The name, if a CLAIM_CLASS has its count at this offset. Otherwise it is empty. */
struct text claims_class_name(const struct scanner *scanner, size_t offset);

#endif
