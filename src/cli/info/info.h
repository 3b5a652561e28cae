/*
 * The parts of sercat info. A survey gathers what a view holds, in one pass. An outline flattens
 * that to rows, which are printed as a table or as JSON.
 */
#ifndef SERCAT_CLI_INFO_INFO_H
#define SERCAT_CLI_INFO_INFO_H

#include "cli/report/report.h"
#include "diff/numbers.h"
#include "tensor/tensor.h"

/* ---- survey.c ---- */

#define HISTOGRAM_NBINS 16

enum place_step {
    PLACE_MEMBER, /* .name */
    PLACE_INDEX,  /* [index] */
    PLACE_EVERY,  /* [] */
    PLACE_BELOW   /* ..: everything deeper than an outline goes */
};

/* The lengths of the lists at one level. */
struct extent {
    uint64_t min;
    uint64_t max;
};

/* One value, such as .epoch, or many, such as .records[].id. Places form a tree. */
struct place {
    enum place_step step;
    name_id name;
    uint64_t index;
    bool is_shared; /* it stands for a value in each item of a list above */

    uint64_t nvalues;
    uint64_t nbytes; /* of its numbers and booleans; 8 for a number without a stored type */
    uint64_t types;  /* a bit for each enum sercat_type among the values that have one */
    uint32_t kinds;  /* a bit for each enum sercat_kind among the others */
    uint64_t nlists;
    struct extent lengths; /* of the lists */
    struct statistics booleans;
    struct statistics numbers;
    const sercat_node *first;  /* the first value that is no list or record, or NULL */
    const sercat_node *tensor; /* or NULL */
    sercat_label label;        /* its name is NULL if there is none */

    uint64_t *histogram;       /* HISTOGRAM_NBINS counts, or NULL */
    struct place *merged_into; /* the place that has taken over its numbers, or NULL */
    struct place *next_made;

    struct place *children; /* members and single items, in order */
    struct place *last_child;
    struct place *next;
    size_t nchildren;
    struct place *rest; /* PLACE_EVERY or PLACE_BELOW: the children that are not listed */
};

/* Of an archive's view, or of a part of it. */
struct place *survey_view(const struct archive *archive, const sercat_node *view);
/* Goes through the view again, to give a histogram to each place that has finite numbers. */
void survey_histograms(const struct archive *archive, struct place *root);

/* ---- chunks.c ---- */

struct chunk_count {
    const char *path;
    uint64_t nstored;
    uint64_t nchunks;
    struct chunk_count *next;
};

/* Makes a list of the arrays in an archive's view whose reader can count their chunks. */
bool chunks_count(const struct archive *archive, struct chunk_count **counts);
void chunks_write_lines(const struct chunk_count *counts, sercat_output *output);
void chunks_write_json(const struct chunk_count *counts, struct report *report);

/* ---- histogram.c ---- */

/* The place has a histogram, and its statistics are complete. */
void histogram_add_number(struct place *place, long double number);
void histogram_add_values(struct place *place, enum sercat_type type, const char *data,
                          uint64_t nitems, size_t stride);
const char *histogram_draw(sercat_context *context, const uint64_t *counts);

/* ---- outline.c, fold.c, table.c and json.c ---- */

struct outline_row {
    const char *path;
    const char *type; /* "float64", "null|string", ... */
    size_t rank;
    struct extent *shape;
    struct place *values;        /* what is inside those lists */
    const sercat_node *value;    /* if the row stands for one scalar */
    const struct tensor *tensor; /* or NULL */
    double density;              /* of a tensor, mirror images included */
    struct text node_name;       /* of a labelled record; otherwise its bytes are NULL */
    uint64_t nmerged;            /* like rows that it stands for, besides itself */
    struct outline_row *next;
};

/* The first row for the survey of an archive's view, or NULL. The rows belong to its context. */
struct outline_row *outline_make(const struct archive *archive, struct place *root);

struct survey_total {
    struct statistics numbers; /* of a tensor, only its values */
    uint64_t nbytes;
    struct chunk_count *chunks;
};

/* Of a place and all below it, without the chunks. */
struct survey_total survey_total(const struct place *place);

/* Merges the rows of like layers into the first of them, whose path gets a * for their number. */
void outline_fold(sercat_context *context, struct outline_row *rows);

void outline_write_table(const struct archive *archive, const struct outline_row *rows,
                         sercat_output *output);
/* A whole document, which also describes the archive. */
void outline_write_json(const struct archive *archive, const struct outline_row *rows,
                        const struct survey_total *total, sercat_output *output);
/* Begins a document with the members "file", "format" and "size". */
void info_begin_report(struct report *report, const struct archive *archive);

/* ---- picture.c ---- */

/*
 * Draws where a matrix has entries that are not zero, in a frame of at most 34 columns and 18 lines
 * that each begin with indent spaces. Draws nothing for a dense or empty tensor, or another rank.
 */
void picture_write(const struct tensor *tensor, size_t indent, sercat_output *output);

/* ---- offsets.c ---- */

/* For an archive whose encoding has offsets, and has read all of it or a part before a fault. */
void offsets_write_table(const struct archive *archive, sercat_output *output);
void offsets_write_json(const struct archive *archive, sercat_output *output);

#endif
