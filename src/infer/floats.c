/* Telling floats from other bytes, and finding those that have no count. */
#include "infer/claims.h"

#include <sys/param.h>

/* An odd value is forgiven for so many ordinary ones before it, of which so many are remembered. */
#define ODD_COST 8
#define MAX_CREDIT 64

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

    return low != 0 && (low >> 24 == 0 || float_is_ordinary(low, sizeof(float)));
}

/* A double may be two float32, and a float32 the upper half of a double such as 0.5. */
static bool suggests_other_width(const struct scanner *scanner, size_t offset, size_t width,
                                 size_t index)
{
    if (width == sizeof(double))
        return may_be_two_values(scanner_load(scanner, offset, width));
    if (scanner->is_big_endian)
        return index % 2 == 0 && scanner_load(scanner, offset + width, width) == 0;
    return index % 2 == 1 && scanner_load(scanner, offset - width, width) == 0;
}

struct float_run floats_scan(struct scanner *scanner, size_t start, size_t stride, size_t width,
                             size_t limit, size_t credit)
{
    struct float_run run = {0};
    int previous = 0;

    credit = MIN(credit, MAX_CREDIT);
    for (size_t i = 0; i < limit; i++, start += stride) {
        uint64_t bits = scanner_load(scanner, start, width);
        int exponent = float_exponent(bits, width);
        scanner->nsteps++;
        scanner_advance(scanner, start, stride);
        if (is_special(bits, width)) {
            run.nitems = i + 1;
            continue;
        }
        /* No float is this small, but an integer is. */
        if (bits >> 4 * width == 0 || start + width > scanner->bytes.nbytes)
            break;
        if (float_is_ordinary(bits, width) || (credit > 0 && abs(exponent - previous) <= 8)) {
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
    int gain = -abs(float_exponent(bits, sizeof(double))) / 5 - 2;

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
    for (; start + width <= end && float_is_ordinary(scanner_load(scanner, start, width), width);
         start += width)
        gain += gain_of(scanner_load(scanner, start, width));
    return gain;
}

/* A few doubles are believed only among integers, and if one of them cannot be anything else. */
static bool are_doubles(const struct scanner *scanner, const struct claim *claim)
{
    size_t nhalves = 0;

    for (size_t next = claim->start; next < claim->end; next += sizeof(double))
        nhalves += may_be_two_values(scanner_load(scanner, next, sizeof(double)));
    return nhalves <= claim->nitems * 3 / 4 &&
           (claim->nitems >= MIN_SURE_DOUBLES ||
            is_among_integers(scanner, claim->start, claim->end));
}

/* The ordinary floats in a row at start, up to MIN_SURE_FLOATS of them. */
static struct claim begin_run(const struct scanner *scanner, size_t start, size_t end, size_t width)
{
    size_t next = start;

    end = MIN(end, start + MIN_SURE_FLOATS * width);
    while (next + width <= end && float_is_ordinary(scanner_load(scanner, next, width), width))
        next += width;
    return claim_make(CLAIM_FLOATS, start, 0, (next - start) / width, width, width);
}

/* Only a long run is taken to go on past zeros. */
static struct claim finish_run(struct scanner *scanner, struct claim run, size_t end)
{
    size_t width = run.number_nbytes;

    if (run.nitems == MIN_SURE_FLOATS)
        run.nitems = floats_scan(scanner, run.start, width, width, (end - run.start) / width, 0)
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
