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
    bool needs_comma;
};

void report_begin_record(struct report *report, const char *name);
void report_end_record(struct report *report);
void report_begin_list(struct report *report, const char *name);
void report_end_list(struct report *report);

void report_value(struct report *report, const char *name, sercat_node value);
/* Writes nothing if string is NULL. */
void report_string(struct report *report, const char *name, const char *string);
void report_count(struct report *report, const char *name, uint64_t count);
/* In the fewest digits that keep the number, even one that no double holds. */
void report_number(struct report *report, const char *name, long double number, bool is_float);

/* ---- entries.c ---- */

/*
 * Prints a line for each entry of the tensor that an archive's view is, or of the only one that it
 * holds, or of the dense array that it is. Problems are left in the archive's context.
 */
bool entries_write(struct session *session, struct archive *archive);

/* ---- sparkline.c ---- */

struct sample {
    bool is_known;
    double value;
};

/*
 * Writes a line with the bars and their range, or nothing if no sample is known. "!" stands for NaN
 * or an infinity, and a space for what is not known. Several samples share a bar if there are many.
 */
void sparkline_write(sercat_output *output, const struct sample *samples, size_t nsamples);

#endif
