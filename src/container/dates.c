/* NumPy's dates: a count of units since 1970, in the Gregorian calendar without leap seconds. */
#include "container/container.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#define MAX_MULTIPLE 1000000000
#define SECONDS_PER_DAY 86400
/* The calendar repeats every era of 400 years. Years start in March, so leap days come last. */
#define DAYS_PER_ERA 146097
#define DAYS_TO_1970 719468

__extension__ typedef __int128 wide;

enum {
    YEAR,
    MONTH,
    DAY,
    HOUR,
    MINUTE,
    SECOND,
    NPARTS
};

struct unit {
    const char *name;
    int last_part;     /* that is printed */
    uint8_t ndecimals; /* of the seconds */
    int64_t duration;  /* in months up to MONTH, and otherwise in seconds or their last decimal */
};

static bool find_unit(const char *text, struct unit *unit)
{
    static const struct unit units[] = {
        {"Y", YEAR, 0, 12},    {"M", MONTH, 0, 1},
        {"W", DAY, 0, 604800}, {"D", DAY, 0, SECONDS_PER_DAY},
        {"h", HOUR, 0, 3600},  {"m", MINUTE, 0, 60},
        {"s", SECOND, 0, 1},   {"ms", SECOND, 3, 1},
        {"us", SECOND, 6, 1},  {"ns", SECOND, 9, 1},
        {"ps", SECOND, 12, 1}, {"fs", SECOND, 15, 1},
        {"as", SECOND, 18, 1},
    };
    char *name = NULL;
    long multiple = text ? strtol(text, &name, 10) : 0;

    if (name == text)
        multiple = 1;
    for (size_t i = 0; name && i < COUNT_OF(units); i++) {
        if (strcmp(name, units[i].name) == 0 && multiple > 0 && multiple <= MAX_MULTIPLE) {
            *unit = units[i];
            unit->duration *= multiple;
            return true;
        }
    }
    return false;
}

/* Divides *number, rounding down, and returns the remainder. */
static int64_t take(wide *number, int64_t divisor)
{
    int64_t remainder = (int64_t)((*number % divisor + divisor) % divisor);

    *number = (*number - remainder) / divisor;
    return remainder;
}

static int64_t ticks_per_second(const struct unit *unit)
{
    int64_t ticks = 1;

    for (int i = 0; i < unit->ndecimals; i++)
        ticks *= 10;
    return ticks;
}

/* Returns the month, counted from January of the year 0. */
static wide split_days(wide days, long long *day_of_month)
{
    wide era = days + DAYS_TO_1970;
    int64_t day = take(&era, DAYS_PER_ERA);
    int64_t year = (day - day / 1460 + day / 36524 - day / 146096) / 365;

    day -= 365 * year + year / 4 - year / 100;
    int64_t month = (5 * day + 2) / 153;
    *day_of_month = day - (153 * month + 2) / 5 + 1;
    return (era * 400 + year) * 12 + month + 2;
}

static wide join_days(wide months, long long day_of_month)
{
    wide era = months - 2;
    int64_t month = take(&era, 12);
    int64_t year = take(&era, 400);

    return era * DAYS_PER_ERA + 365 * (wide)year + year / 4 - year / 100 + (153 * month + 2) / 5 +
           day_of_month - 1 - DAYS_TO_1970;
}

bool date_format(int64_t count, const char *unit_name, char text[DATE_MAX_NBYTES])
{
    long long parts[NPARTS] = {0};
    long long fraction = 0;
    struct unit unit;

    if (count == NOT_A_TIME)
        return snprintf(text, DATE_MAX_NBYTES, "NaT") > 0;
    if (!find_unit(unit_name, &unit))
        return false;
    wide time = (wide)count * unit.duration;
    if (unit.last_part > MONTH) {
        fraction = take(&time, ticks_per_second(&unit));
        parts[SECOND] = take(&time, 60);
        parts[MINUTE] = take(&time, 60);
        parts[HOUR] = take(&time, 24);
    }
    time = unit.last_part > MONTH ? split_days(time, &parts[DAY]) : time + (wide)1970 * 12;
    parts[MONTH] = take(&time, 12) + 1;
    text += sprintf(text, "%04lld", (long long)time);
    for (int part = MONTH; part <= unit.last_part; part++)
        text += sprintf(text, "%c%02d", " --T::"[part], (int)parts[part]);
    if (unit.ndecimals > 0)
        sprintf(text, ".%0*lld", unit.ndecimals, fraction);
    return time == (long long)time;
}

bool date_parse(struct text text, const char *unit_name, int64_t *count)
{
    char spelling[DATE_MAX_NBYTES] = "";
    long long parts[NPARTS + 1] = {0, 1, 1}; /* the fraction is last */
    char *next = spelling;
    struct unit unit;

    *count = NOT_A_TIME;
    if (text_equals(text, "NaT"))
        return true;
    if (text.nbytes >= sizeof spelling || !find_unit(unit_name, &unit))
        return false;
    memcpy(spelling, text.bytes, text.nbytes);
    for (size_t part = 0; part <= NPARTS && *next; part++)
        parts[part] = strtoll(next + (part > 0), &next, 10);

    wide time = (wide)parts[YEAR] * 12 + parts[MONTH] - 1;
    if (unit.last_part <= MONTH) {
        time -= (wide)1970 * 12;
    } else {
        time = ((join_days(time, parts[DAY]) * 24 + parts[HOUR]) * 60 + parts[MINUTE]) * 60 +
               parts[SECOND];
        if (unit.ndecimals > 0 && time != (int64_t)time)
            return false;
        time = time * ticks_per_second(&unit) + parts[NPARTS];
    }
    *count = (int64_t)(time / unit.duration);
    return date_format(*count, unit_name, spelling) && text_equals(text, spelling);
}

static int64_t greatest_divisor(int64_t left, int64_t right)
{
    return right == 0 ? left : greatest_divisor(right, left % right);
}

bool date_find_ratio(const char *from_name, const char *to_name, int64_t *multiplier,
                     int64_t *divisor)
{
    struct unit from;
    struct unit to;

    if (!find_unit(from_name, &from) || !find_unit(to_name, &to) ||
        (from.last_part > MONTH) != (to.last_part > MONTH))
        return false;
    int64_t common = greatest_divisor(from.duration, to.duration);
    int64_t ticks = MIN(ticks_per_second(&from), ticks_per_second(&to));
    return !__builtin_mul_overflow(from.duration / common, ticks_per_second(&to) / ticks,
                                   multiplier) &&
           !__builtin_mul_overflow(to.duration / common, ticks_per_second(&from) / ticks, divisor);
}
