/*
 * An example plugin, with an encoding and a schema for a series of measurements:
 *
 *     #series kelvin            {"unit": "kelvin", "samples": [273.15, 274.5]}
 *     273.15
 *     274.5
 *
 * The encoding turns the left into the right and back. The schema knows that no temperature is
 * below absolute zero, whichever format holds the series. Build it with
 *
 *     cc -shared -fPIC $(pkg-config --cflags sercat) -o series.so series.c
 */
#include <sercat/plugin.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BANNER "#series "
#define BANNER_NBYTES (sizeof BANNER - 1)
#define MAX_NUMBER_NBYTES 64
#define MAX_EXACT_INTEGER (INT64_C(1) << 53)

/* ---- The encoding ---- */

static int encoding_bid(const sercat_input *input)
{
    size_t nbytes;
    const uint8_t *bytes = sercat_input_bytes(input, &nbytes);

    return bytes && nbytes >= BANNER_NBYTES && memcmp(bytes, BANNER, BANNER_NBYTES) == 0
               ? SERCAT_BID_CERTAIN
               : SERCAT_BID_NO;
}

/* Returns the length of the line at *next without its ending, and moves past it. */
static size_t take_line(const char **next, const char *end)
{
    const char *line = *next;
    const char *newline = memchr(line, '\n', (size_t)(end - line));
    size_t nbytes = (size_t)((newline ? newline : end) - line);

    *next = newline ? newline + 1 : end;
    return nbytes > 0 && line[nbytes - 1] == '\r' ? nbytes - 1 : nbytes;
}

static bool read_sample(sercat_context *context, const char *line, size_t nbytes,
                        sercat_builder *builder)
{
    char text[MAX_NUMBER_NBYTES] = ""; /* no NUL follows the input */
    char *end;

    memcpy(text, line, nbytes < sizeof text ? nbytes : 0);
    sercat_add_float(builder, strtod(text, &end));
    return (size_t)(end - text) == nbytes ||
           sercat_report(context, SERCAT_INVALID, line, NULL, "a sample must be a number");
}

static sercat_node *read_series(sercat_context *context, const sercat_input *input)
{
    size_t nbytes;
    const char *start = (const char *)sercat_input_bytes(input, &nbytes);
    sercat_builder *builder = sercat_builder_new(context);

    /* --from can bring any input here. */
    if (encoding_bid(input) == SERCAT_BID_NO) {
        sercat_report(context, SERCAT_INVALID, start, NULL, "a series begins with \"" BANNER "\"");
        return NULL;
    }

    const char *end = start + nbytes;
    const char *next = start + BANNER_NBYTES;
    sercat_begin_record(builder);
    sercat_set_name(builder, "unit", strlen("unit"));
    sercat_add_string(builder, start + BANNER_NBYTES, take_line(&next, end));
    sercat_set_name(builder, "samples", strlen("samples"));
    sercat_begin_list(builder);
    while (next < end) {
        const char *line = next;

        nbytes = take_line(&next, end);
        if (nbytes > 0 && !read_sample(context, line, nbytes, builder))
            return NULL;
    }
    sercat_end(builder);
    sercat_end(builder);
    return sercat_builder_finish(builder);
}

/* A larger integer would change on its way to a double. */
static bool is_sample(const sercat_child *child, void *unused)
{
    int64_t integer;

    (void)unused;
    if (sercat_get_integer(child->node, &integer))
        return integer >= -MAX_EXACT_INTEGER && integer <= MAX_EXACT_INTEGER;
    return sercat_kind_of(child->node) == SERCAT_FLOAT;
}

static bool is_series_member(const sercat_child *member, void *unused)
{
    if (member->index == 0)
        return strcmp(member->name, "unit") == 0 && sercat_kind_of(member->node) == SERCAT_STRING;
    return strcmp(member->name, "samples") == 0 && sercat_kind_of(member->node) == SERCAT_LIST &&
           sercat_each(member->node, is_sample, unused);
}

static bool is_series(const sercat_node *tree)
{
    return sercat_kind_of(tree) == SERCAT_RECORD && sercat_count(tree) == 2 &&
           sercat_each(tree, is_series_member, NULL);
}

static bool write_sample(const sercat_child *sample, void *output)
{
    char line[MAX_NUMBER_NBYTES];
    double value = 0;

    sercat_get_float(sample->node, &value);
    sercat_write(output, line, (size_t)snprintf(line, sizeof line, "%.17g\n", value));
    return true;
}

static bool write_series(sercat_context *context, const sercat_node *tree, sercat_output *output)
{
    size_t nbytes;
    const char *unit = sercat_get_string(sercat_member(context, tree, "unit"), &nbytes);

    if (!is_series(tree) || memchr(unit, '\n', nbytes)) {
        return sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                             "a series holds only a unit, on one line, and its samples");
    }
    sercat_write(output, BANNER, BANNER_NBYTES);
    sercat_write(output, unit, nbytes);
    sercat_write(output, "\n", 1);
    return sercat_each(sercat_member(context, tree, "samples"), write_sample, output);
}

static const void *series_encoding(void)
{
    static const sercat_encoding encoding = {
        .description = "a unit, then one measurement a line",
        .extensions = ".series",
        .model = SERCAT_MODEL_VIEW,
        .flags = SERCAT_TEXT,
        .bid = encoding_bid,
        .read = read_series,
        .write = write_series,
    };

    return &encoding;
}

/* ---- The schema ---- */

struct check {
    sercat_context *context;
    bool ok;
};

static int schema_bid(const sercat_node *stored)
{
    return is_series(stored) ? SERCAT_BID_LIKELY : SERCAT_BID_NO;
}

static bool check_temperature(const sercat_child *sample, void *state)
{
    struct check *check = state;
    char path[MAX_NUMBER_NBYTES];
    double value;

    if (sercat_get_float(sample->node, &value) && value < 0) {
        snprintf(path, sizeof path, ".samples[%" PRIu64 "]", sample->index);
        check->ok = sercat_report(check->context, SERCAT_INVALID, NULL, path,
                                  "%g kelvin is below absolute zero", value);
    }
    /* validate wants every fault. */
    return check->ok || sercat_option(check->context, SERCAT_OPTION_VALIDATING);
}

static sercat_node *check_series(sercat_context *context, sercat_node *stored)
{
    struct check check = {context, true};
    size_t nbytes;
    const char *unit = sercat_get_string(sercat_member(context, stored, "unit"), &nbytes);

    if (nbytes == strlen("kelvin") && memcmp(unit, "kelvin", nbytes) == 0)
        sercat_each(sercat_member(context, stored, "samples"), check_temperature, &check);
    return check.ok ? stored : NULL;
}

static const void *series_schema(void)
{
    static const sercat_schema schema = {
        .description = "measurements that are possible in their unit",
        .bid = schema_bid,
        .check = check_series,
    };

    return &schema;
}

SERCAT_BEGIN_MANIFEST("Series of measurements")
SERCAT_EXPORT("series", SERCAT_ENCODING, series_encoding)
SERCAT_EXPORT("series", SERCAT_SCHEMA, series_schema)
SERCAT_END_MANIFEST
