#include "infer/claims.h"

#include "declaration/cereal.h"

#include <ctype.h>
#include <endian.h>
#include <stdlib.h>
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

/* An odd value is forgiven for so many ordinary ones before it, of which so many are remembered. */
#define ODD_COST 8
#define MAX_CREDIT 64

/* Counts are tried while no more steps than these have been taken, in all and for each byte. */
#define BASE_STEPS 1000000
#define STEPS_PER_BYTE 4

/* An unsigned integer of 4 or 8 bytes. Past the end, one that is neither a count nor a float. */
static inline uint64_t load(const struct scanner *scanner, size_t offset, size_t width)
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

/* ---- Floats ---- */

static inline int exponent_of(uint64_t bits, size_t width)
{
    return width == sizeof(float) ? (int)(bits >> 23 & 0xFF) - 127
                                  : (int)(bits >> 52 & 0x7FF) - 1023;
}

/* Of a size that measurements have. Random bytes pass 4% of the time as a double, 20% as a float.
 */
static inline bool is_ordinary(uint64_t bits, size_t width)
{
    int exponent = exponent_of(bits, width);

    return width == sizeof(float) ? exponent >= -30 && exponent <= 20 : abs(exponent) <= 40;
}

/* Zero, the largest number, infinity and the usual NaN, with either sign. */
static bool is_special(uint64_t bits, size_t width)
{
    uint64_t infinity = width == sizeof(float) ? 0x7F800000 : UINT64_C(0x7FF0000000000000);

    bits &= UINT64_MAX >> (65 - 8 * width);
    return bits == 0 || bits == infinity - 1 || bits == infinity ||
           bits == (infinity | infinity >> 1);
}

/* A double's exponent is also that of a float32 in its upper half, after another or an integer. */
static bool may_be_two_values(uint64_t bits)
{
    uint32_t low = (uint32_t)bits;

    return low != 0 && (low >> 24 == 0 || is_ordinary(low, sizeof(float)));
}

/* A double may be two float32, and a float32 the upper half of a double such as 0.5. */
static bool suggests_other_width(const struct scanner *scanner, size_t offset, size_t width,
                                 size_t index)
{
    if (width == sizeof(double))
        return may_be_two_values(load(scanner, offset, width));
    if (scanner->is_big_endian)
        return index % 2 == 0 && load(scanner, offset + width, width) == 0;
    return index % 2 == 1 && load(scanner, offset - width, width) == 0;
}

/* How far values go on that look like floats. */
struct float_run {
    size_t nitems;
    size_t nitems_to_last; /* up to the last that is not special */
    size_t nordinary;
    size_t nhalves;         /* of those, the ones that suggest the other width */
    size_t nleading_halves; /* those before any that does not */
};

static struct float_run scan_floats(struct scanner *scanner, size_t start, size_t stride,
                                    size_t width, size_t limit, size_t credit)
{
    struct float_run run = {0};
    int previous = 0;

    for (size_t i = 0; i < limit; i++, start += stride) {
        uint64_t bits = load(scanner, start, width);
        int exponent = exponent_of(bits, width);
        scanner->nsteps++;
        scanner_advance(scanner, start, stride);
        if (is_special(bits, width)) {
            run.nitems = i + 1;
            continue;
        }
        /* No float is this small, but an integer is. */
        if (bits >> 4 * width == 0 || start + width > scanner->bytes.nbytes)
            break;
        if (is_ordinary(bits, width) || (credit > 0 && abs(exponent - previous) <= 8)) {
            credit += credit < MAX_CREDIT;
            run.nitems = run.nitems_to_last = i + 1;
            run.nordinary++;
            run.nhalves += suggests_other_width(scanner, start, width, i);
            run.nleading_halves += run.nhalves == i + 1;
        } else if (credit >= ODD_COST) {
            credit -= ODD_COST;
        } else {
            break;
        }
        previous = exponent;
    }
    return run;
}

/* A list of float32 read as doubles ends halfway. */
static bool has_right_width(const struct float_run *run, size_t count)
{
    return run->nhalves <= run->nordinary * 3 / 4 &&
           (run->nleading_halves < 2 || run->nleading_halves < count / 2);
}

/* ---- What begins with a count ---- */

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
    uint64_t count = load(scanner, offset, COUNT_NBYTES);
    size_t start = offset + COUNT_NBYTES;

    if (count > NODE_MAX_LENGTH || start + count > scanner->bytes.nbytes)
        return text_of("");
    struct text text = {scanner->bytes.bytes + start, (size_t)count};
    return is_text(text) ? text : text_of("");
}

struct text claims_class_name(const struct scanner *scanner, size_t offset)
{
    uint64_t id = offset < ID_NBYTES ? 0 : load(scanner, offset - ID_NBYTES, ID_NBYTES);

    if (id <= CEREAL_NEW_ID || id > CEREAL_NEW_ID + MAX_CLASSES)
        return text_of("");
    struct text name = load_string(scanner, offset);
    /* An object whose first member is a string also follows a new id, but no id follows that. */
    uint64_t next = load(scanner, offset + COUNT_NBYTES + name.nbytes, ID_NBYTES);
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
    return !is_ordinary(load(scanner, start, sizeof(double)), sizeof(double)) &&
           (nletters >= MIN(text.nbytes, sizeof(float)) ||
            !is_ordinary(load(scanner, start, sizeof(float)), sizeof(float)));
}

static struct claim make_claim(enum claim_kind kind, size_t start, size_t head_nbytes,
                               size_t nitems, size_t item_nbytes, size_t number_nbytes)
{
    return (struct claim){kind,   start,       start + head_nbytes + nitems * item_nbytes,
                          nitems, item_nbytes, number_nbytes,
                          0};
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
    struct float_run run =
        scan_floats(scanner, start, width, width, limit + (is_sure ? 0 : MAX_TRAILING_FLOATS + 1),
                    MIN(count / 4, MAX_CREDIT));
    if (run.nitems < count || run.nordinary < (is_sure ? 1 : 3) ||
        (!has_right_width(&run, count) && (!is_sure || run.nordinary >= 4)))
        return 0;
    if (run.nitems_to_last <= count + (count >= MIN_LONG_LIST ? MAX_TRAILING_FLOATS : 0))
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
            return make_claim(kind, start, head_nbytes, count, item_nbytes, width);
    }
    return (struct claim){0};
}

static struct claim claim_matrix(struct scanner *scanner, size_t start, size_t width)
{
    uint64_t nrows = load(scanner, start, width);
    uint64_t ncolumns = load(scanner, start + width, width);
    uint64_t state = load(scanner, start + 2 * width, width);
    struct claim claim = {0};
    uint64_t count;

    if (__builtin_mul_overflow(nrows, ncolumns, &count) || count == 0 ||
        count > scanner->bytes.nbytes)
        return claim;
    if (width == COUNT_NBYTES &&
        (state == 0 || (state == 1 && ncolumns == 1) || (state == 2 && nrows == 1)))
        claim = claim_floats(scanner, CLAIM_ARMADILLO, start, 3 * width, count);
    /* What passes for a first item of 0.0 may be the state of a matrix that begins later. */
    if (claim.kind != CLAIM_NONE && load(scanner, start + 3 * width, width) == 0 &&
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
    struct float_run run = scan_floats(scanner, start, stride, width, count, 0);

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
        if (abs(exponent_of(load(scanner, first + offset, width), width)) > 8)
            continue;
        for (size_t nbytes = offset + width + (offset == 0); nbytes <= max_nbytes; nbytes++)
            if (is_column(scanner, first + offset, nbytes, width, count) &&
                !is_ordinary(load(scanner, first + offset + count * nbytes, width), width))
                return make_claim(CLAIM_RECORDS, start, COUNT_NBYTES, count, nbytes, 0);
        break;
    }
    return (struct claim){0};
}

static struct claim claim_counted(struct scanner *scanner, size_t start, size_t nchained);

/* Small integers show nothing of their end, so the end of the file or another claim must be there.
 */
static struct claim claim_integers(struct scanner *scanner, size_t start, size_t count,
                                   size_t nchained)
{
    for (size_t width = sizeof(int64_t); width >= sizeof(int32_t); width /= 2) {
        struct claim claim = make_claim(CLAIM_INTEGERS, start, COUNT_NBYTES, count, width, width);
        uint64_t half = UINT64_C(1) << (width == sizeof(int64_t) ? 32 : 24);
        uint64_t mask = UINT64_MAX >> (64 - 8 * width);
        size_t nzeros = 0;
        size_t next = start + COUNT_NBYTES;
        if (claim.end > scanner->bytes.nbytes)
            continue;
        for (; next < claim.end && ((load(scanner, next, width) + half) & mask) < 2 * half;
             next += width) {
            nzeros += load(scanner, next, width) == 0;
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
    uint64_t count = load(scanner, start, COUNT_NBYTES);

    if (count > scanner->bytes.nbytes)
        return claim_matrix(scanner, start, sizeof(uint32_t));
    if (count == 0)
        return (struct claim){0};
    struct text text = load_string(scanner, start);
    if (is_likely_string(scanner, start + COUNT_NBYTES, text))
        return make_claim(CLAIM_STRING, start, COUNT_NBYTES, text.nbytes, 1, 0);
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
        uint64_t count = load(scanner, next, COUNT_NBYTES);
        scanner_advance(scanner, next, 1);
        /* A matrix of 32-bit extents has them in the two halves. */
        if (count == 0 || (count > nbytes && (count >> 32) * (uint32_t)count > nbytes) ||
            scanner->nsteps > (uint64_t)BASE_STEPS * 2 + STEPS_PER_BYTE * next)
            continue;
        struct text name =
            next >= start + ID_NBYTES ? claims_class_name(scanner, next) : text_of("");
        struct claim claim = name.nbytes > 0
                                 ? make_claim(CLAIM_CLASS, next - ID_NBYTES,
                                              ID_NBYTES + COUNT_NBYTES, name.nbytes, 1, 0)
                                 : claim_counted(scanner, next, 0);
        if (claim.kind != CLAIM_NONE)
            return claim;
    }
    return (struct claim){.start = end, .end = end};
}

/* ---- Floats without a count ---- */

/* Fewer floats in a row than these can be found in random bytes. */
#define MIN_SURE_DOUBLES 6
#define MIN_SURE_FLOATS 16
#define MIN_GAIN 7

/*
 * About how many bits a double saves against bytes, of which a zero takes 1 and another 9. That
 * prefers the right start to one in the zeros before it, where the mantissa would seem short.
 */
static int gain_of(uint64_t bits)
{
    int nbits = 52 - __builtin_ctzll(bits | UINT64_C(1) << 52);
    int gain = -abs(exponent_of(bits, sizeof(double))) / 5 - 2;

    /* 2.0 has the same bytes as the integer 64 after some zeros. */
    if (bits << 8 == 0)
        return 0;
    /* A short mantissa is a round number's, and one of 23 bits a widened float32's. */
    gain -= nbits <= 4 ? 2 * nbits : MIN(nbits * 4 / 3, nbits <= 23 ? 26 : 49);
    for (; bits != 0; bits >>= 8)
        gain += bits & 0xFF ? 8 : 0;
    return gain;
}

/* Whether there are three zero bytes in a row nearby, as there are wherever a file has integers. */
static bool is_among_integers(const struct scanner *scanner, size_t start, size_t end)
{
    start -= MIN(start, sizeof(double));
    end = MIN(end + sizeof(double), scanner->bytes.nbytes);
    return memmem(scanner->bytes.bytes + start, end - start, "\0\0\0", 3) != NULL;
}

/* What speaks for doubles from start on, judging by the first few. */
static int judge_doubles(const struct scanner *scanner, size_t start, size_t end)
{
    const size_t width = sizeof(double);
    int gain = 0;

    end = MIN(end, start + MIN_SURE_DOUBLES * width);
    for (; start + width <= end && is_ordinary(load(scanner, start, width), width); start += width)
        gain += gain_of(load(scanner, start, width));
    return gain;
}

/* A few doubles are believed only among integers, and if one of them cannot be anything else. */
static bool are_doubles(const struct scanner *scanner, const struct claim *claim)
{
    size_t nhalves = 0;

    for (size_t next = claim->start; next < claim->end; next += sizeof(double))
        nhalves += may_be_two_values(load(scanner, next, sizeof(double)));
    return nhalves <= claim->nitems * 3 / 4 &&
           (claim->nitems >= MIN_SURE_DOUBLES ||
            is_among_integers(scanner, claim->start, claim->end));
}

/* The ordinary floats in a row at start, up to MIN_SURE_FLOATS of them. */
static struct claim begin_run(const struct scanner *scanner, size_t start, size_t end, size_t width)
{
    size_t next = start;

    end = MIN(end, start + MIN_SURE_FLOATS * width);
    while (next + width <= end && is_ordinary(load(scanner, next, width), width))
        next += width;
    return make_claim(CLAIM_FLOATS, start, 0, (next - start) / width, width, width);
}

/* Only a long run is taken to go on past zeros. */
static struct claim finish_run(struct scanner *scanner, struct claim run, size_t end)
{
    size_t width = run.number_nbytes;

    if (run.nitems == MIN_SURE_FLOATS)
        run.nitems = scan_floats(scanner, run.start, width, width, (end - run.start) / width, 0)
                         .nitems_to_last;
    run.end = run.start + run.nitems * width;
    return run;
}

struct claim claims_find_floats(struct scanner *scanner, size_t start, size_t end)
{
    /* No double begins inside others that were only too doubtful to claim. */
    size_t doubtful_end = 0;

    for (; start + sizeof(double) <= end; start++) {
        scanner_advance(scanner, start, 1);
        struct claim run = begin_run(scanner, start, end, sizeof(float));
        if (run.nitems == MIN_SURE_FLOATS)
            return finish_run(scanner, run, end);
        int best = start < doubtful_end ? 0 : judge_doubles(scanner, start, end);
        size_t best_start = start;
        if (best < MIN_GAIN)
            continue;
        for (size_t next = start + 1; next < start + sizeof(double); next++) {
            int gain = judge_doubles(scanner, next, end);
            best_start = gain > best ? next : best_start;
            best = MAX(gain, best);
        }
        run = begin_run(scanner, best_start, end, sizeof(double));
        if (are_doubles(scanner, &run))
            return finish_run(scanner, run, end);
        doubtful_end = run.end;
    }
    return (struct claim){.start = end, .end = end};
}
