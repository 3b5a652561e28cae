/*
 * A plugin for deferred.bats. The file "NROWS STEP DAMAGED" holds a note and a deferred array whose
 * row i is [i, -i], as doubles. Row DAMAGED cannot be read. Writing gives the array's bytes.
 */
#include "sercat/plugin.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define BATCH_NROWS 1000

struct file {
    uint64_t nrows;
    uint64_t step;
    uint64_t damaged;
};

static bool read_rows(sercat_context *context, void *state, uint64_t first, uint64_t nrows,
                      void *rows)
{
    const struct file *file = state;
    double *next = rows;

    if (file->damaged >= first && file->damaged < first + nrows)
        return sercat_report(context, SERCAT_INVALID, NULL, ".rows", "a row is damaged");
    for (uint64_t i = first; i < first + nrows; i++) {
        *next++ = (double)i;
        *next++ = 0 - (double)i;
    }
    return first % file->step == 0;
}

static sercat_node *read_file(sercat_context *context, const sercat_input *input)
{
    struct file *file = sercat_allocate(context, sizeof *file);
    sercat_builder *builder = sercat_builder_new(context);
    size_t nbytes;
    const uint8_t *bytes = sercat_input_bytes(input, &nbytes);

    if (sscanf(memcpy(sercat_allocate(context, nbytes + 1), bytes, nbytes),
               "%" SCNu64 "%" SCNu64 "%" SCNu64, &file->nrows, &file->step, &file->damaged) != 3)
        return NULL;
    sercat_begin_record(builder);
    sercat_set_name(builder, "note", 4);
    sercat_add_integer(builder, 7);
    sercat_set_name(builder, "rows", 4);
    sercat_add_deferred_array(builder, sercat_element_of(SERCAT_TYPE_FLOAT64), 2,
                              (uint64_t[]){file->nrows, 2},
                              &(sercat_source){read_rows, file, file->step});
    sercat_end(builder);
    return sercat_builder_finish(builder);
}

static bool write_file(sercat_context *context, const sercat_node *tree, sercat_output *output)
{
    const sercat_node *array = sercat_member(context, tree, "rows");
    uint64_t end = sercat_array_header(array)->shape[0];
    double rows[BATCH_NROWS][2];

    for (uint64_t first = 0; first < end; first += BATCH_NROWS) {
        uint64_t nrows = end - first < BATCH_NROWS ? end - first : BATCH_NROWS;
        if (!sercat_read_rows(array, first, nrows, rows))
            return false;
        sercat_write(output, rows, nrows * sizeof *rows);
    }
    return true;
}

static const void *rows_encoding(void)
{
    static const sercat_encoding encoding = {
        .description = "Counted rows",
        .extensions = ".rows",
        .model = SERCAT_MODEL_VIEW,
        .read = read_file,
        .write = write_file,
    };

    return &encoding;
}

SERCAT_BEGIN_MANIFEST("A deferred array")
SERCAT_EXPORT("rows", SERCAT_ENCODING, rows_encoding)
SERCAT_END_MANIFEST
