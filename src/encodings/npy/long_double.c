/*
 * Telling the long doubles of x86 from those of ARM and POWER, which NumPy all calls "f16".
 *
 * On x86 a number is the first ten bytes, and the other six are whatever was in memory. ARM uses
 * all sixteen for an IEEE float, and POWER for two doubles. Only the values can tell which it is.
 */
#include "sercat/container.h"

#include <string.h>

#define EXPONENT_MASK 0x7FFF
#define EXPONENT_BIAS 16383
#define DOUBLE_EXPONENT_BIAS 1023
/* Hardly any number is outside the range of a double, or any double this far from 1. */
#define USUAL_EXPONENTS 1100
#define USUAL_DOUBLE_EXPONENTS 200
/* Bytes of another layout pass for a usual number of x86 by chance, once in thirty times. */
#define CONVINCING_NITEMS 3

struct evidence {
    size_t nitems; /* that are not all zeros */
    size_t ninvalid;
    size_t nusual;
    size_t nusual_on_arm;
    size_t nusual_on_power;
};

static bool is_near(unsigned exponent, unsigned bias, unsigned distance)
{
    return exponent > bias - distance && exponent < bias + distance;
}

static void weigh_number(struct evidence *evidence, const char *item)
{
    uint64_t words[2];

    memcpy(words, item, sizeof words);
    unsigned exponent = words[1] & EXPONENT_MASK;
    unsigned arm_exponent = words[1] >> 48 & EXPONENT_MASK;
    unsigned power_exponent = (unsigned)(words[0] << 1 >> 53);
    bool has_integer_bit = words[0] >> 63;

    evidence->nitems += (words[0] | words[1]) != 0;
    evidence->ninvalid += has_integer_bit != (exponent != 0);
    evidence->nusual += is_near(exponent, EXPONENT_BIAS, USUAL_EXPONENTS);
    evidence->nusual_on_arm +=
        is_near(arm_exponent, EXPONENT_BIAS, USUAL_EXPONENTS) || arm_exponent == EXPONENT_MASK;
    evidence->nusual_on_power +=
        exponent == 0 && is_near(power_exponent, DOUBLE_EXPONENT_BIAS, USUAL_DOUBLE_EXPONENTS);
}

static bool is_long_double(const sercat_element *element)
{
    return element->type == SERCAT_TYPE_LONGDOUBLE;
}

static void weigh_items(struct evidence *evidence, const sercat_element *element, const char *item,
                        size_t nitems)
{
    for (; nitems > 0; nitems--, item += element->nbytes) {
        if (is_long_double(element))
            weigh_number(evidence, item);
        for (size_t i = 0; i < element->nfields; i++)
            weigh_items(evidence, element->fields[i].element, item + element->fields[i].offset, 1);
    }
}

bool sercat_check_long_doubles(sercat_context *context, const sercat_element *element,
                               const void *items, size_t nitems)
{
    struct evidence evidence = {0};

    if (sercat_element_any(element, is_long_double))
        weigh_items(&evidence, element, items, nitems);
    size_t nrivals = evidence.nusual_on_arm > evidence.nusual_on_power ? evidence.nusual_on_arm
                                                                       : evidence.nusual_on_power;
    bool has_rival = 2 * nrivals > evidence.nitems;

    if (evidence.ninvalid == 0 && (!has_rival || evidence.nusual >= CONVINCING_NITEMS))
        return true;
    return sercat_report(
        context, SERCAT_UNSUPPORTED, NULL, NULL,
        "these long doubles %s the 80-bit numbers of x86; sercat cannot read the 128-bit ones of ARM or POWER, so save them as float64",
        evidence.ninvalid > 0 ? "are not" : "may not be");
}
