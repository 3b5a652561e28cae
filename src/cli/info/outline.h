/* An archive's outline: a survey flattened to rows, with nested lists folded into shapes. */
#ifndef SERCAT_CLI_INFO_OUTLINE_H
#define SERCAT_CLI_INFO_OUTLINE_H

#include "cli/info/survey.h"
#include "pipeline/archive.h"
#include "tensor/tensor.h"

/* The lengths of the lists at one level. */
struct extent {
    uint64_t min;
    uint64_t max;
};

struct outline_row {
    const char *path;
    const char *type; /* "float64", "null|string", ... */
    size_t rank;
    struct extent *shape;
    const struct place *values;  /* what is inside those lists */
    const sercat_node *value;    /* if the row stands for one scalar */
    const struct tensor *tensor; /* or NULL */
    double density;              /* of a tensor, mirror images included */
    struct text node_name;       /* of an SPN node; otherwise its bytes are NULL */
    struct outline_row *next;
};

/* The first row for an archive that has its view, or NULL. The rows belong to its context. */
const struct outline_row *outline_make(const struct archive *archive);

void outline_write_table(const struct archive *archive, const struct outline_row *rows,
                         sercat_output *output);
/* A whole document, which also describes the archive. */
void outline_write_json(const struct archive *archive, const struct outline_row *rows,
                        sercat_output *output);

#endif
