/* A series of numbers as one line of bars. */
#ifndef SERCAT_CLI_REPORT_SPARKLINE_H
#define SERCAT_CLI_REPORT_SPARKLINE_H

#include "io/output.h"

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
