/* What comes before the entries: the banner, comments and the size. */
#include "encodings/mtx/mtx.h"

#include "base/memory.h"
#include "encodings/mtx/scan.h"
#include "io/output.h"

#include <inttypes.h>
#include <strings.h>

#define BANNER "MatrixMarket"
#define MAX_QUOTED_NBYTES 40

static const char *const objects[] = {"matrix", "vector"};
static const char *const layouts[] = {"coordinate", "array"};
static const char *const fields[] = {
    [MTX_REAL] = "real",       [MTX_INTEGER] = "integer",           [MTX_COMPLEX] = "complex",
    [MTX_PATTERN] = "pattern", [MTX_UNSIGNED] = "unsigned-integer",
};
static const char *const symmetries[] = {
    [SYMMETRY_NONE] = "general",
    [SYMMETRY_SYMMETRIC] = "symmetric",
    [SYMMETRY_HERMITIAN] = "hermitian",
    [SYMMETRY_SKEW] = "skew-symmetric",
};

bool mtx_report_expected(sercat_context *context, struct text word, const char *what)
{
    struct buffer found = {0};

    if (word.nbytes > MAX_QUOTED_NBYTES)
        word.nbytes = MAX_QUOTED_NBYTES;
    if (word.nbytes > 0)
        buffer_append_quoted(&found, word);
    else
        buffer_append_string(&found, "the end of the line");
    return sercat_report(context, SERCAT_INVALID, word.bytes, NULL, "expected %s, found %s", what,
                         context_take(context, &found));
}

static bool is_word(struct text word, const char *wanted)
{
    return word.nbytes == strlen(wanted) && strncasecmp(word.bytes, wanted, word.nbytes) == 0;
}

static bool take_banner(struct text *text)
{
    *text = text_skip_byte_order_mark(*text);
    scan_skip_blanks(text);
    if (!text_take_prefix(text, "%%") && !text_take_prefix(text, "%"))
        return false;
    return is_word(scan_take_word(text), BANNER);
}

bool mtx_has_banner(struct text text)
{
    return take_banner(&text);
}

static bool take_choice(sercat_context *context, struct text *line, const char *const *choices,
                        size_t nchoices, size_t *choice)
{
    struct text word = scan_take_word(line);
    struct buffer expected = {0};

    for (*choice = 0; *choice < nchoices; ++*choice) {
        if (is_word(word, choices[*choice]))
            return true;
    }
    for (size_t i = 0; i < nchoices; i++)
        buffer_printf(&expected, "%s%s",
                      i == 0             ? ""
                      : i + 1 < nchoices ? ", "
                                         : " or ",
                      choices[i]);
    return mtx_report_expected(context, word, context_take(context, &expected));
}

static bool expect_end(sercat_context *context, struct text line)
{
    struct text rest = scan_take_rest(&line);

    return rest.nbytes == 0 || mtx_report_expected(context, rest, "the end of the line");
}

static bool take_field(sercat_context *context, struct text *line, size_t *field)
{
    struct text rest = *line;
    struct text word = scan_take_word(&rest);

    if (!is_word(word, "float") && !is_word(word, "double"))
        return take_choice(context, line, fields, COUNT_OF(fields), field);
    *line = rest;
    *field = MTX_REAL;
    return sercat_report(context, SERCAT_DEPARTURE, word.bytes, NULL,
                         "the standard name of this field is real");
}

static bool check_banner(sercat_context *context, struct mtx_header *header, const char *position)
{
    const char *fault = NULL;

    if (header->field == MTX_PATTERN && header->is_array)
        fault = "a pattern needs the coordinate layout";
    else if (header->field == MTX_PATTERN && header->symmetry == SYMMETRY_SKEW)
        fault = "a pattern cannot be skew-symmetric";
    else if (header->is_vector && header->symmetry != SYMMETRY_NONE)
        fault = "a vector cannot have a symmetry";
    if (header->is_vector)
        sercat_report(context, SERCAT_DEPARTURE, position, NULL,
                      "a vector is an extension that many readers lack");
    if (header->field != MTX_COMPLEX && header->symmetry == SYMMETRY_HERMITIAN) {
        sercat_report(context, SERCAT_DEPARTURE, position, NULL,
                      "a hermitian matrix without complex values is read as symmetric");
        header->symmetry = SYMMETRY_SYMMETRIC;
    }
    return !fault || sercat_report(context, SERCAT_INVALID, position, NULL, "%s", fault);
}

static bool read_banner(sercat_context *context, struct text *text, struct mtx_header *header)
{
    *text = text_skip_byte_order_mark(*text);
    struct text line = scan_take_line(text);
    const char *position = line.bytes;
    size_t object;
    size_t layout;
    size_t field;
    size_t symmetry;

    if (!take_banner(&line))
        return sercat_report(context, SERCAT_INVALID, position, NULL,
                             "a Matrix Market file begins with %%%%" BANNER);
    if (!take_choice(context, &line, objects, COUNT_OF(objects), &object) ||
        !take_choice(context, &line, layouts, COUNT_OF(layouts), &layout) ||
        !take_field(context, &line, &field) ||
        !take_choice(context, &line, symmetries, COUNT_OF(symmetries), &symmetry))
        return false;
    header->is_vector = object == 1;
    header->is_array = layout == 1;
    header->field = (enum mtx_field)field;
    header->symmetry = (enum symmetry)symmetry;
    return expect_end(context, line) && check_banner(context, header, position);
}

/* Returns the line after the comments. SciPy writes a bare % when there is no comment. */
static struct text read_comments(sercat_context *context, struct text *text, struct text *comment)
{
    struct buffer joined = {0};
    struct text line = scan_take_line(text);
    bool has_text = false;

    for (; text_starts_with(line, "%"); line = scan_take_line(text)) {
        line.nbytes -= line.bytes[line.nbytes - 1] == '\r';
        has_text |= line.nbytes > 1;
        line = text_skip(line, text_starts_with(line, "% ") ? 2 : 1);
        buffer_append(&joined, line.bytes, line.nbytes);
        buffer_append_string(&joined, "\n");
    }
    if (has_text)
        *comment = (struct text){arena_copy(&context->arena, joined.bytes, joined.nbytes),
                                 joined.nbytes - 1};
    buffer_free(&joined);
    return line;
}

/* Saturates. With a symmetry an array lists one triangle, and for skew without the diagonal. */
static uint64_t count_array_entries(const struct mtx_header *header)
{
    uint64_t nrows = header->shape[0];
    uint64_t count;

    if (__builtin_mul_overflow(nrows, header->shape[1], &count))
        return UINT64_MAX;
    if (header->symmetry == SYMMETRY_NONE)
        return count;
    return (count - nrows) / 2 + (header->symmetry == SYMMETRY_SKEW ? 0 : nrows);
}

static bool take_size(sercat_context *context, struct text *line, const char *what, uint64_t *size)
{
    return scan_take_unsigned(line, size) ||
           mtx_report_expected(context, scan_take_word(line), what);
}

static bool read_size(sercat_context *context, struct text line, struct mtx_header *header)
{
    const char *position = line.bytes;

    if (line.nbytes == 0)
        return sercat_report(context, SERCAT_INVALID, position, NULL,
                             "the file is cut short: it ends before the size of the matrix");
    header->shape[1] = 1;
    if (!take_size(context, &line, "the number of rows", &header->shape[0]) ||
        (!header->is_vector &&
         !take_size(context, &line, "the number of columns", &header->shape[1])))
        return false;
    if (header->symmetry != SYMMETRY_NONE && header->shape[0] != header->shape[1])
        return sercat_report(context, SERCAT_INVALID, position, NULL, "a %s matrix must be square",
                             symmetries[header->symmetry]);
    if (header->is_array)
        header->nentries = count_array_entries(header);
    else if (!take_size(context, &line, "the number of entries", &header->nentries))
        return false;
    return expect_end(context, line);
}

bool mtx_read_header(sercat_context *context, struct text *text, struct mtx_header *header)
{
    *header = (struct mtx_header){0};
    if (!read_banner(context, text, header))
        return false;
    struct text size_line = read_comments(context, text, &header->comment);
    if (header->comment.nbytes > NODE_MAX_LENGTH)
        return sercat_report(context, SERCAT_LIMIT, NULL, NULL, "the comments are too long");
    return read_size(context, size_line, header);
}

static void write_comment(struct text comment, sercat_output *output)
{
    output_string(output, text_starts_with(comment, "%") ? "%" : "% ");
    for (size_t i = 0; i < comment.nbytes; i++) {
        bool ends_line = i + 1 == comment.nbytes || comment.bytes[i + 1] == '\n';
        output_byte(output, comment.bytes[i]);
        /* Reading takes one CR for a part of the line end. */
        if (comment.bytes[i] == '\r' && ends_line)
            output_byte(output, '\r');
        if (comment.bytes[i] == '\n')
            output_string(output, text_starts_with(text_skip(comment, i + 1), "%") ? "%" : "% ");
    }
    output_byte(output, '\n');
}

void mtx_write_header(const struct mtx_header *header, sercat_output *output)
{
    output_printf(output, "%%%%" BANNER " %s %s %s %s\n", objects[0], layouts[header->is_array],
                  fields[header->field], symmetries[header->symmetry]);
    if (header->comment.bytes)
        write_comment(header->comment, output);
    output_printf(output, "%" PRIu64 " %" PRIu64, header->shape[0], header->shape[1]);
    if (!header->is_array)
        output_printf(output, " %" PRIu64, header->nentries);
    output_byte(output, '\n');
}
