/* What the arguments of options mean, and what holds when they are not given. */
#include "base/number.h"
#include "base/system.h"
#include "cli/command.h"
#include "cli/terminal.h"
#include "pipeline/edits.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/param.h>
#include <unistd.h>

#define MAX_THREADS 256
#define MAX_COMPRESSION 9

static bool refuse(const struct options *options, enum option_id option, const char *expected)
{
    struct text name = options_name(options->command, option);

    return terminal_message("%.*s takes %s, not '%s'", (int)name.nbytes, name.bytes, expected,
                            options->given[option]);
}

static bool parse_count(struct text text, uint64_t least, uint64_t most, uint64_t *count)
{
    struct number number = number_parse(text);

    if (number.kind != NUMBER_INTEGER || number.negative || number.magnitude < least ||
        number.magnitude > most)
        return false;
    *count = number.magnitude;
    return true;
}

/* As in GNU's tools, K and KiB are 1024 and KB is 1000. Returns 0 for an unknown unit. */
static uint64_t parse_unit(const char *unit)
{
    static const char letters[] = "KMGT";
    uint64_t nbytes = 1;

    if (!*unit)
        return 1;
    const char *letter = strchr(letters, toupper((uint8_t)*unit));
    bool is_decimal = strcasecmp(unit + 1, "B") == 0;
    if (!letter || (unit[1] && !is_decimal && strcasecmp(unit + 1, "iB") != 0))
        return 0;
    for (const char *each = letters; each <= letter; each++)
        nbytes *= is_decimal ? 1000 : 1024;
    return nbytes;
}

/* Leaves *nbytes as it is if the option is not given. */
static bool read_size(const struct options *options, enum option_id option, uint64_t *nbytes)
{
    const char *argument = options->given[option];

    if (!argument)
        return true;
    struct text digits = {argument, strspn(argument, "0123456789")};
    uint64_t unit = parse_unit(argument + digits.nbytes);
    if (unit == 0 || !parse_count(digits, 1, UINT64_MAX / unit, nbytes))
        return refuse(options, option, "a number of bytes, perhaps with K, M, G or T");
    *nbytes *= unit;
    return true;
}

/* Leaves *count as it is if the option is not given. */
static bool read_count(const struct options *options, enum option_id option, uint64_t least,
                       uint64_t most, const char *expected, uint64_t *count)
{
    const char *argument = options->given[option];

    return !argument || parse_count(text_of(argument), least, most, count) ||
           refuse(options, option, expected);
}

static bool read_counts(struct options *options)
{
    uint64_t threads = MIN(system_count_cores(), MAX_THREADS);
    uint64_t level = 0;

    options->top = UINT64_MAX;
    bool ok =
        read_count(options, OPTION_THREADS, 1, MAX_THREADS, "a number from 1 to 256", &threads) &&
        read_count(options, OPTION_COMPRESS, 0, MAX_COMPRESSION, "a level from 0 to 9", &level) &&
        read_count(options, OPTION_TOP, 0, UINT64_MAX, "a number of lines", &options->top);
    options->settings.threads = (unsigned)threads;
    options->settings.compress = options->given[OPTION_COMPRESS] ? (int)level : -1;
    return ok;
}

static bool read_tolerance(const struct options *options, enum option_id option, double *tolerance)
{
    const char *argument = options->given[option];

    if (!argument || (number_parse_double(text_of(argument), tolerance) && isfinite(*tolerance) &&
                      *tolerance >= 0))
        return true;
    return refuse(options, option, "a number that is not negative, such as 1e-6");
}

static bool is_given_as(const struct options *options, enum option_id option, const char *word)
{
    return options->given[option] && strcmp(options->given[option], word) == 0;
}

static bool read_choices(struct options *options)
{
    if (is_given_as(options, OPTION_DUPLICATES, "sum"))
        options->settings.duplicates = DUPLICATES_SUM;
    else if (is_given_as(options, OPTION_DUPLICATES, "last"))
        options->settings.duplicates = DUPLICATES_LAST;
    else if (options->given[OPTION_DUPLICATES])
        return refuse(options, OPTION_DUPLICATES, "sum or last");
    if (is_given_as(options, OPTION_SORT, "abs"))
        options->order = ORDER_ABSOLUTE;
    else if (is_given_as(options, OPTION_SORT, "relative"))
        options->order = ORDER_RELATIVE;
    else if (options->given[OPTION_SORT])
        return refuse(options, OPTION_SORT, "abs or relative");
    return true;
}

static bool read_dtype(struct options *options)
{
    const char *name = options->given[OPTION_DTYPE];

    options->dtype = name ? dtype_named(name) : SERCAT_TYPE_NONE;
    return !name || options->dtype != SERCAT_TYPE_NONE ||
           refuse(options, OPTION_DTYPE,
                  "float64, float32, float16, bfloat16, or a float8 such as float8_e4m3fn");
}

bool settings_is_colour_choice(const char *word)
{
    return strcmp(word, "always") == 0 || strcmp(word, "never") == 0 || strcmp(word, "auto") == 0;
}

static bool terminal_wants_colour(void)
{
    const char *no_colour = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");

    return isatty(STDOUT_FILENO) && !(no_colour && *no_colour) &&
           !(terminal && strcmp(terminal, "dumb") == 0);
}

static bool read_colour(const struct options *options, bool *colour)
{
    const char *choice = options->given[OPTION_COLOR] ? options->given[OPTION_COLOR] : "auto";

    if (!settings_is_colour_choice(choice))
        return refuse(options, OPTION_COLOR, "always, never or auto");
    *colour = strcmp(choice, "auto") == 0 ? terminal_wants_colour() : strcmp(choice, "always") == 0;
    return true;
}

bool settings_from_options(struct options *options)
{
    struct settings *settings = &options->settings;

    settings->lossy = options->given[OPTION_LOSSY] != NULL;
    settings->compact = options->given[OPTION_COMPACT] != NULL;
    settings->quote_big = options->given[OPTION_QUOTE_BIG] != NULL;
    settings->max_size = system_memory_limit() / 4 * 3;
    return read_size(options, OPTION_MAX_SIZE, &settings->max_size) &&
           read_size(options, OPTION_SHARD_SIZE, &settings->shard_size) && read_choices(options) &&
           read_counts(options) && read_colour(options, &settings->colour) &&
           read_tolerance(options, OPTION_NORM_RTOL, &options->norm_rtol) && read_dtype(options) &&
           read_tolerance(options, OPTION_RTOL, &options->rtol) &&
           read_tolerance(options, OPTION_ATOL, &options->atol);
}
