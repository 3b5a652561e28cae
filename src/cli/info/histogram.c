/* How many of a place's finite numbers fall in each equal part of their range. */
#include "cli/info/info.h"

#include <math.h>
#include <sys/param.h>

/* As in NumPy, the last bin has its upper edge too, and equal numbers are in the middle. */
void histogram_add_number(struct place *place, long double number)
{
    long double width = place->numbers.max - place->numbers.min;
    double share = width > 0 ? (double)((number - place->numbers.min) / width) : 0.5;

    if (isfinite(number))
        place->histogram[(size_t)fmin(fmax(share * HISTOGRAM_NBINS, 0), HISTOGRAM_NBINS - 1)]++;
}

void histogram_add_values(struct place *place, enum sercat_type type, const char *data,
                          uint64_t nitems, size_t stride)
{
    struct batch batch;

    for (uint64_t first = 0; first < nitems; first += BATCH_NITEMS) {
        const char *start = data + first * stride;
        bool is_loaded = batch_load(&batch, type, start, MIN(nitems - first, BATCH_NITEMS), stride);
        for (size_t i = 0; i < batch.nitems; i++)
            histogram_add_number(place, is_loaded ? batch.values[i]
                                                  : sercat_load_number(type, start + i * stride));
    }
}

const char *histogram_draw(sercat_context *context, const uint64_t *counts)
{
    struct buffer bars = {0};
    uint64_t highest = 0;

    for (size_t bin = 0; bin < HISTOGRAM_NBINS; bin++)
        highest = MAX(highest, counts[bin]);
    for (size_t bin = 0; bin < HISTOGRAM_NBINS; bin++)
        buffer_append_string(
            &bars, counts[bin] > 0 ? sparkline_bar((double)counts[bin] / (double)highest) : " ");
    while (bars.nbytes > 0 && bars.bytes[bars.nbytes - 1] == ' ')
        bars.bytes[--bars.nbytes] = '\0';
    return context_take(context, &bars);
}
