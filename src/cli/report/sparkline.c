/* A series of numbers as one line of bars. */
#include "base/memory.h"
#include "cli/report/report.h"

#include <math.h>

#define MAX_NBARS 60

struct sample_range {
    double low; /* above high if nothing is finite */
    double high;
    bool has_nonfinite;
};

static struct sample_range range_of(const struct sparkline_sample *samples, size_t first,
                                    size_t end)
{
    struct sample_range range = {INFINITY, -INFINITY, false};

    for (size_t i = first; i < end; i++) {
        if (samples[i].is_known && isfinite(samples[i].value)) {
            range.low = fmin(range.low, samples[i].value);
            range.high = fmax(range.high, samples[i].value);
        } else {
            range.has_nonfinite |= samples[i].is_known;
        }
    }
    return range;
}

const char *sparkline_bar(double height)
{
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const size_t top = COUNT_OF(bars) - 1;

    return bars[lround(height * (double)top)];
}

/* The highest of the samples decides, so that a spike is not averaged away. */
static const char *bar_for(struct sample_range part, struct sample_range whole)
{
    /* Halves, because the span of two doubles may be more than a double holds. */
    double span = whole.high / 2 - whole.low / 2;

    if (part.has_nonfinite)
        return "!";
    if (part.low > part.high)
        return " ";
    return sparkline_bar(span > 0 ? (part.high / 2 - whole.low / 2) / span : 0);
}

void sparkline_write(sercat_output *output, const struct sparkline_sample *samples, size_t nsamples)
{
    struct sample_range whole = range_of(samples, 0, nsamples);
    size_t nbars = nsamples < MAX_NBARS ? nsamples : MAX_NBARS;

    if (whole.low > whole.high && !whole.has_nonfinite)
        return;
    for (size_t bar = 0; bar < nbars; bar++) {
        struct sample_range part =
            range_of(samples, bar * nsamples / nbars, (bar + 1) * nsamples / nbars);
        output_string(output, bar_for(part, whole));
    }
    if (whole.low <= whole.high)
        output_printf(output, "  min %.6g, max %.6g", whole.low, whole.high);
    output_byte(output, '\n');
}
