/* The claims that begin with a count. */
#include "infer/claims.h"

#include "declaration/cereal.h"

#include <ctype.h>
#include <sys/param.h>

#define MAX_CLASSES 65535
#define MAX_TUPLE_NITEMS 16
#define MAX_RECORD_NBYTES 256
#define MIN_RECORDS 16
#define MIN_INTEGERS 4
/* Floats that are members of their own may follow a list this long, and as many as these. */
#define MIN_LONG_LIST 16
#define MAX_TRAILING_FLOATS 8
/* How many lists of integers may follow each other before something must confirm their end. */
#define MAX_CHAINED_LISTS 3

/* Counts are tried while no more steps than these have been taken, in all and for each byte. */
#define BASE_STEPS 1000000
#define STEPS_PER_BYTE 4

/* A list of float32 read as doubles ends halfway. */
static bool has_right_width(const struct float_run *run, size_t count)
{
    return run->nhalves <= run->nordinary * 3 / 4 &&
           (run->nleading_halves < 2 || run->nleading_halves < count / 2);
}

static bool is_text(struct text text)
{
    while (text.nbytes > 0) {
        uint32_t character;
        size_t nbytes = utf8_decode(text, &character);
        if (nbytes == 0 || (escape_is_control(character) && (character > '\r' || character < '\t')))
            return false;
        text = text_skip(text, nbytes);
    }
    return true;
}

/* The string whose count is at an offset, or an empty one. */
static struct text load_string(const struct scanner *scanner, size_t offset)
{
    uint64_t count = scanner_load(scanner, offset, COUNT_NBYTES);
    size_t start = offset + COUNT_NBYTES;

    if (count > NODE_MAX_LENGTH || start + count > scanner->bytes.nbytes)
        return text_of("");
    struct text text = {scanner->bytes.bytes + start, (size_t)count};
    return is_text(text) ? text : text_of("");
}

struct text claims_class_name(const struct scanner *scanner, size_t offset)
{
    uint64_t id = offset < ID_NBYTES ? 0 : scanner_load(scanner, offset - ID_NBYTES, ID_NBYTES);

    if (id <= CEREAL_NEW_ID || id > CEREAL_NEW_ID + MAX_CLASSES)
        return text_of("");
    struct text name = load_string(scanner, offset);
    /* An object whose first member is a string also follows a new id, but no id follows that. */
    uint64_t next = scanner_load(scanner, offset + COUNT_NBYTES + name.nbytes, ID_NBYTES);
    bool is_valid_flag = offset + COUNT_NBYTES + name.nbytes < scanner->bytes.nbytes &&
                         scanner->bytes.bytes[offset + COUNT_NBYTES + name.nbytes] == 1;
    bool is_new_pointer =
        next > CEREAL_NEW_ID && next < CEREAL_NEW_ID + CEREAL_DECLARED_CLASS_ID / 4;
    return is_valid_flag || is_new_pointer ? name : text_of("");
}

/* After a small integer, the first few bytes of a float are often printable. */
static bool is_likely_string(const struct scanner *scanner, size_t start, struct text text)
{
    size_t nletters = 0;

    if (text.nbytes < 2 || text.nbytes >= sizeof(double))
        return text.nbytes >= 2;
    for (size_t i = 0; i < text.nbytes; i++)
        nletters += isalnum((uint8_t)text.bytes[i]) != 0;
    return !float_is_ordinary(scanner_load(scanner, start, sizeof(double)), sizeof(double)) &&
           (nletters >= MIN(text.nbytes, sizeof(float)) ||
            !float_is_ordinary(scanner_load(scanner, start, sizeof(float)), sizeof(float)));
}

/*
 * The size of an item if just about count floats are at start, or for a vector a multiple of count;
 * otherwise 0. Armadillo's three integers are evidence in themselves, so less is asked after them.
 */
static size_t find_item_nbytes(struct scanner *scanner, size_t start, size_t count, size_t width,
                               enum claim_kind kind)
{
    bool is_sure = kind == CLAIM_ARMADILLO;
    size_t limit = kind == CLAIM_VECTOR ? count * MAX_TUPLE_NITEMS : count;

    if (start + count * width > scanner->bytes.nbytes)
        return 0;
    struct float_run run = floats_scan(scanner, start, width, width,
                                       limit + (is_sure ? 0 : MAX_TRAILING_FLOATS + 1), count / 4);
    if (run.nitems < count || run.nordinary < (is_sure ? 1 : 3) ||
        (!has_right_width(&run, count) && (!is_sure || run.nordinary >= 4)))
        return 0;
    /* A first item of 0.0 may instead be an integer between the count and the list. */
    bool may_go_on = count >= MIN_LONG_LIST && scanner_load(scanner, start, width) != 0;
    if (run.nitems_to_last <= count + (may_go_on ? MAX_TRAILING_FLOATS : 0))
        return width;
    bool are_tuples = run.nitems_to_last % count == 0 && run.nitems_to_last <= limit && count >= 4;
    return are_tuples ? run.nitems_to_last / count * width : 0;
}

static struct claim claim_floats(struct scanner *scanner, enum claim_kind kind, size_t start,
                                 size_t head_nbytes, size_t count)
{
    for (size_t width = sizeof(double); width >= sizeof(float); width /= 2) {
        size_t item_nbytes = find_item_nbytes(scanner, start + head_nbytes, count, width, kind);
        if (item_nbytes > 0)
            return claim_make(kind, start, head_nbytes, count, item_nbytes, width);
    }
    return (struct claim){0};
}

static struct claim claim_matrix(struct scanner *scanner, size_t start, size_t width)
{
    uint64_t nrows = scanner_load(scanner, start, width);
    uint64_t ncolumns = scanner_load(scanner, start + width, width);
    uint64_t state = scanner_load(scanner, start + 2 * width, width);
    struct claim claim = {0};
    uint64_t count;

    if (__builtin_mul_overflow(nrows, ncolumns, &count) || count == 0 ||
        count > scanner->bytes.nbytes)
        return claim;
    if (width == COUNT_NBYTES &&
        (state == 0 || (state == 1 && ncolumns == 1) || (state == 2 && nrows == 1)))
        claim = claim_floats(scanner, CLAIM_ARMADILLO, start, 3 * width, count);
    /* What passes for a first item of 0.0 may be the state of a matrix that begins later. */
    if (claim.kind != CLAIM_NONE && scanner_load(scanner, start + 3 * width, width) == 0 &&
        claim_matrix(scanner, start + width, width).end > claim.end)
        return (struct claim){0};
    if (claim.kind == CLAIM_NONE && nrows > 1 && ncolumns > 1)
        claim = claim_floats(scanner, CLAIM_MATRIX, start, 2 * width, count);
    claim.extent_nbytes = width;
    return claim;
}

/* Whether most of count records have a float at one offset, and all others a special value. */
static bool is_column(struct scanner *scanner, size_t start, size_t stride, size_t width,
                      size_t count)
{
    struct float_run run = floats_scan(scanner, start, stride, width, count, 0);

    return run.nitems == count && run.nordinary > count / 2 && has_right_width(&run, count);
}

size_t claims_find_field(struct scanner *scanner, const struct claim *records, size_t offset)
{
    size_t start = records->start + COUNT_NBYTES + offset;

    for (size_t width = sizeof(double); width >= sizeof(float); width /= 2)
        if (offset + width <= records->item_nbytes &&
            is_column(scanner, start, records->item_nbytes, width, MIN(records->nitems, 1024)))
            return width;
    return 0;
}

/* Looks for the distance at which the first float recurs exactly count times. */
static struct claim claim_records(struct scanner *scanner, size_t start, size_t count)
{
    const size_t width = sizeof(float);
    size_t first = start + COUNT_NBYTES;
    size_t max_nbytes = MIN((scanner->bytes.nbytes - first) / count, MAX_RECORD_NBYTES);

    /* The upper half of an ordinary double is an ordinary float32 too. */
    for (size_t offset = 0; offset < MAX_RECORD_NBYTES / 4; offset++) {
        scanner->nsteps++;
        if (abs(float_exponent(scanner_load(scanner, first + offset, width), width)) > 8)
            continue;
        for (size_t nbytes = offset + width + (offset == 0); nbytes <= max_nbytes; nbytes++)
            if (is_column(scanner, first + offset, nbytes, width, count) &&
                !float_is_ordinary(scanner_load(scanner, first + offset + count * nbytes, width),
                                   width))
                return claim_make(CLAIM_RECORDS, start, COUNT_NBYTES, count, nbytes, 0);
        break;
    }
    return (struct claim){0};
}

static struct claim claim_counted(struct scanner *scanner, size_t start, size_t nchained);

/* Nothing shows where small integers end, so the file's end or another claim must follow. */
static struct claim claim_integers(struct scanner *scanner, size_t start, size_t count,
                                   size_t nchained)
{
    for (size_t width = sizeof(int64_t); width >= sizeof(int32_t); width /= 2) {
        struct claim claim = claim_make(CLAIM_INTEGERS, start, COUNT_NBYTES, count, width, width);
        uint64_t half = UINT64_C(1) << (width == sizeof(int64_t) ? 32 : 24);
        uint64_t mask = UINT64_MAX >> (64 - 8 * width);
        size_t nzeros = 0;
        size_t next = start + COUNT_NBYTES;
        if (claim.end > scanner->bytes.nbytes)
            continue;
        for (; next < claim.end && ((scanner_load(scanner, next, width) + half) & mask) < 2 * half;
             next += width) {
            nzeros += scanner_load(scanner, next, width) == 0;
            scanner_advance(scanner, next, width);
            scanner->nsteps++;
        }
        if (next == claim.end && nzeros < count / 2 &&
            (next == scanner->bytes.nbytes || claim_counted(scanner, next, nchained + 1).kind))
            return claim;
    }
    return (struct claim){0};
}

static struct claim claim_counted(struct scanner *scanner, size_t start, size_t nchained)
{
    uint64_t count = scanner_load(scanner, start, COUNT_NBYTES);

    if (count > scanner->bytes.nbytes)
        return claim_matrix(scanner, start, sizeof(uint32_t));
    if (count == 0)
        return (struct claim){0};
    struct text text = load_string(scanner, start);
    if (is_likely_string(scanner, start + COUNT_NBYTES, text))
        return claim_make(CLAIM_STRING, start, COUNT_NBYTES, text.nbytes, 1, 0);
    struct claim claim = claim_matrix(scanner, start, COUNT_NBYTES);
    if (claim.kind == CLAIM_NONE)
        claim = claim_floats(scanner, CLAIM_VECTOR, start, COUNT_NBYTES, count);
    if (claim.kind != CLAIM_NONE || start + COUNT_NBYTES > scanner->bytes.nbytes ||
        scanner->nsteps > BASE_STEPS + STEPS_PER_BYTE / 2 * start)
        return claim;
    if (count >= MIN_INTEGERS && nchained < MAX_CHAINED_LISTS)
        claim = claim_integers(scanner, start, count, nchained);
    if (count >= MIN_RECORDS && claim.kind == CLAIM_NONE)
        claim = claim_records(scanner, start, count);
    return claim;
}

struct claim claims_find_counted(struct scanner *scanner, size_t start, size_t end)
{
    size_t nbytes = scanner->bytes.nbytes;

    for (size_t next = start; next + COUNT_NBYTES <= end; next++) {
        uint64_t count = scanner_load(scanner, next, COUNT_NBYTES);
        scanner_advance(scanner, next, 1);
        /* A matrix of 32-bit extents has them in the two halves. */
        if (count == 0 || (count > nbytes && (count >> 32) * (uint32_t)count > nbytes) ||
            scanner->nsteps > (uint64_t)BASE_STEPS * 2 + STEPS_PER_BYTE * next)
            continue;
        struct text name =
            next >= start + ID_NBYTES ? claims_class_name(scanner, next) : text_of("");
        struct claim claim = name.nbytes > 0
                                 ? claim_make(CLAIM_CLASS, next - ID_NBYTES,
                                              ID_NBYTES + COUNT_NBYTES, name.nbytes, 1, 0)
                                 : claim_counted(scanner, next, 0);
        if (claim.kind != CLAIM_NONE)
            return claim;
    }
    return (struct claim){.start = end, .end = end};
}
