/*
 * What the bytes of a binary alone show of it. A claim says that a range of them is a string or
 * some numbers, and is made only on evidence that other data seldom gives by chance. So a lone
 * integer is never claimed: nothing shows where it ends.
 */
#ifndef SERCAT_INFER_CLAIMS_H
#define SERCAT_INFER_CLAIMS_H

#include "infer/infer.h"
#include "io/input.h"

#include <endian.h>
#include <stdlib.h>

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

static inline struct claim claim_make(enum claim_kind kind, size_t start, size_t head_nbytes,
                                      size_t nitems, size_t item_nbytes, size_t number_nbytes)
{
    return (struct claim){kind,   start,       start + head_nbytes + nitems * item_nbytes,
                          nitems, item_nbytes, number_nbytes,
                          0};
}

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

/* An unsigned integer of 4 or 8 bytes. Past the end, one that is neither a count nor a float. */
static inline uint64_t scanner_load(const struct scanner *scanner, size_t offset, size_t width)
{
    uint32_t narrow;
    uint64_t wide;

    if (offset + width > scanner->bytes.nbytes)
        return UINT64_MAX >> (64 - 8 * width);
    if (width == sizeof narrow) {
        memcpy(&narrow, scanner->bytes.bytes + offset, sizeof narrow);
        return scanner->is_big_endian ? be32toh(narrow) : le32toh(narrow);
    }
    memcpy(&wide, scanner->bytes.bytes + offset, sizeof wide);
    return scanner->is_big_endian ? be64toh(wide) : le64toh(wide);
}

static inline int float_exponent(uint64_t bits, size_t width)
{
    return width == sizeof(float) ? (int)(bits >> 23 & 0xFF) - 127
                                  : (int)(bits >> 52 & 0x7FF) - 1023;
}

/* Of a magnitude that measurements have. 4% of random doubles pass, and 20% of floats. */
static inline bool float_is_ordinary(uint64_t bits, size_t width)
{
    int exponent = float_exponent(bits, width);

    return width == sizeof(float) ? exponent >= -30 && exponent <= 20 : abs(exponent) <= 40;
}

/* How far values go on that look like floats. */
struct float_run {
    size_t nitems;
    size_t nitems_to_last; /* up to the last that is not special */
    size_t nordinary;
    size_t nhalves;         /* of those, the ones that suggest the other width */
    size_t nleading_halves; /* those before any that does not */
};

/*
 * Goes over at most limit values, stride bytes apart. Ordinary ones earn credit, which lets an odd
 * one pass; the caller may give some in advance.
 */
struct float_run floats_scan(struct scanner *scanner, size_t start, size_t stride, size_t width,
                             size_t limit, size_t credit);

/* The first claim whose count lies between start and end, or else no claim, which starts at end. */
struct claim claims_find_counted(struct scanner *scanner, size_t start, size_t end);

/* The first floats without a count between start and end, or else no claim, which starts at end. */
struct claim claims_find_floats(struct scanner *scanner, size_t start, size_t end);

/* The width of the float that each of some records has at an offset, or 0. */
size_t claims_find_field(struct scanner *scanner, const struct claim *records, size_t offset);

/* The name, if a CLAIM_CLASS has its count at this offset. Otherwise it is empty. */
struct text claims_class_name(const struct scanner *scanner, size_t offset);

#endif
