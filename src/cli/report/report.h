/* What several commands print with. */
#ifndef SERCAT_CLI_REPORT_REPORT_H
#define SERCAT_CLI_REPORT_REPORT_H

#include "cli/session.h"

/*
 * ---- json.c ----
 *
 * A report for --json, written as it is made, with a line for each document. It starts as
 * {.output = ...}. name is a member's, and NULL for an item of a list or for the document.
 */

struct report {
    sercat_output *output;
    unsigned depth;
    unsigned lists; /* a bit for each open level, the innermost lowest: whether it is a list */
    bool needs_comma;
};

void report_begin_record(struct report *report, const char *name);
void report_begin_list(struct report *report, const char *name);
void report_end(struct report *report);

void report_value(struct report *report, const char *name, sercat_node value);
/* Writes nothing if string is NULL. */
void report_string(struct report *report, const char *name, const char *string);
void report_count(struct report *report, const char *name, uint64_t count);
void report_counts(struct report *report, const char *name, const uint64_t *counts, size_t ncounts);
/* In the fewest digits that keep the number, even one that no double holds. */
void report_number(struct report *report, const char *name, long double number, bool is_float);
/* A result of arithmetic: as a double if it is in that range, and null if it is not finite. */
void report_measure(struct report *report, const char *name, long double number);

/* ---- table.c: aligned columns. Make room for every line before writing any. ---- */

#define TABLE_MAX_COLUMNS 12

struct table_column {
    const char *heading; /* NULL ends the columns */
    enum colour colour;
    bool is_number; /* aligned to the right; a "0" in colour is dim instead */
};

struct table_line {
    const char *cells[TABLE_MAX_COLUMNS]; /* NULL if empty */
    const char *remark;                   /* follows the last cell that is not empty */
    enum colour remark_colour;
};

struct text_table {
    const struct settings *settings;
    sercat_output *output;
    const struct table_column *columns;
    size_t indent;
    size_t widths[TABLE_MAX_COLUMNS]; /* 0 for a column that no line uses, which is left out */
};

void table_make_room(struct text_table *table, const struct table_line *line);
void table_write_heading(const struct text_table *table);
void table_write_line(const struct text_table *table, const struct table_line *line);

/* ---- sparkline.c ---- */

/* The bar for a height from 0 to 1. */
const char *sparkline_bar(double height);

struct sparkline_sample {
    bool is_known;
    double value;
};

/*
 * Writes a line with the bars and their range, or nothing if no sample is known. "!" stands for NaN
 * or an infinity, and a space for what is not known. Several samples share a bar if there are many.
 */
void sparkline_write(sercat_output *output, const struct sparkline_sample *samples,
                     size_t nsamples);

#endif
