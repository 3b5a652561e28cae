/* Numbers to and from text, exactly, whatever the locale. */
#ifndef SERCAT_BASE_NUMBER_H
#define SERCAT_BASE_NUMBER_H

#include "base/text.h"
#include "sercat/plugin.h"

/* Room that any number_format function may use, also past the end that it returns. */
#define NUMBER_MAX_NBYTES 48
#define LONG_DOUBLE_NBYTES 16
/* A double holds every integer up to this. */
#define NUMBER_MAX_SAFE_INTEGER (UINT64_C(1) << 53)

/* Each writer's way with floats. All give the shortest digits that read back the same. */
enum number_style {
    NUMBER_RAPIDJSON, /* 100.0  0.000001  1e-7   1e21   NaN  -Infinity */
    NUMBER_IOSTREAM,  /* 100    1e-06     1e-07  1e+21  nan  -inf */
    NUMBER_PYTHON     /* 100.0  1e-06     1e-07  1e+21  NaN  -Infinity */
};

/* Each returns the end of what it wrote. */
char *number_format_unsigned(char *text, uint64_t value);
char *number_format_double(char *text, double value, enum number_style style_name);
/* All 21 digits, as %.21Lg. */
char *number_format_long_double(char *text, long double value);

enum number_kind {
    NUMBER_NONE,    /* not a number */
    NUMBER_INTEGER, /* from -2^63 to 2^64 - 1; "-0" is a float */
    NUMBER_FLOAT,
    NUMBER_WIDE /* a longer integer, or more digits than a double has; real is the nearest */
};

struct number {
    enum number_kind kind;
    bool negative; /* of an integer */
    union {
        uint64_t magnitude;
        double real;
    };
};

/* Reads text that is wholly a number as JSON spells it, or nan, -nan, inf or -inf. */
struct number number_parse(struct text text);

/* These read text that is wholly a number as strtod spells it, in range, and not hexadecimal. */
bool number_parse_double(struct text text, double *value);
bool number_parse_long_double(struct text text, long double *value);
/* Reads "NaN", "Infinity" or "-Infinity", the plain view's strings for what JSON lacks. */
bool number_parse_nonfinite(struct text text, double *value);

/* Appends one spelling for all decimals of the same magnitude: "12e-1" for -0.120 and 1.2e-1. */
void number_normalise(struct text written, struct buffer *normal);

/*
 * Whether a value other than zero, rounded to as many digits as a number near it was written with,
 * gives those digits. The float32 nearest to 0.1 has the digits "0.1", but not "0.100000000000001".
 */
bool number_has_digits(double value, struct text written);

/* These two are for floats that are narrower than a double. Exact, and keeps the bits of a NaN. */
double number_decode_float(const struct sercat_float_format *format, uint32_t bits);
/* The nearest, ties to even. Too large a value becomes infinite, or else the largest there is. */
uint32_t number_encode_float(const struct sercat_float_format *format, double value);
/*
 * The same for adjacent float32 values whose number is a multiple of VECTOR_STEP_NITEMS. The format
 * has a sign and at most 16 bits. False if a value was too large.
 */
bool number_encode_singles(const struct sercat_float_format *format, const void *singles,
                           size_t nitems, uint16_t *encoded);

/* The x87 format, which files hold, whatever this machine's long double is. */
long double number_load_long_double(const void *bytes);
void number_store_long_double(void *bytes, long double value);

#endif
