/*
 * The text is taken in batches of pieces. Threads count the lines of each piece, and then parse
 * them straight into place. A thread only notes that its piece has a fault; a second, slow pass
 * writes the messages.
 */
#include "encodings/mtx/mtx.h"

#include "encodings/mtx/scan.h"
#include "io/input.h"

#include <inttypes.h>

#define PIECE_NBYTES (128 << 10)
#define BATCH_NPIECES 96
/* When validating, the search ends after this many faults of a kind. */
#define MAX_FAULTS 10
#define SIGN_BIT (UINT64_C(1) << 63)

/* What the standard forbids in a line, although its meaning is certain. */
enum departure {
    DEPARTURE_FLOAT_SPELLING,
    DEPARTURE_ABOVE_DIAGONAL,
    DEPARTURE_SKEW_DIAGONAL,
    NDEPARTURES
};

struct body_piece {
    struct text text;
    uint64_t first_row;
    uint64_t nrows;
    bool has_fault;
    const char *departures[NDEPARTURES]; /* the first line with each, or NULL */
};

struct body {
    sercat_context *context;
    const struct mtx_header *header;
    struct text text;
    struct entry_table *table;
    unsigned reported_departures; /* a bit for each */
    struct body_piece pieces[BATCH_NPIECES];
};

/* One line: row and column, and the bits of up to two numbers. */
struct line_entry {
    uint64_t coordinates[2];
    uint64_t numbers[2];
    struct text word;    /* where parsing stopped */
    unsigned departures; /* a bit for each */
};

enum fault {
    FAULT_NONE,
    FAULT_ROW,
    FAULT_COLUMN,
    FAULT_NUMBER,
    FAULT_EXCESS,
    FAULT_MIRROR
};

static size_t count_numbers(enum mtx_field field)
{
    if (field == MTX_PATTERN)
        return 0;
    return field == MTX_COMPLEX ? 2 : 1;
}

static size_t count_coordinates(const struct mtx_header *header)
{
    if (header->is_array)
        return 0;
    return header->is_vector ? 1 : 2;
}

static bool is_floating(enum mtx_field field)
{
    return field == MTX_REAL || field == MTX_COMPLEX;
}

static inline bool parse_number(enum mtx_field field, struct line_entry *entry, uint64_t *bits)
{
    struct text word = entry->word;
    double real;

    if (is_floating(field)) {
        if (!number_parse_double(word, &real))
            return false;
        memcpy(bits, &real, sizeof real);
        return true;
    }
    bool is_negative =
        field == MTX_INTEGER && word.nbytes > 1 && word.bytes[0] == '-' && word.bytes[1] >= '0';
    struct text digits = text_skip(word, is_negative);
    if (!scan_take_unsigned(&digits, bits) || digits.nbytes > 0) {
        entry->departures |= 1U << DEPARTURE_FLOAT_SPELLING;
        if (!number_parse_double(word, &real) ||
            !scan_whole_number(text_skip(word, is_negative), bits))
            return false;
    }
    if (field == MTX_INTEGER && *bits > (uint64_t)INT64_MAX + is_negative)
        return false;
    if (is_negative)
        *bits = -*bits;
    return true;
}

/* Replaces an entry with its mirror image. False if that does not fit the field. */
static bool mirror(const struct mtx_header *header, struct line_entry *entry)
{
    uint64_t row = entry->coordinates[0];
    uint64_t *numbers = entry->numbers;

    entry->coordinates[0] = entry->coordinates[1];
    entry->coordinates[1] = row;
    if (header->symmetry != SYMMETRY_SYMMETRIC)
        numbers[1] ^= SIGN_BIT;
    if (header->symmetry != SYMMETRY_SKEW)
        return true;
    bool fits = header->field == MTX_UNSIGNED ? numbers[0] == 0 : numbers[0] != SIGN_BIT;
    numbers[0] = is_floating(header->field) ? numbers[0] ^ SIGN_BIT : -numbers[0];
    return fits || is_floating(header->field);
}

/* A symmetry lists the lower triangle. Some writers add the zeros on a skew diagonal. */
static enum fault apply_symmetry(const struct mtx_header *header, struct line_entry *entry)
{
    uint64_t sign = is_floating(header->field) ? SIGN_BIT : 0;

    if (entry->coordinates[0] < entry->coordinates[1]) {
        entry->departures |= 1U << DEPARTURE_ABOVE_DIAGONAL;
        return mirror(header, entry) ? FAULT_NONE : FAULT_MIRROR;
    }
    if (header->symmetry == SYMMETRY_SKEW && entry->coordinates[0] == entry->coordinates[1] &&
        ((entry->numbers[0] | entry->numbers[1]) & ~sign) != 0)
        entry->departures |= 1U << DEPARTURE_SKEW_DIAGONAL;
    return FAULT_NONE;
}

static inline enum fault parse_line(const struct mtx_header *header, struct text line,
                                    struct line_entry *entry)
{
    size_t ncoordinates = count_coordinates(header);
    size_t nnumbers = count_numbers(header->field);

    *entry = (struct line_entry){.word = line};
    for (size_t axis = 0; axis < ncoordinates; axis++) {
        uint64_t *coordinate = &entry->coordinates[axis];
        entry->word = line;
        if (!scan_take_unsigned(&line, coordinate) || --*coordinate >= header->shape[axis]) {
            line = entry->word;
            entry->word = scan_take_word(&line);
            return axis == 0 ? FAULT_ROW : FAULT_COLUMN;
        }
    }
    for (size_t i = 0; i < nnumbers; i++) {
        entry->word = i + 1 < nnumbers ? scan_take_word(&line) : scan_take_rest(&line);
        if (!parse_number(header->field, entry, &entry->numbers[i]))
            return FAULT_NUMBER;
    }
    entry->word = scan_take_rest(&line);
    if (entry->word.nbytes > 0)
        return FAULT_EXCESS;
    if (header->symmetry == SYMMETRY_NONE || header->is_array)
        return FAULT_NONE;
    return apply_symmetry(header, entry);
}

static const char *describe_expected(const struct body *body, enum fault fault)
{
    const struct mtx_header *header = body->header;

    if (fault == FAULT_ROW || fault == FAULT_COLUMN)
        return context_printf(body->context, "a %s from 1 to %" PRIu64,
                              fault == FAULT_ROW ? "row" : "column",
                              header->shape[fault == FAULT_COLUMN]);
    if (fault == FAULT_EXCESS)
        return "no value in a pattern";
    if (is_floating(header->field))
        return "one number that fits a float64";
    return context_printf(body->context,
                          "one integer that fits %s (or the field real in the banner)",
                          header->field == MTX_INTEGER ? "an int64" : "a uint64");
}

/* Returns whether the line is sound. */
static bool report_line(const struct body *body, struct text line)
{
    struct line_entry entry;
    enum fault fault = parse_line(body->header, line, &entry);

    if (fault == FAULT_MIRROR)
        return sercat_report(body->context, SERCAT_INVALID, line.bytes, NULL,
                             "the entry is above the diagonal, and its negative does not fit");
    return fault == FAULT_NONE ||
           mtx_report_expected(body->context, entry.word, describe_expected(body, fault));
}

static unsigned max_faults(const struct body *body)
{
    return body->context->settings.validating ? MAX_FAULTS : 1;
}

/* Reports what is wrong with the lines or their number, from a line whose row is known. */
static void report_faults(const struct body *body, const char *start, uint64_t row)
{
    struct text text = text_skip(body->text, (size_t)(start - body->text.bytes));
    uint64_t nentries = body->header->nentries;
    unsigned nfaults = 0;

    for (; nfaults < max_faults(body); row++) {
        struct text line = scan_take_data_line(&text);
        if (line.nbytes == 0 && row < nentries)
            sercat_report(body->context, SERCAT_INVALID, line.bytes, NULL,
                          "the file is cut short: it ends after %" PRIu64 " of %" PRIu64 " entries",
                          row, nentries);
        if (line.nbytes > 0 && row == nentries)
            sercat_report(body->context, SERCAT_INVALID, line.bytes, NULL,
                          "there are more entries than the %" PRIu64 " that the size announces",
                          nentries);
        if (line.nbytes == 0 || row == nentries)
            return;
        nfaults += !report_line(body, line);
    }
    if (nfaults == MAX_FAULTS)
        sercat_report(body->context, SERCAT_WARNING, NULL, NULL, "the rest was not checked");
}

static void count_rows(void *state, uint64_t index)
{
    struct body_piece *piece = &((struct body *)state)->pieces[index];
    uint64_t nrows = 0;

    for (struct text text = piece->text; scan_take_data_line(&text).nbytes > 0;)
        nrows++;
    piece->nrows = nrows;
}

static void note_departures(struct body_piece *piece, unsigned departures, struct text line)
{
    for (unsigned i = 0; i < NDEPARTURES; i++) {
        if (departures >> i & 1 && !piece->departures[i])
            piece->departures[i] = line.bytes;
    }
}

/* Reports the first line of the file that has each departure. */
static void report_departures(struct body *body, const struct body_piece *piece)
{
    static const char *const messages[NDEPARTURES] = {
        [DEPARTURE_FLOAT_SPELLING] = "an integer is spelled as a float",
        [DEPARTURE_ABOVE_DIAGONAL] =
            "an entry is above the diagonal, and is read as its mirror image",
        [DEPARTURE_SKEW_DIAGONAL] = "the diagonal of a skew-symmetric matrix is not zero",
    };

    for (unsigned i = 0; i < NDEPARTURES; i++) {
        if (piece->departures[i] && !(body->reported_departures >> i & 1)) {
            sercat_report(body->context, SERCAT_DEPARTURE, piece->departures[i], NULL, "%s",
                          messages[i]);
            body->reported_departures |= 1U << i;
        }
    }
}

static void parse_piece(void *state, uint64_t index)
{
    struct body *body = state;
    struct body_piece *piece = &body->pieces[index];
    const struct entry_table *table = body->table;
    struct text text = piece->text;
    struct line_entry entry;

    for (uint64_t row = piece->first_row; row < piece->first_row + piece->nrows; row++) {
        struct text line = scan_take_data_line(&text);
        if (row >= table->nrows || parse_line(body->header, line, &entry) != FAULT_NONE) {
            piece->has_fault = true;
            return;
        }
        if (entry.departures != 0)
            note_departures(piece, entry.departures, line);
        for (size_t i = 0; i < table->ncolumns; i++)
            table->columns[i][row] =
                i < table->nkeys ? entry.coordinates[i] : entry.numbers[i - table->nkeys];
    }
}

/* Takes whole lines from *text for a batch, and returns the number of pieces. */
static unsigned cut_pieces(struct body *body, struct text *text)
{
    unsigned npieces = 0;

    do {
        size_t nbytes = text->nbytes < PIECE_NBYTES ? text->nbytes : PIECE_NBYTES;
        const char *newline = memchr(text->bytes + nbytes, '\n', text->nbytes - nbytes);
        nbytes = newline ? (size_t)(newline - text->bytes) : text->nbytes;
        body->pieces[npieces++] = (struct body_piece){.text = {text->bytes, nbytes}};
        *text = text_skip(*text, nbytes);
    } while (text->nbytes > 0 && npieces < BATCH_NPIECES);
    return npieces;
}

static bool parse_batch(struct body *body, struct text *text, uint64_t *nrows)
{
    unsigned npieces = cut_pieces(body, text);

    sercat_in_parallel(body->context, npieces, count_rows, body);
    for (unsigned i = 0; i < npieces; i++) {
        body->pieces[i].first_row = *nrows;
        *nrows += body->pieces[i].nrows;
    }
    sercat_in_parallel(body->context, npieces, parse_piece, body);
    for (unsigned i = 0; i < npieces; i++) {
        report_departures(body, &body->pieces[i]);
        if (body->pieces[i].has_fault) {
            report_faults(body, body->pieces[i].text.bytes, body->pieces[i].first_row);
            return false;
        }
    }
    return true;
}

static bool parse_lines(struct body *body, const sercat_input *input)
{
    struct text text = body->text;
    uint64_t nrows = 0;

    for (const char *unreleased = text.bytes; text.nbytes > 0;) {
        if (!parse_batch(body, &text, &nrows))
            return false;
        input_leave_behind(input, &unreleased, text.bytes);
    }
    if (nrows < body->header->nentries)
        report_faults(body, text.bytes, nrows);
    return nrows == body->header->nentries;
}

/* An array with a symmetry lists its lower triangle column by column. */
static void number_triangle(const struct mtx_header *header, const struct entry_table *table)
{
    uint64_t next = 0;

    for (uint64_t column = 0; next < table->nrows; column++) {
        uint64_t row = header->symmetry == SYMMETRY_SKEW ? column + 1 : column;
        for (; row < header->shape[0]; row++, next++) {
            table->columns[0][next] = row;
            table->columns[1][next] = column;
        }
    }
}

/* Reports the second line that has the coordinates of a row of the table. */
static bool report_duplicate(const struct body *body, uint64_t row)
{
    uint64_t *const *keys = body->table->columns;
    bool is_allowed = body->context->settings.duplicates != DUPLICATES_REFUSED;
    struct text text = body->text;
    struct text line = text;
    struct line_entry entry = {0};

    for (unsigned nfound = 0; nfound < 2 && line.nbytes > 0;) {
        line = scan_take_data_line(&text);
        parse_line(body->header, line, &entry);
        nfound += entry.coordinates[0] == keys[0][row] &&
                  (body->header->is_vector || entry.coordinates[1] == keys[1][row]);
    }
    return sercat_report(body->context, is_allowed ? SERCAT_DEPARTURE : SERCAT_INVALID, line.bytes,
                         NULL, "duplicate entry: (%" PRIu64 ", %" PRIu64 ") is listed twice%s",
                         entry.coordinates[0] + 1, entry.coordinates[1] + 1,
                         is_allowed ? "" : "; choose with --duplicates sum or --duplicates last");
}

static bool check_duplicates(const struct body *body)
{
    const struct entry_table *table = body->table;
    unsigned nfound = 0;
    bool ok = true;

    for (uint64_t row = 1; row < table->nrows && nfound < max_faults(body); row++) {
        if (entry_table_repeats(table, row) && !entry_table_repeats(table, row - 1)) {
            ok &= report_duplicate(body, row);
            nfound++;
        }
    }
    return ok;
}

struct entry_table *mtx_read_body(sercat_context *context, const sercat_input *input,
                                  const struct mtx_header *header, struct text text)
{
    struct body body = {.context = context, .header = header, .text = text};
    size_t nkeys = header->symmetry == SYMMETRY_NONE ? count_coordinates(header) : 2;

    /* An entry takes at least a newline and a digit. */
    if (header->nentries > text.nbytes / 2) {
        report_faults(&body, text.bytes, 0);
        return NULL;
    }
    body.table =
        entry_table_new(context, header->nentries, nkeys, nkeys + count_numbers(header->field));
    if (!body.table || !parse_lines(&body, input))
        return NULL;
    if (nkeys == 0)
        return body.table;
    if (header->is_array)
        number_triangle(header, body.table);
    entry_table_sort(body.table, context->settings.threads);
    if (context->settings.duplicates != DUPLICATES_REFUSED && !context->settings.validating)
        return body.table;
    return check_duplicates(&body) ? body.table : NULL;
}
