/* What the diff and log commands share, and the forms of diff's report. */
#ifndef SERCAT_CLI_REPORT_DIFF_H
#define SERCAT_CLI_REPORT_DIFF_H

#include "cli/report/report.h"
#include "diff/diff.h"
#include "io/snapshot.h"
#include "tree/pieces.h"

/* Takes the rules from the options, and moves --path and --ignore there from the reading. */
void diff_prepare(struct session *session, struct diff_rules *rules);

/* The snapshots of a pattern, up to the one that it names. Fails if there is none. */
bool diff_list_snapshots(sercat_context *context, const char *pattern, struct snapshot_list *list);
/* The name of a snapshot's file as an operand: with its braces doubled. */
const char *diff_snapshot_operand(sercat_context *context, const char *file);

struct diff_report {
    sercat_output *output;
    const struct settings *settings;
    size_t max_listed;
    bool is_summary;
    bool hides_arrays; /* their items may not be read */
    uint64_t counts[FINDING_NKINDS];
    uint64_t nlines; /* about how many the text has taken */
};

typedef void diff_writer(const struct diff_report *report, const struct finding *finding);

/* "changed", "added", ... */
const char *diff_kind_name(enum finding_kind kind);
/* Of a FINDING_SHAPE with a tally: the longer list. Its own items follow those of the tally. */
const sercat_node *diff_longer_list(const struct finding *finding);

void diff_write_text(const struct diff_report *report, const struct finding *finding);
/* Two parts of that: the mark with the path, and the values, shapes or types. */
void diff_write_title(const struct diff_report *report, const struct finding *finding);
void diff_write_values(const struct diff_report *report, const struct finding *finding);
/* The closing count, unless there was no finding. */
void diff_write_total(const struct diff_report *report);
/* Writes a value on part of a line: whole if it is short, and otherwise summed up. */
void diff_write_brief(sercat_output *output, const sercat_node *value);

void diff_write_json(const struct diff_report *report, const struct finding *finding);

/* Findings that are kept to be sorted. */
struct diff_summary {
    sercat_context *context;
    enum summary_order order;
    uint64_t max_nrows;
    bool as_json;

    /* Private. */
    struct summary_row *rows;
    size_t nrows;
    size_t capacity;
};

void diff_summary_add(struct diff_summary *summary, const struct diff_report *report,
                      const struct finding *finding);
/* Also frees the summary. */
void diff_summary_write(struct diff_summary *summary, const struct diff_report *report);

#endif
